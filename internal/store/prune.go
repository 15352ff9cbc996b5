package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
)

// Retention says which finished runs are kept. A zero field sets no limit.
type Retention struct {
	Age  time.Duration
	Runs int
}

const (
	// Small transactions keep commits from waiting behind a prune.
	pruneBatch  = 200
	vacuumBatch = 500
	statsAge    = 400 * 24 * time.Hour
	// orphanAge is how long files may wait for their run's first commit.
	orphanAge = 24 * time.Hour
)

// Prune removes the finished runs beyond the retention, with all that belongs
// to them, and gives the space back to the file system.
func (s *Store) Prune(ctx context.Context, keep Retention) (removed int, err error) {
	now := journal.Now()
	var endedBefore journal.Time
	if keep.Age > 0 {
		endedBefore = max(0, now.Add(-keep.Age))
	}
	oldestKept, err := s.oldestKept(ctx, keep.Runs)
	for after := journal.RunID(0); err == nil; {
		var batch []Run
		batch, err = all(ctx, s, func(r *Run) []any { return []any{&r.ID, &r.Family} }, `
			SELECT id, family FROM runs WHERE id > ?1 AND id < max(?2, ?4) AND ended_at > 0 AND (id < ?2 AND ended_at <= ?3 OR ended_at < ?5)
			ORDER BY id LIMIT ?6`, after, oldestKept.ID, oldestKept.EndedAt, journal.FirstIDAt(endedBefore), endedBefore, pruneBatch)
		if len(batch) == 0 {
			break
		}
		err = s.removeRuns(ctx, batch)
		after, removed = batch[len(batch)-1].ID, removed+len(batch)
	}
	if err == nil {
		err = s.removeExpired(now)
	}
	if err == nil && removed > 0 {
		err = s.shrink(ctx)
	}
	if err != nil {
		return removed, fmt.Errorf("prune old runs: %w", err)
	}
	return removed, nil
}

// oldestKept finds where the runs to keep begin. An older run that ended after
// that one, having waited long, is kept too. It is zero if there is no surplus.
func (s *Store) oldestKept(ctx context.Context, keep int) (Run, error) {
	if keep == 0 {
		return Run{}, nil
	}
	// Counting from the indexes, and then from the old end, spares reading the kept rows.
	finished, err := one(ctx, s, column[int], `SELECT (SELECT count(*) FROM runs) -
		(SELECT count(*) FROM runs r WHERE `+unfinished+`)`)
	if err != nil || finished <= keep {
		return Run{}, err
	}
	return one(ctx, s, func(r *Run) []any { return []any{&r.ID, &r.EndedAt} },
		`SELECT id, ended_at FROM runs WHERE ended_at > 0 ORDER BY id LIMIT 1 OFFSET ?`, finished-keep)
}

func (s *Store) removeRuns(ctx context.Context, batch []Run) error {
	ids := []byte{'['}
	for _, r := range batch {
		ids = fmt.Appendf(ids, "%d,", r.ID)
	}
	ids[len(ids)-1] = ']'
	err := s.write(func(w *writer) error {
		for _, from := range []string{"runs WHERE id", "chunks WHERE run", "run_keys WHERE run", "state_changes WHERE run"} {
			w.exec(`DELETE FROM `+from+` IN (SELECT value FROM json_each(?))`, string(ids))
		}
		return nil
	})
	for _, r := range batch {
		if _, missing := os.Stat(s.FilesDir(r.FileOwner())); err == nil && missing == nil {
			err = s.removeUnusedFiles(ctx, r.FileOwner())
		}
	}
	return err
}

func (s *Store) removeUnusedFiles(ctx context.Context, owner journal.RunID) error {
	used, err := one(ctx, s, column[bool], `SELECT EXISTS (SELECT 1 FROM runs WHERE id = ?1)
		OR EXISTS (SELECT 1 FROM runs WHERE family = ?1 AND family > 0)`, owner)
	if err != nil || used {
		return err
	}
	return os.RemoveAll(s.FilesDir(owner))
}

func (s *Store) removeExpired(now journal.Time) error {
	return s.write(func(w *writer) error {
		w.exec(`DELETE FROM credentials WHERE expires_at > 0 AND expires_at < ?`, now)
		w.exec(`DELETE FROM state WHERE expires_at > 0 AND expires_at < ?`, now)
		w.exec(`DELETE FROM run_stats WHERE hour < ?`, now.Add(-statsAge))
		// The margin covers a run that was being created when its snapshot was last marked as used.
		w.exec(`DELETE FROM revisions AS v WHERE number = 0 AND used_at < ?1 AND NOT EXISTS (
			SELECT 1 FROM runs WHERE pipeline = v.pipeline AND id < (v.used_at + ?2) * ?3)`,
			now.Add(-time.Hour), time.Hour.Microseconds(), journal.FirstIDAt(1))
		return nil
	})
}

// shrink returns free pages once they are a quarter of the file; fewer are soon reused.
func (s *Store) shrink(ctx context.Context) error {
	free, err := one(ctx, s, column[int], `SELECT iif(freelist_count * 4 > page_count, freelist_count, 0) FROM pragma_freelist_count, pragma_page_count`)
	if err != nil || free == 0 {
		return err
	}
	for ; free > 0 && err == nil && ctx.Err() == nil; free -= vacuumBatch {
		err = s.write(func(w *writer) error {
			rows(w, func(*struct{}) []any { return nil }, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, vacuumBatch))
			return nil
		})
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	_, checkpoint := s.writer.conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA wal_checkpoint(TRUNCATE)`)
	return errors.Join(err, checkpoint)
}

// RemoveOrphans removes files whose run never reached its first commit, as after a crash during an upload.
func (s *Store) RemoveOrphans(ctx context.Context) error {
	entries, err := os.ReadDir(s.FilesDir(0))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if owner, ok := journal.ParseRunID(entry.Name()); ok && err == nil && owner.CreatedAt().Add(orphanAge) < journal.Now() {
			err = s.removeUnusedFiles(ctx, owner)
		}
	}
	return err
}
