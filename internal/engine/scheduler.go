package engine

import (
	"context"
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/store"
)

const (
	claimBatch = 256
	// longestSleep bounds how late a run wakes after the system's clock has jumped.
	longestSleep = time.Minute

	// A long run that pauses often, such as a loop with a wait in it, stays in
	// memory for a while, since replaying it at each wake would cost quadratic time.
	parkFromSteps = 200
	maxParked     = 1000
)

// schedule wakes runs that are due and delivers mail: the table and the timer.
func (e *Engine) schedule() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var lastMail int64
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-e.poked:
		case <-timer.C:
		}
		if e.hasMail.Swap(false) {
			lastMail = e.deliverMail(lastMail)
		}
		timer.Reset(time.Until(e.claimDue().Std()))
	}
}

// claimDue starts as many due runs as there are slots, and returns when to look again.
func (e *Engine) claimDue() journal.Time {
	now := journal.Now()
	e.mu.Lock()
	e.alarm = 0
	limit, progress := min(e.Slots-e.slots+1, claimBatch), e.progress
	e.mu.Unlock()

	var due []journal.RunID
	var next journal.Time
	e.persist("look for runs that are due", func() (err error) {
		due, next, err = e.Store.Due(e.ctx, now, limit)
		return err
	})

	e.mu.Lock()
	defer e.mu.Unlock()
	e.backlog = len(due) == limit
	for _, id := range due {
		if e.slots >= e.Slots {
			e.backlog = true
		} else if e.active[id] == nil {
			e.activate(id)
		}
	}
	if e.backlog && e.progress != progress {
		e.poke()
	}
	for id, r := range e.parked {
		if r.now.Add(longestSleep) < now {
			delete(e.parked, id)
		}
	}
	e.alarm = next.Earlier(now.Add(longestSleep))
	return e.alarm
}

func (e *Engine) poke() {
	select {
	case e.poked <- struct{}{}:
	default:
	}
}

// progressed notes that a slot is free, or that a claimed run is no longer due. It needs e.mu.
func (e *Engine) progressed() {
	if e.progress++; e.backlog {
		e.poke()
	}
}

// activate gives a stored run a goroutine, or returns nil if the engine is stopping. It needs e.mu.
func (e *Engine) activate(id journal.RunID) *run {
	if !e.enter() {
		return nil
	}
	r := e.parked[id]
	if delete(e.parked, id); r == nil {
		r = &run{engine: e, id: id}
	}
	e.takeSlot(r)
	e.register(r)
	go r.wake()
	return r
}

// register makes the run reachable by messages. It needs e.mu.
func (e *Engine) register(r *run) {
	r.nudged = make(chan struct{}, 1)
	e.active[r.id] = r
}

// release ends a run's stay in memory, unless a message has just arrived for it.
func (e *Engine) release(r *run) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.hasMessages() && e.ctx.Err() == nil {
		return false
	}
	delete(e.active, r.id)
	e.leave(r)
	if r.row.Status == journal.Waiting && r.lastStep >= parkFromSteps && len(e.parked) < maxParked {
		e.parked[r.id] = r
	}
	// The scheduler passes over active runs, so it may have missed this one.
	if wakeAt := r.row.WakeAt; r.held || wakeAt != 0 && (e.alarm == 0 || wakeAt < e.alarm) {
		e.poke()
	}
	return true
}

// message is work for the goroutine that owns a run.
type message struct {
	apply func(*run) error
	// done, if set, gets apply's error once what it recorded is on disk.
	done chan error
	err  error
}

// post hands a message to a run, waking it if need be.
func (e *Engine) post(id journal.RunID, m message) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	r := e.active[id]
	if r == nil {
		if r = e.activate(id); r == nil {
			return false
		}
	}
	r.deliver(m)
	return true
}

// ask is post that waits for the outcome.
func (e *Engine) ask(ctx context.Context, id journal.RunID, apply func(*run) error) error {
	m := message{done: make(chan error, 1), apply: func(r *run) error {
		if r.missing {
			return store.ErrNotFound
		}
		return apply(r)
	}}
	if !e.post(id, m) {
		return ErrStopping
	}
	select {
	case err := <-m.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-e.ctx.Done():
		return ErrStopping
	}
}
