package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// Start is a request for a run.
type Start struct {
	Target
	// Output is the trigger's.
	Output value.Value
	// ID is from NewID, if files were saved for the run beforehand.
	ID journal.RunID
	// Secrets are values in Output to mask.
	Secrets []string
	// Key makes the request return the stored run with the same key, if there is one.
	Key string
	// Test runs use pinned data, ignore concurrency limits and fire no error handler.
	Test bool
	// Lane, if the pipeline has no limit of its own, queues the run behind others with the same.
	Lane string
	// Until is the last task to run, if not all.
	Until *pipeline.Task
	Reuse *Reuse
	Await Await
}

// InputError means that the request, and not the server, is at fault.
type InputError struct{ error }

// Start returns once the run is on disk. Steps that do no I/O run before that,
// on the caller's goroutine, so a run of only such steps is one commit.
func (e *Engine) Start(ctx context.Context, start Start) (*Ticket, error) {
	r, err := e.newRun(&start, journal.Header{})
	if err != nil {
		return nil, err
	}
	if err := e.admit(r); err != nil {
		return nil, err
	}
	if r.hasSlot {
		r.advance()
	}
	ticket := &Ticket{engine: e, await: start.Await}
	change := r.prepare(r.hasSlot)
	// A run that goes on must be reachable before the scheduler can see its row.
	goesOn := r.ending == ""
	if goesOn {
		e.mu.Lock()
		e.register(r)
		e.addCaller(r.id, ticket)
		e.mu.Unlock()
	}
	if err := e.Store.Commit(change); err != nil || change.Duplicate != 0 {
		e.mu.Lock()
		delete(e.active, r.id)
		delete(e.callers, r.id)
		e.leave(r)
		e.mu.Unlock()
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotStored, err)
		}
		ticket, err = e.Follow(ctx, change.Duplicate, start.Await)
		if err == nil {
			ticket.Duplicate = true
		}
		return ticket, err
	}
	ticket.Run = change.Run
	r.committed(change)
	switch {
	case !goesOn:
		ticket.reply = r.reply()
		e.mu.Lock()
		e.leave(r)
		e.mu.Unlock()
	case r.row.Status == journal.Running || !e.release(r):
		go r.drive()
	}
	return ticket, nil
}

// admit gives a new run a slot, or else a place in the queue.
func (e *Engine) admit(r *run) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.enter() {
		return ErrStopping
	}
	if (r.held || e.backlog || !e.takeSlot(r)) && e.queued.Load() >= int64(e.MaxQueued) {
		e.leave(r)
		return ErrQueueFull
	}
	return nil
}

// newRun records a run's beginning, up to its trigger's step.
func (e *Engine) newRun(start *Start, header journal.Header) (*run, error) {
	plan := start.Revision.Plan
	r := &run{engine: e, id: start.ID}
	if r.id == 0 {
		r.id = e.ids.Next()
	}
	r.now = journal.Now()
	r.row = store.Run{
		ID: r.id, Pipeline: plan.Document.ID, Revision: start.Revision.ID, Number: start.Revision.Number,
		Trigger: start.Trigger.ID, Test: start.Test,
	}
	r.use(plan)
	if start.Until != nil {
		header.Until = start.Until.ID
	}
	if reuse := start.Reuse; reuse != nil {
		r.row.Source, r.row.Family = reuse.Run.ID, reuse.Run.FileOwner()
		header.Handling = header.Handling || reuse.History.Header.Handling
		if reuse.From == nil {
			header.Origin = cmp.Or(reuse.History.Header.Origin, reuse.Run.ID)
		}
		r.inherit(reuse)
	}
	r.fileOwner = r.row.FileOwner()
	r.concealAll(journal.Secrets{Values: start.Secrets})
	trigger := &r.root.steps[start.Trigger.Slot]
	r.record(trigger, &journal.Event{Kind: journal.Ended, Status: journal.Completed, Value: start.Output.AsObject()})
	if err := r.chooseLane(start, trigger, &header); err != nil {
		return nil, err
	}
	if header != (journal.Header{}) {
		encoded, _ := value.Of(header) // plain fields, which always encode
		r.record(nil, &journal.Event{Kind: journal.Began, Value: encoded})
	}
	r.enter(r.root)
	r.change.Key = start.Key
	return r, nil
}

func (r *run) chooseLane(start *Start, trigger *step, header *journal.Header) error {
	lane, width := start.Lane, 1
	if plan := r.plan; plan.Limit > 0 && !start.Test {
		trigger.Input = trigger.Output
		key, err := plan.LimitKey.Render(templateEnv{&execution{run: r, step: trigger}})
		if err != nil {
			return InputError{fmt.Errorf("the pipeline's concurrency key: %w", err)}
		}
		lane, width = r.row.Pipeline+"/"+key.Text(), plan.Limit
	}
	if lane == "" {
		return nil
	}
	// A run shares the place of one that waits for it; behind that one it would wait for ever.
	if mark := guard(value.String(lane)); !strings.Contains(header.Lanes, mark) {
		r.held, r.change.Lane, r.change.Width = true, lane, width
		header.Lanes += mark
	}
	return nil
}

// Cancel stops a run, its steps in flight and the sub-pipelines that it waits for.
func (e *Engine) Cancel(ctx context.Context, id journal.RunID) error {
	return e.ask(ctx, id, func(r *run) error {
		if r.isOver() {
			return ErrOver
		}
		r.stopAs(journal.Cancelled, "")
		return nil
	})
}
