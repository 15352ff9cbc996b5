package store

import (
	"context"

	"github.com/emerald-flow/emerald/internal/journal"
)

// StateChange is one step's change to one value that is kept between runs.
type StateChange struct {
	Pipeline, Key string
	Run           journal.RunID
	StepKey       string
	// Apply gets the sealed value, nil if there is none, and returns the update.
	Apply func(stored []byte) (StateUpdate, error)
}

// StateUpdate is what becomes of a kept value.
type StateUpdate struct {
	// Write replaces the value by Sealed, or removes it if that is nil.
	Write     bool
	Sealed    []byte
	ExpiresAt journal.Time
	// Outcome is what the step is told, now and whenever it asks again.
	Outcome []byte
}

// ChangeState applies a change atomically, and at most once for each step.
func (s *Store) ChangeState(c StateChange) (outcome []byte, err error) {
	err = s.write(func(w *writer) error {
		if outcome = row(w, column[[]byte], `SELECT sealed FROM state_changes WHERE step_key = ?`, c.StepKey); outcome != nil {
			return nil
		}
		key := hash(c.Key)
		update, err := c.Apply(row(w, column[[]byte],
			`SELECT sealed FROM state WHERE pipeline = ? AND hash = ? AND (expires_at = 0 OR expires_at > ?)`, c.Pipeline, key, journal.Now()))
		if outcome = update.Outcome; err != nil || !update.Write {
			return err
		}
		if update.Sealed == nil {
			w.exec(`DELETE FROM state WHERE pipeline = ? AND hash = ?`, c.Pipeline, key)
		} else {
			w.exec(`INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?)`, c.Pipeline, key, update.ExpiresAt, update.Sealed)
		}
		w.exec(`INSERT INTO state_changes VALUES (?, ?, ?)`, c.StepKey, c.Run, outcome)
		return nil
	})
	return outcome, err
}

// Schedule is how far a schedule has come.
type Schedule struct {
	Name    string
	NextAt  journal.Time
	LastRun journal.RunID
}

// Schedules lists all schedules.
func (s *Store) Schedules(ctx context.Context) ([]Schedule, error) {
	return all(ctx, s, func(x *Schedule) []any { return []any{&x.Name, &x.NextAt, &x.LastRun} }, `SELECT * FROM schedules`)
}

// SaveSchedules adds or replaces schedules, and removes those with no NextAt.
func (s *Store) SaveSchedules(schedules []Schedule) error {
	return s.write(func(w *writer) error {
		for _, x := range schedules {
			if x.NextAt == 0 {
				w.exec(`DELETE FROM schedules WHERE name = ?`, x.Name)
			} else {
				w.exec(`INSERT OR REPLACE INTO schedules VALUES (?, ?, ?)`, x.Name, x.NextAt, x.LastRun)
			}
		}
		return nil
	})
}
