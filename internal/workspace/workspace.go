// Package workspace holds each user operation once, for the API and the command
// line to share. All that it returns is masked.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/trigger"
)

// Workspace is one server's pipelines, runs and secrets.
type Workspace struct {
	Store   *store.Store
	Key     *secrets.Key
	Vault   *secrets.Vault
	Catalog catalog.Catalog
	Library *Library
	Engine  *engine.Engine
	// Triggers is nil where nothing is served, as in `emerald run`.
	Triggers *trigger.Service
	AI       AI
	Log      *slog.Logger

	// publishing orders the changes to what is live.
	publishing sync.Mutex
}

// Open loads the secrets and the published pipelines, carries on with
// unfinished runs, and then lets triggers fire.
func (w *Workspace) Open(ctx context.Context, files ...File) error {
	if err := w.loadSecrets(ctx); err != nil {
		return err
	}
	w.publishing.Lock()
	defer w.publishing.Unlock()
	if err := w.Library.load(ctx); err != nil {
		return fmt.Errorf("load the published pipelines: %w", err)
	}
	if err := w.publishFiles(ctx, files); err != nil {
		return err
	}
	if err := w.Engine.Open(ctx); err != nil {
		return fmt.Errorf("recover unfinished runs: %w", err)
	}
	w.updateTriggers()
	return nil
}

// Refresh compiles the published pipelines again, after the node types have changed.
func (w *Workspace) Refresh(ctx context.Context) {
	w.publishing.Lock()
	defer w.publishing.Unlock()
	if !w.Library.loaded() {
		return
	}
	if err := w.Library.load(ctx); err != nil {
		w.Log.Error("could not reload the published pipelines", "error", err)
	}
	w.updateTriggers()
}

// updateTriggers needs w.publishing.
func (w *Workspace) updateTriggers() {
	if w.Triggers != nil {
		w.Triggers.Update(w.Library.live())
	}
}

// ErrInvalid marks a request that is wrong in itself.
var ErrInvalid = errors.New("invalid request")

// userError has a message of its own, and is of a kind that callers tell apart.
type userError struct {
	kind    error
	message string
}

func (e *userError) Error() string { return e.message }
func (e *userError) Unwrap() error { return e.kind }

func errorOf(kind error, format string, args ...any) error {
	return &userError{kind, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return errorOf(ErrInvalid, format, args...) }

// named says what was not found.
func named(err error, what, name string) error {
	if errors.Is(err, store.ErrNotFound) {
		return errorOf(store.ErrNotFound, "there is no %s %q", what, name)
	}
	return err
}
