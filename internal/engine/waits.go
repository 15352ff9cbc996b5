package engine

import (
	"fmt"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// wait suspends a step as its node asked.
func (r *run) wait(x *execution, wait *catalog.Wait) {
	s := x.step
	e := x.withConfig(&journal.Event{Attempt: x.attempt, Reason: wait.Reason, Until: journal.TimeOf(wait.Until)})
	if wait.Reason != catalog.ForApproval {
		r.suspend(s, e)
		return
	}
	masker := x.masker()
	title, message := masker.Text(wait.Title), masker.Text(wait.Message)
	e.Value = value.Strings([]string{title, message})
	r.suspend(s, e)
	r.change.Asked = append(r.change.Asked, store.Approval{
		Run: r.id, Step: s.ID, StepKey: s.key(), Pipeline: r.row.Pipeline, Node: s.Node,
		Title: title, Message: message, CreatedAt: r.now, ExpiresAt: e.Until,
	})
}

// suspend is the one way in which a step waits: for a time, a retry, an answer or a child run.
func (r *run) suspend(s *step, e *journal.Event) {
	if s.phase == suspended {
		r.withdraw(s)
	}
	e.Kind, e.Number = journal.Suspended, 0
	r.record(s, e)
	r.watch(s)
}

// watch arranges for a suspended step to be resumed.
func (r *run) watch(s *step) {
	if r.halted(s.scope) {
		r.unsettled = append(r.unsettled, s.scope)
	} else if r.isDue(s) {
		r.woken = append(r.woken, s)
	}
	r.alarm = r.alarm.Earlier(s.Until).Earlier(s.deadline())
}

// withdraw takes back what a suspended step has asked of others.
func (r *run) withdraw(s *step) {
	switch {
	case s.Reason == catalog.ForApproval:
		r.settleApproval(s.ID)
	case s.Reason == catalog.ForRun && s.answer.IsZero():
		r.send(s.Child, letter{Cancel: true})
	}
}

func (r *run) settleApproval(step int) {
	for i, asked := range r.change.Asked {
		if asked.Step == step { // asked and settled within one commit
			r.change.Asked = append(r.change.Asked[:i], r.change.Asked[i+1:]...)
			break
		}
	}
	r.change.Settled = append(r.change.Settled, step)
}

// deadline is when the step's attempt times out, or 0.
func (s *step) deadline() journal.Time {
	if s.task.Timeout == 0 || s.scope == nil || s.phase == suspended && s.Reason == catalog.ForRetry || s.awaitsPermission() {
		return 0
	}
	return s.attemptAt.Add(s.task.Timeout)
}

// awaitsPermission is true of a tool call that a person must approve. Its timeout starts afterwards.
func (s *step) awaitsPermission() bool {
	return s.phase == suspended && s.Reason == catalog.ForApproval && s.scope.isToolCall()
}

func (r *run) deadline() journal.Time {
	if r.plan.Timeout == 0 || r.startedAt == 0 || r.stop != nil {
		return 0
	}
	return r.startedAt.Add(r.plan.Timeout)
}

func (r *run) answerTo(s *step) value.Value {
	if s.Reason.Answerable() {
		return r.answers[s.key()]
	}
	return s.answer
}

// isDue reports whether a suspended step's wait is over, before its deadline if it has one.
func (r *run) isDue(s *step) bool {
	return !r.answerTo(s).IsZero() || r.isPast(s.Until) && s.Until.Earlier(s.deadline()) == s.Until
}

func (r *run) isPast(t journal.Time) bool { return t != 0 && t <= r.now }

func (r *run) wakeOf(s *step) *catalog.Wake {
	switch s.Reason {
	case "":
		return nil
	case catalog.ForLoop, catalog.ForTools:
		return &catalog.Wake{Reason: s.Reason, Results: s.loop.results, Notes: s.loop.notes}
	default:
		return &catalog.Wake{Reason: s.Reason, Answer: r.answerTo(s)}
	}
}

// resume calls a step's node again. A step may be queued for this twice, so it checks once more.
func (r *run) resume(s *step) {
	switch {
	case s.phase == interrupted:
		r.restart(s)
	case s.phase == ended || r.halted(s.scope):
	case s.phase == suspended && s.Reason == catalog.ForRetry && r.isDue(s):
		r.execute(s, s.Attempt+1, value.Value{})
	case s.phase == suspended && r.isDue(s), s.phase == looping && s.loop.roundIsOver():
		r.execute(s, s.Attempt, s.Config)
	case s.phase == suspended && r.isPast(s.deadline()):
		r.failIdle(s, timedOut(s.task.Timeout))
	}
}

// checkTimers acts on the timers that have run out, and finds the next.
func (r *run) checkTimers() {
	if r.isOver() {
		return
	}
	if r.isPast(r.deadline()) {
		r.stopAs(journal.Failed, fmt.Sprintf("the run timed out after %s", r.plan.Timeout))
	}
	if !r.isPast(r.alarm) {
		return
	}
	for _, s := range r.open {
		switch {
		case !r.isPast(s.timer()):
		case s.phase == suspended:
			r.woken = append(r.woken, s)
		default:
			r.record(s, &journal.Event{Kind: journal.Stopped, Status: journal.Failed, Text: timedOut(s.task.Timeout).Error()})
			r.haltPasses(s)
			r.unsettled = append(r.unsettled, s.scope)
			if len(s.loop.passes) == 0 {
				r.pump(s)
			}
		}
	}
	r.alarm = r.nextTimer()
}

// timer is when the engine must look at an open step again. A working step's context keeps its own time.
func (s *step) timer() journal.Time {
	switch {
	case s.phase == suspended:
		return s.Until.Earlier(s.deadline())
	case s.phase == looping && !s.loop.timedOut:
		return s.deadline()
	default:
		return 0
	}
}

func (r *run) nextTimer() (next journal.Time) {
	for _, s := range r.open {
		if at := s.timer(); at > r.now {
			next = next.Earlier(at)
		}
	}
	return next
}

// stopAs ends the run early, interrupting what is in flight.
func (r *run) stopAs(status journal.Status, reason string) {
	if r.stop == nil && !r.isOver() {
		r.record(nil, &journal.Event{Kind: journal.Stopped, Status: status, Text: reason})
		r.halt(r.root)
	}
}
