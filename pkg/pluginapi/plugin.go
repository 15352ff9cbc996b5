// Package pluginapi is the contract between Emerald and a Go plugin: how a
// plugin describes its nodes, and what Emerald calls to run them. Most plugins
// fill a [Bundle] and hand it to pluginsdk.Serve.
//
// Emerald makes many calls at once, so every method must be safe for
// concurrent use, and should return soon after its context ends.
package pluginapi

import (
	"context"
	"encoding/json"
)

// APIVersion is the version of this contract. It goes in [PluginInfo].
const APIVersion = "v1"

// Plugin is all that Emerald calls. [Bundle] implements it.
type Plugin interface {
	// Describe is called once, when the process has started.
	Describe(ctx context.Context) (PluginInfo, error)
	ValidateConfig(ctx context.Context, nodeID string, config json.RawMessage) error
	ExecuteAction(ctx context.Context, nodeID string, config json.RawMessage, input map[string]any) (any, error)
	ToolDefinition(ctx context.Context, nodeID string, meta ToolNodeMetadata, config json.RawMessage) (*ToolDefinition, error)
	ExecuteTool(ctx context.Context, nodeID string, config, args json.RawMessage, input map[string]any) (any, error)
	OpenTriggerRuntime(ctx context.Context) (TriggerRuntime, error)
}

// ActionNode is a step of a pipeline.
type ActionNode interface {
	// ValidateConfig sees the config as it was written, templates unrendered.
	// Its error shows on the node in the editor.
	ValidateConfig(ctx context.Context, config json.RawMessage) error
	// Execute sees the rendered config. A number in input is a float64, or a
	// json.Number if float64 would change its value. The result is encoded with
	// encoding/json. If the node declares Outputs, the result's "matches" must
	// hold a boolean for each.
	Execute(ctx context.Context, config json.RawMessage, input map[string]any) (any, error)
}

// ActionFunc is an [ActionNode] that accepts any config.
type ActionFunc func(ctx context.Context, config json.RawMessage, input map[string]any) (any, error)

func (ActionFunc) ValidateConfig(context.Context, json.RawMessage) error { return nil }

func (f ActionFunc) Execute(ctx context.Context, config json.RawMessage, input map[string]any) (any, error) {
	return f(ctx, config, input)
}

// ToolNode is something that an agent's model may call.
type ToolNode interface {
	// ValidateConfig is as in [ActionNode].
	ValidateConfig(ctx context.Context, config json.RawMessage) error
	// ToolDefinition says what the model is told about the tool.
	ToolDefinition(ctx context.Context, meta ToolNodeMetadata, config json.RawMessage) (*ToolDefinition, error)
	// ExecuteTool answers one call. The model wrote args, so check them.
	ExecuteTool(ctx context.Context, config, args json.RawMessage, input map[string]any) (any, error)
}

// ToolNodeMetadata names the tool node as it stands in a pipeline.
type ToolNodeMetadata struct {
	NodeID string `json:"node_id"`
	Label  string `json:"label"`
}

// ToolDefinition is a tool in the shape that model APIs use.
type ToolDefinition struct {
	Type     string   `json:"type"` // "function"
	Function ToolSpec `json:"function"`
}

// ToolSpec is a tool's name, purpose and arguments.
type ToolSpec struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  map[string]any `json:"parameters"` // a JSON Schema
}
