package engine

import (
	"fmt"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// maxDepth limits how deeply pipelines call pipelines.
const maxDepth = 16

// spawn creates a sub-pipeline's run in the same commit as the step that calls it.
func (r *run) spawn(x *execution, spawn *catalog.Spawn) {
	s := x.step
	child, err := r.newChild(s, spawn)
	if err != nil {
		r.fail(x, catalog.Permanent(err))
		return
	}
	r.starts = append(r.starts, child)
	r.suspend(s, x.withConfig(&journal.Event{Attempt: x.attempt, Reason: catalog.ForRun, Child: child.id}))
	if !spawn.Await {
		r.answerStep(s, child.outcome(journal.Queued, ""))
	}
}

func (r *run) newChild(s *step, spawn *catalog.Spawn) (*run, error) {
	if r.header.Depth >= maxDepth {
		return nil, fmt.Errorf("pipelines call each other more than %d levels deep; does %q call itself without end?", maxDepth, spawn.Pipeline)
	}
	revision, err := r.engine.Pipelines.Published(spawn.Pipeline)
	if err != nil {
		return nil, err
	}
	start := Start{Target: Target{revision, revision.Plan.Entry()}, Test: r.row.Test}
	if start.Trigger == nil {
		return nil, fmt.Errorf("the pipeline %q needs a manual trigger to be called", spawn.Pipeline)
	}
	if start.Output, err = start.Trigger.Fire(spawn.Input); err != nil {
		return nil, fmt.Errorf("the input for %q: %w", spawn.Pipeline, err)
	}
	if start.Reuse, err = r.resumedChild(s, &start); err != nil {
		return nil, err
	}
	header := journal.Header{Depth: r.header.Depth + 1, Handling: r.header.Handling}
	if spawn.Await {
		if header.Lanes, header.Caller = r.header.Lanes, s.ID; s.ID == 0 {
			header.Caller = r.lastStep + 1
		}
	}
	return r.newRelative(start, header)
}

// newRelative makes a run that shares this one's files and masks what this one does.
func (r *run) newRelative(start Start, header journal.Header) (*run, error) {
	relative, err := r.engine.newRun(&start, header)
	if err == nil {
		relative.concealAll(r.secrets.Recent())
		relative.row.Parent, relative.row.Family = r.id, r.fileOwner
	}
	return relative, err
}

func (r *run) answerStep(s *step, answer value.Value) {
	r.record(s, &journal.Event{Kind: journal.Answered, Value: answer})
	r.woken = append(r.woken, s)
}

func (r *run) outcome(status journal.Status, failure string) value.Value {
	result := catalog.ChildResult{Run: r.id.String(), Name: r.row.Pipeline, Status: string(status), Error: failure, NodesRun: r.nodesRun}
	if r.plan != nil {
		result.Name = r.plan.Document.Name
	}
	if r.returned != nil {
		result.Result = r.returned.Value
	}
	outcome, _ := value.Of(result) // plain fields, which always encode
	return outcome
}

// finish ends the run, and in the same commit tells its parent and starts its error handlers.
func (r *run) finish(status journal.Status, failure string) {
	r.ending, r.failure = status, failure
	if r.header.Caller != 0 {
		r.send(r.row.Parent, letter{Step: r.header.Caller, From: r.id, Answer: r.outcome(status, failure), Secrets: r.secrets})
	}
	if status != journal.Failed || r.row.Test || r.header.Handling {
		return
	}
	for _, handler := range r.engine.Pipelines.Handlers(r.row.Pipeline) {
		relative, err := r.newRelative(Start{Target: handler, Output: r.report(failure)}, journal.Header{Handling: true})
		if err != nil {
			r.engine.Log.Error("could not start an error handler", "run", r.id, "handler", handler.Revision.Plan.Document.ID, "error", err)
			continue
		}
		r.starts = append(r.starts, relative)
	}
}

// report is the output of a trigger that handles this run's failure.
func (r *run) report(failure string) value.Value {
	node, input := value.Null, value.Null
	if r.root != nil && r.root.failure != nil {
		failed := r.root.failure
		node, input, failure = value.String(failed.Node), failed.Input, failed.Error
	}
	return value.Object(
		value.Member{Name: "triggered_by", Value: value.String("error")},
		value.Member{Name: "run_id", Value: value.String(r.id.String())},
		value.Member{Name: "pipeline", Value: value.String(r.row.Pipeline)},
		value.Member{Name: "error", Value: value.String(failure)},
		value.Member{Name: "error_node", Value: node},
		value.Member{Name: "input", Value: input},
		value.Member{Name: "failed_at", Value: value.String(r.now.Std().Format(time.RFC3339Nano))},
	)
}

// letter is mail between a parent and a child: a cancel, or the child's outcome.
type letter struct {
	Cancel  bool            `json:"cancel,omitzero"`
	Step    int             `json:"step,omitzero"`
	From    journal.RunID   `json:"from,omitzero"`
	Answer  value.Value     `json:"answer,omitzero"`
	Secrets journal.Secrets `json:"secrets,omitzero"`
}

func mailLabel(to journal.RunID) string { return "mail " + to.String() }

func (r *run) send(to journal.RunID, l letter) {
	text, _ := value.Of(l) // plain fields, which always encode
	r.change.Send = append(r.change.Send, store.Mail{To: to, Sealed: r.engine.Key.Seal([]byte(text.JSON()), mailLabel(to))})
}

// deliverMail posts the mail after the given id, and returns the last id.
func (e *Engine) deliverMail(after int64) int64 {
	var batch []store.Mail
	e.persist("read mail between runs", func() (err error) {
		batch, err = e.Store.Mail(e.ctx, after)
		return err
	})
	for _, mail := range batch {
		after = mail.ID
		e.post(mail.To, message{apply: func(r *run) error {
			r.receive(mail)
			return nil
		}})
	}
	return after
}

func (r *run) receive(mail store.Mail) {
	r.change.Received = append(r.change.Received, mail.ID)
	var l letter
	text, err := r.engine.Key.Open(mail.Sealed, mailLabel(mail.To))
	if err == nil {
		err = value.Decode(value.Trusted(string(text)), &l)
	}
	switch s := r.open[l.Step]; {
	case r.isOver():
	case err != nil:
		r.stopAs(journal.Failed, "a message from a related run is unreadable: "+err.Error())
	case l.Cancel:
		r.stopAs(journal.Cancelled, "")
	case s != nil && s.phase == suspended && s.Reason == catalog.ForRun && s.Child == l.From:
		r.concealAll(l.Secrets)
		r.answerStep(s, l.Answer)
	}
}
