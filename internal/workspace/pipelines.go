package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/trigger"
	"github.com/emerald-flow/emerald/internal/value"
)

// PipelineSummary is a pipeline as lists show it.
type PipelineSummary struct {
	ID          string      `json:"id"`
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	UpdatedAt   time.Time   `json:"updated_at"`
	Published   int         `json:"published,omitempty" doc:"The number of the live revision"`
	Changed     bool        `json:"changed" doc:"The draft differs from the live revision"`
	Triggers    []string    `json:"triggers" doc:"Node types"`
	LastRun     *RunSummary `json:"last_run,omitempty"`
}

// Pipeline is a pipeline with its draft.
type Pipeline struct {
	ID        string             `json:"id"`
	Document  *pipeline.Document `json:"document"`
	Version   int                `json:"version" doc:"Counts the draft's saves; a save must name the one that it replaces"`
	Published int                `json:"published,omitempty" doc:"The number of the live revision"`
	Changed   bool               `json:"changed" doc:"The draft differs from the live revision"`
	UpdatedAt time.Time          `json:"updated_at"`
	Problems  []pipeline.Problem `json:"problems"`
}

// Pipelines lists all pipelines, the last changed first.
func (w *Workspace) Pipelines(ctx context.Context) ([]PipelineSummary, error) {
	stored, err := w.Store.Pipelines(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := w.Store.LastRuns(ctx)
	lastRuns := map[string]*RunSummary{}
	for _, run := range runs {
		lastRuns[run.Pipeline] = new(summarize(run))
	}
	summaries := make([]PipelineSummary, len(stored))
	for i, p := range stored {
		summaries[i] = PipelineSummary{
			ID: p.ID, Name: p.Name, Description: p.Description, UpdatedAt: p.UpdatedAt.Std(),
			Published: p.Published, Changed: p.Changed, Triggers: strings.Fields(p.Triggers), LastRun: lastRuns[p.ID],
		}
	}
	return summaries, err
}

// Pipeline returns a pipeline with the problems of its draft.
func (w *Workspace) Pipeline(ctx context.Context, id string) (Pipeline, error) {
	p, err := w.Store.Pipeline(ctx, id)
	if err != nil {
		return Pipeline{}, named(err, "pipeline", id)
	}
	return w.describe(ctx, p), nil
}

func (w *Workspace) describe(ctx context.Context, p store.Pipeline) Pipeline {
	doc := storedDocument(p.Document)
	_, problems := w.check(ctx, doc)
	return Pipeline{p.ID, doc, p.Version, p.Published, p.Changed, p.UpdatedAt.Std(), problems}
}

func (w *Workspace) check(ctx context.Context, doc *pipeline.Document) (*pipeline.Plan, pipeline.Problems) {
	return pipeline.Check(ctx, doc, w.Catalog, w.Vault.Has)
}

// Validate lists all that is wrong with a document.
func (w *Workspace) Validate(ctx context.Context, written value.Value) pipeline.Problems {
	doc, problems := pipeline.Decode(written)
	_, more := w.check(ctx, doc)
	return append(problems, more...)
}

// decode refuses a document that cannot be stored as it was written, listing its other problems too.
func (w *Workspace) decode(ctx context.Context, written value.Value, id string) (*pipeline.Document, error) {
	if size := len(written.JSON()); size > pipeline.MaxBytes {
		return nil, invalid("the document has %d MB, and the limit is %d; pinned data counts too", size>>20, pipeline.MaxBytes>>20)
	}
	doc, problems := pipeline.Decode(written)
	if problems.Err() != nil {
		return nil, w.Validate(ctx, written)
	}
	if id != "" {
		if doc.ID != "" && doc.ID != id {
			return nil, invalid("the document's id is %q, but it was sent to the pipeline %q", doc.ID, id)
		}
		doc.ID, doc.Name = id, cmp.Or(doc.Name, id)
	}
	return doc, nil
}

// maskPinned takes secrets out of pinned data, which is shown and exported with its document.
func (w *Workspace) maskPinned(doc *pipeline.Document) {
	for i := range doc.Nodes {
		if node := &doc.Nodes[i]; !node.Pinned.IsZero() {
			node.Pinned = secrets.NewMasker(trigger.Credentials(node.Pinned)).Value(w.Vault.Masker().Value(node.Pinned))
		}
	}
}

// draftOf prepares a document for the store.
func (w *Workspace) draftOf(doc *pipeline.Document) store.Draft {
	w.maskPinned(doc)
	var triggers []string
	for _, node := range doc.Nodes {
		if catalog.KindOf(node.Type) == catalog.Trigger && !slices.Contains(triggers, node.Type) {
			triggers = append(triggers, node.Type)
		}
	}
	return store.Draft{ID: doc.ID, Name: doc.Name, Description: doc.Description, Triggers: strings.Join(triggers, "\n"), Document: doc.Value().JSON()}
}

// CreatePipeline stores a new draft. Without an id, it gets a free one from its name.
func (w *Workspace) CreatePipeline(ctx context.Context, written value.Value) (Pipeline, error) {
	doc, err := w.decode(ctx, written, "")
	if err != nil {
		return Pipeline{}, err
	}
	chosen := doc.ID != ""
	doc.Identify(doc.Name)
	for stem, n := doc.ID, 2; ; n++ {
		switch err := w.Store.CreatePipeline(w.draftOf(doc)); {
		case err == nil:
			return w.Pipeline(ctx, doc.ID)
		case !errors.Is(err, store.ErrConflict):
			return Pipeline{}, err
		case chosen:
			return Pipeline{}, errorOf(store.ErrConflict, "there is already a pipeline %q", doc.ID)
		}
		doc.ID = fmt.Sprintf("%s-%d", stem, n)
	}
}

// SaveDraft replaces a draft, finished or not, unless someone has saved since the given version.
func (w *Workspace) SaveDraft(ctx context.Context, id string, written value.Value, version int) (Pipeline, error) {
	doc, err := w.decode(ctx, written, id)
	if err != nil {
		return Pipeline{}, err
	}
	saved, err := w.Store.SaveDraft(w.draftOf(doc), version)
	if err != nil {
		return Pipeline{}, draftError(err, id)
	}
	return w.describe(ctx, saved), nil
}

func draftError(err error, id string) error {
	if errors.Is(err, store.ErrConflict) {
		return errorOf(err, "the pipeline %q has been saved by someone else since you opened it", id)
	}
	return named(err, "pipeline", id)
}

// DeletePipeline removes a pipeline. Its runs stay, and unfinished ones go on.
func (w *Workspace) DeletePipeline(id string) error { return w.withdraw(id, w.Store.DeletePipeline) }

// Revision is a published document.
type Revision struct {
	Number    int                `json:"number"`
	Note      string             `json:"note"`
	Author    string             `json:"author"`
	CreatedAt time.Time          `json:"created_at"`
	Document  *pipeline.Document `json:"document,omitempty"`
}

func revisionOf(r store.Revision) Revision {
	revision := Revision{Number: r.Number, Note: r.Note, Author: r.Author, CreatedAt: r.CreatedAt.Std()}
	if r.Document != "" {
		revision.Document = storedDocument(r.Document)
	}
	return revision
}

// Revisions lists a pipeline's revisions without their documents, newest first.
func (w *Workspace) Revisions(ctx context.Context, id string) ([]Revision, error) {
	stored, err := w.Store.Revisions(ctx, id)
	return mapped(stored, revisionOf), err
}

// Revision returns one revision.
func (w *Workspace) Revision(ctx context.Context, id string, number int) (Revision, error) {
	stored, err := w.Store.NumberedRevision(ctx, id, number)
	return revisionOf(stored), named(err, "revision", fmt.Sprint(number))
}

func mapped[A, B any](list []A, convert func(A) B) []B {
	converted := make([]B, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
