package cli

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/spf13/cobra"
)

// group makes a command that only holds others, and refuses a name that is none of them.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func secretsCommand() *cobra.Command {
	return group("secrets", "List, set and delete secrets",
		reporting(&cobra.Command{Use: "list", Short: "List the secrets, without their values", Args: cobra.NoArgs},
			func(c client, _ []string) (api.List[workspace.Secret], error) {
				return get[api.List[workspace.Secret]](c, "/secrets")
			}, showSecrets),
		calling(&cobra.Command{
			Use: "set NAME", Short: "Set a secret to what stdin holds, without one final line break", Args: cobra.ExactArgs(1),
			Example: "  emerald secrets set desk_token < token.txt",
		}, setSecret),
		calling(&cobra.Command{Use: "delete NAME", Short: "Delete a secret", Args: cobra.ExactArgs(1)}, func(c client, args []string) error {
			_, err := call[value.Value](c, http.MethodDelete, "/secrets/"+url.PathEscape(args[0]), value.Null)
			return err
		}),
	)
}

func showSecrets(c client, secrets api.List[workspace.Secret]) {
	rows := [][]string{{"NAME", "SOURCE", "UPDATED"}}
	for _, secret := range secrets.Items {
		rows = append(rows, []string{secret.Name, secret.Source, moment(secret.UpdatedAt)})
	}
	c.table(rows)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}

func setSecret(c client, args []string) error {
	const overTheLimit = 1 << 20 // the server names the real one
	text, err := io.ReadAll(io.LimitReader(c.cmd.InOrStdin(), overTheLimit))
	if err != nil {
		return err
	}
	if !utf8.Valid(text) {
		return wrongCall{errors.New("a secret must be UTF-8 text; encode other bytes, for example as base64")}
	}
	secret, cut := strings.CutSuffix(strings.TrimPrefix(string(text), "\ufeff"), "\n")
	if cut {
		secret = strings.TrimSuffix(secret, "\r")
	}
	_, err = call[value.Value](c, http.MethodPut, "/secrets/"+url.PathEscape(args[0]), api.SecretValue{Value: secret})
	return err
}
