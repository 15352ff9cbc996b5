package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
)

// load rebuilds a run from its journal. An error means that trying again may help.
func (r *run) load() error {
	e := r.engine
	row, chunks, err := e.Store.Journal(e.ctx, r.id)
	if errors.Is(err, store.ErrNotFound) {
		r.missing, r.chunks = true, 1
		return nil
	} else if err != nil {
		return err
	}
	revision, broken := e.Pipelines.Revision(e.ctx, row.Revision)
	if _, invalid := errors.AsType[pipeline.Problems](broken); broken != nil && !invalid && !errors.Is(broken, store.ErrNotFound) {
		return broken
	}
	r.row, r.chunks, r.now, r.fileOwner = row, len(chunks), journal.Now(), row.FileOwner()
	r.held = row.Status == journal.Queued && row.WakeAt == 0
	if broken == nil {
		r.use(revision.Plan)
	}
	var approvals []int
	unreadable := journal.Read(e.Key, r.id, chunks, func(event *journal.Event) error {
		if event.Reason == catalog.ForApproval {
			approvals = append(approvals, event.Step)
		}
		if event.Step == 0 {
			r.apply(nil, event)
		} else if broken == nil {
			broken = r.replay(event)
		}
		return nil
	})
	switch broken = errors.Join(broken, unreadable); {
	case r.isOver():
	case broken != nil:
		r.change.Settled = approvals
		r.finish(journal.Failed, "the run cannot go on, because its pipeline no longer fits the node types installed: "+broken.Error())
	default:
		for _, s := range r.open {
			if s.phase == working {
				s.phase = interrupted
			}
		}
		r.revive(r.root)
	}
	return nil
}

func (r *run) replay(e *journal.Event) error {
	s := r.open[e.Step]
	if e.Step > r.lastStep {
		if r.lastStep, s = e.Step, r.locate(e); s == nil {
			return fmt.Errorf("the node %q is not where it was", e.Node)
		}
	}
	if e.Kind == journal.Looping && !s.hasGraphsFor(e.Value) {
		return fmt.Errorf("the node %q is no longer a loop", s.task.ID)
	}
	if s != nil { // else a log line that followed its step's end
		r.apply(s, e)
	}
	return nil
}

// locate finds the step that an event introduces.
func (r *run) locate(e *journal.Event) *step {
	sc, parent := r.root, r.open[e.Parent]
	switch {
	case e.Parent == 0:
	case parent == nil:
		return nil
	case e.Name != "":
		return parent.child(e.Name)
	default:
		sc = parent.loop.passes[e.Pass]
	}
	s := sc.find(r.task(sc, e.Node))
	if s == nil || s.scope != sc {
		return nil
	}
	if len(e.From) > 0 {
		s.gather()
	}
	return s
}

// revive queues the work that a replayed scope has left.
func (r *run) revive(sc *scope) {
	r.enter(sc)
	for i := range sc.steps {
		switch s := &sc.steps[i]; s.phase {
		case interrupted:
			r.woken = append(r.woken, s)
		case suspended:
			r.watch(s)
		case looping:
			for _, index := range slices.Sorted(maps.Keys(s.loop.passes)) {
				r.revive(s.loop.passes[index])
			}
			r.alarm = r.alarm.Earlier(s.timer())
			r.pump(s)
		default:
		}
	}
}
