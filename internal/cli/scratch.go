package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/spf13/cobra"
)

// withScratchApp gives a command an app on a temporary store, with a copy of
// the plugins' settings and permissions.
func withScratchApp(cmd *cobra.Command, use func(*app) error) (err error) {
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	choices, err := store.PluginChoices(cmd.Context(), s.DataDir)
	if err != nil {
		return fmt.Errorf("read the plugins' permissions in %s: %w; set EMERALD_DATA_DIR to another folder to do without them", s.DataDir, err)
	}
	key := ""
	if len(choices) > 0 {
		// Without the key, only the plugins that have choices fail, and they say why.
		stored, _ := keyFile(filepath.Join(s.DataDir, "key"), false)
		key = cmp.Or(s.EncryptionKey, stored)
	}
	if s.DataDir, err = os.MkdirTemp("", "emerald-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.DataDir)) }()
	s.EncryptionKey = cmp.Or(key, secrets.NewKeyText())
	a, err := newApp(cmd.Context(), s, true, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	for _, c := range choices {
		err = cmp.Or(err, a.Store.SavePluginData(c.Plugin, c.Kind, c.Key, c.Sealed))
	}
	if err == nil {
		err = use(a)
	}
	a.drain(0)
	return errors.Join(err, a.close())
}

// pluginsOf lists the plugins that the files name. It is never nil.
func pluginsOf(files []workspace.File) []string {
	ids := []string{}
	for _, file := range files {
		for _, node := range file.Document.Nodes {
			if id, ok := plugins.Needs(node.Type, node.Config); ok && !node.Disabled {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// check lists a file's problems by line. With no server to bring a plugin back, a missing one is an error.
func (a *app) check(cmd *cobra.Command, file workspace.File) (*pipeline.Plan, workspace.FileProblems) {
	plan, problems := pipeline.Check(cmd.Context(), file.Document, a.Catalog, a.Vault.Has)
	for i := range problems {
		if problems[i].Unavailable {
			problems[i].Severity = pipeline.Error
		}
	}
	return plan, workspace.FileProblems{Path: file.Path, Problems: file.Locate(problems)}
}

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "validate PATH...", Short: "List every problem in pipeline files, or folders of them", Args: cobra.MinimumNArgs(1),
		Example: "  emerald validate orders.yaml pipelines/",
		RunE: func(cmd *cobra.Command, paths []string) error {
			var files []workspace.File
			var failures []error
			for _, path := range paths {
				read, err := readPipelines(path)
				files, failures = append(files, read...), append(failures, err)
			}
			return withScratchApp(cmd, func(a *app) error {
				a.wire(cmd.Context(), pluginsOf(files), progress{})
				for _, file := range files {
					switch _, found := a.check(cmd, file); {
					case found.Problems.Err() != nil:
						failures = append(failures, found)
					case len(found.Problems) > 0:
						fmt.Fprintln(cmd.ErrOrStderr(), found)
						fallthrough
					default:
						fmt.Fprintf(cmd.OutOrStdout(), "%s: valid\n", file.Path)
					}
				}
				return errors.Join(failures...)
			})
		},
	}
}
