package workspace

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

const maxApprovalsListed = 1000

// Approval is an open question in the inbox.
type Approval struct {
	ID        string    `json:"id"`
	Run       string    `json:"run"`
	Pipeline  string    `json:"pipeline"`
	Node      string    `json:"node"`
	Title     string    `json:"title"`
	Message   string    `json:"message"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero" required:"false"`
}

// Approvals lists the oldest open approvals.
func (w *Workspace) Approvals(ctx context.Context) ([]Approval, error) {
	open, err := w.Store.Approvals(ctx, maxApprovalsListed)
	return mapped(open, func(a store.Approval) Approval {
		return Approval{fmt.Sprintf("%s-%d", a.Run, a.Step), a.Run.String(), a.Pipeline, a.Node, a.Title, a.Message, a.CreatedAt.Std(), a.ExpiresAt.Std()}
	}), err
}

// Decision answers an approval.
type Decision struct {
	Approved bool
	Comment  string
	// By is the user, or empty for an answer through the link.
	By string
}

// Decide answers an approval in the inbox. It is engine.ErrOver if that is no longer open.
func (w *Workspace) Decide(ctx context.Context, id string, decision Decision) error {
	runText, stepText, _ := strings.Cut(id, "-")
	run, _ := journal.ParseRunID(runText)
	step, _ := strconv.Atoi(stepText)
	approval, err := w.Store.Approval(ctx, run, step)
	if errors.Is(err, store.ErrNotFound) {
		return engine.ErrOver
	} else if err != nil {
		return err
	}
	return w.DecideAt(ctx, engine.Link{Run: run, StepKey: approval.StepKey}, decision)
}

// DecideAt answers the approval that a link names.
func (w *Workspace) DecideAt(ctx context.Context, link engine.Link, decision Decision) error {
	by := value.Null
	if decision.By != "" {
		by = value.String(decision.By)
	}
	return w.Engine.Answer(ctx, link, value.Object(
		value.Member{Name: "approved", Value: value.Bool(decision.Approved)},
		value.Member{Name: "comment", Value: value.String(decision.Comment)},
		value.Member{Name: "by", Value: by},
		value.Member{Name: "at", Value: value.String(time.Now().UTC().Format(time.RFC3339))},
	))
}
