package engine

import (
	"errors"
	"maps"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/value"
)

// loop gives a step a round of passes to run.
func (r *run) loop(x *execution, passes *catalog.Passes) {
	s := x.step
	e := x.withConfig(&journal.Event{Kind: journal.Looping, Attempt: x.attempt, Value: passes.Items, Number: max(1, passes.Concurrency)})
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

func (s *step) addRound(items value.Value, concurrency int) {
	if s.loop == nil {
		s.loop = &loop{passes: map[int]*scope{}}
	}
	l := s.loop
	l.items, l.first, l.concurrency = items, len(l.results), concurrency
	l.results = append(l.results, make([]value.Value, items.Len())...)
}

func (s *step) beginPass(index int) {
	l, sc := s.loop, newScope(s.task.Body)
	sc.owner, sc.index, sc.item = s, index, l.items.At(index-l.first)
	sc.input = journal.PassInput(sc.item, index)
	l.passes[index], l.next = sc, index+1
}

// endPass keeps a pass's result and lets go of the rest of it.
func (s *step) endPass(index int, status journal.Status) {
	if status == journal.Completed {
		s.loop.results[index] = resultOf(s.loop.passes[index].steps)
	}
	delete(s.loop.passes, index)
}
