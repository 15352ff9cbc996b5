package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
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
	// EffectsOnly, for a retry, reuses just the steps that took effect and what led to them.
	EffectsOnly bool
}

// inherit journals the outcomes that stand in for steps, so that they survive a crash.
func (r *run) inherit(reuse *Reuse) {
	r.concealAll(reuse.History.Secrets)
	before := map[string]*pipeline.Node{}
	for i, node := range reuse.Document.Nodes {
		before[node.ID] = &reuse.Document.Nodes[i]
	}
	corrected := r.plan.From(correctedTasks(r.plan, before, reuse.Document.Edges)...)
	kept := r.plan.UpTo(keptTasks(r.plan, reuse)...)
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
		if task == nil || record.Name != "" || task.Def.Returns || !kept.Has(task) || again.Has(task) && !record.InOtherPassThan(reuse.FromStep) {
			continue
		}
		given := &journal.Event{Kind: journal.Given, Key: record.Key() + guards.of(record)}
		pure := task.Def.Effect == nil && (record.Reason == "" || record.Reason == catalog.ForLoop)
		switch {
		case pure && corrected.Has(task), !didWork(before[task.ID], task, reuse.Run):
			continue
		case record.Takes("") || record.Takes(catalog.ErrorPin) || record.Status == journal.Failed && task.Def.Kind == catalog.Tool:
			given.Status, given.Value, given.Pins, given.Text = record.Status, record.Output, record.Pins, record.Error
			covered[record] = record.Passes > 0
		case record.Child != 0:
			given.Child = record.Child
		case record.Reason == catalog.ForTools:
			given.Note = roundsOf(record)
		default:
			continue
		}
		r.record(nil, given)
	}
	if reuse.From == nil {
		r.inheritAnswers(reuse.History)
	}
}

// didWork reports whether the earlier node really did what the task does now.
func didWork(old *pipeline.Node, task *pipeline.Task, earlier store.Run) bool {
	return old != nil && old.Type == task.Type && !old.Disabled && (!earlier.Test || old.Pinned.IsZero())
}

func keptTasks(plan *pipeline.Plan, reuse *Reuse) (tasks []*pipeline.Task) {
	if !reuse.EffectsOnly {
		return plan.Tasks
	}
	for _, record := range reuse.History.Steps {
		if task := plan.Task(record.Node); task != nil && record.TookEffect() {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// keepForRetry spares a step that took effect from happening again when a loop around it is retried.
func (r *run) keepForRetry(s *step) {
	for sc := s.scope; sc.owner != nil; sc = sc.owner.scope {
		if sc.owner.Attempt < sc.owner.task.Attempts && s.TookEffect() {
			put(&r.given, s.key()+s.scope.guard(), &journal.Event{Status: s.Status, Value: s.Output, Pins: s.Pins})
			return
		}
	}
}

// inheritAnswers keeps the answers that came before their waits could use them.
func (r *run) inheritAnswers(earlier *journal.History) {
	unused := maps.Clone(earlier.Answers)
	for _, record := range earlier.Steps {
		if len(unused) > 0 && record.Status == journal.Completed {
			delete(unused, record.Key())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unused)) {
		r.record(nil, &journal.Event{Kind: journal.Answered, Key: key, Value: unused[key]})
	}
}

// roundsOf lists an unfinished agent's turns, each as its items and its note.
func roundsOf(record *journal.Record) value.Value {
	rounds := make([]value.Value, len(record.Rounds))
	for i, round := range record.Rounds {
		rounds[i] = value.Array(record.ItemsOf(round), round.Note)
	}
	return value.Array(rounds...)
}

// givenRound returns the next turn that a resumed agent has taken before, so that it is not paid for again.
func (r *run) givenRound(x *execution) *catalog.Passes {
	if x.step.task.Def.ToolPin == "" || x.attempt > 1 {
		return nil
	}
	given, taken := r.givenFor(x.step), 0
	if wake := x.call.Wake; wake != nil {
		taken = len(wake.Notes)
	}
	if given == nil || taken >= given.Note.Len() {
		return nil
	}
	round := given.Note.At(taken)
	return &catalog.Passes{Items: round.At(0), Note: round.At(1), Concurrency: round.At(0).Len()}
}

// correctedTasks lists the tasks whose own behaviour or incoming edges differ from before.
func correctedTasks(plan *pipeline.Plan, before map[string]*pipeline.Node, edgesBefore []pipeline.Edge) []*pipeline.Task {
	edges := map[string][]pipeline.Edge{}
	for _, edge := range edgesBefore {
		edges[edge.To] = append(edges[edge.To], edge)
	}
	var corrected []*pipeline.Task
	for _, task := range plan.Tasks {
		old := before[task.ID]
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

// resumedChild lets the sub-pipeline of a resumed or retried step go on from where it failed, too.
func (r *run) resumedChild(s *step, start *Start) (*Reuse, error) {
	e, earlier := r.engine, s.Child
	if given := r.givenFor(s); given != nil && earlier == 0 {
		earlier = given.Child
	}
	if earlier == 0 {
		return nil, nil
	}
	row, history, err := e.History(e.ctx, earlier)
	var revision *Revision
	if err == nil {
		revision, err = e.Pipelines.Revision(e.ctx, row.Revision)
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read the run %s to resume it: %w", earlier, err)
	case row.Pipeline != start.Revision.Plan.Document.ID || !value.Equal(history.Steps[0].Output, start.Output):
		return nil, nil
	}
	return &Reuse{Run: row, History: history, Document: revision.Plan.Document, EffectsOnly: s.Child != 0}, nil
}
