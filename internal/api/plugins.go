package api

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/labstack/echo/v4"
)

// ControlHeader carries Options.ControlToken.
const ControlHeader = "X-Emerald-Control"

// guardOrControl lets whoever can read the data folder manage plugins without an account.
func (s *server) guardOrControl(next echo.HandlerFunc) echo.HandlerFunc {
	guarded := s.guard(next)
	return func(c echo.Context) error {
		token := c.Request().Header.Get(ControlHeader)
		if token != "" && strings.HasPrefix(c.Path(), base+"/plugins") && subtle.ConstantTimeCompare([]byte(token), []byte(s.ControlToken)) == 1 {
			return next(c)
		}
		return guarded(c)
	}
}

// Plugins is the plugins folder and what is in it.
type Plugins struct {
	Dir   string           `json:"dir"`
	Items []plugins.Status `json:"items"`
}

// PluginSource is where a plugin comes from.
type PluginSource struct {
	Source string `json:"source,omitempty" doc:"A folder or manifest on the server, or a git URL. An update may leave it out."`
}

// PluginOutput is what a plugin's command printed.
type PluginOutput struct {
	Output string `json:"output"`
}

// ByPlugin names a plugin in a path.
type ByPlugin struct {
	ID string `path:"id" doc:"With a slash in it written %2F"`
}

// id unescapes what the router leaves escaped, which is a path with a slash in one of its parts.
func (p ByPlugin) id() string {
	if id, err := url.PathUnescape(p.ID); err == nil && strings.Contains(id, "/") {
		return id
	}
	return p.ID
}

func pluginFailure(err error) error {
	switch {
	case errors.Is(err, plugins.ErrNotFound):
		return newFailure(http.StatusNotFound, err.Error())
	case errors.Is(err, plugins.ErrInvalid):
		return newFailure(http.StatusUnprocessableEntity, err.Error())
	}
	return err
}

func fromPlugins[T any](result T, err error) (T, error) { return result, pluginFailure(err) }

// changed answers once the pipelines know of the change too.
func (s *server) changed(ctx context.Context, id string, err error) (plugins.Status, error) {
	if err != nil {
		return plugins.Status{}, pluginFailure(err)
	}
	s.Workspace.Refresh(ctx)
	return fromPlugins(s.Plugins.StatusOf(id))
}

func (s *server) pluginRoutes() {
	answer(s, "GET /plugins", "List plugins", http.StatusOK, func(context.Context, *nothing) (Plugins, error) {
		return Plugins{s.Plugins.Dir(), s.Plugins.Status()}, nil
	})
	answer(s, "POST /plugins/reload", "Reload plugins", http.StatusOK, func(ctx context.Context, _ *nothing) (Plugins, error) {
		s.Plugins.Reload(ctx)
		s.Workspace.Refresh(ctx)
		return Plugins{s.Plugins.Dir(), s.Plugins.Status()}, nil
	})
	answer(s, "POST /plugins", "Install a plugin", http.StatusCreated, func(ctx context.Context, in *struct{ Body PluginSource }) (plugins.Status, error) {
		if in.Body.Source == "" {
			return plugins.Status{}, newFailure(http.StatusUnprocessableEntity, "source is missing")
		}
		id, err := s.Plugins.Install(ctx, in.Body.Source)
		return s.changed(ctx, id, err)
	})
	answer(s, "GET /plugins/{id}", "Get a plugin", http.StatusOK, func(_ context.Context, in *ByPlugin) (plugins.Status, error) {
		return fromPlugins(s.Plugins.StatusOf(in.id()))
	})
	act(s, "DELETE /plugins/{id}", "Remove a plugin", func(ctx context.Context, in *ByPlugin) error {
		defer s.Workspace.Refresh(ctx)
		return pluginFailure(s.Plugins.Remove(ctx, in.id()))
	})
	answer(s, "POST /plugins/{id}/enable", "Enable a plugin", http.StatusOK, func(ctx context.Context, in *ByPlugin) (plugins.Status, error) {
		return s.changed(ctx, in.id(), s.Plugins.Enable(ctx, in.id(), true))
	})
	answer(s, "POST /plugins/{id}/disable", "Disable a plugin", http.StatusOK, func(ctx context.Context, in *ByPlugin) (plugins.Status, error) {
		return s.changed(ctx, in.id(), s.Plugins.Enable(ctx, in.id(), false))
	})
	answer(s, "POST /plugins/{id}/update", "Update a plugin", http.StatusOK, func(ctx context.Context, in *struct {
		ByPlugin
		Body PluginSource
	}) (plugins.Status, error) {
		return s.changed(ctx, in.id(), s.Plugins.Update(ctx, in.id(), in.Body.Source))
	})
	answer(s, "PATCH /plugins/{id}/permissions", "Change a plugin's permissions", http.StatusOK, func(ctx context.Context, in *struct {
		ByPlugin
		Body plugins.PermissionChange
	}) (plugins.Status, error) {
		return s.changed(ctx, in.id(), s.Plugins.Permit(ctx, in.id(), in.Body))
	})
	answer(s, "GET /plugins/{id}/verification", "Verify a plugin", http.StatusOK, func(_ context.Context, in *ByPlugin) (plugins.Verification, error) {
		return fromPlugins(s.Plugins.Verify(in.id()))
	})
	s.pluginContentRoutes()
}

// PluginValues is an object of settings or options.
type PluginValues struct {
	Values value.Value `json:"values"`
}

func (s *server) pluginContentRoutes() {
	answer(s, "GET /plugins/{id}/settings", "Get a plugin's settings", http.StatusOK, func(_ context.Context, in *ByPlugin) (plugins.PluginSettings, error) {
		return fromPlugins(s.Plugins.Settings(in.id()))
	})
	answer(s, "PATCH /plugins/{id}/settings", "Change a plugin's settings", http.StatusOK, func(ctx context.Context, in *struct {
		ByPlugin
		Body PluginValues
	}) (plugins.PluginSettings, error) {
		if _, err := s.changed(ctx, in.id(), s.Plugins.Configure(ctx, in.id(), in.Body.Values)); err != nil {
			return plugins.PluginSettings{}, err
		}
		return fromPlugins(s.Plugins.Settings(in.id()))
	})
	answer(s, "GET /plugins/{id}/logs", "Get a plugin's log", http.StatusOK, func(_ context.Context, in *struct {
		ByPlugin
		After int `query:"after" doc:"The seq of the last line that is known"`
	}) (List[plugins.PluginLogLine], error) {
		return list(fromPlugins(s.Plugins.Logs(in.id(), in.After)))
	})
	answer(s, "POST /plugins/{id}/commands/{name}", "Run a plugin's command", http.StatusOK, func(ctx context.Context, in *struct {
		ByPlugin
		Name string `path:"name"`
		Body PluginValues
	}) (PluginOutput, error) {
		output, err := s.Plugins.RunCommand(ctx, in.id(), in.Name, in.Body.Values)
		return PluginOutput{output}, pluginFailure(err)
	})
	answer(s, "POST /plugins/{id}/panels/{panel}", "Open a plugin's panel", http.StatusOK, func(_ context.Context, in *struct {
		ByPlugin
		Panel string `path:"panel"`
	}) (PanelAddress, error) {
		return s.openPanel(in.id(), in.Panel)
	})
}
