package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	maxLogLines    = 1000
	longestLogLine = 16 << 10
)

// execution is one call of a node. It is the node's catalog.Runtime and its
// templates' templating.Env. Once async, it reads only what no longer changes,
// and writes through messages.
type execution struct {
	run     *run
	step    *step
	call    catalog.Call
	attempt int
	began   journal.Time
	// restored means that the journal already holds the rendered config.
	restored bool
	async    bool

	mu      sync.Mutex
	secrets journal.Secrets // the run's, once async
	named   map[string]bool // those that this node produced, to whether each is derived
	logs    []string        // of a pure node, whose step has no id yet
	logged  int

	streamMask *secrets.Masker
	unstreamed string
}

// event fills in what each of the execution's events says.
func (x *execution) event(e *journal.Event) *journal.Event {
	e.Attempt = x.attempt
	const worthRecording = 100 // microseconds
	if took := int(x.run.now - x.began); x.step.ID == 0 && e.Kind == 0 && took >= worthRecording {
		e.Number = took
	}
	return e
}

func (x *execution) withConfig(e *journal.Event) *journal.Event {
	if !x.restored {
		e.Config = x.step.task.Config.Rendered(x.call.Config)
	}
	return e
}

func (x *execution) Input() value.Value   { return x.step.Input }
func (x *execution) Trigger() value.Value { return x.run.trigger }
func (x *execution) Args() value.Value    { return x.ToolCall().Args }
func (x *execution) Now() time.Time       { return time.Now() }

func (x *execution) Output(node string) value.Value {
	if s := x.step.scope.find(x.run.plan.Task(node)); s != nil {
		return s.Output
	}
	return value.Value{}
}

func (x *execution) Item() (value.Value, int) {
	sc := x.step.scope
	if sc.isToolCall() {
		sc = sc.owner.scope
	}
	return sc.item, sc.index
}

func (x *execution) Identity() catalog.Identity {
	r := x.run
	return catalog.Identity{
		Run: r.id.String(), Pipeline: r.plan.Document.ID, Node: x.step.task.ID, Attempt: x.attempt,
		StepKey: cmp.Or(r.header.Origin, r.id).String() + "/" + x.step.key() + x.step.scope.guard(),
	}
}

func (x *execution) Run() value.Value {
	id := x.Identity()
	return value.Object(
		value.Member{Name: "id", Value: value.String(id.Run)},
		value.Member{Name: "pipeline", Value: value.String(id.Pipeline)},
		value.Member{Name: "step_key", Value: value.String(id.StepKey)},
		value.Member{Name: "attempt", Value: value.Int(id.Attempt)},
	)
}

func (x *execution) CallbackURL(node string) (string, error) {
	s := x.step.scope.find(x.run.plan.Task(node))
	if s == nil {
		return "", fmt.Errorf("there is no node %q here", node)
	}
	return x.run.engine.URL(Link{x.run.id, s.key()}), nil
}

func (x *execution) Secret(name string) (string, bool) {
	secret, ok := x.run.engine.Vault.Get(name)
	x.Conceal(secret)
	return secret, ok
}

func (x *execution) Conceal(secret string) { x.conceal(secret, false) }

// templateEnv is an execution as its templates see it: what they conceal is derived.
type templateEnv struct{ *execution }

// Conceal counts the first few values outside loops as secrets in their own
// right: they may be a password taken out of a secret, and there cannot be many.
func (t templateEnv) Conceal(text string) {
	const few = 16
	t.mu.Lock()
	lasting := t.step.scope.owner == nil && len(t.named) < few
	t.mu.Unlock()
	t.conceal(text, !lasting)
}

func (x *execution) conceal(secret string, derived bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if wasDerived, known := x.named[secret]; secret == "" || known && (derived || !wasDerived) {
		return
	}
	if put(&x.named, secret, derived); x.async {
		x.post(func(r *run) { r.conceal(secret, derived) })
	} else {
		x.run.conceal(secret, derived)
	}
}

func (x *execution) Secrets() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	known := x.secrets
	if !x.async {
		known = x.run.secrets.Recent()
	}
	all := slices.AppendSeq(known.All(), maps.Keys(x.named))
	slices.Sort(all)
	return slices.Compact(all)
}

// masker is for text that is masked as it is made. History masks it once more, with all values.
func (x *execution) masker() *secrets.Masker { return secrets.NewMasker(x.Secrets()) }

func (x *execution) Sources() []catalog.Source { return x.step.sources() }
func (x *execution) Files() catalog.Files      { return x.run.engine.Files(x.run.fileOwner) }

func (x *execution) Log(message string) {
	message = clip(x.masker().Text(message), longestLogLine)
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.logged++; x.logged > maxLogLines {
		return
	} else if x.logged == maxLogLines {
		message = fmt.Sprintf("(further lines are left out; the limit is %d)", maxLogLines)
	}
	if x.async {
		x.post(func(r *run) { r.record(x.step, &journal.Event{Kind: journal.Logged, Text: message}) })
	} else {
		x.logs = append(x.logs, message)
	}
}

func (x *execution) post(apply func(*run)) {
	x.run.deliver(message{apply: func(r *run) error {
		apply(r)
		return nil
	}})
}
