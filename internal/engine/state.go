package engine

import (
	"context"
	"fmt"
	"sync"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// run is one run in memory. One goroutine at a time owns it; others reach it
// through deliver.
type run struct {
	engine        *Engine
	id, fileOwner journal.RunID
	plan          *pipeline.Plan
	row           store.Run // as last committed
	now           journal.Time

	// What the journal adds up to.
	header    journal.Header
	root      *scope
	trigger   value.Value
	open      map[int]*step // the steps that have begun and not ended
	lastStep  int
	nodesRun  int
	startedAt journal.Time
	secrets   journal.Secrets
	concealed map[string]bool // the same, to whether each is derived
	given     map[string]*journal.Event
	answers   map[string]value.Value
	returned  *journal.Event
	stop      *journal.Event
	// only selects the tasks to run, if not all.
	only pipeline.Selection

	// What is left to do.
	ready, woken []*step
	unsettled    []*scope
	inFlight     int
	// alarm is no later than the earliest timer.
	alarm journal.Time

	pending
	chunks  int
	hasSlot bool
	held    bool // by its lane
	missing bool // from the store

	nudged chan struct{}
	mu     sync.Mutex
	inbox  []message
}

// scope is the state of one graph: the top level, or one pass of a loop.
type scope struct {
	steps []step // by the tasks' slots
	owner *step  // the loop
	index int
	item  value.Value
	// input is what the pass's first steps receive.
	input value.Value
	// left counts the steps that have not ended, and begun those of them that have begun.
	left, begun int
	failure     *step
	closed      bool

	guarded   sync.Once
	itemGuard string
}

type phase uint8

const (
	unbegun     phase = iota
	chosen            // by the planner, in this wave
	working           // its I/O is under way
	interrupted       // it was working when the last process died
	suspended
	looping
	ended
)

type step struct {
	journal.Step
	task  *pipeline.Task
	scope *scope
	phase phase
	from  []int
	// slow is what only a step that outlives its wave needs.
	*slow
}

type slow struct {
	attemptAt     journal.Time
	repeatable    bool
	interruptions int
	question      value.Value
	answer        value.Value
	loop          *loop
	children      map[string]*step
	cancel        context.CancelFunc
}

// loop is the state of a step's passes.
type loop struct {
	items          value.Value // of the latest round
	first, next    int         // the index of that round's first pass, and of the next to begin
	concurrency    int
	passes         map[int]*scope
	results, notes []value.Value
	failure        string
	timedOut       bool
}

func newScope(graph *pipeline.Graph) *scope {
	sc := &scope{steps: make([]step, len(graph.Tasks)), left: len(graph.Tasks)}
	for i, task := range graph.Tasks {
		sc.steps[i].task, sc.steps[i].scope = task, sc
	}
	return sc
}

func (r *run) use(plan *pipeline.Plan) {
	r.plan, r.root = plan, newScope(plan.Root)
}

// apply changes the state by one event, live and in replay alike. The step is
// nil for an event that concerns the whole run.
func (r *run) apply(s *step, e *journal.Event) {
	switch e.Kind {
	case journal.Began:
		// The header was written from this very type.
		_ = value.Decode(e.Value, &r.header)
		if r.plan != nil && r.plan.Task(r.header.Until) != nil {
			r.only = r.plan.UpTo(r.plan.Task(r.header.Until))
		}
	case journal.Concealed:
		r.secrets.Add(e)
		put(&r.concealed, e.Text, e.Derived)
	case journal.Given:
		put(&r.given, e.Key, new(*e))
	case journal.Returned:
		r.returned = new(*e)
	case journal.Stopped:
		if s == nil {
			r.stop = new(*e)
		} else {
			s.loop.failure, s.loop.timedOut = e.Text, true
		}
	case journal.Answered:
		if s == nil {
			put(&r.answers, e.Key, e.Value)
		} else {
			s.answer = e.Value
		}
	case journal.PassBegan:
		s.beginPass(e.Pass)
	case journal.PassEnded:
		s.endPass(e.Pass, e.Status)
		s.Apply(e)
	case journal.Ended:
		r.applyEnd(s, e)
	case journal.Started, journal.Suspended, journal.Looping:
		r.applyOpen(s, e)
	case journal.Logged:
	}
}

func (r *run) applyOpen(s *step, e *journal.Event) {
	if s.ID == 0 {
		s.slow = &slow{}
		put(&r.open, e.Step, s)
		if s.scope != nil {
			s.scope.begun++
		}
		r.startedAt = r.startedAt.Earlier(e.At)
	}
	if e.Attempt > s.Attempt {
		s.attemptAt, s.loop, s.interruptions = e.At, nil, 0
		for name, child := range s.children {
			if child.Status != journal.Completed {
				delete(s.children, name)
			}
		}
	}
	if s.awaitsPermission() {
		s.attemptAt = e.At
	}
	switch e.Kind {
	case journal.Started:
		if s.phase == working || s.phase == interrupted {
			s.attemptAt = e.At
			s.interruptions++
		}
		s.phase, s.repeatable = working, e.Repeatable
	case journal.Suspended:
		if s.Reason.Answerable() {
			delete(r.answers, s.key()) // it belonged to the wait before this one
		}
		s.phase, s.question, s.answer = suspended, e.Value, value.Value{}
	default:
		s.phase = looping
		s.addRound(e)
	}
	s.Apply(e)
}

func (r *run) applyEnd(s *step, e *journal.Event) {
	wasOpen := s.ID != 0
	s.Apply(e)
	s.phase = ended
	if wasOpen {
		delete(r.open, s.ID)
		s.slow = nil
	}
	sc := s.scope
	if sc == nil {
		return // a child step
	}
	if sc.left--; wasOpen {
		sc.begun--
	}
	if len(r.answers) > 0 {
		delete(r.answers, s.key())
	}
	r.keepForRetry(s)
	if s.ID == 1 {
		r.trigger = s.Output
	}
	if s.Status == journal.Completed || s.Status == journal.Failed {
		r.nodesRun++
	}
	// A tool's failure is a result for its agent.
	if s.Status == journal.Failed && !s.Takes(catalog.ErrorPin) && sc.failure == nil && !sc.isToolCall() {
		sc.failure = s
		if sc.owner != nil && sc.owner.loop.failure == "" {
			sc.owner.loop.failure = fmt.Sprintf("item %d: %s", sc.index, s.blame())
		}
	}
}

func (s *step) blame() string { return fmt.Sprintf("node %q: %s", s.Node, s.Error) }

func (s *step) key() string { return journal.StepKey(s.scope.prefix(), s.task.ID) }

func (sc *scope) prefix() string {
	if sc.owner == nil {
		return ""
	}
	return journal.PassPrefix(sc.owner.key(), sc.index)
}

// find returns the step of a task as seen from this scope: in this pass or around it.
func (sc *scope) find(task *pipeline.Task) *step {
	for task != nil {
		if task.Slot < len(sc.steps) && sc.steps[task.Slot].task == task {
			return &sc.steps[task.Slot]
		}
		if sc.owner == nil {
			break
		}
		sc = sc.owner.scope
	}
	return nil
}

// task finds the task of a node that has its step in this scope or around it.
func (r *run) task(sc *scope, id string) *pipeline.Task {
	if sc.isToolCall() && sc.steps[0].task.ID == id {
		return sc.steps[0].task
	}
	return r.plan.Task(id)
}

// halted reports whether no new step may begin in the scope.
func (r *run) halted(sc *scope) bool {
	for ; sc.owner != nil; sc = sc.owner.scope {
		if sc.owner.loop.failure != "" {
			return true
		}
	}
	return sc.failure != nil || r.stop != nil
}

// stopped reports whether even the steps in flight in the scope must end.
func (r *run) stopped(sc *scope) bool {
	for ; sc.owner != nil; sc = sc.owner.scope {
		if sc.owner.loop.timedOut {
			return true
		}
	}
	return r.stop != nil
}

func (r *run) conceal(secret string, derived bool) {
	if wasDerived, known := r.concealed[secret]; secret != "" && (!known || wasDerived && !derived) {
		r.record(nil, &journal.Event{Kind: journal.Concealed, Text: secret, Derived: derived})
	}
}

func (r *run) concealAll(all journal.Secrets) {
	for _, secret := range all.Values {
		r.conceal(secret, false)
	}
	for _, secret := range all.Derived {
		r.conceal(secret, true)
	}
}

// put adds to a map that most runs never need.
func put[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}
