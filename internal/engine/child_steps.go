package engine

import (
	"context"
	"errors"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/value"
)

// commit is post that waits for the disk.
func (x *execution) commit(apply func(*run) error) error {
	m := message{apply: apply, done: make(chan error, 1)}
	x.run.deliver(m)
	select {
	case err := <-m.done:
		return err
	case <-x.run.engine.ctx.Done():
		return ErrStopping
	}
}

func (x *execution) Child(ctx context.Context, name string, effect catalog.Effect, work func(context.Context) (value.Value, error)) (value.Value, error) {
	if !x.async {
		return value.Value{}, errors.New("a pure node cannot have child steps")
	}
	var child *step
	var recorded journal.Step
	err := x.commit(func(r *run) error {
		child = x.step.child(name)
		if child.phase == interrupted && !child.repeatable && x.step.task.Retry == nil {
			r.record(child, &journal.Event{Kind: journal.Ended, Status: journal.Failed, Text: errInterrupted.Error()})
		} else if child.phase != ended {
			r.record(child, &journal.Event{Kind: journal.Started, Attempt: 1, Repeatable: effect != catalog.Once})
		}
		recorded = child.Step
		return nil
	})
	switch {
	case err != nil:
		return value.Value{}, err
	case recorded.Status == journal.Completed:
		return recorded.Output, nil
	case recorded.Status == journal.Failed:
		return value.Value{}, errors.New(recorded.Error)
	}
	output, err := work(ctx)
	e := &journal.Event{Kind: journal.Ended, Status: journal.Completed, Value: output}
	if err != nil {
		e.Status, e.Text = journal.Failed, err.Error()
	}
	return output, errors.Join(err, x.commit(func(r *run) error {
		r.record(child, e)
		return nil
	}))
}

// child returns the child step of a name, making it if there is none.
func (s *step) child(name string) *step {
	if s.children[name] == nil {
		child := &step{task: s.task}
		child.Name, child.Parent = name, s.ID
		put(&s.children, name, child)
	}
	return s.children[name]
}
