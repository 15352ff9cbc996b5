package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// Reuse lets a new run take the finished steps of an earlier one.
type Reuse struct {
	Run     store.Run
	History *journal.History
	// Document is what that run used. Steps without I/O that a correction to it
	// touches are computed again.
	Document *pipeline.Document
	// From, and all that depends on it, runs again. Nil resumes the run.
	From *pipeline.Task
	// FromStep narrows From, inside loops, to the passes that this step was in.
	FromStep *journal.Record
}

// inherit journals the outcomes that stand in for steps, so that they survive a crash.
func (r *run) inherit(reuse *Reuse) {
	r.concealAll(reuse.History.Secrets)
	corrected := r.plan.From(correctedTasks(r.plan, reuse.Document)...)
	again := make(pipeline.Selection, len(r.plan.Tasks))
	if reuse.From != nil {
		again = r.plan.From(reuse.From)
	}
	guards := guards{}
	covered := map[*journal.Record]bool{} // loops that are given whole, or lie within one that is
	for _, record := range reuse.History.Steps[1:] {
		task := r.plan.Task(record.Node)
		if covered[record.Loop] {
			covered[record] = true
			continue
		}
		if task == nil || record.Name != "" || task.Def.Returns || again.Has(task) && !record.InOtherPassThan(reuse.FromStep) {
			continue
		}
		given := &journal.Event{Kind: journal.Given, Key: record.Key() + guards.of(record)}
		pure := task.Def.Effect == nil && (record.Reason == "" || record.Reason == catalog.ForLoop)
		switch {
		case pure && corrected.Has(task):
			continue
		case record.Takes("") || record.Takes(catalog.ErrorPin):
			given.Status, given.Value, given.Pins, given.Text = record.Status, record.Output, record.Pins, record.Error
			covered[record] = record.Passes > 0
		case record.Child != 0:
			given.Child = record.Child
		default:
			continue
		}
		r.record(nil, given)
	}
}

// correctedTasks lists the tasks whose own behaviour or incoming edges differ from before.
func correctedTasks(plan *pipeline.Plan, before *pipeline.Document) []*pipeline.Task {
	if before == plan.Document {
		return nil
	}
	edges := map[string][]pipeline.Edge{}
	for _, edge := range before.Edges {
		edges[edge.To] = append(edges[edge.To], edge)
	}
	var corrected []*pipeline.Task
	for _, task := range plan.Tasks {
		old := before.Node(task.ID)
		same := old != nil && old.Type == task.Type && old.Disabled == task.Disabled && old.Join == task.Join &&
			value.Equal(old.Config, task.Node.Config) && value.Equal(old.Pinned, task.Pinned) &&
			slices.EqualFunc(edges[task.ID], task.In, func(edge pipeline.Edge, link pipeline.Link) bool {
				return edge.From == link.From.ID && edge.Pin == link.Pin
			})
		if !same {
			corrected = append(corrected, task)
		}
	}
	return corrected
}

// guard ties a step inside loops to their items. After a correction, a pass with
// another item must neither reuse the old outcome nor send the old step key.
func guard(item value.Value) string {
	sum := sha256.Sum256([]byte(item.JSON()))
	return "~" + base64.RawURLEncoding.EncodeToString(sum[:9])
}

// guards remembers the guard of each pass of an earlier run, since an item may be large.
type guards map[pass]string

type pass struct {
	loop  *journal.Record
	index int
}

func (g guards) of(record *journal.Record) string {
	key := pass{record.Loop, record.Pass}
	if record.Loop != nil && g[key] == "" {
		g[key] = guard(record.Item) + g.of(record.Loop)
	}
	return g[key]
}

func (sc *scope) guard() string {
	if sc.owner == nil {
		return ""
	}
	sc.guarded.Do(func() { sc.itemGuard = guard(sc.item) + sc.owner.scope.guard() })
	return sc.itemGuard
}

func (r *run) givenFor(s *step) *journal.Event {
	if len(r.given) == 0 {
		return nil
	}
	return r.given[s.key()+s.scope.guard()]
}

// resumedChild lets the sub-pipeline of a resumed step go on from where it failed, too.
func (r *run) resumedChild(s *step, start *Start) (*Reuse, error) {
	given, e := r.givenFor(s), r.engine
	if given == nil || given.Child == 0 || s.Attempt > 0 {
		return nil, nil
	}
	row, history, err := e.History(e.ctx, given.Child)
	var revision *Revision
	if err == nil {
		revision, err = e.Pipelines.Revision(e.ctx, row.Revision)
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read the run %s to resume it: %w", given.Child, err)
	case row.Pipeline != start.Revision.Plan.Document.ID || !value.Equal(history.Steps[0].Output, start.Output):
		return nil, nil
	}
	return &Reuse{Run: row, History: history, Document: revision.Plan.Document}, nil
}
