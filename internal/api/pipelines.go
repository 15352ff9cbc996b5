package api

import (
	"context"
	"net/http"
	"time"

	"github.com/emerald-flow/emerald/internal/workspace"
)

// Draft replaces a pipeline's draft.
type Draft struct {
	Document document `json:"document"`
	Version  int      `json:"version" doc:"The version that this replaces"`
}

// Release publishes a draft.
type Release struct {
	Version int    `json:"version" doc:"The draft's version"`
	Note    string `json:"note,omitempty"`
}

// ListenRequest names a draft's trigger.
type ListenRequest struct {
	Document document `json:"document"`
	Node     string   `json:"node"`
}

// Listening says where a draft waits for one test call.
type Listening struct {
	URL       string    `json:"url"`
	Method    string    `json:"method"`
	ExpiresAt time.Time `json:"expires_at"`
}

// withBody is the input of a route with an id in its path, and a body.
type withBody[B any] struct {
	ID   string `path:"id"`
	Body B
}

func (s *server) pipelineRoutes() {
	w := s.Workspace
	answer(s, "GET /pipelines", "List pipelines", http.StatusOK, func(ctx context.Context, _ *nothing) (List[workspace.PipelineSummary], error) {
		return list(w.Pipelines(ctx))
	})
	answer(s, "POST /pipelines", "Create a pipeline", http.StatusCreated, func(ctx context.Context, in *struct{ Body SentDocument }) (workspace.Pipeline, error) {
		return w.CreatePipeline(ctx, in.Body.Document.Value)
	})
	answer(s, "GET /pipelines/{id}", "Get a pipeline", http.StatusOK, func(ctx context.Context, in *byID) (workspace.Pipeline, error) {
		return w.Pipeline(ctx, in.ID)
	})
	answer(s, "PUT /pipelines/{id}", "Save a draft", http.StatusOK, func(ctx context.Context, in *withBody[Draft]) (workspace.Pipeline, error) {
		return w.SaveDraft(ctx, in.ID, in.Body.Document.Value, in.Body.Version)
	})
	act(s, "DELETE /pipelines/{id}", "Delete a pipeline", func(_ context.Context, in *byID) error { return w.DeletePipeline(in.ID) })

	answer(s, "POST /pipelines/{id}/publish", "Publish the draft", http.StatusOK, func(ctx context.Context, in *withBody[Release]) (workspace.Pipeline, error) {
		return w.Publish(ctx, in.ID, in.Body.Version, in.Body.Note, callerOf(ctx).Name)
	})
	answer(s, "DELETE /pipelines/{id}/publish", "Unpublish a pipeline", http.StatusOK, func(ctx context.Context, in *byID) (workspace.Pipeline, error) {
		return w.Unpublish(ctx, in.ID)
	})
	answer(s, "GET /pipelines/{id}/revisions", "List revisions", http.StatusOK, func(ctx context.Context, in *byID) (List[workspace.Revision], error) {
		return list(w.Revisions(ctx, in.ID))
	})
	answer(s, "GET /pipelines/{id}/revisions/{number}", "Get a revision", http.StatusOK, func(ctx context.Context, in *struct {
		ID     string `path:"id"`
		Number int    `path:"number"`
	}) (workspace.Revision, error) {
		return w.Revision(ctx, in.ID, in.Number)
	})

	answer(s, "POST /pipelines/{id}/listen", "Listen for a test call", http.StatusOK, func(ctx context.Context, in *withBody[ListenRequest]) (Listening, error) {
		path, method, until, err := w.Listen(ctx, in.ID, in.Body.Document.Value, in.Body.Node)
		return Listening{s.PublicURL.String() + testWebhookPrefix + path, method, until}, err
	})
	act(s, "DELETE /pipelines/{id}/listen", "Stop listening", func(_ context.Context, in *byID) error {
		w.Triggers.StopListening(in.ID)
		return nil
	})
}
