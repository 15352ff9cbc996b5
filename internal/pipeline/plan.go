package pipeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/templating"
	"github.com/emerald-flow/emerald/internal/value"
)

// Plan is a valid document, compiled for running. It never changes.
type Plan struct {
	Document *Document
	Root     *Graph
	// Tasks holds the nodes that take part in the flow, each after all that it waits for.
	Tasks    []*Task
	Triggers []*Task
	Timeout  time.Duration
	// Limit is how many runs may be under way at once for each LimitKey; 0 is any number.
	Limit    int
	LimitKey *templating.Template

	byID map[string]*Task
}

// Task finds a node's task.
func (p *Plan) Task(id string) *Task { return p.byID[id] }

// Graph is the top level of a plan, or the body of one loop.
type Graph struct {
	Tasks []*Task
	Loop  *Task // nil at the top level
}

// Task is one compiled node.
type Task struct {
	*Node
	Def    *catalog.Node
	Config *Config
	// Pins are the declared outputs, those from the config included.
	Pins []catalog.Pin

	Graph *Graph
	Slot  int // the task's index in Graph.Tasks
	Order int // and in Plan.Tasks
	// Body is set on a loop.
	Body *Graph
	// Tools are the tasks on the tool pin. Each is alone in a graph of its own,
	// and a tool node on several agents is a task for each.
	Tools []*Task

	// In and Out are in edge order. A body's first tasks have a link from Graph.Loop.
	In, Out []Link
	// After holds the tasks of the same graph that templates name, which must end first.
	After []*Task
	// Next holds the tasks of the same graph that may be waiting for this one.
	Next []*Task

	JoinAll    bool
	Attempts   int
	RetryDelay time.Duration
	Timeout    time.Duration

	at place
}

// Link is an edge between tasks.
type Link struct {
	From, To *Task
	Pin      string
	at       place
}

// Handles reports whether something is wired to the task's error pin.
func (t *Task) Handles() bool {
	return slices.ContainsFunc(t.Out, func(link Link) bool { return link.Pin == catalog.ErrorPin })
}

// Tool finds one of the task's tools.
func (t *Task) Tool(id string) *Task {
	if i := slices.IndexFunc(t.Tools, func(tool *Task) bool { return tool.ID == id }); i >= 0 {
		return t.Tools[i]
	}
	return nil
}

// inner lists the tasks that run within this one's step.
func (t *Task) inner() []*Task {
	if t.Body != nil {
		return t.Body.Tasks
	}
	return t.Tools
}

// Within returns the task itself or the loop around it that stands in graph.
func (t *Task) Within(graph *Graph) *Task {
	for t != nil && t.Graph != graph {
		t = t.Graph.Loop
	}
	return t
}

// Selection is a set of a plan's tasks, by their Order.
type Selection []bool

// Has reports whether the task is selected.
func (s Selection) Has(t *Task) bool { return s[t.Order] }

// UpTo selects tasks, all that they depend on, and the bodies of those loops.
func (p *Plan) UpTo(last ...*Task) Selection {
	selected := make(Selection, len(p.Tasks))
	var add func(t *Task, withBody bool)
	add = func(t *Task, withBody bool) {
		if !selected.Has(t) {
			selected[t.Order] = true
			for _, link := range t.In {
				add(link.From, link.From != t.Graph.Loop)
			}
			for _, earlier := range t.After {
				add(earlier, true)
			}
			if withBody {
				for _, inner := range t.inner() {
					add(inner, true)
				}
			}
		}
	}
	for _, t := range last {
		add(t, true)
	}
	return selected
}

// From selects tasks and all that depends on them: what follows them, the
// bodies of those loops, and the loops around them.
func (p *Plan) From(first ...*Task) Selection {
	selected := make(Selection, len(p.Tasks))
	entered := make(Selection, len(p.Tasks))
	var add func(t *Task, withBody bool)
	add = func(t *Task, withBody bool) {
		if withBody && !entered.Has(t) {
			entered[t.Order] = true
			for _, inner := range t.inner() {
				add(inner, true)
			}
		}
		if selected.Has(t) {
			return
		}
		selected[t.Order] = true
		for _, next := range t.Next {
			add(next, true)
		}
		if t.Graph.Loop != nil {
			add(t.Graph.Loop, false)
		}
	}
	for _, t := range first {
		add(t, true)
	}
	return selected
}

// Entry returns the trigger through which people and other pipelines start a run.
func (p *Plan) Entry() *Task {
	i := slices.IndexFunc(p.Triggers, func(t *Task) bool { return t.Def.Callable && !t.Disabled })
	if i < 0 {
		return nil
	}
	return p.Triggers[i]
}

// Fire makes a trigger's output from the input of a start by hand, which may be absent.
func (t *Task) Fire(input value.Value) (value.Value, error) {
	if t.Def.Fire != nil {
		return t.Def.Fire(t.Config.Constants().Value(), input)
	}
	return cmp.Or(input, value.EmptyObject).AsObject(), nil
}
