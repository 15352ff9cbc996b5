package api

import (
	"crypto/hmac"
	_ "embed"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/labstack/echo/v4"
)

const (
	panelPrefix = "/plugin-panels/"
	panelLife   = 12 * time.Hour
	// A panel is sandboxed by its own policy, so that it has no origin and no session even in a tab of its own.
	panelPolicy = "sandbox allow-scripts allow-forms; default-src HERE; script-src HERE 'unsafe-inline'; style-src HERE 'unsafe-inline'; " +
		"img-src HERE data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
	maxPanelRequest = 1 << 20
)

//go:embed plugin_panels.html
var panelBridge string

// PanelAddress is where to load a panel from.
type PanelAddress struct {
	URL       string    `json:"url" doc:"A path, for the src of an iframe"`
	ExpiresAt time.Time `json:"expires_at"`
}

// ticket stands in for a session: it opens one plugin's panel files and settings, until a time.
func (s *server) ticket(plugin string, expiry int64) string {
	claim := fmt.Sprintf("%s.%d.", base64.RawURLEncoding.EncodeToString([]byte(plugin)), expiry)
	return claim + base64.RawURLEncoding.EncodeToString(s.Workspace.Key.Sign("panel "+claim))
}

func (s *server) redeem(ticket string) (plugin string, valid bool) {
	parts := append(strings.Split(ticket, "."), "")
	name, _ := base64.RawURLEncoding.DecodeString(parts[0]) // the comparison catches a wrong one
	expiry, _ := strconv.ParseInt(parts[1], 10, 64)
	return string(name), hmac.Equal([]byte(ticket), []byte(s.ticket(string(name), expiry))) && time.Now().Unix() < expiry && s.Plugins.HasPanels(string(name))
}

func (s *server) openPanel(plugin, id string) (PanelAddress, error) {
	status, err := s.Plugins.StatusOf(plugin)
	if err != nil {
		return PanelAddress{}, pluginFailure(err)
	}
	for _, panel := range status.Panels {
		if panel.ID == id {
			expiry := time.Now().Add(panelLife)
			address := url.URL{Path: s.PublicURL.Path + panelPrefix + s.ticket(plugin, expiry.Unix()) + "/files/" + panel.Path}
			return PanelAddress{address.String(), expiry}, nil
		}
	}
	return PanelAddress{}, newFailure(http.StatusNotFound, fmt.Sprintf("the plugin %s shows no panel %q", plugin, id))
}

var (
	doctype   = regexp.MustCompile(`(?is)^\x{FEFF}?(\s*<!--.*?-->)*(\s*<!doctype[^>]*>)?`)
	plainHost = regexp.MustCompile(`^[\w.:-]+$`)
)

func (s *server) panel(c echo.Context) error {
	header, ticket := c.Response().Header(), c.Param("ticket")
	root := s.PublicURL.Path + panelPrefix + ticket + "/"
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	plugin, valid := s.redeem(ticket)
	if !valid {
		return newFailure(http.StatusForbidden, "this panel has expired, or its plugin is off; open it again")
	}
	here := s.publicOrigin() + root
	if host := c.Request().Host; plainHost.MatchString(host) {
		here += " " + host + root
	} else {
		here += " 'self'" // a policy cannot name an IPv6 address
	}
	header.Set("Content-Security-Policy", strings.ReplaceAll(panelPolicy, "HERE", here))
	_, rest, _ := strings.Cut(c.Request().URL.Path, ticket+"/")
	name, isFile := strings.CutPrefix(rest, "files/")
	if !isFile {
		return pluginFailure(s.panelConfig(c, plugin, rest))
	}
	content, err := s.Plugins.PanelFile(plugin, name)
	if err != nil {
		return pluginFailure(err)
	}
	mediaType := mime.TypeByExtension(path.Ext(name))
	if !strings.HasPrefix(mediaType, "text/html") {
		return c.Blob(http.StatusOK, mediaType, content)
	}
	// An id has no slash but a scope's, and JSON leaves < as it is.
	facts := strings.ReplaceAll(value.Strings([]string{plugin, root}).JSON(), "<", `\u003c`)
	start := len(doctype.Find(content))
	return c.HTML(http.StatusOK, string(content[:start])+strings.Replace(panelBridge, "__PANEL__", facts, 1)+string(content[start:]))
}

func (s *server) panelConfig(c echo.Context, plugin, route string) error {
	switch method := c.Request().Method; {
	case route != "config":
		return newFailure(http.StatusNotFound, "a panel reaches only its own plugin's config")
	case method == http.MethodOptions:
		c.Response().Header().Set("Access-Control-Allow-Methods", "GET, PUT")
		c.Response().Header().Set("Access-Control-Allow-Headers", "Content-Type")
		return c.NoContent(http.StatusNoContent)
	case method == http.MethodPut:
		body, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, maxPanelRequest))
		changes, parseErr := value.Parse(body)
		if err != nil || parseErr != nil {
			return newFailure(http.StatusUnprocessableEntity, "the config must be a JSON object of up to 1 MB")
		}
		if err := s.Plugins.Configure(c.Request().Context(), plugin, changes); err != nil {
			return err
		}
	case method != http.MethodGet:
		return echo.ErrMethodNotAllowed
	}
	settings, err := s.Plugins.Settings(plugin)
	if err != nil {
		return err
	}
	return c.JSONBlob(http.StatusOK, []byte(settings.Values.JSON()))
}
