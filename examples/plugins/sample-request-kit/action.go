package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

var tokenField = pluginapi.FieldSpec{
	Name: "bearerToken", Label: "Bearer token", Type: pluginapi.FieldTypeString, Placeholder: "{{secret.api_token}}",
}

var sendSpec = pluginapi.NodeSpec{
	ID:            "send_request",
	Kind:          pluginapi.NodeKindAction,
	Label:         "Send Request",
	Description:   "Sends an HTTP request, and branches on whose fault a failure is.",
	Icon:          "send",
	Color:         "#6366f1",
	MenuPath:      []string{"Request Kit"},
	DefaultConfig: map[string]any{"headers": map[string]string{}},
	Fields: []pluginapi.FieldSpec{
		{Name: "url", Label: "URL", Type: pluginapi.FieldTypeString, Required: true},
		{Name: "method", Label: "Method", Type: pluginapi.FieldTypeSelect, DefaultStringValue: "GET", Options: []pluginapi.FieldOption{
			{Value: "GET"}, {Value: "POST"}, {Value: "PUT"}, {Value: "PATCH"}, {Value: "DELETE"},
		}},
		tokenField,
		{Name: "headers", Label: "Headers", Type: pluginapi.FieldTypeJSON, Description: "An object of names and texts."},
		{Name: "body", Label: "Body", Type: pluginapi.FieldTypeTextarea},
		{Name: "followRedirects", Label: "Follow redirects within the origin", Type: pluginapi.FieldTypeBoolean, DefaultBoolValue: new(true)},
	},
	Outputs: []pluginapi.OutputHandle{
		{ID: "success", Label: "Success", Color: "#22c55e"},
		{ID: "client_error", Label: "4xx", Color: "#f59e0b"},
		{ID: "server_error", Label: "5xx", Color: "#ef4444"},
	},
	OutputHints: []pluginapi.OutputHint{
		{Expression: "input.status_code", Label: "Status code"},
		{Expression: "input.body", Label: "Body of the answer", Description: "Parsed, if it is JSON."},
	},
}

type send struct{}

// ValidateConfig reads the URL alone: any other field may still be a template,
// and so a string, whatever its type will be.
func (send) ValidateConfig(_ context.Context, config json.RawMessage) error {
	var raw struct {
		URL string `json:"url"`
	}
	if json.Unmarshal(config, &raw) != nil || raw.URL == "" {
		return errors.New("url is required")
	}
	return nil
}

func (send) Execute(ctx context.Context, config json.RawMessage, _ map[string]any) (any, error) {
	r := request{FollowRedirects: true}
	if err := json.Unmarshal(config, &r); err != nil {
		return nil, err
	}
	result, err := r.do(ctx)
	if err != nil {
		return nil, err
	}
	status := result.StatusCode
	result.Matches = map[string]bool{
		"success":      status < http.StatusBadRequest,
		"client_error": status >= http.StatusBadRequest && status < http.StatusInternalServerError,
		"server_error": status >= http.StatusInternalServerError,
	}
	return result, nil
}
