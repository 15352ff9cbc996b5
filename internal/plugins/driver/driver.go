// Package driver is what the plugin host asks of a runtime. The host owns
// discovery, restarts, deadlines and subscriptions; a runtime knows how to read
// one format of package and how to talk to one running instance of it.
package driver

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/skills"
	"github.com/emerald-flow/emerald/internal/value"
)

// Package is a plugin on disk.
type Package struct {
	ID, Name, Version, Description, Dir string
	Parts                               []Part
	Skills                              []skills.Skill
	// Notes name what is ignored or skipped in a package that loads.
	Notes []string
	Declaration
}

// Part is what runs, fails and restarts on its own: the whole of a Go plugin,
// or one MCP server of a package.
type Part struct {
	// Server and Transport are empty, but for an MCP server. The ids of its nodes
	// begin with its name and an underscore.
	Server, Transport string
	// Start returns an instance that is ready for calls. The context bounds the
	// start alone.
	Start func(ctx context.Context, env *Env) (Instance, error)
	// Recall, if set, gives the nodes of a Description, so that the part need not
	// run until it is called. Its instances are Describers.
	Recall func(description value.Value) ([]Node, error)
	// Uninstall, if set, runs when the part has stopped and is about to be removed.
	Uninstall func(ctx context.Context, env *Env) error
	// CallTime, if set, replaces the host's limit for calls without a deadline.
	CallTime time.Duration
}

// Instance is one running copy of a Part. Nodes are named by their id within
// the package. It may also have the optional interfaces of this package.
type Instance interface {
	Nodes() []Node
	Execute(ctx context.Context, node string, call *catalog.Call) (value.Value, error)
	DefineTool(ctx context.Context, node, label string, call *catalog.Call) (catalog.ToolDefinition, error)
	CallTool(ctx context.Context, node string, call *catalog.Call, args value.Value) (value.Value, error)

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

// Validator is an Instance that is asked about the configs of nodes without a Check.
type Validator interface {
	// Validate gives a Refusal if the plugin finds fault with the config.
	Validate(ctx context.Context, node string, config value.Value) error
}

// TriggerSource is an Instance that has trigger nodes.
type TriggerSource interface {
	// OpenTriggers starts a stream that lasts as long as the context.
	OpenTriggers(ctx context.Context) (TriggerStream, error)
}

// Changer is an Instance whose nodes may change while it runs.
type Changer interface {
	Changed() <-chan struct{}
}

// Noter is an Instance that names the parts of itself that it has left out.
type Noter interface {
	Notes() []string
}

// Describer is an Instance whose nodes can be remembered.
type Describer interface {
	// Description is for Part.Recall. It holds while the files are unchanged.
	Description() (description value.Value, files []string)
	// Resident reports whether the instance has work of its own, such as a timer.
	Resident(ctx context.Context) bool
}

// Extension is an Instance that takes part in more than its nodes.
type Extension interface {
	// Hook runs the hook "pre" or "post", and gives its result.
	Hook(ctx context.Context, hook string, moment value.Value) (value.Value, error)
	Listens(eventType string) bool
	Deliver(ctx context.Context, event value.Value) error
	// Reconfigure reports whether the instance has taken the change. If not, it is restarted.
	Reconfigure(ctx context.Context, key string, setting value.Value) (bool, error)
	// Command runs one of the package's commands, and gives what it printed.
	Command(ctx context.Context, name string, options value.Value) (string, error)
}

// Node is a node's id within its plugin, and its spec. The host fills in the
// spec's Type and Plugin.
type Node struct {
	ID   string
	Spec catalog.Spec
	// Tool is an MCP server's own name for the node.
	Tool string
	// Repeatable nodes are safe to run again after a crash.
	Repeatable bool
	// Check, if set, judges a config as it was written, with no I/O.
	Check func(config value.Value) []catalog.Problem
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

type movable struct{}

// Movable marks a call that would rather have ErrNotSent than wait for a busy instance.
func Movable(ctx context.Context) context.Context { return context.WithValue(ctx, movable{}, true) }

// IsMovable reports that mark.
func IsMovable(ctx context.Context) bool { return ctx.Value(movable{}) != nil }

// Spent is a call's failure after which the instance must be replaced.
type Spent struct{ error }

// Spend marks an error as Spent.
func Spend(err error) error { return Spent{err} }

// ErrBadEvent marks an event that cannot be read. The stream goes on.
var ErrBadEvent = errors.New("unreadable event")

// Refusal is an error that the plugin's own code returned.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Faults are what is wrong with a plugin as it is installed. Unlike a crash,
// they last until someone mends them.
type Faults []string

func (f Faults) Error() string { return strings.Join(f, "; ") }
