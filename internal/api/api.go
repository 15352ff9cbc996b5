// Package api translates HTTP into workspace operations: the REST API, the
// event stream, webhooks, callback links, MCP and the editor's files.
package api

import (
	"context"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/labstack/echo/v4"
)

const (
	base = "/api/v1"
	// maxRequestBytes leaves room for a document and a run's input.
	maxRequestBytes = 2 * pipeline.MaxBytes
)

// Options are what the routes call.
type Options struct {
	Workspace *workspace.Workspace
	Auth      *auth.Service
	Plugins   *plugins.Host
	Feed      *workspace.Feed
	Editor    fs.FS
	// PublicURL is the address at which users reach the server, with no slash at its end.
	PublicURL *url.URL
	Version   string
	// ControlToken, unless empty, opens the plugin routes to the command line.
	ControlToken string
	Log          *slog.Logger
	// Stopping ends the open event streams.
	Stopping <-chan struct{}
}

type server struct {
	Options
	echo    *echo.Echo
	api     huma.API
	origins *http.CrossOriginProtection
}

// New returns the handler of every route.
func New(options Options) http.Handler {
	s := newServer(options)
	e := s.echo
	e.HTTPErrorHandler = s.writeError
	e.Pre(s.stripPrefix)
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.Any(webhookPrefix+"*", s.webhook(webhookPrefix, false))
	e.Any(testWebhookPrefix+"*", s.webhook(testWebhookPrefix, true))
	e.Any(CallbackPrefix+":token", s.callback)
	e.Any(panelPrefix+":ticket/*", s.panel)
	e.GET(base+"/events", s.events)
	e.Any("/mcp", s.mcp())
	e.Any("/api/*", func(echo.Context) error { return huma.Error404NotFound("the API has no such route") })
	e.Match([]string{http.MethodGet, http.MethodHead}, "/*", s.editor())
	return e
}

// OpenAPI returns the description of the API.
func OpenAPI(version string) ([]byte, error) {
	return newServer(Options{Version: version, PublicURL: &url.URL{}}).api.OpenAPI().MarshalJSON()
}

func newServer(options Options) *server {
	s := &server{Options: options, echo: echo.New(), origins: http.NewCrossOriginProtection()}
	if origin := s.publicOrigin(); origin != "" {
		_ = s.origins.AddTrustedOrigin(origin) // built from a parsed URL
	}
	config := huma.DefaultConfig("Emerald", options.Version)
	config.CreateHooks, config.DocsPath, config.SchemasPath, config.OpenAPIPath = nil, "", "", "/openapi"
	config.Servers = []*huma.Server{{URL: options.PublicURL.Path + base}}
	config.Formats = map[string]huma.Format{"application/json": exactJSON, "json": exactJSON}
	config.Components.Schemas = newRegistry()
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	s.api = humaecho.NewV4WithGroup(s.echo, s.echo.Group(base, s.guardOrControl), config)
	s.sessionRoutes()
	s.settingsRoutes()
	s.pluginRoutes()
	s.providerRoutes()
	s.editingRoutes()
	s.pipelineRoutes()
	s.runRoutes()
	config.Components.Schemas.Schema(reflect.TypeFor[workspace.EventBatch](), true, "")
	return s
}

func (s *server) publicOrigin() string {
	if s.PublicURL.Host == "" {
		return ""
	}
	return s.PublicURL.Scheme + "://" + s.PublicURL.Host
}

// stripPrefix lets a proxy pass the public path on, or remove it.
func (s *server) stripPrefix(next echo.HandlerFunc) echo.HandlerFunc {
	prefix := s.PublicURL.Path
	if prefix == "" {
		return next
	}
	return func(c echo.Context) error {
		if u := c.Request().URL; u.Path == prefix || strings.HasPrefix(u.Path, prefix+"/") {
			u.Path = "/" + strings.TrimPrefix(u.Path[len(prefix):], "/")
			u.RawPath = strings.TrimPrefix(u.RawPath, prefix)
		}
		return next(c)
	}
}

var jsonOptions = json.JoinOptions(
	jsonv1.OmitEmptyWithLegacySemantics(true), json.RejectUnknownMembers(true),
	jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true),
)

var exactJSON = huma.Format{
	// Masking can make two names of an object alike.
	Marshal: func(w io.Writer, v any) error {
		return json.MarshalWrite(w, v, jsonOptions, jsontext.AllowDuplicateNames(true))
	},
	Unmarshal: func(data []byte, v any) error { return json.Unmarshal(data, v, jsonOptions) },
}

// document is a pipeline document as it was sent, for the workspace to read and judge.
type document struct{ value.Value }

func newRegistry() huma.Registry {
	names := map[reflect.Type]string{
		reflect.TypeFor[catalog.Spec]():     "NodeSpec",
		reflect.TypeFor[plugins.Status]():   "Plugin",
		reflect.TypeFor[driver.Panel]():     "PluginPanel",
		reflect.TypeFor[driver.Command]():   "PluginCommand",
		reflect.TypeFor[driver.Parameter](): "PluginCommandParameter",
	}
	registry := huma.NewMapRegistry("#/components/schemas/", func(t reflect.Type, hint string) string {
		if name, ok := names[t]; ok {
			return name
		}
		return huma.DefaultSchemaNamer(t, hint)
	})
	registry.RegisterTypeAlias(reflect.TypeFor[value.Value](), reflect.TypeFor[any]())
	registry.RegisterTypeAlias(reflect.TypeFor[document](), reflect.TypeFor[pipeline.Document]())
	return registry
}

// nothing is the input or the answer of a route that has none.
type nothing struct{}

// List is a list that is answered whole.
type List[T any] struct {
	Items []T `json:"items"`
}

func list[T any](items []T, err error) (List[T], error) { return List[T]{items}, err }

// register adds a route such as "GET /runs", whose output may have headers.
func register[I, O any](s *server, route, summary string, status int, handle func(context.Context, *I) (*O, error)) {
	method, path, _ := strings.Cut(route, " ")
	operation := huma.Operation{
		Method: method, Path: path, Summary: summary, DefaultStatus: status,
		OperationID:  strings.ToLower(strings.NewReplacer(" ", "-", "'", "").Replace(summary)),
		MaxBodyBytes: maxRequestBytes, BodyReadTimeout: -1,
		// Huma would judge numbers as float64. The decoder is strict, and the workspace checks the rest.
		SkipValidateBody: true,
	}
	if isPublic(method, base+path) {
		operation.Security, operation.MaxBodyBytes = []map[string][]string{{}}, 1<<16
	}
	huma.Register(s.api, operation, func(ctx context.Context, input *I) (*O, error) {
		output, err := handle(ctx, input)
		if err != nil {
			return nil, s.failure(err)
		}
		return output, nil
	})
}

// answer adds a route that answers with a body.
func answer[I, B any](s *server, route, summary string, status int, handle func(context.Context, *I) (B, error)) {
	register(s, route, summary, status, func(ctx context.Context, input *I) (*struct{ Body B }, error) {
		body, err := handle(ctx, input)
		return &struct{ Body B }{body}, err
	})
}

// act adds a route that answers with no body.
func act[I any](s *server, route, summary string, handle func(context.Context, *I) error) {
	register(s, route, summary, http.StatusNoContent, func(ctx context.Context, input *I) (*nothing, error) {
		return &nothing{}, handle(ctx, input)
	})
}
