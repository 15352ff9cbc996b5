package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// control is how a command reaches the server that has locked the data folder.
type control struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

func controlFile(dataDir string) string { return filepath.Join(dataDir, "control.json") }

func offerControl(dataDir, address string) (control, error) {
	c := control{address, rand.Text()}
	document, err := value.Of(c)
	return c, cmp.Or(err, os.WriteFile(controlFile(dataDir), []byte(document.JSON()), 0o600))
}

// pluginsAPI calls the plugin routes, of a running server or within this process.
type pluginsAPI struct {
	control
	cmd  *cobra.Command
	send func(*http.Request) (*http.Response, error)
}

// withPluginsAPI opens the data folder itself if no server has it. Plugins then start only as needed, unless awake is set.
func withPluginsAPI(cmd *cobra.Command, awake bool, use func(pluginsAPI) error) error {
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	if text, err := os.ReadFile(controlFile(s.DataDir)); err == nil && store.InUse(s.DataDir) {
		remote := pluginsAPI{cmd: cmd, send: new(http.Transport).RoundTrip}
		if err := value.Decode(value.Trusted(string(text)), &remote.control); err != nil {
			return fmt.Errorf("read %s: %w", controlFile(s.DataDir), err)
		}
		return use(remote)
	}
	a, err := newApp(cmd.Context(), s, false, io.Discard)
	if err != nil {
		return err
	}
	_ = os.Remove(controlFile(s.DataDir)) // a killed server leaves one
	a.pluginsAsleep = !awake
	a.wire(cmd.Context(), nil, progress{})
	local := pluginsAPI{cmd: cmd, control: control{"http://emerald", rand.Text()}}
	handler := api.New(api.Options{Workspace: a.Workspace, Plugins: a.plugins, PublicURL: &url.URL{}, Log: newLogger(cmd.ErrOrStderr(), a.Vault), ControlToken: local.Token})
	local.send = inProcess{handler}.RoundTrip
	err = use(local)
	a.drain(0)
	return errors.Join(err, a.close())
}

// callPlugins sends a method to a path below /plugins, given in its parts.
func callPlugins[R, B any](p pluginsAPI, method string, body B, parts ...string) (result R, err error) {
	address := []string{"/plugins"}
	for _, part := range parts {
		address = append(address, url.PathEscape(part))
	}
	response, err := exchange(p, "the server that is using the data folder", method, strings.Join(address, "/"), http.Header{api.ControlHeader: {p.Token}}, body)
	if err != nil || len(response.text) == 0 {
		return result, err
	}
	answer, err := value.Parse(response.text)
	if err == nil && response.status >= http.StatusBadRequest {
		err = errors.New(answer.Get("detail").Text())
	}
	if err != nil {
		return result, err
	}
	return result, value.Decode(answer, &result)
}

func getPlugins[R any](p pluginsAPI, parts ...string) (R, error) {
	return callPlugins[R](p, http.MethodGet, value.Null, parts...)
}
