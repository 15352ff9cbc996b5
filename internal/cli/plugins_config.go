package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

func configCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "config", Short: "Read and change plugins' settings", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	set := managing("set plugins.NAME.KEY VALUE", "Change a setting; the value - is read from stdin", cobra.ExactArgs(2), func(p pluginsAPI, args []string) error {
		return p.withSetting(args[0], func(id string, field nodespec.Field, _ plugins.PluginSettings) error {
			text := args[1]
			if text == "-" {
				piped, err := io.ReadAll(p.cmd.InOrStdin())
				if text = strings.TrimRight(string(piped), "\r\n"); err != nil {
					return err
				}
			}
			return p.setSetting(id, field.Name, plugins.ParseSetting(field, text))
		})
	})
	set.Flags().SetInterspersed(false) // a value may be a negative number
	command.AddCommand(set,
		managing("unset plugins.NAME.KEY", "Restore a setting's default", cobra.ExactArgs(1), func(p pluginsAPI, args []string) error {
			return p.withSetting(args[0], func(id string, field nodespec.Field, _ plugins.PluginSettings) error {
				return p.setSetting(id, field.Name, value.Null)
			})
		}),
		managing("get plugins.NAME.KEY", "Print a setting, unless it is a secret", cobra.ExactArgs(1), func(p pluginsAPI, args []string) error {
			return p.withSetting(args[0], func(_ string, field nodespec.Field, now plugins.PluginSettings) error {
				if slices.Contains(now.SecretsSet, field.Name) {
					p.printf("(a secret, which is set)\n")
				} else if v := now.Values.Get(field.Name); !v.IsZero() {
					p.printf("%s\n", v.Text())
				} else {
					return fmt.Errorf("%s is not set", args[0])
				}
				return nil
			})
		}),
	)
	return command
}

// withSetting finds the plugin by the longest name that fits, since names and keys may both hold dots.
func (p pluginsAPI) withSetting(path string, use func(id string, field nodespec.Field, now plugins.PluginSettings) error) error {
	all, err := getPlugins[api.Plugins](p)
	if err != nil {
		return err
	}
	var id, key string
	var names []string
	for _, status := range all.Items {
		names = append(names, status.ID)
		if rest, ok := strings.CutPrefix(path, "plugins."+status.ID+"."); ok && len(status.ID) > len(id) {
			id, key = status.ID, rest
		}
	}
	if key == "" {
		return wrongCall{fmt.Errorf("%q is not plugins.<name>.<key> of an installed plugin; those are: %s", path, listed(names))}
	}
	now, err := getPlugins[plugins.PluginSettings](p, id, "settings")
	if err != nil {
		return err
	}
	field := driver.InferContext(nodespec.Field{Name: key, Type: nodespec.String})
	if at := slices.IndexFunc(now.Fields, func(f nodespec.Field) bool { return f.Name == key }); at >= 0 {
		field = now.Fields[at]
	} else if field.Type = nodespec.JSON; len(now.Fields) > 0 {
		fmt.Fprintf(p.cmd.ErrOrStderr(), "The manifest of %s declares no setting %q.\n", id, key)
	}
	return use(id, field, now)
}

func (p pluginsAPI) setSetting(id, key string, v value.Value) error {
	_, err := callPlugins[value.Value](p, http.MethodPatch, api.PluginValues{Values: value.Object(value.Member{Name: key, Value: v})}, id, "settings")
	return err
}

func pluginRunCommand() *cobra.Command {
	command := managing("run NAME [COMMAND] [ARGS]", "Run a command that a plugin supplies, or list them", cobra.MinimumNArgs(1), func(p pluginsAPI, args []string) error {
		status, err := getPlugins[plugins.Status](p, args[0])
		if err != nil {
			return err
		}
		var offered []string
		for _, command := range status.Commands {
			if len(args) > 1 && command.Name == args[1] {
				return p.runCommand(status.ID, command, args[2:])
			}
			offered = append(offered, fmt.Sprintf("%s (%s)", command.Name, command.Description))
		}
		if len(args) > 1 {
			return wrongCall{fmt.Errorf("%s has no command %q; it has: %s", status.ID, args[1], listed(offered))}
		}
		p.printf("Commands of %s: %s\n", status.ID, listed(offered))
		return nil
	})
	command.Flags().SetInterspersed(false)
	return command
}

func (p pluginsAPI) runCommand(id string, command driver.Command, words []string) error {
	options, err := commandOptions(command, words)
	if errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return wrongCall{fmt.Errorf("%s: %w", command.Name, err)}
	}
	printed, err := callPlugins[api.PluginOutput](p, http.MethodPost, api.PluginValues{Values: options}, id, "commands", command.Name)
	if printed.Output != "" {
		p.printf("%s\n", printed.Output)
	}
	return err
}

// commandOptions makes one object of a command's flags and arguments.
func commandOptions(command driver.Command, words []string) (value.Value, error) {
	flags := pflag.NewFlagSet(command.Name, pflag.ContinueOnError)
	flagOf := map[string]*pflag.Flag{}
	for _, option := range command.Options {
		long, short := option.Name, ""
		for word := range strings.FieldsSeq(strings.ReplaceAll(option.Flag, ",", " ")) {
			if name, ok := strings.CutPrefix(word, "--"); ok {
				long = name
			} else if name := strings.TrimPrefix(word, "-"); len(name) == 1 && flags.ShorthandLookup(name) == nil {
				short = name
			}
		}
		if flags.Lookup(long) == nil {
			flags.StringP(long, short, "", option.Description)
		}
		if flagOf[option.Name] = flags.Lookup(long); option.Type == "boolean" {
			flagOf[option.Name].NoOptDefVal = "true"
		}
	}
	if err := flags.Parse(words); err != nil {
		return value.Null, err
	} else if flags.NArg() > len(command.Args) {
		return value.Null, fmt.Errorf("it takes %d arguments, not %d", len(command.Args), flags.NArg())
	}
	var options value.Builder
	for i, parameter := range slices.Concat(command.Args, command.Options) {
		text, given := flags.Arg(i), i < flags.NArg()
		if i >= len(command.Args) {
			text, given = flagOf[parameter.Name].Value.String(), flagOf[parameter.Name].Changed
		}
		field := nodespec.Field{Type: nodespec.String}
		if parameter.Type == "number" || parameter.Type == "boolean" {
			field.Type = nodespec.Type(parameter.Type)
		}
		switch v := plugins.ParseSetting(field, text); {
		case !given && parameter.Required:
			return value.Null, fmt.Errorf("%s is required", parameter.Name)
		case !given:
		case field.Check(v.JSON()) != nil:
			return value.Null, fmt.Errorf("%s %w", parameter.Name, field.Check(v.JSON()))
		default:
			options.Set(parameter.Name, v)
		}
	}
	return options.Value(), nil
}
