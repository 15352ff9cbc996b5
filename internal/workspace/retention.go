package workspace

import (
	"context"
	"time"

	"github.com/emerald-flow/emerald/internal/store"
)

// Prune removes old runs at once and then at each interval, until ctx ends.
func (w *Workspace) Prune(ctx context.Context, keep store.Retention, every time.Duration) {
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			w.Log.Error("could not remove old data", "error", err)
		}
	}
	report(w.Store.RemoveOrphans(ctx))
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		_, err := w.Store.Prune(ctx, keep)
		report(err)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
