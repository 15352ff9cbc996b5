// Package driver is what the plugin host asks of a runtime. The host owns
// discovery, restarts, deadlines and subscriptions; a runtime knows how to read
// one format of package and how to talk to one running instance of it.
package driver

import (
	"context"
	"errors"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

// Package is a plugin on disk.
type Package struct {
	ID, Name, Version, Description, Dir string
	// Start returns an instance that is ready for calls. The context bounds the
	// start alone.
	Start func(ctx context.Context, log *Log) (Instance, error)
}

// Instance is one running copy of a plugin. Nodes are named by their id within it.
type Instance interface {
	Nodes() []Node
	// Validate gives a Refusal if the plugin finds fault with the config.
	Validate(ctx context.Context, node string, config value.Value) error
	Execute(ctx context.Context, node string, config, input value.Value) (value.Value, error)
	DefineTool(ctx context.Context, node, instanceID, label string, config value.Value) (catalog.ToolDefinition, error)
	CallTool(ctx context.Context, node string, config, args, input value.Value) (value.Value, error)
	// OpenTriggers starts a stream that lasts as long as the context.
	OpenTriggers(ctx context.Context) (TriggerStream, error)

	// Stuck is asked after a call has timed out or been cancelled. It waits a
	// little, and reports whether that call may still be at work.
	Stuck(timedOut bool) bool
	// Outdated reports whether the plugin's program has changed since the start.
	Outdated() bool
	// Done closes when the instance has ended, and Err then says why.
	Done() <-chan struct{}
	Err() error
	// Stop ends the instance and all that it started, and waits for that.
	Stop()
}

// Node is a node's id within its plugin, and its spec. The host fills in the
// spec's Type and Plugin.
type Node struct {
	ID   string
	Spec catalog.Spec
}

// TriggerStream carries snapshots to a plugin and events back. One goroutine
// may send while another receives.
type TriggerStream interface {
	Send(snapshot []Subscription) error
	// CloseSend asks the plugin to hand over its last events and end the stream.
	CloseSend() error
	// Recv gives io.EOF if the plugin has ended the stream without an error.
	Recv() (subscription string, payload value.Value, err error)
}

// Subscription is a trigger node of a published pipeline.
type Subscription struct {
	ID, Pipeline, NodeType string
	Node                   string // its id within the plugin
	InstanceID             string // its id within the pipeline
	Config                 value.Value
}

// ErrNotSent marks a call that never reached the instance, so that it is safe
// to make on the next one.
var ErrNotSent = errors.New("the call was not sent")

// ErrBadEvent marks an event that cannot be read. The stream goes on.
var ErrBadEvent = errors.New("unreadable event")

// Refusal is an error that the plugin's own code returned.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Faults are what is wrong with a plugin as it is installed. Unlike a crash,
// they last until someone mends them.
type Faults []string

func (f Faults) Error() string { return strings.Join(f, "; ") }
