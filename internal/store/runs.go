package store

import (
	"cmp"
	"context"
	"math"

	"github.com/emerald-flow/emerald/internal/journal"
)

// Run is a run's row: what lists and the scheduler need without its journal.
type Run struct {
	ID       journal.RunID
	Pipeline string
	// Revision is the id of the document that it runs, and Number that revision's, if published.
	Revision int64
	Number   int
	Trigger  string
	Test     bool
	// Parent called this run; Source is the run that it resumes or repeats.
	Parent, Source journal.RunID
	// Family is the first of the related runs, which share their files; 0 in that run itself.
	Family journal.RunID

	Status journal.Status
	// WakeAt is when the run is due. A queued run without one is held by its lane.
	WakeAt, EndedAt journal.Time
	Error           string
}

// FileOwner returns the run in whose folder this run's files are.
func (r *Run) FileOwner() journal.RunID { return cmp.Or(r.Family, r.ID) }

const (
	runColumns = `r.id, r.pipeline, r.revision, coalesce((SELECT number FROM revisions WHERE id = r.revision), 0),
		r.node, r.test, r.parent, r.source, r.family, r.status, r.wake_at, r.ended_at, r.error`
	// notCompleted lets SQLite use the partial indexes.
	notCompleted = ` AND r.status <> 'completed'`
	unfinished   = `r.status IN ('queued', 'running', 'waiting')` + notCompleted
)

func runFields(r *Run) []any {
	return []any{&r.ID, &r.Pipeline, &r.Revision, &r.Number, &r.Trigger, &r.Test, &r.Parent, &r.Source, &r.Family,
		&r.Status, &r.WakeAt, &r.EndedAt, &r.Error}
}

// Run returns one run's row.
func (s *Store) Run(ctx context.Context, id journal.RunID) (Run, error) {
	return one(ctx, s, runFields, `SELECT `+runColumns+` FROM runs r WHERE r.id = ?`, id)
}

// Journal returns a run's row and its sealed chunks, as of one moment.
func (s *Store) Journal(ctx context.Context, id journal.RunID) (Run, [][]byte, error) {
	type joined struct {
		Run
		chunk []byte
	}
	found, err := all(ctx, s, func(j *joined) []any { return append(runFields(&j.Run), &j.chunk) }, `
		SELECT `+runColumns+`, coalesce(c.data, r.journal)
		FROM runs r LEFT JOIN chunks c ON c.run = r.id WHERE r.id = ? ORDER BY c.seq`, id)
	if len(found) == 0 {
		return Run{}, nil, cmp.Or(err, ErrNotFound)
	}
	chunks := make([][]byte, len(found))
	for i := range found {
		chunks[i] = found[i].chunk
	}
	return found[0].Run, chunks, err
}

// RunFilter selects runs. Zero fields select all.
type RunFilter struct {
	Pipeline string
	Status   journal.Status
	Before   journal.RunID
	Limit    int
}

// Runs lists runs, newest first.
func (s *Store) Runs(ctx context.Context, filter RunFilter) ([]Run, error) {
	query, args := `SELECT `+runColumns+` FROM runs r WHERE r.id < ?`, []any{cmp.Or(filter.Before, math.MaxInt64)}
	if filter.Pipeline != "" {
		query, args = query+` AND r.pipeline = ?`, append(args, filter.Pipeline)
	}
	if filter.Status != "" {
		query, args = query+` AND r.status = ?`, append(args, filter.Status)
		if filter.Status != journal.Completed {
			query += notCompleted
		}
	}
	return all(ctx, s, runFields, query+` ORDER BY r.id DESC LIMIT ?`, append(args, filter.Limit)...)
}

// LastRuns returns the newest run of each pipeline.
func (s *Store) LastRuns(ctx context.Context) ([]Run, error) {
	return all(ctx, s, runFields, `SELECT `+runColumns+` FROM pipelines p
		JOIN runs r ON r.id = (SELECT max(id) FROM runs WHERE pipeline = p.id)`)
}

// Successor returns the latest run that resumes or repeats a run.
func (s *Store) Successor(ctx context.Context, id journal.RunID) (journal.RunID, error) {
	return one(ctx, s, column[journal.RunID], `SELECT id FROM runs WHERE source = ? AND source > 0 ORDER BY id DESC LIMIT 1`, id)
}

// Unfinished returns some run that has not ended.
func (s *Store) Unfinished(ctx context.Context) (journal.RunID, error) {
	return one(ctx, s, column[journal.RunID], `SELECT id FROM runs r WHERE `+unfinished+` LIMIT 1`)
}

// Recover makes the runs due that the last process left running, and counts the queue.
func (s *Store) Recover(ctx context.Context) (queued int, err error) {
	if err := s.exec(`UPDATE runs AS r SET wake_at = 1 WHERE r.status = 'running'` + notCompleted); err != nil {
		return 0, err
	}
	return one(ctx, s, column[int], `SELECT count(*) FROM runs r WHERE r.status = 'queued'`+notCompleted)
}

// Due lists the runs that have been due for longest, and says when the next one will be.
func (s *Store) Due(ctx context.Context, now journal.Time, limit int) (due []journal.RunID, next journal.Time, err error) {
	due, err = all(ctx, s, column[journal.RunID], `SELECT id FROM runs WHERE wake_at > 0 AND wake_at <= ? ORDER BY wake_at, id LIMIT ?`, now, limit)
	if err != nil {
		return nil, 0, err
	}
	next, err = one(ctx, s, column[journal.Time], `SELECT coalesce(min(wake_at), 0) FROM runs WHERE wake_at > ? AND wake_at > 0`, now)
	return due, next, err
}

// Mail is a message from one run to another.
type Mail struct {
	ID     int64
	To     journal.RunID
	Sealed []byte
}

// Mail lists undelivered mail in the order in which it was sent, from after the given id.
func (s *Store) Mail(ctx context.Context, after int64) ([]Mail, error) {
	return all(ctx, s, func(m *Mail) []any { return []any{&m.ID, &m.To, &m.Sealed} },
		`SELECT id, run, sealed FROM mail WHERE id > ? ORDER BY id`, after)
}

// Approval is a question that a waiting step puts to a person.
type Approval struct {
	Run                     journal.RunID
	Step                    int
	StepKey, Pipeline, Node string
	Title, Message          string
	CreatedAt, ExpiresAt    journal.Time
}

func approvalFields(a *Approval) []any {
	return []any{&a.Run, &a.Step, &a.StepKey, &a.Pipeline, &a.Node, &a.Title, &a.Message, &a.CreatedAt, &a.ExpiresAt}
}

// Approvals lists open approvals, oldest first.
func (s *Store) Approvals(ctx context.Context, limit int) ([]Approval, error) {
	return all(ctx, s, approvalFields, `SELECT * FROM approvals ORDER BY run, step LIMIT ?`, limit)
}

// Approval returns one open approval.
func (s *Store) Approval(ctx context.Context, run journal.RunID, step int) (Approval, error) {
	return one(ctx, s, approvalFields, `SELECT * FROM approvals WHERE run = ? AND step = ?`, run, step)
}

// Stats counts the runs that ended in one hour.
type Stats struct {
	Hour                         journal.Time
	Completed, Failed, Cancelled int
	Duration                     journal.Time // their sum
}

// Stats lists the hours since a time that had runs, of one pipeline or of all.
func (s *Store) Stats(ctx context.Context, pipeline string, since journal.Time) ([]Stats, error) {
	return all(ctx, s, func(t *Stats) []any { return []any{&t.Hour, &t.Completed, &t.Failed, &t.Cancelled, &t.Duration} }, `
		SELECT hour, sum(completed), sum(failed), sum(cancelled), sum(duration) FROM run_stats
		WHERE hour >= ?1 AND ?2 IN ('', pipeline) GROUP BY hour ORDER BY hour`, since, pipeline)
}
