package api

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/labstack/echo/v4"
)

const (
	webhookPrefix     = "/webhook/"
	testWebhookPrefix = "/webhook-test/"
)

// Header values that every reply shares.
var (
	jsonType = []string{"application/json"}
	noSniff  = []string{"nosniff"}
)

func (s *server) webhook(prefix string, test bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		req := c.Request()
		dropSession(req.Header)
		hook, ticket, err := s.Workspace.Triggers.Accept(req, strings.TrimPrefix(req.URL.EscapedPath(), prefix), test)
		if err != nil {
			return err
		}
		id, res := ticket.Run.ID.String(), c.Response()
		res.Header()["X-Emerald-Run-Id"] = []string{id}
		var reply *engine.Reply
		if hook.Config.Respond != "accepted" {
			reply = ticket.Wait(req.Context(), hook.Config.Within.Duration())
		}
		switch {
		case reply == nil:
			return writeJSON(res, http.StatusAccepted, value.Object(
				value.Member{Name: "run_id", Value: value.String(id)}, value.Member{Name: "status", Value: value.String("accepted")}))
		case hook.Config.Respond == "summary":
			return writeJSON(res, http.StatusOK, summaryOf(reply))
		case reply.Result.IsZero() && reply.Run.Status != journal.Completed:
			failure := newFailure(http.StatusInternalServerError, "the run did not complete")
			failure.RunID = id
			return failure
		default:
			return writeResult(res, reply)
		}
	}
}

// dropSession keeps the editor's cookie, which a browser sends along, out of run data.
func dropSession(header http.Header) {
	for i, line := range header["Cookie"] {
		cookies := slices.DeleteFunc(strings.Split(line, ";"), isSession)
		header["Cookie"][i] = strings.TrimSpace(strings.Join(cookies, ";"))
	}
}

func isSession(cookie string) bool {
	return strings.HasPrefix(strings.TrimSpace(cookie), sessionCookie)
}

func writeJSON(res *echo.Response, status int, body value.Value) error {
	if header := res.Header(); header["Content-Type"] == nil {
		header["Content-Type"] = jsonType
	}
	return writeText(res, status, body.JSON())
}

func writeText(res *echo.Response, status int, body string) error {
	res.WriteHeader(status)
	_, _ = io.WriteString(res.Writer, body) // it fails only if the caller has gone, or the status takes no body
	return nil
}

// writeResult sends a result as JSON, or a file or a string as it is.
func writeResult(res *echo.Response, reply *engine.Reply) error {
	header, status := res.Header(), cmp.Or(reply.Status, http.StatusOK)
	file, isFile := reply.Result.File()
	if reply.Headers.IsZero() && !isFile {
		return writeJSON(res, status, reply.Result)
	}
	for name, text := range reply.Headers.Members() {
		if name = http.CanonicalHeaderKey(name); !slices.Contains(serversOwn, name) && (name != "Set-Cookie" || !isSession(text.Text())) {
			header.Set(name, text.Text())
		}
	}
	// A page from a pipeline gets an origin of its own, so that it cannot act as the editor.
	header.Add("Content-Security-Policy", "sandbox allow-scripts allow-forms allow-popups allow-downloads")
	header["X-Content-Type-Options"] = noSniff
	if isFile {
		if content, err := reply.Open(file); err == nil { // else it is data that only looks like a file
			defer content.Close()
			header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), file.Type))
			header.Set("Content-Disposition", cmp.Or(header.Get("Content-Disposition"), mime.FormatMediaType("inline", map[string]string{"filename": file.Name})))
			res.WriteHeader(status)
			_, err = io.Copy(res, content)
			return err
		}
	}
	if declared := header.Get("Content-Type"); declared != "" && !strings.Contains(declared, "json") && reply.Result.Kind() == value.KindString {
		return writeText(res, status, reply.Result.Text())
	}
	return writeJSON(res, status, reply.Result)
}

var serversOwn = []string{"Content-Length", "Transfer-Encoding", "Connection", "X-Emerald-Run-Id"}

// summaryOf is the reply that the original Emerald gives.
func summaryOf(reply *engine.Reply) value.Value {
	run := reply.Run
	var summary value.Builder
	summary.Set("execution_id", value.String(run.ID.String()))
	summary.Set("status", value.String(string(run.Status)))
	summary.Set("duration", value.String((time.Duration(run.EndedAt-run.ID.CreatedAt()) * time.Microsecond).String()))
	summary.Set("nodes_run", value.Int(reply.NodesRun))
	if reply.Error != "" {
		summary.Set("error", value.String(reply.Error))
	}
	if !reply.Result.IsZero() {
		summary.Set("returned", value.True)
		summary.Set("return_value", reply.Result)
	}
	return summary.Value()
}
