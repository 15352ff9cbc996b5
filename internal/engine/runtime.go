package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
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

func (x *execution) ToolCall() catalog.ToolCall {
	sc := x.step.scope
	if !sc.isToolCall() {
		return catalog.ToolCall{}
	}
	return catalog.ToolCall{Node: x.step.task.ID, Name: sc.item.Get("name").Text(), Args: sc.item.Get("args")}
}

func (x *execution) Tools() []catalog.AttachedTool {
	tools := make([]catalog.AttachedTool, len(x.step.task.Tools))
	for i, task := range x.step.task.Tools {
		tools[i] = catalog.AttachedTool{Node: task.ID, Define: func(ctx context.Context) ([]catalog.ToolDefinition, error) {
			call := &catalog.Call{Runtime: asTool{x, task.ID}, Config: task.Config.RenderAvailable(templateEnv{x}), Input: x.step.Input}
			x.run.engine.Vault.Remember(x.Secrets())
			if task.Def.Missing {
				_, err := task.Def.Run(ctx, call)
				return nil, err
			}
			return task.Def.Tool.Define(ctx, call, cmp.Or(task.Label, task.ID))
		}}
	}
	return tools
}

// asTool is an agent's runtime, lent to a tool that is asked to define itself.
type asTool struct {
	catalog.Runtime
	node string
}

func (t asTool) Identity() catalog.Identity {
	id := t.Runtime.Identity()
	id.Node = t.node
	return id
}

func (x *execution) Stream(text string) { x.stream(text, false) }

// stream holds back the end of the text while it could be the start of a secret.
func (x *execution) stream(text string, last bool) {
	e := x.run.engine
	if !x.async || text == "" && x.unstreamed == "" {
		return
	}
	if x.streamMask == nil {
		x.streamMask = secrets.NewMasker(x.Secrets())
	}
	text, x.unstreamed = x.streamMask.Split(x.unstreamed+text, last)
	if pipeline := x.run.plan.Document.ID; text != "" && e.Observer.WantsSteps(pipeline) {
		e.Observer.Committed(Update{Run: store.Run{ID: x.run.id, Pipeline: pipeline}, Tokens: Tokens{x.step.ID, text}})
	}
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

func (t templateEnv) Conceal(text string) { t.conceal(text, true) }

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

func (x *execution) Sources() []catalog.Source { return x.step.sources() }
func (x *execution) Files() catalog.Files      { return x.run.engine.Files(x.run.fileOwner) }

func (x *execution) Log(message string) {
	message = clip(secrets.NewMasker(x.Secrets()).Text(message), longestLogLine)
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

// commit is post that waits for the disk.
func (x *execution) commit(apply func(*run) error) error {
	m := message{apply: apply, done: make(chan error, 1)}
	x.run.deliver(m)
	select {
	case err := <-m.done:
		return err
	case <-x.run.engine.ctx.Done():
		return ErrStopping
	}
}

func (x *execution) Child(ctx context.Context, name string, effect catalog.Effect, work func(context.Context) (value.Value, error)) (value.Value, error) {
	if !x.async {
		return value.Value{}, errors.New("a pure node cannot have child steps")
	}
	var child *step
	var recorded journal.Step
	err := x.commit(func(r *run) error {
		child = x.step.child(name)
		if child.phase == interrupted && !child.repeatable && x.step.task.Retry == nil {
			r.record(child, &journal.Event{Kind: journal.Ended, Status: journal.Failed, Text: errInterrupted.Error()})
		} else if child.phase != ended {
			r.record(child, &journal.Event{Kind: journal.Started, Attempt: 1, Repeatable: effect != catalog.Once})
		}
		recorded = child.Step
		return nil
	})
	switch {
	case err != nil:
		return value.Value{}, err
	case recorded.Status == journal.Completed:
		return recorded.Output, nil
	case recorded.Status == journal.Failed:
		return value.Value{}, errors.New(recorded.Error)
	}
	output, err := work(ctx)
	e := &journal.Event{Kind: journal.Ended, Status: journal.Completed, Value: output}
	if err != nil {
		e.Status, e.Text = journal.Failed, err.Error()
	}
	return output, errors.Join(err, x.commit(func(r *run) error {
		r.record(child, e)
		return nil
	}))
}

// child returns the child step of a name, making it if there is none.
func (s *step) child(name string) *step {
	if s.children[name] == nil {
		child := &step{task: s.task}
		child.Name, child.Parent = name, s.ID
		put(&s.children, name, child)
	}
	return s.children[name]
}
