package engine

import (
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
)

func (r *run) deliver(m message) {
	r.mu.Lock()
	r.inbox = append(r.inbox, m)
	r.mu.Unlock()
	select {
	case r.nudged <- struct{}{}:
	default:
	}
}

func (r *run) hasMessages() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.inbox) > 0
}

// wake takes up a stored run.
func (r *run) wake() {
	if r.chunks > 0 || r.engine.persist("load a run", r.load) {
		r.drive()
	} else {
		r.engine.release(r)
	}
}

// drive owns a run until it ends or has nothing to do but wait. Outcomes that
// arrive during one commit share the next.
func (r *run) drive() {
	e := r.engine
	for e.ctx.Err() == nil {
		r.now = journal.Now()
		r.mu.Lock()
		messages := r.inbox
		r.inbox = nil
		r.mu.Unlock()
		// After an abort, nodes fail because of it; recovery decides what that means.
		if e.ctx.Err() != nil {
			break
		}
		for i := range messages {
			messages[i].err = messages[i].apply(r)
		}
		mayWork := r.mayWork()
		if mayWork {
			r.advance()
		}
		if change := r.prepare(mayWork); change != nil {
			if !e.persist("commit a run", func() error { return e.Store.Commit(change) }) {
				break
			}
			r.committed(change)
		}
		for _, m := range messages {
			if m.done != nil {
				m.done <- m.err
			}
		}
		if r.row.Status != journal.Running && e.release(r) {
			return
		} else if r.row.Status == journal.Running && (!mayWork || !r.hasWork()) {
			r.sleep(mayWork)
		}
	}
	e.release(r)
}

// sleep waits for a step's outcome, another message, or a timer.
func (r *run) sleep(mayWork bool) {
	var alarm <-chan time.Time
	if at := r.alarm.Earlier(r.deadline()); at != 0 && mayWork {
		timer := time.NewTimer(time.Until(at.Std()))
		defer timer.Stop()
		alarm = timer.C
	}
	select {
	case <-r.nudged:
	case <-alarm:
	case <-r.engine.ctx.Done():
	}
}

// mayWork reports whether the run may begin steps now. One that is stopping
// begins none, so it needs no slot to wind up.
func (r *run) mayWork() bool {
	e := r.engine
	switch stage := e.stage.Load(); {
	case r.isOver():
		return false
	case r.stop != nil || r.hasSlot && !r.held && stage == serving:
		return true
	case r.held || stage == finishingSteps:
		return false
	default:
		e.mu.Lock()
		defer e.mu.Unlock()
		return (stage == serving || len(e.callers[r.id]) > 0) && e.takeSlot(r)
	}
}

func (r *run) isOver() bool { return r.ending != "" || r.row.Status.Ended() || r.missing }
