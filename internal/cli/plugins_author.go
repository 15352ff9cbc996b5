package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/plugins/scaffold"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
)

func newPluginCommand() *cobra.Command {
	var kind, sdk string
	command := &cobra.Command{
		Use: "new NAME", Short: "Make a folder with a working plugin and its test", Args: cobra.ExactArgs(1),
		Example: "  emerald plugins new greeter --kind go --sdk ~/src/emerald",
		RunE: func(cmd *cobra.Command, args []string) error {
			next, err := scaffold.Write(args[0], kind, sdk)
			if err != nil {
				return wrongCall{err}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Made %s. Test it with:\n  cd %s && %s\n", args[0], args[0], next)
			return nil
		},
	}
	command.Flags().StringVar(&kind, "kind", "go", "go, ts or wasm")
	command.Flags().StringVar(&sdk, "sdk", "", "for the kind go, a checkout of Emerald (default: the one that this is run in, or was built from)")
	return command
}

func callCommand() *cobra.Command {
	var params, input string
	command := &cobra.Command{
		Use: "call DIR|NAME NODE", Short: "Try one node or tool of a plugin, on a temporary store", Args: cobra.ExactArgs(2),
		Example: "  emerald plugins call ./greeter greet --params '{\"name\": \"Ada\"}'",
		RunE: func(cmd *cobra.Command, args []string) error {
			config, configErr := readInput(params, cmd.InOrStdin())
			data, inputErr := readInput(input, cmd.InOrStdin())
			if err := cmp.Or(configErr, inputErr); err != nil {
				return wrongCall{fmt.Errorf("--params or --input: %w", err)}
			}
			toolArgs, _ := cmd.Flags().GetString("args") // declared below
			return withScratchApp(cmd, func(a *app) error {
				id := args[0]
				if named, isFolder := plugins.NameIn(args[0]); isFolder {
					id, a.settings.AgentPlugins.Paths = named, []string{args[0]}
				}
				return a.callNode(cmd, id, args[1], config, data, toolArgs)
			})
		},
	}
	command.Flags().StringVar(&params, "params", "{}", "the node's config: JSON, @FILE, or - for stdin")
	command.Flags().StringVar(&input, "input", "{}", "the node's input")
	command.Flags().String("args", "", "call the tool node, with these arguments from a model")
	return command
}

// callNode runs an action as a pipeline of its own, so that it is checked, rendered and masked as ever.
func (a *app) callNode(cmd *cobra.Command, id, node string, config, input value.Value, toolArgs string) error {
	if toolArgs != "" {
		args, err := readInput(toolArgs, cmd.InOrStdin())
		if err != nil {
			return wrongCall{fmt.Errorf("--args: %w", err)}
		}
		a.wire(cmd.Context(), []string{id}, progress{})
		result, err := a.plugins.TryTool(cmd.Context(), id, node, config, args, input)
		if err != nil {
			return errors.New(a.Vault.Mask(err.Error()))
		}
		fmt.Fprintln(cmd.OutOrStdout(), a.Vault.Masker().Value(result))
		return nil
	}
	path := filepath.Join(a.settings.DataDir, "call.json")
	document := fmt.Sprintf(`{"version": 1, "nodes": [{"id": "start", "type": "trigger:manual"}, {"id": "call", "type": %s, "config": %s},
		{"id": "result", "type": "logic:return", "config": {"value": "{{input}}"}}], "edges": [{"from": "start", "to": "call"}, {"from": "call", "to": "result"}]}`,
		value.String("action:plugin/"+id+"/"+node), config)
	if err := os.WriteFile(path, []byte(document), 0o600); err != nil {
		return err
	}
	file, err := readPipeline(path)
	if err != nil {
		return err
	}
	file.Path = node
	a.wire(cmd.Context(), []string{id}, progress{cmd.ErrOrStderr()})
	// An edge from a node with pins must name one, so each leads to the result.
	if action, err := a.Catalog.Node(file.Document.Nodes[1].Type); err == nil && len(action.Pins) > 0 {
		edge := file.Document.Edges[1]
		file.Document.Edges = file.Document.Edges[:1]
		for _, pin := range action.Pins {
			edge.Pin = pin.ID
			file.Document.Edges = append(file.Document.Edges, edge)
		}
	}
	return a.runFiles(cmd, []workspace.File{file}, workspace.RunRequest{Input: input})
}

// watchPause is how often dev looks for changes, which also lets an editor finish saving.
const watchPause = 300 * time.Millisecond

func devCommand() *cobra.Command {
	return &cobra.Command{
		Use: "dev DIR", Short: "Rebuild a plugin and load it again on each save", Args: cobra.ExactArgs(1),
		Long: "Rebuild a plugin and load it again on each save: into the server on the data folder if one is running,\nwhere it stays installed, and otherwise only to show its nodes and problems.",
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			if _, isFolder := plugins.NameIn(dir); !isFolder {
				return wrongCall{fmt.Errorf("there is no folder %s", dir)}
			}
			for seen := ""; cmd.Context().Err() == nil; time.Sleep(watchPause) {
				if now := sourceStamp(dir); now != seen {
					seen = now
					if err := rebuild(cmd, dir); err != nil && cmd.Context().Err() == nil {
						fmt.Fprintln(cmd.ErrOrStderr(), err)
					}
					fmt.Fprintln(cmd.ErrOrStderr(), "Watching", dir)
				}
			}
			return nil
		},
	}
}

// sourceStamp changes with any file that a build does not write.
func sourceStamp(dir string) string {
	var stamp strings.Builder
	program, _ := goProgram(dir)
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err // the next look will do
		}
		if name := entry.Name(); name[0] == '.' || slices.Contains([]string{"node_modules", "bin", "build"}, name) {
			if entry.IsDir() {
				return fs.SkipDir
			}
		} else if info, err := entry.Info(); err == nil && !entry.IsDir() && path != program {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime())
		}
		return nil
	})
	return stamp.String()
}

func goProgram(dir string) (path string, isGo bool) {
	manifest, _ := driver.ReadManifest(filepath.Join(dir, "plugin.json")) // loading reports a broken one
	sources, _ := fs.Glob(os.DirFS(dir), "*.go")
	path = manifest.Get("executable").Text()
	return filepath.ToSlash(filepath.Clean(path)), path != "" && len(sources) > 0
}

func buildPlugin(ctx context.Context, dir string) error {
	var build *exec.Cmd
	if program, isGo := goProgram(dir); isGo {
		build = exec.CommandContext(ctx, "go", "build", "-o", program, ".")
	} else if npm, _ := driver.ReadManifest(filepath.Join(dir, "package.json")); !npm.Get("scripts").Get("build").IsZero() {
		build = exec.CommandContext(ctx, "npm", "run", "--silent", "build")
	} else {
		return nil
	}
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(build.Args, " "), err, output)
	}
	return nil
}

func rebuild(cmd *cobra.Command, dir string) error {
	s, err := loadSettings(cmd)
	if err = cmp.Or(err, buildPlugin(cmd.Context(), dir)); err != nil {
		return err
	}
	if !store.InUse(s.DataDir) {
		return writeReportTable(cmd.OutOrStdout(), plugins.Inspect(cmd.Context(), dir))
	}
	return withPluginsAPI(cmd, false, func(p pluginsAPI) error {
		id, _ := plugins.NameIn(dir)
		installed, err := getPlugins[plugins.Status](p, id)
		if err != nil {
			return p.report(callPlugins[plugins.Status](p, http.MethodPost, sourceOf(dir)))
		}
		source := sourceOf(dir)
		if sameFolder(installed.Dir, dir) {
			source = api.PluginSource{}
		}
		return p.report(callPlugins[plugins.Status](p, http.MethodPost, source, id, "update"))
	})
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
