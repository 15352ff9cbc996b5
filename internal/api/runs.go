package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
)

// RunRequest starts a run.
type RunRequest struct {
	Document document    `json:"document,omitzero" required:"false" doc:"Makes it a test run of this document, and not of the published revision"`
	Trigger  string      `json:"trigger,omitempty" doc:"A node's id; by default the manual trigger, or the only one"`
	Input    value.Value `json:"input,omitzero" required:"false" doc:"A manual trigger's object, or a webhook's body"`
	Until    string      `json:"until,omitempty" doc:"Runs only this node and what leads to it"`
	Source   string      `json:"source,omitempty" doc:"A run whose finished steps are reused"`
	From     string      `json:"from,omitempty" doc:"With source: this node and all after it run again"`
}

// ResumeRequest says how a run goes on.
type ResumeRequest struct {
	Revision string `json:"revision,omitempty" enum:"same,published,draft"`
	From     string `json:"from,omitempty" doc:"The key of a step to run again, with all after it"`
}

// RunPage is one page of runs.
type RunPage struct {
	Items []workspace.RunSummary `json:"items"`
	Next  *string                `json:"next" doc:"The cursor of the next page"`
}

// Decision answers an approval.
type Decision struct {
	Approved *bool  `json:"approved" nullable:"false"`
	Comment  string `json:"comment,omitempty"`
}

func orZero[T any](given *T) (v T) {
	if given != nil {
		v = *given
	}
	return v
}

func (s *server) runRoutes() {
	w := s.Workspace
	answer(s, "POST /pipelines/{id}/runs", "Start a run", http.StatusCreated, func(ctx context.Context, in *withBody[*RunRequest]) (workspace.RunSummary, error) {
		req := orZero(in.Body)
		ticket, err := w.StartRun(ctx, in.ID, workspace.RunRequest{
			Document: req.Document.Value, Trigger: req.Trigger, Input: req.Input, Until: req.Until, Source: req.Source, From: req.From,
		})
		if err != nil {
			return workspace.RunSummary{}, err
		}
		return workspace.Summary(ticket), nil
	})
	answer(s, "GET /runs", "List runs", http.StatusOK, func(ctx context.Context, in *struct {
		Pipeline string `query:"pipeline"`
		Status   string `query:"status" enum:"queued,running,waiting,completed,failed,cancelled"`
		Cursor   string `query:"cursor"`
		Limit    int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
	}) (page RunPage, err error) {
		page.Items, page.Next, err = w.Runs(ctx, in.Pipeline, journal.Status(in.Status), in.Cursor, in.Limit)
		return page, err
	})
	answer(s, "POST /runs/{id}/cancel", "Cancel a run", http.StatusOK, func(ctx context.Context, in *byID) (workspace.RunSummary, error) {
		return w.Cancel(ctx, in.ID)
	})
	answer(s, "POST /runs/{id}/resume", "Resume or repeat a run", http.StatusCreated, func(ctx context.Context, in *withBody[*ResumeRequest]) (workspace.RunSummary, error) {
		return w.Resume(ctx, in.ID, orZero(in.Body).Revision, orZero(in.Body).From)
	})
	answer(s, "GET /stats", "Count runs by the hour", http.StatusOK, func(ctx context.Context, in *struct {
		Pipeline string `query:"pipeline"`
		Hours    int    `query:"hours" default:"24" minimum:"1" maximum:"9600"`
	}) (List[workspace.HourStats], error) {
		return list(w.Stats(ctx, in.Pipeline, in.Hours))
	})
	answer(s, "GET /approvals", "List open approvals", http.StatusOK, func(ctx context.Context, _ *nothing) (List[workspace.Approval], error) {
		return list(w.Approvals(ctx))
	})
	act(s, "POST /approvals/{id}", "Answer an approval", func(ctx context.Context, in *withBody[Decision]) error {
		if in.Body.Approved == nil {
			return errNoDecision
		}
		return w.Decide(ctx, in.ID, workspace.Decision{Approved: *in.Body.Approved, Comment: in.Body.Comment, By: callerOf(ctx).Name})
	})
	s.historyRoutes()
}

var errNoDecision = newFailure(http.StatusUnprocessableEntity, "approved must be true or false")

func (s *server) historyRoutes() {
	w := s.Workspace
	answer(s, "GET /runs/{id}", "Get a run", http.StatusOK, func(ctx context.Context, in *struct {
		ID   string `path:"id"`
		Data bool   `query:"data" default:"true" doc:"Whether steps have their input, output, config and logs"`
	}) (workspace.Run, error) {
		return w.Run(ctx, in.ID, in.Data)
	})
	answer(s, "GET /runs/{id}/steps", "List the steps of a pass", http.StatusOK, func(ctx context.Context, in *struct {
		ID     string `path:"id"`
		Parent int    `query:"parent" doc:"The id of the loop's step"`
		Pass   int    `query:"pass"`
	}) (List[workspace.Step], error) {
		return list(w.Pass(ctx, in.ID, in.Parent, in.Pass))
	})
	answer(s, "GET /runs/{id}/steps/{step}", "Get a step", http.StatusOK, func(ctx context.Context, in *struct {
		ID   string `path:"id"`
		Step int    `path:"step"`
	}) (workspace.Step, error) {
		return w.Step(ctx, in.ID, in.Step)
	})
	answer(s, "GET /runs/{id}/document", "Get a run's document", http.StatusOK, func(ctx context.Context, in *byID) (body WithDocument, err error) {
		body.Document, err = w.RunDocument(ctx, in.ID)
		return body, err
	})
	register(s, "GET /runs/{id}/files/{file}", "Download a run's file", http.StatusOK, func(ctx context.Context, in *struct {
		ID   string `path:"id"`
		File string `path:"file"`
	}) (*huma.StreamResponse, error) {
		content, err := w.File(ctx, in.ID, in.File)
		return &huma.StreamResponse{Body: func(c huma.Context) {
			defer content.Close()
			c.SetHeader("Content-Type", "application/octet-stream")
			c.SetHeader("Content-Disposition", "attachment")
			_, _ = io.Copy(c.BodyWriter(), content) // too late for an error's status
		}}, err
	})
}
