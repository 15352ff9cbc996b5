package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/egress"
	"github.com/emerald-flow/emerald/internal/value"
)

type httpConfig struct {
	Method          string            `json:"method" options:"GET,POST,PUT,PATCH,DELETE,HEAD,OPTIONS" default:"GET"`
	URL             catalog.URL       `json:"url" label:"URL" is:"required" placeholder:"https://api.example.com/users/{{input.id}}"`
	Query           value.Value       `json:"query" type:"object" doc:"Added to the URL. A list repeats its key, and null leaves it out."`
	Headers         map[string]string `json:"headers" escape:"header"`
	Body            catalog.Body      `json:"body" doc:"An object or a list goes as JSON, or as a form if the Content-Type header says so. Text goes as it is, and a file is streamed."`
	AcceptStatus    []string          `json:"acceptStatus" is:"advanced" placeholder:"404" doc:"Statuses of 400 or more that are no failure, such as 404, 4xx or 500-504."`
	FollowRedirects bool              `json:"followRedirects" is:"advanced" default:"true" doc:"Up to 10. Your headers are not sent on to another origin."`
	ResponseType    string            `json:"responseType" label:"Read the response as" is:"advanced" options:"auto=Automatic,json=JSON,text=Text,file=A file" default:"auto" doc:"Automatic parses JSON and XML, and stores what is binary or over 16 MB as a file."`
}

// caller runs HTTP nodes.
type caller struct {
	client   *egress.Client
	patience time.Duration
}

func httpNode(c caller) *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "action:http", Label: "HTTP request", Icon: "globe", Color: "#6366f1", MenuPath: []string{"Web"},
			Description: "Calls a URL and outputs the response. A status of 400 or more is a failure.",
			Hints: []catalog.Hint{
				{Expression: "input.response", Label: "Response", Description: "Parsed JSON or XML, text, a file, or null if empty"},
				{Expression: "input.status_code", Label: "Status code"},
				{Expression: "input.headers", Label: "Headers", Description: `Such as input.headers["Content-Type"]; a list if repeated`},
				{Expression: "input.url", Label: "URL", Description: "As requested, before any redirect"},
				{Expression: "input.method", Label: "Method"},
			},
		},
		Effect: func(config catalog.Config) catalog.Effect {
			if method := config.Get("method").Text(); method == http.MethodPost || method == http.MethodPatch {
				return catalog.Once
			}
			return catalog.Repeatable
		},
		Validate: validateHTTP,
		Escape:   escapeAsDeclared,
		Examples: []catalog.Example{{
			Title:  "Fetch a record",
			Config: `{"url": "https://api.example.com/users/{{input.id}}", "query": {"with": ["orders", "notes"]}}`,
			Input:  `{"id": 7}`,
			Output: `{"status_code": 200, "url": "https://api.example.com/users/7?with=orders&with=notes", "method": "GET",
				"headers": {"Content-Length": "21", "Content-Type": "application/json"}, "response": {"id": 7, "name": "Ada"}}`,
		}, {
			Title:  "Send JSON",
			Config: `{"method": "POST", "url": "https://api.example.com/users", "body": {"name": "{{input.name}}"}}`,
			Input:  `{"name": "Ada"}`,
			Output: `{"status_code": 200, "url": "https://api.example.com/users", "method": "POST",
				"headers": {"Content-Length": "21", "Content-Type": "application/json"}, "response": {"id": 7, "name": "Ada"}}`,
		}},
	}, c.run)
}

func validateHTTP(_ context.Context, config value.Value) []catalog.Problem {
	var problems []catalog.Problem
	if address := config.Get("url").Text(); !isTemplated(address) {
		if _, err := parseURL(address); err != nil {
			problems = append(problems, catalog.Problem{Field: "url", Message: err.Error()})
		}
	}
	for _, entry := range config.Get("acceptStatus").Elements() {
		if _, _, err := statusRange(entry.Text()); err != nil && !isTemplated(entry.Text()) {
			problems = append(problems, catalog.Problem{Field: "acceptStatus", Message: err.Error()})
		}
	}
	return problems
}

func (c caller) run(ctx context.Context, call *catalog.Call, config httpConfig) (catalog.Outcome, error) {
	accepted, err := acceptedStatuses(config.AcceptStatus)
	if err != nil {
		return catalog.Outcome{}, catalog.Permanent(fmt.Errorf("acceptStatus: %w", err))
	}
	ctx, watch := c.watch(ctx)
	defer watch.stop()
	address := withQuery(config.URL.Text, config.Query)
	request, err := newRequest(ctx, address, config, call.Files(), watch)
	if err != nil {
		return catalog.Outcome{}, catalog.Permanent(err)
	}
	response, err := c.client.Do(request, egress.Policy{FromData: config.URL.FromData, NoRedirects: !config.FollowRedirects})
	if err != nil {
		return catalog.Outcome{}, explain(ctx, err)
	}
	defer response.Body.Close()
	response.Body = watch.reader(response.Body)
	if !accepted(response.StatusCode) {
		return catalog.Outcome{}, statusFailure(call, response)
	}
	body, err := readResponse(call, response, config.ResponseType)
	if err != nil {
		return catalog.Outcome{}, explain(ctx, fmt.Errorf("read the response (status %d): %w", response.StatusCode, err))
	}
	return catalog.Done(value.Object(
		value.Member{Name: "status_code", Value: value.Int(response.StatusCode)},
		value.Member{Name: "url", Value: value.String(address)},
		value.Member{Name: "method", Value: value.String(config.Method)},
		value.Member{Name: "headers", Value: headersValue(response.Header)},
		value.Member{Name: "response", Value: body},
	))
}

func explain(ctx context.Context, err error) error {
	if _, refused := errors.AsType[*egress.Refused](err); refused {
		return catalog.Permanent(err)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the server stopped before its answer was complete: %w", err)
	}
	return err
}

// watchdog ends a request that has stalled. The zero one does nothing.
type watchdog struct {
	timer    *time.Timer
	patience time.Duration
	cancel   context.CancelCauseFunc
}

func (c caller) watch(ctx context.Context) (context.Context, watchdog) {
	if _, limited := ctx.Deadline(); limited {
		return ctx, watchdog{}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, watchdog{patience: c.patience, cancel: cancel, timer: time.AfterFunc(c.patience, func() {
		cancel(fmt.Errorf("the request made no progress for %s; set the node's timeout to wait longer", c.patience))
	})}
}

func (w watchdog) stop() {
	if w.timer != nil {
		w.timer.Stop()
		w.cancel(nil)
	}
}

// reader counts each read from a body as progress.
func (w watchdog) reader(body io.ReadCloser) io.ReadCloser {
	if w.timer == nil {
		return body
	}
	return watchedBody{body, w}
}

type watchedBody struct {
	io.ReadCloser
	watch watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.watch.timer.Reset(b.watch.patience)
	}
	return n, err
}
