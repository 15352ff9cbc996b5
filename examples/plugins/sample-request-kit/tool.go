package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

var lookupSpec = pluginapi.NodeSpec{
	ID:          "lookup_tool",
	Kind:        pluginapi.NodeKindTool,
	Label:       "Look Up",
	Description: "Lets an agent read any path under one base URL.",
	Icon:        "search",
	Color:       "#6366f1",
	MenuPath:    []string{"Request Kit"},
	Fields: []pluginapi.FieldSpec{
		{Name: "baseUrl", Label: "Base URL", Type: pluginapi.FieldTypeString, Required: true},
		tokenField,
		{Name: "purpose", Label: "What the model is told", Type: pluginapi.FieldTypeTextarea},
	},
}

type lookupConfig struct {
	BaseURL     string `json:"baseUrl"`
	BearerToken string `json:"bearerToken"`
	Purpose     string `json:"purpose"`
}

func readLookupConfig(config json.RawMessage) (lookupConfig, error) {
	var c lookupConfig
	if err := json.Unmarshal(config, &c); err != nil {
		return c, err
	}
	if c.BaseURL == "" {
		return c, errors.New("baseUrl is required")
	}
	return c, nil
}

type lookup struct{}

func (lookup) ValidateConfig(_ context.Context, config json.RawMessage) error {
	_, err := readLookupConfig(config)
	return err
}

func (lookup) ToolDefinition(_ context.Context, meta pluginapi.ToolNodeMetadata, config json.RawMessage) (*pluginapi.ToolDefinition, error) {
	c, err := readLookupConfig(config)
	if err != nil {
		return nil, err
	}
	return &pluginapi.ToolDefinition{Type: "function", Function: pluginapi.ToolSpec{
		Name:        "look_up",
		Description: cmp.Or(c.Purpose, "Reads a resource from "+meta.Label+"."),
		Parameters: map[string]any{
			"type":       "object",
			"properties": map[string]any{"path": map[string]any{"type": "string", "description": "Such as orders/17"}},
			"required":   []string{"path"},
		},
	}}, nil
}

// ExecuteTool lets the model choose the path and nothing else, so that the
// token goes only where the pipeline's author meant it to.
func (lookup) ExecuteTool(ctx context.Context, config, args json.RawMessage, _ map[string]any) (any, error) {
	c, err := readLookupConfig(config)
	if err != nil {
		return nil, err
	}
	var chosen struct {
		Path string `json:"path"`
	}
	if err := json.Unmarshal(args, &chosen); err != nil {
		return nil, fmt.Errorf("read the arguments: %w", err)
	}
	segments := strings.Split(chosen.Path, "/")
	for i, segment := range segments {
		if segment == ".." {
			return nil, errors.New(`the path must not hold ".."`)
		}
		segments[i] = url.PathEscape(segment)
	}
	address, err := url.JoinPath(c.BaseURL, segments...)
	if err != nil {
		return nil, err
	}
	return request{URL: address, BearerToken: c.BearerToken}.do(ctx)
}
