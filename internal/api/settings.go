package api

import (
	"context"
	"net/http"

	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/emerald-flow/emerald/internal/workspace"
)

type byID struct {
	ID string `path:"id"`
}

// SecretValue is what a secret is set to.
type SecretValue struct {
	Value string `json:"value"`
}

// NewToken names an API token.
type NewToken struct {
	Name string `json:"name"`
}

func (s *server) settingsRoutes() {
	answer(s, "GET /secrets", "List secrets", http.StatusOK, func(ctx context.Context, _ *nothing) (List[workspace.Secret], error) {
		return list(s.Workspace.Secrets(ctx))
	})
	act(s, "PUT /secrets/{name}", "Set a secret", func(_ context.Context, in *struct {
		Name string `path:"name"`
		Body SecretValue
	}) error {
		return s.Workspace.SetSecret(in.Name, in.Body.Value)
	})
	act(s, "DELETE /secrets/{name}", "Delete a secret", func(_ context.Context, in *struct {
		Name string `path:"name"`
	}) error {
		return s.Workspace.DeleteSecret(in.Name)
	})

	answer(s, "GET /tokens", "List API tokens", http.StatusOK, func(ctx context.Context, _ *nothing) (List[auth.Token], error) {
		return list(s.Auth.Tokens(ctx))
	})
	answer(s, "POST /tokens", "Create an API token", http.StatusCreated, func(ctx context.Context, in *struct{ Body NewToken }) (auth.Token, error) {
		return s.Auth.CreateToken(callerOf(ctx).User, in.Body.Name)
	})
	act(s, "DELETE /tokens/{id}", "Revoke an API token", func(_ context.Context, in *byID) error { return s.Auth.DeleteToken(in.ID) })
}
