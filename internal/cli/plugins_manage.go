package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/value"
)

func managing(use, short string, args cobra.PositionalArgs, run func(p pluginsAPI, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		return withPluginsAPI(cmd, cmd.Name() == "list", func(p pluginsAPI) error { return run(p, args) })
	}}
}

func managingCommands() []*cobra.Command {
	one := cobra.ExactArgs(1)
	switching := func(action string) func(pluginsAPI, []string) error {
		return func(p pluginsAPI, args []string) error {
			return p.report(callPlugins[plugins.Status](p, http.MethodPost, value.Null, args[0], action))
		}
	}
	return []*cobra.Command{
		listPluginsCommand(), updatePluginCommand(), permissionsCommand(),
		managing("install DIR|MANIFEST|GIT-URL", "Copy a plugin into the plugins folder, and start it", one, func(p pluginsAPI, args []string) error {
			return p.report(callPlugins[plugins.Status](p, http.MethodPost, sourceOf(args[0])))
		}),
		managing("enable NAME", "Start a plugin that was disabled", one, switching("enable")),
		managing("disable NAME", "Stop a plugin, and keep its state and settings", one, switching("disable")),
		managing("remove NAME", "Delete a plugin, with its state and settings", one, func(p pluginsAPI, args []string) error {
			_, err := callPlugins[value.Value](p, http.MethodDelete, value.Null, args[0])
			if err == nil {
				p.printf("%s is removed\n", args[0])
			}
			return err
		}),
		managing("verify NAME", "Check a plugin's entry against the hash in its manifest", one, verifyPlugin),
	}
}

func (p pluginsAPI) printf(format string, args ...any) {
	fmt.Fprintf(p.cmd.OutOrStdout(), format, args...)
}

// sourceOf makes a path mean the same to a server in another folder.
func sourceOf(source string) api.PluginSource {
	if absolute, err := filepath.Abs(source); err == nil && source != "" && !plugins.IsURL(source) {
		source = absolute
	}
	return api.PluginSource{Source: source}
}

func listed(items []string) string { return cmp.Or(strings.Join(items, ", "), "none") }

// report prints how a plugin stands after a change, and fails if it does not run.
func (p pluginsAPI) report(status plugins.Status, err error) error {
	if err != nil {
		return err
	}
	p.printf("%s is %s\n", strings.TrimSpace(status.ID+" "+status.Version), status.State)
	if status.Permissions.Enforced && status.State != plugins.Disabled {
		p.printf("  capabilities: %s\n", listed(status.Permissions.Effective))
	}
	if status.State == plugins.Failed {
		return errors.New(strings.Join(status.Problems, "\n"))
	}
	for _, problem := range status.Problems {
		p.printf("  %s\n", problem)
	}
	return nil
}

func listPluginsCommand() *cobra.Command {
	var asJSON bool
	command := managing("list", "List the plugins, and their problems", cobra.NoArgs, func(p pluginsAPI, _ []string) error {
		if asJSON {
			all, err := getPlugins[value.Value](p)
			if err == nil {
				p.printf("%s\n", all)
			}
			return err
		}
		all, err := getPlugins[api.Plugins](p)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(p.cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "NAME\tVERSION\tFORMAT\tSTATE\tNODES\tPROBLEMS")
		for _, status := range all.Items {
			problems := strings.Join(strings.Fields(strings.Join(status.Problems, "; ")), " ")
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\n", status.ID, status.Version, status.Format, status.State, len(status.Nodes), problems)
		}
		return table.Flush()
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return command
}

func updatePluginCommand() *cobra.Command {
	var every bool
	command := managing("update NAME [SOURCE] | --all", "Replace a plugin from where it came from, or from another source", cobra.MaximumNArgs(2), func(p pluginsAPI, args []string) error {
		update := func(id, source string) error {
			return p.report(callPlugins[plugins.Status](p, http.MethodPost, sourceOf(source), id, "update"))
		}
		if every == (len(args) > 0) {
			return wrongCall{errors.New("name one plugin, or give --all")}
		} else if !every {
			return update(args[0], append(args, "")[1])
		}
		all, err := getPlugins[api.Plugins](p)
		for _, status := range all.Items {
			if status.Source != "" {
				err = errors.Join(err, update(status.ID, ""))
			}
		}
		return err
	})
	command.Flags().BoolVar(&every, "all", false, "update every plugin that was installed from a source")
	return command
}

func permissionsCommand() *cobra.Command {
	var change plugins.PermissionChange
	command := managing("permissions NAME", "Show or change what a plugin may do", cobra.ExactArgs(1), func(p pluginsAPI, args []string) error {
		status, err := getPlugins[plugins.Status](p, args[0])
		if err == nil && (change.Trust != "" || len(change.Set) > 0) {
			status, err = callPlugins[plugins.Status](p, http.MethodPatch, change, args[0], "permissions")
		}
		if err != nil {
			return err
		}
		has := status.Permissions
		p.printf("Trust      %s\nDeclared   %s\nGranted    %s\nDenied     %s\nEffective  %s\n", has.Trust, listed(has.Declared), listed(has.Granted), listed(has.Denied), listed(has.Effective))
		if !has.Enforced {
			p.printf("It is not confined, and has all the rights of the server's user.\n")
		}
		return nil
	})
	command.Example = "  emerald plugins permissions notes --set shell:run=deny --trust untrusted"
	command.Flags().StringToStringVar(&change.Set, "set", nil, "CAPABILITY=grant, deny or default")
	command.Flags().StringVar((*string)(&change.Trust), "trust", "", "trusted, signed or untrusted")
	return command
}

func verifyPlugin(p pluginsAPI, args []string) error {
	v, err := getPlugins[plugins.Verification](p, args[0], "verification")
	switch {
	case err != nil:
		return err
	case !v.OK:
		return errors.New(strings.Join(v.Problems, "\n"))
	case v.SHA256 == "":
		p.printf("%s has no entry to verify\n", args[0])
	case v.Declared:
		p.printf("%s matches its hash, %s\n", args[0], v.SHA256)
	default:
		p.printf("%s declares no hash; that of its entry is %s\n", args[0], v.SHA256)
	}
	for _, warning := range v.Warnings {
		p.printf("  %s\n", warning)
	}
	return nil
}
