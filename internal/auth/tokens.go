package auth

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/store"
)

// Token is an API token.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
	Secret    string    `json:"secret,omitempty" doc:"Given once, when the token is created"`
}

// CreateToken makes a token that acts as the user.
func (s *Service) CreateToken(user User, name string) (Token, error) {
	if name = strings.TrimSpace(name); name == "" || len(name) > longestName {
		return Token{}, fmt.Errorf("%w: a token needs a name of 1 to %d characters", ErrInvalid, longestName)
	}
	now := journal.Now()
	token := Token{ID: rand.Text(), Name: name, CreatedAt: now.Std(), Secret: "emerald_" + rand.Text()}
	return token, s.store.AddCredential(token.Secret, store.Credential{
		ID: token.ID, Kind: kindToken, Owner: user.Name, Role: user.Role, Name: name, CreatedAt: now,
	})
}

// Tokens lists the API tokens.
func (s *Service) Tokens(ctx context.Context) ([]Token, error) {
	credentials, err := s.store.Credentials(ctx, kindToken)
	tokens := make([]Token, len(credentials))
	for i, c := range credentials {
		tokens[i] = Token{ID: c.ID, Name: c.Name, CreatedAt: c.CreatedAt.Std()}
	}
	return tokens, err
}

// DeleteToken revokes a token.
func (s *Service) DeleteToken(id string) error { return s.store.DeleteCredential(kindToken, id) }
