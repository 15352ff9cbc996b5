package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/trigger"
)

// Publish makes the draft, as of the given version, the revision that answers triggers.
func (w *Workspace) Publish(ctx context.Context, id string, version int, note, author string) (Pipeline, error) {
	w.publishing.Lock()
	defer w.publishing.Unlock()
	p, err := w.Store.Pipeline(ctx, id)
	if err != nil {
		return Pipeline{}, named(err, "pipeline", id)
	}
	plan, problems := w.check(ctx, storedDocument(p.Document))
	if err := problems.Err(); err != nil {
		return Pipeline{}, err
	}
	if err := w.release([]*pipeline.Plan{plan}, []store.Release{{Draft: p.Draft, Version: version}}, note, author); err != nil {
		return Pipeline{}, draftError(err, id)
	}
	w.updateTriggers()
	return w.Pipeline(ctx, id)
}

// release publishes all of the plans, or none. It needs w.publishing.
func (w *Workspace) release(plans []*pipeline.Plan, releases []store.Release, note, author string) error {
	if err := w.clashes(plans); err != nil && w.Triggers != nil {
		return err
	}
	stored, err := w.Store.Publish(releases, note, author)
	if err != nil {
		return err
	}
	revisions := revisionsOf(plans)
	for i, revision := range revisions {
		revision.ID, revision.Number = stored[i].ID, stored[i].Number
	}
	w.Library.add(revisions)
	return nil
}

func revisionsOf(plans []*pipeline.Plan) []*engine.Revision {
	return mapped(plans, func(plan *pipeline.Plan) *engine.Revision { return &engine.Revision{Plan: plan} })
}

// clashes checks the plans' triggers against each other, and against those that stay live.
func (w *Workspace) clashes(plans []*pipeline.Plan) error {
	replaced := map[string]bool{}
	for _, plan := range plans {
		replaced[plan.Document.ID] = true
	}
	others := slices.DeleteFunc(slices.Clone(w.Library.live()), func(r *engine.Revision) bool { return replaced[r.Plan.Document.ID] })
	return trigger.Clashes(append(others, revisionsOf(plans)...)).Err()
}

// Unpublish stops a pipeline's triggers. Runs under way go on.
func (w *Workspace) Unpublish(ctx context.Context, id string) (Pipeline, error) {
	if err := w.withdraw(id, w.Store.Unpublish); err != nil {
		return Pipeline{}, err
	}
	return w.Pipeline(ctx, id)
}

func (w *Workspace) withdraw(id string, change func(id string) error) error {
	w.publishing.Lock()
	defer w.publishing.Unlock()
	if err := change(id); err != nil {
		return named(err, "pipeline", id)
	}
	w.Library.remove(id)
	w.updateTriggers()
	return nil
}

// File is a pipeline file that has been read.
type File struct {
	Path string
	*pipeline.Source
	// base is the fingerprint of the draft that the file was exported from, if it says so.
	base string
}

// FileProblems is what is wrong with one file.
type FileProblems struct {
	Path     string
	Problems pipeline.Problems
}

func (f FileProblems) Error() string {
	return strings.Join(mapped(f.Problems, func(p pipeline.Problem) string { return f.Path + ": " + p.String() }), "\n")
}

func (f FileProblems) Unwrap() error { return f.Problems }

// fileNote marks the revisions that came from files.
const fileNote = "Published from a file"

// checkedFile is a file that can be published, with what the store holds under its id.
type checkedFile struct {
	File
	plan     *pipeline.Plan
	warnings pipeline.Problems
	draft    store.Draft
	stored   store.Pipeline
}

func (w *Workspace) checkFiles(ctx context.Context, files []File) (checked []checkedFile, err error) {
	var failures []error
	paths := map[string]string{}
	for _, file := range files {
		draft := w.draftOf(file.Document)
		plan, problems := w.check(ctx, file.Document)
		if other, taken := paths[draft.ID]; taken {
			problems = append(problems, pipeline.Problem{Severity: pipeline.Error, Field: "id", Message: fmt.Sprintf("%s has the id %q too", other, draft.ID)})
		}
		paths[draft.ID] = file.Path
		if problems = file.Locate(problems); problems.Err() != nil {
			failures = append(failures, FileProblems{file.Path, problems})
			continue
		}
		stored, err := w.Store.Pipeline(ctx, draft.ID)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		checked = append(checked, checkedFile{file, plan, problems, draft, stored})
	}
	return checked, errors.Join(failures...)
}

// publishFiles publishes all of the files, or none. A draft with unpublished edits is left as it is.
func (w *Workspace) publishFiles(ctx context.Context, files []File) error {
	checked, err := w.checkFiles(ctx, files)
	if err != nil || len(checked) == 0 {
		return err
	}
	var plans []*pipeline.Plan
	var releases []store.Release
	for _, c := range checked {
		for _, warning := range c.warnings {
			w.Log.Warn(c.Path + ": " + warning.String())
		}
		plans, releases = append(plans, c.plan), append(releases, store.Release{Draft: c.draft, Version: c.stored.Version, KeepDraft: c.stored.Changed})
	}
	return w.release(plans, releases, fileNote, "")
}
