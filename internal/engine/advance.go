package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/value"
)

func (r *run) hasWork() bool { return len(r.ready)+len(r.woken)+len(r.unsettled) > 0 }

// advance does all that can be done without I/O, pausing when enough has piled up for a commit.
func (r *run) advance() {
	// A wave takes time, so timers are looked at after each: none may be past when the run parks.
	for r.checkTimers(); r.hasWork() && !r.mustCommit(); r.checkTimers() {
		r.wave()
	}
}

// wave begins all steps that are ready. They are chosen before any runs, so
// that one's failure cannot hold back a sibling, whatever their order.
func (r *run) wave() {
	var few [8]*step
	begin, skip := few[:0:4], few[4:4]
	for _, s := range r.ready {
		if s.phase != unbegun || r.halted(s.scope) {
			continue
		}
		switch fate := fateOf(s.task, s.scope.steps); {
		case fate == undecided:
		case fate == mustSkip || r.only != nil && !r.only.Has(s.task):
			s.phase, skip = chosen, append(skip, s)
		default:
			s.phase, begin = chosen, append(begin, s)
		}
	}
	woken := r.woken
	r.ready, r.woken = r.ready[:0], nil
	for _, s := range skip {
		r.end(s, &journal.Event{Status: journal.Skipped})
	}
	for _, s := range begin {
		r.begin(s)
	}
	for _, s := range woken {
		r.resume(s)
	}
	for i := 0; i < len(r.unsettled); i++ { //nolint:intrange // settling a pass may unsettle the scope around it
		r.settle(r.unsettled[i])
	}
	r.unsettled = r.unsettled[:0]
}

// enter puts a scope's steps before the planner.
func (r *run) enter(sc *scope) {
	for i := range sc.steps {
		if s := &sc.steps[i]; s.phase == unbegun && fateOf(s.task, sc.steps) != undecided {
			r.ready = append(r.ready, s)
		}
	}
	if sc.left == 0 || r.halted(sc) {
		r.unsettled = append(r.unsettled, sc)
	}
}

func (r *run) begin(s *step) {
	s.gather()
	if s.task.Disabled {
		r.end(s, &journal.Event{Status: journal.Completed, PassedOn: true})
	} else if given := r.standIn(s); given != nil {
		r.end(s, &journal.Event{Status: given.Status, Value: given.Value, Pins: given.Pins, Text: given.Text, Reused: true})
	} else {
		r.execute(s, 1, value.Value{})
	}
}

// end records how a step ended, and queues what may follow from it.
func (r *run) end(s *step, e *journal.Event) {
	if s.phase == suspended {
		r.withdraw(s)
	}
	sc := s.scope
	wasHalted := r.halted(sc)
	e.Kind = journal.Ended
	r.record(s, e)
	for _, next := range s.task.Next {
		r.ready = append(r.ready, &sc.steps[next.Slot])
	}
	switch {
	case sc.failure == s && sc.owner != nil:
		r.haltPasses(sc.owner)
	case sc.failure == s:
		r.halt(sc)
	case sc.left == 0 || wasHalted && !sc.closed:
		r.unsettled = append(r.unsettled, sc)
	}
}

// halt queues a scope that may begin nothing more, and the passes within it, for settling.
func (r *run) halt(sc *scope) {
	r.unsettled = append(r.unsettled, sc)
	for i := range sc.steps {
		if s := &sc.steps[i]; s.phase == looping {
			r.haltPasses(s)
		} else if s.phase == working && s.cancel != nil && r.stopped(sc) {
			s.cancel()
		}
	}
}

// settle closes a scope if nothing in it can move any more.
func (r *run) settle(sc *scope) {
	if sc.closed {
		return
	}
	halted := r.halted(sc)
	if halted {
		for i := range sc.steps {
			if s := &sc.steps[i]; s.phase == suspended {
				r.end(s, &journal.Event{Status: journal.Cancelled, Text: s.Error})
			} else if s.phase == looping {
				r.pump(s)
			}
		}
	}
	if sc.begun > 0 || !halted && sc.left > 0 {
		return
	}
	sc.closed = true
	for i := range sc.steps {
		if s := &sc.steps[i]; s.phase == unbegun {
			r.record(s, &journal.Event{Kind: journal.Ended, Status: journal.Skipped})
		}
	}
	status := journal.Completed
	if sc.failure != nil {
		status = journal.Failed
	} else if halted {
		status = journal.Cancelled
	}
	switch {
	case sc.owner != nil:
		r.record(sc.owner, &journal.Event{Kind: journal.PassEnded, Pass: sc.index, Status: status})
		r.pump(sc.owner)
	case sc.failure != nil:
		r.finish(journal.Failed, sc.failure.blame())
	case r.stop != nil:
		r.finish(r.stop.Status, r.stop.Text)
	default:
		r.finish(journal.Completed, "")
	}
}

// standIn returns the outcome that replaces running a step: one from an
// earlier run, or in a test run the node's pinned output.
func (r *run) standIn(s *step) *journal.Event {
	task := s.task
	if r.row.Test && r.row.Parent == 0 && !task.Pinned.IsZero() {
		var pins []string
		for _, pin := range task.Pins {
			if task.Pinned.Get("matches").Get(pin.ID).IsTrue() {
				pins = append(pins, pin.ID)
			}
		}
		// Pinned data that does not say which way to go cannot stand in for a choice.
		if len(task.Pins) == 0 || pins != nil {
			return &journal.Event{Status: journal.Completed, Value: task.Pinned, Pins: pins}
		}
	}
	given := r.givenFor(s)
	if given == nil || !given.Status.Ended() || given.Status == journal.Failed && !task.Handles() && !s.scope.isToolCall() {
		return nil
	}
	return given
}

// complete ends a step that is done.
func (r *run) complete(x *execution, outcome *catalog.Outcome) {
	s := x.step
	e := x.event(&journal.Event{Status: journal.Completed, Pins: outcome.Pins})
	if e.Value = cmp.Or(outcome.Output, value.EmptyObject).AsObject(); e.Value.JSON() == s.Input.JSON() {
		e.Value, e.PassedOn = value.Value{}, true
	} else if changes := e.Value.Over(s.Input); !changes.IsZero() {
		e.Value, e.PassedOn = changes, true
	}
	r.end(s, e)
	if reply := outcome.Reply; reply != nil && r.returned == nil {
		returned := &journal.Event{Kind: journal.Returned, Value: cmp.Or(reply.Value, value.Null), Number: reply.Status, Revealed: slices.Collect(maps.Keys(x.named))}
		if len(reply.Headers) > 0 {
			returned.Config, _ = value.Of(reply.Headers) // any map of strings encodes
		}
		r.record(nil, returned)
	}
}
