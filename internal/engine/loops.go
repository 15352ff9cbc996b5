package engine

import (
	"errors"
	"maps"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/value"
)

// loop gives a step a round of passes to run.
func (r *run) loop(x *execution, passes *catalog.Passes) {
	s := x.step
	e := x.withConfig(&journal.Event{
		Kind: journal.Looping, Attempt: x.attempt, Reason: catalog.ForLoop,
		Value: passes.Items, Note: passes.Note, Number: max(1, passes.Concurrency),
	})
	if !s.hasGraphsFor(passes.Items) {
		r.fail(x, catalog.Permanent(errors.New("the node asked for a pass that it has no nodes for")))
		return
	}
	if pin := s.task.Def.ToolPin; pin != "" {
		if e.Reason = catalog.ForTools; passes.Items.Len() > 0 {
			e.Pins = []string{pin}
		}
	}
	for _, pin := range s.task.Pins {
		if pin.Body && passes.Items.Len() > 0 {
			e.Pins = append(e.Pins, pin.ID)
		}
	}
	r.record(s, e)
	r.alarm = r.alarm.Earlier(s.deadline())
	r.pump(s)
}

// pump begins as many passes as may run, and ends the round once none is left.
func (r *run) pump(s *step) {
	l := s.loop
	outerHalted := r.halted(s.scope)
	for l.failure == "" && !outerHalted && l.next < len(l.results) && len(l.passes) < l.concurrency {
		index := l.next
		r.record(s, &journal.Event{Kind: journal.PassBegan, Pass: index})
		r.enter(l.passes[index])
	}
	switch {
	case len(l.passes) > 0:
	case l.failure != "":
		r.failIdle(s, errors.New(l.failure))
	case outerHalted:
		r.end(s, &journal.Event{Status: journal.Cancelled})
	default:
		r.woken = append(r.woken, s)
	}
}

func (r *run) haltPasses(s *step) {
	for _, index := range slices.Sorted(maps.Keys(s.loop.passes)) {
		r.halt(s.loop.passes[index])
	}
}

func (l *loop) roundIsOver() bool {
	return l.next == len(l.results) && len(l.passes) == 0 && l.failure == ""
}

// graphFor returns what a pass runs: the loop's body, or the tool that the item names.
func (s *step) graphFor(item value.Value) *pipeline.Graph {
	if s.task.Body != nil {
		return s.task.Body
	}
	if tool := s.task.Tool(item.Get("node").Text()); tool != nil {
		return tool.Graph
	}
	return nil
}

func (s *step) hasGraphsFor(items value.Value) bool {
	return s.task.Body != nil || !slices.ContainsFunc(items.List(), func(item value.Value) bool { return s.graphFor(item) == nil })
}

func (sc *scope) isToolCall() bool { return sc.owner != nil && sc.owner.task.Body == nil }

func (s *step) addRound(e *journal.Event) {
	if s.loop == nil {
		s.loop = &loop{passes: map[int]*scope{}}
	}
	l := s.loop
	l.items, l.first, l.concurrency = e.Value, len(l.results), e.Number
	l.results = append(l.results, make([]value.Value, e.Value.Len())...)
	if !e.Note.IsZero() {
		l.notes = append(l.notes, e.Note)
	}
}

func (s *step) beginPass(index int) {
	l := s.loop
	item := l.items.At(index - l.first)
	sc := newScope(s.graphFor(item))
	if sc.owner, sc.index, sc.item, sc.input = s, index, item, s.Input; !sc.isToolCall() {
		sc.input = journal.PassInput(item, index)
	}
	l.passes[index], l.next = sc, index+1
}

// endPass keeps a pass's result and lets go of the rest of it.
func (s *step) endPass(index int, status journal.Status) {
	switch sc := s.loop.passes[index]; {
	case status != journal.Completed:
	case !sc.isToolCall():
		s.loop.results[index] = resultOf(sc.steps)
	case sc.steps[0].Status == journal.Completed:
		s.loop.results[index] = value.Object(value.Member{Name: "result", Value: sc.steps[0].Output})
	default:
		s.loop.results[index] = value.Object(value.Member{Name: "error", Value: value.String(sc.steps[0].Error)})
	}
	delete(s.loop.passes, index)
}
