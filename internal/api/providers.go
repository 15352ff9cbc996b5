package api

import (
	"context"
	"net/http"

	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/workspace"
)

// Providers is the providers of language models, and the types that one may have.
type Providers struct {
	Items []workspace.Provider `json:"items"`
	Types []llm.ProviderType   `json:"types"`
}

type byName struct {
	Name string `path:"name"`
}

func (s *server) providerRoutes() {
	ai := func() workspace.AI { return s.Workspace.AI }
	answer(s, "GET /providers", "List AI providers", http.StatusOK, func(context.Context, *nothing) (Providers, error) {
		return Providers{ai().List(), llm.Types}, nil
	})
	act(s, "PUT /providers/{name}", "Save an AI provider", func(_ context.Context, in *struct {
		Name string `path:"name"`
		Body workspace.ProviderForm
	}) error {
		return ai().Save(in.Name, in.Body)
	})
	act(s, "DELETE /providers/{name}", "Delete an AI provider", func(_ context.Context, in *byName) error { return ai().Delete(in.Name) })
	answer(s, "POST /providers/{name}/test", "Test an AI provider", http.StatusOK, func(ctx context.Context, in *struct {
		Name string `path:"name"`
		Body *workspace.ProviderForm
	}) (workspace.ProviderTest, error) {
		return ai().Test(ctx, in.Name, in.Body)
	})
	answer(s, "GET /providers/{name}/models", "List an AI provider's models", http.StatusOK, func(ctx context.Context, in *byName) (List[string], error) {
		return list(ai().Models(ctx, in.Name))
	})
}
