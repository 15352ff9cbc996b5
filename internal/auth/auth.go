// Package auth knows who is calling: the first-run set-up, passwords, sessions and API tokens.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
)

// Errors that callers tell apart.
var (
	ErrUnknown   = errors.New("sign in, or send an API token as Authorization: Bearer")
	ErrPassword  = errors.New("the name or the password is wrong")
	ErrSetupLink = errors.New("this set-up link is not valid; use the one that the server printed when it last started, or sign in")
	ErrThrottled = errors.New("too many failed sign-ins; wait a minute")
	ErrInvalid   = errors.New("that cannot be used")
)

const (
	// SessionLength is how long a sign-in lasts.
	SessionLength = 30 * 24 * time.Hour

	roleAdmin        = "admin"
	kindSession      = "session"
	kindToken        = "token"
	shortestPassword = 10
	longestName      = 100
)

// User is whoever made a request.
type User struct {
	Name string `json:"name"`
	Role string `json:"role"`
}

// Service checks and issues credentials.
type Service struct {
	store *store.Store
	// adminToken comes from the settings; adminSession is the cookie that stands for it.
	adminToken, adminSession string
	setupToken               string
	throttle                 throttle
}

// New makes a service. An admin token, if not empty, replaces the set-up.
func New(db *store.Store, key *secrets.Key, adminToken string) *Service {
	s := &Service{store: db, adminToken: adminToken, setupToken: rand.Text()}
	if adminToken != "" {
		s.adminSession = base64.RawURLEncoding.EncodeToString(key.Sign("admin session " + adminToken))
	}
	return s
}

// Bearer returns the token in an Authorization header, if it has one.
func Bearer(header http.Header) string {
	if scheme, token, _ := strings.Cut(header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

func same(given, want string) bool {
	return want != "" && subtle.ConstantTimeCompare([]byte(given), []byte(want)) == 1
}

// SetupToken returns the one-time token for creating the admin, or "" if there is no need.
func (s *Service) SetupToken(ctx context.Context) (string, error) {
	hasUsers, err := s.store.HasUsers(ctx)
	if hasUsers || s.adminToken != "" || err != nil {
		return "", err
	}
	return s.setupToken, nil
}

// Setup creates the admin and signs them in.
func (s *Service) Setup(ctx context.Context, token, name, password string) (session string, err error) {
	want, err := s.SetupToken(ctx)
	name = strings.TrimSpace(name)
	switch {
	case err != nil:
		return "", err
	case !same(token, want):
		return "", ErrSetupLink
	case name == "" || len(name) > longestName:
		return "", fmt.Errorf("%w: the name must have 1 to %d characters", ErrInvalid, longestName)
	case utf8.RuneCountInString(password) < shortestPassword:
		return "", fmt.Errorf("%w: the password must have at least %d characters", ErrInvalid, shortestPassword)
	}
	err = s.store.CreateFirstUser(store.User{Name: name, Role: roleAdmin, PasswordHash: hashPassword(password)})
	if errors.Is(err, store.ErrConflict) {
		return "", ErrSetupLink
	} else if err != nil {
		return "", err
	}
	return s.newSession(User{name, roleAdmin})
}

// SignIn returns a new session.
func (s *Service) SignIn(ctx context.Context, name, password string) (session string, err error) {
	name = strings.TrimSpace(name)
	user, err := s.store.User(ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	if !s.throttle.allow(strings.ToLower(name)) {
		return "", ErrThrottled
	}
	if !checkPassword(password, user.PasswordHash) {
		return "", ErrPassword
	}
	s.throttle.forgive(strings.ToLower(name))
	return s.newSession(User{user.Name, user.Role})
}

func (s *Service) newSession(user User) (string, error) {
	secret, now := rand.Text(), journal.Now()
	return secret, s.store.AddCredential(secret, store.Credential{
		ID: rand.Text(), Kind: kindSession, Owner: user.Name, Role: user.Role, CreatedAt: now, ExpiresAt: now.Add(SessionLength),
	})
}

// SignOut ends a session.
func (s *Service) SignOut(ctx context.Context, session string) error {
	credential, err := s.store.Credential(ctx, session)
	if err == nil {
		err = s.store.DeleteCredential(kindSession, credential.ID)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// Identify finds the user of a session or a token.
func (s *Service) Identify(ctx context.Context, secret string) (User, error) {
	if same(secret, s.adminToken) || same(secret, s.adminSession) {
		return User{Name: "admin", Role: roleAdmin}, nil
	}
	credential, err := s.store.Credential(ctx, secret)
	if errors.Is(err, store.ErrNotFound) {
		err = ErrUnknown
	}
	return User{credential.Owner, credential.Role}, err
}

// SessionFor returns the session that stands for the admin token, and "" for
// any other. A browser needs one for its websocket, which can send no header.
func (s *Service) SessionFor(token string) string {
	if same(token, s.adminToken) {
		return s.adminSession
	}
	return ""
}
