package api

import (
	"context"
	"net/http"

	"github.com/emerald-flow/emerald/internal/workspace"
)

func (s *server) fileRoutes() {
	answer(s, "GET /export", "Export pipelines as files", http.StatusOK, func(ctx context.Context, in *struct {
		IDs []string `query:"ids" doc:"Left out, all pipelines"`
	}) (List[workspace.PipelineFile], error) {
		return list(s.Workspace.Export(ctx, in.IDs))
	})
	answer(s, "POST /apply", "Publish pipeline files", http.StatusOK, func(ctx context.Context, in *struct{ Body workspace.ApplyRequest }) (List[workspace.Applied], error) {
		return list(s.Workspace.Apply(ctx, in.Body, callerOf(ctx).Name))
	})
}
