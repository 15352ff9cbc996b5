package store

import (
	"context"

	"github.com/emerald-flow/emerald/internal/journal"
)

// Draft is a pipeline's editable document, with what lists show of it.
type Draft struct {
	ID, Name, Description string
	// Triggers holds node types, one on each line.
	Triggers string
	Document string
}

// Pipeline is a stored pipeline.
type Pipeline struct {
	Draft
	// Version counts the saves of the draft.
	Version int
	// Published is the number of the live revision, or 0.
	Published int
	// Changed says that the draft differs from that revision.
	Changed              bool
	CreatedAt, UpdatedAt journal.Time
}

const pipelineQuery = `p.id, p.name, p.description, p.triggers, p.version, coalesce(r.number, 0), r.hash IS NOT p.hash,
	p.created_at, p.updated_at FROM pipelines p LEFT JOIN revisions r ON r.id = p.published`

const onePipeline = `SELECT p.draft, ` + pipelineQuery + ` WHERE p.id = ?`

func pipelineFields(p *Pipeline) []any {
	return []any{&p.Document, &p.ID, &p.Name, &p.Description, &p.Triggers, &p.Version, &p.Published, &p.Changed, &p.CreatedAt, &p.UpdatedAt}
}

// Pipelines lists all pipelines without their documents, the last changed first.
func (s *Store) Pipelines(ctx context.Context) ([]Pipeline, error) {
	return all(ctx, s, pipelineFields, `SELECT '', `+pipelineQuery+` ORDER BY p.updated_at DESC, p.id`)
}

// Pipeline returns one pipeline.
func (s *Store) Pipeline(ctx context.Context, id string) (Pipeline, error) {
	return one(ctx, s, pipelineFields, onePipeline, id)
}

// CreatePipeline stores a new draft. It is a conflict if the id is taken.
func (s *Store) CreatePipeline(d Draft) error {
	return s.write(func(w *writer) error { return w.saveDraft(d, 0) })
}

// SaveDraft replaces a draft, and returns the pipeline as of that save. It is a
// conflict unless version is the current one.
func (s *Store) SaveDraft(d Draft, version int) (saved Pipeline, err error) {
	err = s.write(func(w *writer) error {
		if w.version(d.ID) == 0 {
			return ErrNotFound
		}
		err := w.saveDraft(d, version)
		saved = row(w, pipelineFields, onePipeline, d.ID)
		return err
	})
	return saved, err
}

func (w *writer) saveDraft(d Draft, version int) error {
	switch current := w.version(d.ID); {
	case current == 0 && version != 0:
		return ErrNotFound
	case current != version:
		return ErrConflict
	}
	w.exec(`
		INSERT INTO pipelines VALUES (?1, ?2, ?3, ?4, 1, 0, ?5, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET
		name = excluded.name, description = excluded.description, triggers = excluded.triggers, version = version + 1,
		updated_at = excluded.updated_at, hash = excluded.hash, draft = excluded.draft WHERE hash <> excluded.hash`,
		d.ID, d.Name, d.Description, d.Triggers, journal.Now(), hash(d.Document), d.Document)
	return nil
}

func (w *writer) version(id string) int {
	return row(w, column[int], `SELECT version FROM pipelines WHERE id = ?`, id)
}

// DeletePipeline removes a pipeline and its state. Its runs stay, each with the document that it used.
func (s *Store) DeletePipeline(id string) error {
	return s.write(func(w *writer) error {
		if w.exec(`DELETE FROM pipelines WHERE id = ?`, id) == 0 {
			return ErrNotFound
		}
		w.exec(`UPDATE revisions SET number = 0, used_at = ? WHERE pipeline = ?`, journal.Now(), id)
		w.exec(`DELETE FROM state WHERE pipeline = ?`, id)
		return nil
	})
}

// Revision is a document that runs can use: a published one, or a snapshot with Number 0.
type Revision struct {
	ID           int64
	Pipeline     string
	Number       int
	Note, Author string
	CreatedAt    journal.Time
	Document     string
}

const revisionQuery = `r.id, r.pipeline, r.number, r.note, r.author, r.created_at FROM revisions r`

func revisionFields(r *Revision) []any {
	return []any{&r.Document, &r.ID, &r.Pipeline, &r.Number, &r.Note, &r.Author, &r.CreatedAt}
}

// Release is a draft to publish.
type Release struct {
	Draft
	// Version is the draft's as the publisher last saw it; 0 for a new pipeline.
	Version int
	// KeepDraft publishes the document without making it the draft.
	KeepDraft bool
}

// Publish saves drafts and makes each its pipeline's live revision, all or
// none. A document that equals the latest revision does not make another.
func (s *Store) Publish(releases []Release, note, author string) (published []Revision, err error) {
	err = s.write(func(w *writer) error {
		for _, release := range releases {
			if !release.KeepDraft {
				if err := w.saveDraft(release.Draft, release.Version); err != nil {
					return err
				}
			}
			latest := func() Revision {
				return row(w, revisionFields, `SELECT r.document, `+revisionQuery+`
					WHERE r.pipeline = ? AND r.number > 0 ORDER BY r.number DESC LIMIT 1`, release.ID)
			}
			revision := latest()
			if revision.Document != release.Document {
				w.exec(`INSERT INTO revisions VALUES (NULL, ?, ?, ?, ?, ?, 0, ?, ?)`,
					release.ID, revision.Number+1, note, author, journal.Now(), hash(release.Document), release.Document)
				revision = latest()
			}
			w.exec(`UPDATE pipelines SET published = ?1 WHERE id = ?2 AND published <> ?1`, revision.ID, release.ID)
			published = append(published, revision)
		}
		return nil
	})
	return published, err
}

// Unpublish leaves a pipeline with no live revision.
func (s *Store) Unpublish(id string) error {
	return s.change(ErrNotFound, `UPDATE pipelines SET published = 0 WHERE id = ?`, id)
}

// Snapshot stores a document for one run to use, or finds it stored already.
func (s *Store) Snapshot(pipeline, document string) (id int64, err error) {
	err = s.write(func(w *writer) error {
		now, sum := journal.Now(), hash(document)
		id = row(w, column[int64], `UPDATE revisions SET used_at = ? WHERE pipeline = ? AND number = 0 AND hash = ? RETURNING id`, now, pipeline, sum)
		if id == 0 {
			id = row(w, column[int64], `INSERT INTO revisions VALUES (NULL, ?1, 0, '', '', ?2, ?2, ?3, ?4) RETURNING id`, pipeline, now, sum, document)
		}
		return nil
	})
	return id, err
}

// Published lists the live revision of each pipeline that has one.
func (s *Store) Published(ctx context.Context) ([]Revision, error) {
	return all(ctx, s, revisionFields, `SELECT r.document, `+revisionQuery+` JOIN pipelines p ON p.published = r.id ORDER BY r.id`)
}

// Revisions lists a pipeline's numbered revisions without their documents, newest first.
func (s *Store) Revisions(ctx context.Context, pipeline string) ([]Revision, error) {
	return all(ctx, s, revisionFields, `SELECT '', `+revisionQuery+` WHERE r.pipeline = ? AND r.number > 0 ORDER BY r.number DESC`, pipeline)
}

// NumberedRevision returns one of a pipeline's published revisions.
func (s *Store) NumberedRevision(ctx context.Context, pipeline string, number int) (Revision, error) {
	return one(ctx, s, revisionFields, `SELECT r.document, `+revisionQuery+` WHERE r.pipeline = ? AND r.number = ? AND r.number > 0`, pipeline, number)
}

// Revision returns a revision or snapshot by its id.
func (s *Store) Revision(ctx context.Context, id int64) (Revision, error) {
	return one(ctx, s, revisionFields, `SELECT r.document, `+revisionQuery+` WHERE r.id = ?`, id)
}
