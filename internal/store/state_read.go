package store

import (
	"context"
	"errors"

	"github.com/emerald-flow/emerald/internal/journal"
)

// State returns a kept value, sealed, or nil if there is none. Unlike ChangeState, it does not wait for the writer.
func (s *Store) State(ctx context.Context, pipeline, key string) ([]byte, error) {
	sealed, err := one(ctx, s, column[[]byte],
		`SELECT sealed FROM state WHERE pipeline = ? AND hash = ? AND (expires_at = 0 OR expires_at > ?)`, pipeline, hash(key), journal.Now())
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return sealed, err
}
