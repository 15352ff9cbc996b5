package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/spf13/cobra"
)

func importCommand() *cobra.Command {
	var dir string
	var force bool
	cmd := &cobra.Command{
		Use: "import PATH...", Short: "Turn exports of the original Emerald into pipeline files", Args: cobra.MinimumNArgs(1),
		Long: "Write ID.yaml for each pipeline, template or template of a bundle.\n" +
			"What could not be carried over, or now behaves differently, is listed by node on stderr.",
		Example: "  emerald import exports/ --out pipelines",
		RunE: func(cmd *cobra.Command, paths []string) error {
			files, err := readAllPipelines(paths)
			if err != nil {
				return err
			}
			targets, err := importTargets(files, dir, force)
			if err != nil {
				return err
			}
			for i, file := range files {
				text, err := file.Document.YAML()
				if err != nil {
					return err
				}
				if err := writeFile(targets[i], text); err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), targets[i])
				if len(file.Problems) > 0 {
					fmt.Fprintln(cmd.ErrOrStderr(), workspace.FileProblems{Path: targets[i], Problems: file.Problems})
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&dir, "out", "o", ".", "the folder to write to")
	cmd.Flags().BoolVar(&force, "force", false, "replace files that exist")
	return cmd
}

// importTargets names the file for each pipeline, or says why none may be written.
func importTargets(files []workspace.File, dir string, force bool) (targets []string, err error) {
	sources := map[string]string{}
	for _, file := range files {
		target := filepath.Join(dir, file.Document.ID+".yaml")
		if file.Problems.Err() != nil {
			err = errors.Join(err, workspace.FileProblems{Path: file.Path, Problems: file.Locate(nil)})
		} else if other, taken := sources[target]; taken {
			err = errors.Join(err, wrongCall{fmt.Errorf("%s and %s would both become %s; import them to different folders", other, file.Path, target)})
		} else if _, missing := os.Stat(target); missing == nil && !force {
			err = errors.Join(err, wrongCall{fmt.Errorf("%s exists; --force replaces it", target)})
		}
		targets, sources[target] = append(targets, target), file.Path
	}
	return targets, err
}
