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
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/spf13/cobra"
)

// client calls the API: of the server that was named, of the one that has the data folder, or within this process.
type client struct {
	pluginsAPI
	bearer string
	// offline says that no server is running, so no run can move.
	offline bool
}

// calling makes a command that works through the API.
func calling(cmd *cobra.Command, run func(c client, args []string) error) *cobra.Command {
	cmd.Flags().String("server", "", "a server's address, with its API token in EMERALD_TOKEN (default: EMERALD_SERVER, else the data folder)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withClient(cmd, func(c client) error { return run(c, args) })
	}
	return cmd
}

// reporting is calling for a command whose answer is printed for people, or as JSON.
func reporting[R any](cmd *cobra.Command, ask func(c client, args []string) (R, error), show func(c client, answer R)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return calling(cmd, func(c client, args []string) error {
		answer, err := ask(c, args)
		if err != nil {
			return err
		}
		return report(c, *asJSON, answer, show)
	})
}

func report[R any](c client, asJSON bool, answer R, show func(c client, answer R)) error {
	if !asJSON {
		show(c, answer)
		return nil
	}
	encoded, err := value.Of(answer)
	c.printf("%s\n", encoded.JSON())
	return err
}

func withClient(cmd *cobra.Command, use func(client) error) error {
	token := os.Getenv("EMERALD_TOKEN")
	if address := cmp.Or(cmd.Flag("server").Value.String(), os.Getenv("EMERALD_SERVER")); address != "" {
		if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return wrongCall{errors.New("the server's address must start with http:// or https://")}
		}
		remote := pluginsAPI{cmd: cmd, control: control{URL: strings.TrimRight(address, "/")}, send: http.DefaultTransport.RoundTrip}
		return use(client{pluginsAPI: remote, bearer: token})
	}
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	if store.InUse(s.DataDir) {
		return withPluginsAPI(cmd, false, func(p pluginsAPI) error { return use(client{pluginsAPI: p, bearer: cmp.Or(token, s.AdminToken)}) })
	}
	a, err := newApp(cmd.Context(), s, false, io.Discard)
	if err != nil {
		return err
	}
	a.pluginsAsleep = cmd.Name() != "apply" // only that needs their node types
	a.wire(cmd.Context(), nil, progress{})
	if err = a.Load(cmd.Context()); err == nil {
		err = use(a.offlineClient(cmd))
	}
	a.drain(0)
	return errors.Join(err, a.close())
}

func (a *app) offlineClient(cmd *cobra.Command) client {
	c := client{pluginsAPI: pluginsAPI{cmd: cmd, control: control{URL: "http://emerald"}}, bearer: rand.Text(), offline: true}
	handler := api.New(api.Options{
		Workspace: a.Workspace, Auth: auth.New(a.Store, a.Key, c.bearer), Plugins: a.plugins,
		PublicURL: &url.URL{}, Log: newLogger(cmd.ErrOrStderr(), a.Vault),
	})
	c.send = inProcess{handler}.RoundTrip
	return c
}

// call sends a request to a path below /api/v1.
func call[R, B any](c client, method, path string, body B) (result R, err error) {
	server, err := url.Parse(c.URL)
	if err != nil {
		return result, err
	}
	response, err := exchange(c.pluginsAPI, "the server at "+server.Host, method, path, http.Header{"Authorization": {"Bearer " + c.bearer}}, body)
	if err != nil || response.status == http.StatusNoContent {
		return result, err
	}
	answer, err := value.Parse(response.text)
	switch detail := errors.New(cmp.Or(answer.Get("detail").Text(), response.statusText)); {
	case response.status == http.StatusUnauthorized:
		return result, fmt.Errorf("the server at %s needs a valid API token in EMERALD_TOKEN; make one under Settings > Security", server.Host)
	case err != nil:
		return result, fmt.Errorf("%s answered %s, and not as Emerald's API does", server.Host, response.statusText)
	case response.status == http.StatusUnprocessableEntity:
		return result, wrongCall{detail}
	case response.status >= http.StatusMultipleChoices:
		return result, detail
	}
	return result, value.Decode(answer, &result)
}

func get[R any](c client, path string) (R, error) {
	return call[R](c, http.MethodGet, path, value.Null)
}

// table prints rows in columns. Cells may hold run data, which must not steer the terminal.
func (c client) table(rows [][]string) {
	out := tabwriter.NewWriter(c.cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Join(strings.FieldsFunc(cell, unicode.IsControl), " ")
		}
		fmt.Fprintln(out, strings.Join(row, "\t"))
	}
	_ = out.Flush() // like any other print
}
