// Package templating compiles and renders templates and expressions, and
// escapes each value for the place where it is written.
package templating

import (
	"time"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// Env is what a template may read. A value that does not exist is absent.
type Env interface {
	Input() value.Value
	Trigger() value.Value
	// Output is that of another node, absent if the node was skipped.
	Output(node string) value.Value
	// Item is the innermost loop's item and its index.
	Item() (value.Value, int)
	Args() value.Value
	// Run is the object {id, pipeline, step_key, attempt}.
	Run() value.Value
	CallbackURL(node string) (string, error)
	Secret(name string) (string, bool)
	// Conceal receives text that was computed from a secret, to be masked too.
	Conceal(text string)
	Now() time.Time
}

// Options says what kind of field a template is in.
type Options struct {
	Escape nodespec.Escape
	// Text makes every templated string render as a string, even one that is
	// exactly one template.
	Text bool
}

// Problem is a fault found while compiling.
type Problem struct {
	// Path leads from the compiled value to the string, such as ".a[2]".
	Path    string
	Message string
	Warning bool
}

// Refs lists what a template names, each once.
type Refs struct {
	Nodes     []string // through $('id')
	Callbacks []string // through run.callback_url('id')
	Secrets   []string
	// Item and Args are set if the template cannot render without that root.
	Item, Args bool
}
