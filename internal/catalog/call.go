package catalog

import (
	"context"
	"io"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

// Call is one execution of a node. A Pure node must not keep it after Run returns.
type Call struct {
	Runtime
	Config Config
	Input  value.Value
	// Wake is set when the node suspended earlier and is now called again, with
	// the same config.
	Wake *Wake
}

// Runtime is what the engine does for a running node.
type Runtime interface {
	// Identity says which step of which run this is.
	Identity() Identity
	// Now is the engine's clock.
	Now() time.Time
	// Sources lists the taken edges that made the input, in edge order.
	Sources() []Source
	// Files keeps bytes for the run.
	Files() Files
	// Log adds a line to the step's record.
	Log(message string)
	// Secrets lists the secret values that the run has used.
	Secrets() []string
	// Conceal adds a value to those that are masked wherever the run is shown.
	Conceal(secret string)
	// Stream shows text to those who watch the run, as it arrives. It is masked, and not stored.
	Stream(text string)
	// Tools lists the enabled nodes on the node's tool pin, in edge order.
	Tools() []AttachedTool
	// ToolCall is what a tool node was called with.
	ToolCall() ToolCall
	// Child journals part of the node's work as a step of its own. A child that
	// has ended gives its recorded outcome when the node runs again, after a
	// wake or a crash. Only a node that does I/O may have children.
	Child(ctx context.Context, name string, effect Effect, work func(context.Context) (value.Value, error)) (value.Value, error)
}

// AttachedTool is a node on a tool pin.
type AttachedTool struct {
	Node string
	// Define asks it for its tools. Its config is rendered with the agent's
	// input, leaving out the fields that need args.
	Define func(context.Context) ([]ToolDefinition, error)
}

// Identity names a step.
type Identity struct {
	Run, Pipeline, Node string
	// StepKey is unique to the step, and the same in each attempt.
	StepKey string
	Attempt int
}

// Source is a predecessor whose edge was taken.
type Source struct {
	Node, Type, Label, Pin string
	Output                 value.Value
}

// Files streams bytes to and from disk.
type Files interface {
	// Save stores all of content, up to the server's limit on a file's size.
	Save(name, mediaType string, content io.Reader) (value.File, error)
	// Open reads a file of this run. The size is the stored one, not the handle's.
	Open(file value.File) (content io.ReadCloser, size int64, err error)
}

// Wake says why a suspended node is called again.
type Wake struct {
	// Reason is that of the wait that has ended.
	Reason WaitReason
	// Answer is what a caller sent, or a finished child run's ChildResult. It is
	// absent when the time ran out.
	Answer value.Value
	// Results holds the result of each pass so far, in order.
	Results []value.Value
	// Notes holds the note of each round of passes so far, in order.
	Notes []value.Value
}
