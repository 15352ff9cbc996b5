// Package catalog says what a node is: its spec, how it may end, and what it
// may ask of the engine. Built-in nodes and plugins both fill it.
package catalog

import (
	"context"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// Kind is the part of a node type before the colon.
type Kind string

// The kinds of node.
const (
	Trigger Kind = "trigger"
	Action  Kind = "action"
	Logic   Kind = "logic"
	LLM     Kind = "llm"
	Tool    Kind = "tool"
	Visual  Kind = "visual"
)

// KindOf returns the kind that a node type names.
func KindOf(nodeType string) Kind {
	kind, _, _ := strings.Cut(nodeType, ":")
	return Kind(kind)
}

// ErrorPin is the pin that a failed node takes. Every node has it.
const ErrorPin = "onError"

// Spec is all that the editor and the docs know about a node type.
type Spec struct {
	Type        string           `json:"type"`
	Kind        Kind             `json:"kind" enum:"trigger,action,logic,llm,tool,visual"`
	Label       string           `json:"label"`
	Description string           `json:"description"`
	Icon        string           `json:"icon" doc:"A Lucide icon name"`
	Color       string           `json:"color"`
	MenuPath    []string         `json:"menu_path" doc:"Where the node sits under its kind"`
	Plugin      string           `json:"plugin,omitempty"`
	Fields      []nodespec.Field `json:"fields"`
	Defaults    value.Value      `json:"defaults" doc:"The config of a newly added node"`
	Pins        []Pin            `json:"pins" doc:"Declared outputs; without any, edges name no pin"`
	PinsFrom    string           `json:"pins_from,omitempty" doc:"A list field whose items' id and label are further pins, placed first"`
	ToolPin     string           `json:"tool_pin,omitempty" doc:"A further output, whose edges lead to tool nodes"`
	Chats       bool             `json:"chats,omitempty" doc:"The trigger takes {message, conversation} as its input, from a chat panel"`
	FormFrom    string           `json:"form_from,omitempty" doc:"A list field whose items make the form that starts a run"`
	Sample      value.Value      `json:"sample,omitzero" required:"false" doc:"A starting point for a trigger's test input"`
	Listens     bool             `json:"listens,omitempty" doc:"The trigger can wait for one test call"`
	Shape       string           `json:"shape,omitempty" enum:"group,note"`
	Hints       []Hint           `json:"hints"`
}

// Pin is a declared output.
type Pin struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	Color string `json:"color,omitempty"`
	Body  bool   `json:"body,omitempty" doc:"What this pin reaches is a loop's body"`
}

// Hint names a part of a node's output, as the next node would write it.
type Hint struct {
	Expression  string `json:"expression"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Effect says what running a node does beyond computing its output, which
// decides when the engine waits for the disk and what a crash means.
type Effect uint8

// The effects.
const (
	// Pure nodes do no I/O and never block. They run inline.
	Pure Effect = iota
	// Repeatable nodes do I/O that is safe to do again after a crash.
	Repeatable
	// Once nodes do I/O that must not happen twice unless the author asks for retries.
	Once
)

// Problem is something wrong with a node's config.
type Problem struct {
	Field   string // empty if it concerns the whole node
	Message string
	Warning bool
}

// Node is a node type: its spec and its behaviour. Only Spec is required.
type Node struct {
	Spec
	// Run executes the node. Triggers and visuals have none.
	Run func(ctx context.Context, call *Call) (Outcome, error)
	// Effect judges a call from its rendered config. Nil means Pure.
	Effect func(config Config) Effect
	// Validate checks the config as it was written, templates unrendered, after
	// each field has passed its own checks.
	Validate func(ctx context.Context, config value.Value) []Problem
	// Lookup answers for the fields that declare one, from the config as written.
	Lookup func(ctx context.Context, field string, config value.Value) ([]nodespec.Option, error)
	// Fire makes a trigger's output from what a person supplied to start it by
	// hand; input may be absent. Nil means that the input is the output.
	Fire func(config, input value.Value) (value.Value, error)
	// Tool is what an agent calls, for a node of that kind.
	Tool *Tooling
	// Loose nodes get their config as it was written, with every string in it
	// rendered: keys without a field pass, and no default is filled in.
	Loose bool
	// Missing marks the stand-in for a type that cannot be used now.
	Missing bool
	// TakesOnePin marks a node whose declared outputs exclude each other.
	TakesOnePin bool
	// Escape may choose another context for a field, from the config as written.
	Escape func(field string, config value.Value) nodespec.Escape
	// Spawns marks a node that names other pipelines.
	Spawns bool
	// Returns marks a node that sets the run's result, which a loop's body may not hold.
	Returns bool
	// Awaits says, from the config as written, whether the node waits for a
	// callback or an approval. Only then does it have a link.
	Awaits func(config value.Value) WaitReason
	// Callable marks the trigger through which people and other pipelines start a run.
	Callable bool
	// Examples appear in the reference, and run as tests.
	Examples []Example
}

// Example is a config, an input and what the node makes of them, each as JSON.
type Example struct {
	Title, Config, Input, Output string
	Pins                         []string
}

// Always returns an Effect function that ignores the config.
func Always(effect Effect) func(Config) Effect {
	return func(Config) Effect { return effect }
}
