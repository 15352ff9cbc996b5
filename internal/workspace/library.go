package workspace

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/trigger"
	"github.com/emerald-flow/emerald/internal/value"
)

const maxCachedPlans = 256

// Library holds compiled revisions. It implements engine.Pipelines.
type Library struct {
	Store   *store.Store
	Catalog catalog.Catalog
	Log     *slog.Logger

	mu        sync.RWMutex
	published map[string]*engine.Revision // nil until loaded
	ordered   []*engine.Revision          // the same, oldest first
	cache     map[int64]*engine.Revision
}

// storedDocument reads back what the workspace wrote.
func storedDocument(text string) *pipeline.Document {
	doc, _ := pipeline.Decode(value.Trusted(text))
	return doc
}

func (l *Library) compile(stored store.Revision) (*engine.Revision, error) {
	plan, problems := pipeline.Compile(storedDocument(stored.Document), l.Catalog)
	return &engine.Revision{ID: stored.ID, Number: stored.Number, Plan: plan}, problems.Err()
}

// load compiles the published revisions. One that no longer compiles keeps its earlier plan, if it had one.
func (l *Library) load(ctx context.Context) error {
	stored, err := l.Store.Published(ctx)
	if err != nil {
		return err
	}
	published := map[string]*engine.Revision{}
	for _, s := range stored {
		revision, err := l.compile(s)
		if err != nil {
			l.Log.Error("a published pipeline no longer fits the node types installed", "pipeline", s.Pipeline, "problems", err)
			if revision, err = l.Published(s.Pipeline); err != nil {
				continue
			}
		}
		published[s.Pipeline] = revision
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.published, l.cache = published, map[int64]*engine.Revision{}
	l.order()
	return nil
}

func (l *Library) order() {
	l.ordered = slices.SortedFunc(maps.Values(l.published), func(a, b *engine.Revision) int { return cmp.Compare(a.ID, b.ID) })
}

func (l *Library) loaded() bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.published != nil
}

func (l *Library) add(revisions []*engine.Revision) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, revision := range revisions {
		l.published[revision.Plan.Document.ID] = revision
	}
	l.order()
}

func (l *Library) remove(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.published, id)
	l.order()
}

func (l *Library) live() []*engine.Revision {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.ordered
}

// Published implements engine.Pipelines.
func (l *Library) Published(id string) (*engine.Revision, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if revision := l.published[id]; revision != nil {
		return revision, nil
	}
	return nil, errorOf(store.ErrNotFound, "there is no published pipeline %q", id)
}

// Handlers implements engine.Pipelines.
func (l *Library) Handlers(failed string) []engine.Target { return trigger.Handlers(l.live(), failed) }

// Revision implements engine.Pipelines.
func (l *Library) Revision(ctx context.Context, id int64) (*engine.Revision, error) {
	l.mu.RLock()
	revision, cache := l.cache[id], l.cache
	if i, ok := slices.BinarySearchFunc(l.ordered, id, func(r *engine.Revision, id int64) int { return cmp.Compare(r.ID, id) }); ok {
		revision = l.ordered[i]
	}
	l.mu.RUnlock()
	if revision != nil {
		return revision, nil
	}
	stored, err := l.Store.Revision(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("load the run's revision: %w", err)
	}
	if revision, err = l.compile(stored); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(cache) >= maxCachedPlans {
		clear(cache)
	}
	cache[id] = revision // the old map, if the node types changed meanwhile
	return revision, nil
}
