package catalog

import (
	"context"

	"github.com/emerald-flow/emerald/internal/value"
)

// Tooling is the behaviour of a tool node, which may offer several tools.
type Tooling struct {
	// Define lists the tools. The label is the node's, as its author wrote it.
	Define func(ctx context.Context, call *Call, label string) ([]ToolDefinition, error)
	// Call runs the tool that Define gave that name. The agent has checked args
	// against the tool's schema.
	Call func(ctx context.Context, call *Call, name string, args value.Value) (value.Value, error)
}

// ToolDefinition is a tool under its true name and schema. The agent adapts
// both to what a model's API accepts.
type ToolDefinition struct {
	Name, Description string
	Parameters        value.Value // a JSON Schema
	// Repeatable tools are safe to call again after a crash.
	Repeatable bool
}
