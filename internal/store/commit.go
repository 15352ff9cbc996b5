package store

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
)

// Change is one step forward of one run. All of it is stored, or none.
type Change struct {
	// Run is the run's row after the change.
	Run Run
	// Seq counts the run's earlier chunks; 0 creates the run.
	Seq   int
	Chunk []byte
	// Held leaves the row alone, for a run that its lane has yet to admit.
	Held bool

	// Key makes a new run a duplicate if a stored run has the same.
	Key string
	// Lane holds a new run back while Width others with the same are under way.
	Lane  string
	Width int

	// Starts are runs that are created along with this change.
	Starts []*Change
	Send   []Mail
	// Received lists the mail that this change has dealt with.
	Received []int64
	Asked    []Approval
	// Settled lists the steps whose approvals are no longer open.
	Settled []int

	// Duplicate is set by Commit to the run that has the Key; nothing was stored then.
	Duplicate journal.RunID
	// Admitted is set by Commit if a lane made some run due.
	Admitted bool

	done chan error
}

// Commit returns once the change is synced to disk. Changes that arrive while
// one sync is under way share the next.
func (s *Store) Commit(change *Change) error {
	change.done = make(chan error, 1)
	if !s.commits.add(change) {
		return ErrClosed
	}
	if err := <-change.done; err != nil {
		return fmt.Errorf("write to the database: %w", err)
	}
	return nil
}

type commitQueue struct {
	mu      sync.Mutex
	arrived sync.Cond
	waiting []*Change
	closed  bool
	stopped sync.WaitGroup
}

func (q *commitQueue) start(s *Store) {
	q.arrived.L = &q.mu
	q.stopped.Go(func() {
		var batch []*Change
		for {
			if batch = q.take(batch); len(batch) == 0 {
				return
			}
			s.commitBatch(batch)
		}
	})
}

func (q *commitQueue) add(change *Change) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.waiting = append(q.waiting, change)
		q.arrived.Signal()
	}
	return !q.closed
}

// take swaps the spent batch for the changes that wait.
func (q *commitQueue) take(spent []*Change) []*Change {
	clear(spent)
	// Runs that are about to commit get their turn first, which makes batches larger at no wait.
	runtime.Gosched()
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) == 0 && !q.closed {
		q.arrived.Wait()
	}
	batch := q.waiting
	q.waiting = spent[:0]
	return batch
}

func (q *commitQueue) stop() {
	q.mu.Lock()
	q.closed = true
	q.arrived.Signal()
	q.mu.Unlock()
	q.stopped.Wait()
}

func (s *Store) commitBatch(batch []*Change) {
	err := s.write(func(w *writer) error {
		totals := tally{}
		for _, change := range batch {
			w.apply(change, totals)
		}
		totals.save(w)
		return nil
	})
	for _, change := range batch {
		if err != nil && len(batch) > 1 {
			s.commitBatch([]*Change{change}) // one change that does not fit must not fail the others
		} else {
			change.done <- err
		}
	}
}

func (w *writer) apply(c *Change, totals tally) {
	r := &c.Run
	if c.Key != "" {
		key := hash(c.Key)
		if c.Duplicate = row(w, column[journal.RunID], `SELECT run FROM run_keys WHERE hash = ?`, key); c.Duplicate != 0 {
			return
		}
		w.exec(`INSERT INTO run_keys VALUES (?, ?)`, key, r.ID)
	}
	// SQLite rewrites a whole row to update it, so only a finished journal goes inline.
	var inline []byte
	if c.Seq == 0 && r.Status.Ended() {
		inline = c.Chunk
	} else if c.Chunk != nil {
		w.exec(`INSERT INTO chunks VALUES (?, ?, ?)`, r.ID, c.Seq, c.Chunk)
	}
	if c.Seq == 0 {
		w.exec(`INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			int64(r.ID), r.Pipeline, r.Revision, r.Trigger, r.Test, int64(r.Parent), int64(r.Source), int64(r.Family),
			string(r.Status), int64(r.WakeAt), int64(r.EndedAt), r.Error, inline)
	} else if !c.Held {
		w.exec(`UPDATE runs SET status = ?, wake_at = ?, ended_at = ?, error = ? WHERE id = ?`, r.Status, r.WakeAt, r.EndedAt, r.Error, r.ID)
	}
	w.applyLane(c)
	w.applyRelated(c, totals)
	if r.Status.Ended() && !c.Held {
		totals.add(r)
	}
}

func (w *writer) applyRelated(c *Change, totals tally) {
	for _, start := range c.Starts {
		w.apply(start, totals)
	}
	for _, mail := range c.Send {
		w.exec(`INSERT INTO mail (run, sealed) VALUES (?, ?)`, mail.To, mail.Sealed)
	}
	for _, id := range c.Received {
		w.exec(`DELETE FROM mail WHERE id = ?`, id)
	}
	for _, a := range c.Asked {
		w.exec(`INSERT OR REPLACE INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			a.Run, a.Step, a.StepKey, a.Pipeline, a.Node, a.Title, a.Message, a.CreatedAt, a.ExpiresAt)
	}
	for _, step := range c.Settled {
		w.exec(`DELETE FROM approvals WHERE run = ? AND step = ?`, c.Run.ID, step)
	}
}

// applyLane puts a run in its lane or takes it out, and admits those next in line.
func (w *writer) applyLane(c *Change) {
	var lane []byte
	if c.Lane != "" {
		lane = hash(c.Lane)
		w.exec(`INSERT INTO lanes VALUES (?, ?, ?, 0)`, c.Run.ID, lane, c.Width)
	} else if c.Seq > 0 && c.Run.Status.Ended() {
		lane = row(w, column[[]byte], `DELETE FROM lanes WHERE run = ? RETURNING lane`, c.Run.ID)
	}
	for lane != nil {
		next := row(w, column[journal.RunID], `
			UPDATE lanes SET admitted = 1
			WHERE run = (SELECT min(run) FROM lanes WHERE lane = ?1 AND admitted = 0)
			  AND width > (SELECT count(*) FROM lanes WHERE lane = ?1 AND admitted = 1)
			RETURNING run`, lane)
		if next == 0 {
			return
		}
		w.exec(`UPDATE runs SET wake_at = ? WHERE id = ?`, next.CreatedAt(), next)
		c.Admitted = true
	}
}

func hash(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}

// tally adds up the runs that end in one batch, for the charts.
type tally map[tallyKey]Stats

type tallyKey struct {
	hour     journal.Time
	pipeline string
}

func (t tally) add(r *Run) {
	key := tallyKey{r.EndedAt - r.EndedAt%journal.Time(time.Hour.Microseconds()), r.Pipeline}
	stats := t[key]
	switch r.Status {
	case journal.Completed:
		stats.Completed++
	case journal.Failed:
		stats.Failed++
	default:
		stats.Cancelled++
	}
	stats.Duration += r.EndedAt - r.ID.CreatedAt()
	t[key] = stats
}

func (t tally) save(w *writer) {
	for key, s := range t {
		w.exec(`
			INSERT INTO run_stats VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
			completed = completed + excluded.completed, failed = failed + excluded.failed,
			cancelled = cancelled + excluded.cancelled, duration = duration + excluded.duration`,
			key.hour, key.pipeline, s.Completed, s.Failed, s.Cancelled, s.Duration)
	}
}
