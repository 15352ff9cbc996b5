package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/labstack/echo/v4"
)

const sessionCookie = "emerald_session"

// caller is what the guard found out about a request.
type caller struct {
	auth.User
	// secret is its token or its session.
	secret string
}

type callerKey struct{}

func callerOf(ctx context.Context) caller {
	found, _ := ctx.Value(callerKey{}).(caller)
	return found
}

// isPublic names the API's routes that need no credentials.
func isPublic(method, path string) bool {
	return path == base+"/session" || path == base+"/setup" && method == http.MethodPost
}

func (s *server) identify(req *http.Request) (found caller, err error) {
	found.secret = auth.Bearer(req.Header)
	if cookie, err := req.Cookie(sessionCookie); err == nil && found.secret == "" {
		found.secret = cookie.Value
	}
	found.User, err = s.Auth.Identify(req.Context(), found.secret)
	return found, err
}

// guard closes the API to strangers, and to requests that other sites make with a user's cookie.
func (s *server) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		req, header := c.Request(), c.Response().Header()
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		if s.origins.Check(req) != nil {
			return s.foreignOrigin(req)
		}
		found, err := s.identify(req)
		if err != nil && (!errors.Is(err, auth.ErrUnknown) || !isPublic(req.Method, c.Path())) {
			header.Set("WWW-Authenticate", "Bearer")
			return err
		}
		c.SetRequest(req.WithContext(context.WithValue(req.Context(), callerKey{}, found)))
		return next(c)
	}
}

func (s *server) foreignOrigin(req *http.Request) error {
	s.Log.Warn("refused a request from another origin; behind a proxy, set EMERALD_PUBLIC_URL",
		"origin", req.Header.Get("Origin"), "expected", s.publicOrigin(), "host", req.Host)
	return newFailure(http.StatusForbidden, "requests from other sites are refused; behind a proxy, set EMERALD_PUBLIC_URL to the address in the browser")
}

// Session says who is signed in.
type Session struct {
	User          *auth.User `json:"user,omitempty"`
	SetupRequired bool       `json:"setup_required"`
	Version       string     `json:"version"`
}

type sessionOutput struct {
	SetCookie string `header:"Set-Cookie"`
	Body      Session
}

// SignIn is a name and a password.
type SignIn struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// Setup creates the admin.
type Setup struct {
	Token    string `json:"token" doc:"From the link that the server prints"`
	Username string `json:"username"`
	Password string `json:"password"`
}

func (s *server) cookie(session string) string {
	cookie := http.Cookie{
		Name: sessionCookie, Value: session, Path: "/", MaxAge: int(auth.SessionLength.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.PublicURL.Scheme == "https",
	}
	if session == "" {
		cookie.MaxAge = -1
	}
	return cookie.String()
}

func (s *server) signedIn(ctx context.Context, session string, err error) (*sessionOutput, error) {
	if err != nil {
		return nil, err
	}
	user, err := s.Auth.Identify(ctx, session)
	return &sessionOutput{s.cookie(session), Session{User: &user, Version: s.Version}}, err
}

func (s *server) sessionRoutes() {
	register(s, "GET /session", "Get the session", http.StatusOK, func(ctx context.Context, _ *nothing) (*sessionOutput, error) {
		found := callerOf(ctx)
		if session := s.Auth.SessionFor(found.secret); session != "" {
			return s.signedIn(ctx, session, nil)
		}
		token, err := s.Auth.SetupToken(ctx)
		session := Session{SetupRequired: token != "", Version: s.Version}
		if found.Name != "" {
			session.User = &found.User
		}
		return &sessionOutput{Body: session}, err
	})
	register(s, "POST /setup", "Create the admin", http.StatusOK, func(ctx context.Context, in *struct{ Body Setup }) (*sessionOutput, error) {
		session, err := s.Auth.Setup(ctx, in.Body.Token, in.Body.Username, in.Body.Password)
		return s.signedIn(ctx, session, err)
	})
	register(s, "POST /session", "Sign in", http.StatusOK, func(ctx context.Context, in *struct{ Body SignIn }) (*sessionOutput, error) {
		session, err := s.Auth.SignIn(ctx, in.Body.Username, in.Body.Password)
		return s.signedIn(ctx, session, err)
	})
	type signedOut struct {
		SetCookie string `header:"Set-Cookie"`
	}
	register(s, "DELETE /session", "Sign out", http.StatusNoContent, func(ctx context.Context, _ *nothing) (*signedOut, error) {
		return &signedOut{s.cookie("")}, s.Auth.SignOut(ctx, callerOf(ctx).secret)
	})
}
