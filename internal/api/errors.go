package api

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/trigger"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/labstack/echo/v4"
)

// Failure is an RFC 9457 problem.
type Failure struct {
	Status   int                `json:"status"`
	Title    string             `json:"title"`
	Detail   string             `json:"detail"`
	Problems []pipeline.Problem `json:"problems,omitempty" doc:"All that is wrong with a document"`
	RunID    string             `json:"run_id,omitempty" doc:"The run that failed"`
}

const problemType = "application/problem+json"

func (f *Failure) Error() string             { return f.Detail }
func (f *Failure) GetStatus() int            { return f.Status }
func (f *Failure) ContentType(string) string { return problemType }

func newFailure(status int, detail string) *Failure {
	return &Failure{Status: status, Title: http.StatusText(status), Detail: detail}
}

func init() {
	huma.DefaultArrayNullable = false
	// Huma's own errors would repeat the value that was sent, which may be a secret.
	huma.NewError = func(status int, detail string, causes ...error) huma.StatusError {
		for _, cause := range causes {
			if d, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				detail += fmt.Sprintf(": %s: %s", d.Location, d.Message)
			}
		}
		return newFailure(status, detail)
	}
}

var statuses = []struct {
	err    error
	status int
}{
	{store.ErrNotFound, http.StatusNotFound},
	{store.ErrConflict, http.StatusConflict},
	{workspace.ErrInvalid, http.StatusUnprocessableEntity},
	{auth.ErrInvalid, http.StatusUnprocessableEntity},
	{auth.ErrUnknown, http.StatusUnauthorized},
	{auth.ErrPassword, http.StatusUnauthorized},
	{auth.ErrSetupLink, http.StatusForbidden},
	{auth.ErrThrottled, http.StatusTooManyRequests},
	{engine.ErrOver, http.StatusGone},
	{engine.ErrQueueFull, http.StatusTooManyRequests},
	{engine.ErrStopping, http.StatusServiceUnavailable},
	{context.Canceled, http.StatusRequestTimeout},
}

// failure turns an error into what the caller may know. The cause of a server
// error goes to the log, under an id that the caller gets too.
func (s *server) failure(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	if problems, ok := errors.AsType[pipeline.Problems](err); ok {
		failure := newFailure(http.StatusUnprocessableEntity, problems.Error())
		failure.Problems = problems
		return failure
	}
	if refusal, ok := errors.AsType[*trigger.Refusal](err); ok {
		return newFailure(refusal.Status, refusal.Reason)
	}
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		return newFailure(routing.Code, http.StatusText(routing.Code))
	}
	if _, ok := errors.AsType[engine.InputError](err); ok {
		return newFailure(http.StatusUnprocessableEntity, s.Workspace.Vault.Mask(err.Error()))
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			return newFailure(known.status, err.Error())
		}
	}
	id := rand.Text()[:8]
	s.Log.Error("a request failed", "id", id, "error", err)
	if errors.Is(err, engine.ErrNotStored) {
		return newFailure(http.StatusServiceUnavailable, fmt.Sprintf("%v; the server's log has the cause under %s", engine.ErrNotStored, id))
	}
	return newFailure(http.StatusInternalServerError, "something went wrong; the server's log has the cause under "+id)
}

// writeError answers for the routes that are outside the OpenAPI description.
func (s *server) writeError(err error, c echo.Context) {
	failure, header := s.failure(err), c.Response().Header()
	if c.Response().Committed {
		return
	}
	if refusal, ok := errors.AsType[*trigger.Refusal](err); ok && refusal.Allow != nil {
		header.Set("Allow", strings.Join(refusal.Allow, ", "))
	}
	if failure.Status == http.StatusTooManyRequests || failure.Status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "5")
	}
	header.Set("Content-Type", problemType)
	c.Response().WriteHeader(failure.Status)
	_ = exactJSON.Marshal(c.Response(), failure) // it fails only if the caller has gone
}
