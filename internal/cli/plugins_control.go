package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/emerald-flow/emerald/internal/api"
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
	if text, err := os.ReadFile(controlFile(s.DataDir)); err == nil && isLocked(s.DataDir) {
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
	local.send = func(request *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, request)
		return recorder.Result(), nil
	}
	err = use(local)
	a.drain(0)
	return errors.Join(err, a.close())
}

func isLocked(dataDir string) bool {
	lock := flock.New(filepath.Join(dataDir, "lock"))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// callPlugins sends a method to a path below /plugins, given in its parts.
func callPlugins[R, B any](p pluginsAPI, method string, body B, parts ...string) (result R, err error) {
	address := []string{p.URL + "/api/v1/plugins"}
	for _, part := range parts {
		address = append(address, url.PathEscape(part))
	}
	encoded, err := value.Of(body)
	if err != nil {
		return result, err
	}
	request, err := http.NewRequestWithContext(p.cmd.Context(), method, strings.Join(address, "/"), strings.NewReader(encoded.JSON()))
	if err != nil {
		return result, err
	}
	request.Header = http.Header{api.ControlHeader: {p.Token}, "Content-Type": {"application/json"}}
	response, err := p.send(request)
	if err != nil {
		return result, fmt.Errorf("reach the server that is using the data folder: %w", err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || len(text) == 0 {
		return result, err
	}
	answer, err := value.Parse(text)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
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
