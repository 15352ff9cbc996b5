package workspace

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// draftView is a pipeline as an agent's tools see it.
type draftView struct {
	ID          string             `json:"id"`
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Status      string             `json:"status"`
	UpdatedAt   time.Time          `json:"updated_at"`
	Nodes       []pipeline.Node    `json:"nodes,omitzero"`
	Edges       []pipeline.Edge    `json:"edges,omitzero"`
	Problems    []pipeline.Problem `json:"problems,omitempty"`
}

func statusOf(published int) string {
	if published > 0 {
		return "active"
	}
	return "draft"
}

func viewDraft(p Pipeline, err error) (value.Value, error) {
	if err != nil {
		return value.Value{}, err
	}
	doc := p.Document
	return value.Of(draftView{p.ID, doc.Name, doc.Description, statusOf(p.Published), p.UpdatedAt, doc.Nodes, doc.Edges, p.Problems})
}

// matching lists the pipelines with the id or, without one, the name. With neither, it lists all.
func (w *Workspace) matching(ctx context.Context, id, name string) ([]PipelineSummary, error) {
	all, err := w.Pipelines(ctx)
	return slices.DeleteFunc(all, func(p PipelineSummary) bool {
		return id != "" && p.ID != id || id == "" && name != "" && !strings.EqualFold(p.Name, name)
	}), err
}

func (w *Workspace) onlyMatch(ctx context.Context, id, name string) (Pipeline, error) {
	if id == "" && name == "" {
		return Pipeline{}, invalid("give the pipeline's id or its name")
	} else if id != "" {
		return w.Pipeline(ctx, id)
	}
	switch found, err := w.matching(ctx, "", name); {
	case err != nil:
		return Pipeline{}, err
	case len(found) == 0:
		return Pipeline{}, named(store.ErrNotFound, "pipeline named", name)
	case len(found) > 1:
		return Pipeline{}, invalid("%d pipelines are named %q; give the id of one", len(found), name)
	default:
		return w.Pipeline(ctx, found[0].ID)
	}
}

// FindDrafts describes the pipelines with an id or a name, or all of them.
func (w *Workspace) FindDrafts(ctx context.Context, id, name string, withDefinition bool) ([]value.Value, error) {
	found, err := w.matching(ctx, id, name)
	views := make([]value.Value, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		if p := found[i]; withDefinition {
			views[i], err = viewDraft(w.Pipeline(ctx, p.ID))
		} else {
			views[i], err = value.Of(draftView{ID: p.ID, Name: p.Name, Description: p.Description, Status: statusOf(p.Published), UpdatedAt: p.UpdatedAt})
		}
	}
	return views, err
}

// CreateDraft is CreatePipeline for an agent.
func (w *Workspace) CreateDraft(ctx context.Context, document value.Value) (value.Value, error) {
	return viewDraft(w.CreatePipeline(ctx, document))
}

// UpdateDraft replaces some keys of a pipeline's draft.
func (w *Workspace) UpdateDraft(ctx context.Context, id, name string, changes value.Value) (value.Value, error) {
	p, err := w.onlyMatch(ctx, id, name)
	if err != nil {
		return value.Value{}, err
	}
	return viewDraft(w.SaveDraft(ctx, p.ID, value.Merge(p.Document.Value(), changes), p.Version))
}

// DeleteDraft removes a pipeline that is no more than a draft: one that has no revisions.
func (w *Workspace) DeleteDraft(ctx context.Context, id, name string) (value.Value, error) {
	p, err := w.onlyMatch(ctx, id, name)
	if err != nil {
		return value.Value{}, err
	}
	return viewDraft(p, w.withdraw(p.ID, func(id string) error {
		revisions, err := w.Store.Revisions(ctx, id)
		if err != nil {
			return err
		} else if len(revisions) > 0 {
			return errorOf(store.ErrConflict, "the pipeline %q has been published, so only a person can delete it", id)
		}
		return w.Store.DeletePipeline(id)
	}))
}
