package api

import (
	_ "embed"
	"errors"
	"html/template"
	"net/http"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/labstack/echo/v4"
)

// CallbackPrefix starts the path of every callback and approval link.
const CallbackPrefix = "/callback/"

//go:embed callback.html
var callbackHTML string

var callbackPage = template.Must(template.New("").Parse(callbackHTML))

type page struct {
	Pipeline, Title, Message string
	Ask                      bool
}

func writePage(c echo.Context, status int, p page) error {
	header := c.Response().Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	c.Response().WriteHeader(status)
	return callbackPage.Execute(c.Response(), p)
}

// callback serves a link. Only a POST or a PUT answers it, since mail scanners open links too.
func (s *server) callback(c echo.Context) error {
	req := c.Request()
	inBrowser := strings.Contains(req.Header.Get("Accept"), "text/html")
	err := s.followLink(c, inBrowser)
	switch {
	case inBrowser && errors.Is(err, engine.ErrOver):
		return writePage(c, http.StatusGone, page{Title: "This link no longer works", Message: "It has been answered, or its run has ended."})
	case inBrowser && errors.Is(err, store.ErrNotFound):
		return writePage(c, http.StatusNotFound, page{Title: "This link is not valid", Message: "Check that you have all of it."})
	case errors.Is(err, engine.ErrOver):
		return newFailure(http.StatusGone, "this link has been answered, or its run has ended")
	}
	return err
}

func (s *server) followLink(c echo.Context, inBrowser bool) error {
	req, w := c.Request(), s.Workspace
	link, err := w.Engine.ParseLink(c.Param("token"))
	if err != nil {
		return err
	}
	question, err := w.Engine.Question(req.Context(), link)
	if err != nil {
		return err
	}
	isApproval := question.Reason == catalog.ForApproval
	if req.Method != http.MethodPost && req.Method != http.MethodPut {
		if isApproval {
			return writePage(c, http.StatusOK, page{question.Pipeline, question.Title, question.Message, true})
		}
		c.Response().Header().Set("Allow", "POST, PUT")
		return newFailure(http.StatusMethodNotAllowed, "a run is waiting here; send a POST to let it go on")
	}
	body, err := w.Triggers.ReadAnswer(req, link)
	if err != nil {
		return err
	}
	approved := body.Get("approved").Text()
	switch {
	case !isApproval:
		err = w.Engine.Answer(req.Context(), link, body)
	case approved != "true" && approved != "false":
		err = errNoDecision
	default:
		err = w.DecideAt(req.Context(), link, workspace.Decision{Approved: approved == "true", Comment: body.Get("comment").Text()})
	}
	switch {
	case err != nil:
		return err
	case isApproval && inBrowser:
		verdict := map[string]string{"true": "Approved", "false": "Rejected"}[approved]
		return writePage(c, http.StatusOK, page{Pipeline: question.Pipeline, Title: verdict, Message: "Your answer is recorded. You can close this page."})
	default:
		return writeJSON(c.Response(), http.StatusOK, value.Object(value.Member{Name: "run_id", Value: value.String(link.Run.String())}))
	}
}
