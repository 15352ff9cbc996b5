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
	replaced := map[string]bool{}
	revisions := mapped(plans, func(plan *pipeline.Plan) *engine.Revision {
		replaced[plan.Document.ID] = true
		return &engine.Revision{Plan: plan}
	})
	others := slices.DeleteFunc(slices.Clone(w.Library.live()), func(r *engine.Revision) bool { return replaced[r.Plan.Document.ID] })
	if err := trigger.Clashes(append(others, revisions...)).Err(); err != nil && w.Triggers != nil {
		return err
	}
	stored, err := w.Store.Publish(releases, note, author)
	if err != nil {
		return err
	}
	for i, revision := range revisions {
		revision.ID, revision.Number = stored[i].ID, stored[i].Number
	}
	w.Library.add(revisions)
	return nil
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

// publishFiles publishes all of the files, or none. A draft with unpublished edits is left as it is.
func (w *Workspace) publishFiles(ctx context.Context, files []File) error {
	var plans []*pipeline.Plan
	var releases []store.Release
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
		for _, warning := range problems {
			w.Log.Warn(file.Path + ": " + warning.String())
		}
		stored, err := w.Store.Pipeline(ctx, draft.ID)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		plans, releases = append(plans, plan), append(releases, store.Release{Draft: draft, Version: stored.Version, KeepDraft: stored.Changed})
	}
	if len(failures) > 0 || len(plans) == 0 {
		return errors.Join(failures...)
	}
	return w.release(plans, releases, "Published from a file", "")
}
