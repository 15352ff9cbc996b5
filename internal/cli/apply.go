package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/spf13/cobra"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export [ID...]", Short: "Write pipelines as files: those named, or all",
		Example: "  emerald export --out pipelines\n  emerald export orders > orders.yaml",
	}
	dir := cmd.Flags().StringP("out", "o", "", "the folder to write ID.yaml to (default: one pipeline to stdout)")
	cmd.Args = func(_ *cobra.Command, ids []string) error {
		if *dir == "" && len(ids) != 1 {
			return errors.New("name one pipeline, or a folder with --out")
		}
		return nil
	}
	return calling(cmd, func(c client, ids []string) error {
		path := "/export"
		if len(ids) > 0 {
			path += "?ids=" + url.QueryEscape(strings.Join(ids, ","))
		}
		files, err := get[api.List[workspace.PipelineFile]](c, path)
		for _, file := range files.Items {
			if *dir == "" {
				c.printf("%s", file.Content)
				continue
			}
			target := filepath.Join(*dir, filepath.Base(file.Path))
			if err := writeFile(target, file.Content); err != nil {
				return err
			}
			c.printf("%s\n", target)
		}
		return err
	})
}

func applyCommand() *cobra.Command {
	var request workspace.ApplyRequest
	cmd := &cobra.Command{
		Use: "apply PATH...", Short: "Publish pipeline files, or folders of them: all or none", Args: cobra.MinimumNArgs(1),
		Example: "  emerald apply pipelines --dry-run\n  emerald apply pipelines --server https://emerald.example.com",
	}
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "show the differences, and change nothing")
	cmd.Flags().BoolVar(&request.Force, "force", false, "overwrite edits that were made on the server")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return calling(cmd, func(c client, paths []string) (err error) {
		if request.Files, err = contentsOf(paths); err != nil {
			return err
		}
		applied, err := call[api.List[workspace.Applied]](c, http.MethodPost, "/apply", request)
		if err != nil {
			return err
		}
		err = report(c, *asJSON, applied, func(c client, _ api.List[workspace.Applied]) { showApplied(c, applied.Items, request.DryRun) })
		if err == nil && !request.Force {
			return workspace.Conflicts(applied.Items) // a dry run ends as the real one would
		}
		return err
	})
}

// contentsOf gives the files as they were written, so that the server's problems have their lines.
func contentsOf(paths []string) (contents []workspace.PipelineFile, err error) {
	files, err := readAllPipelines(paths)
	seen := map[string]bool{}
	for i := 0; i < len(files) && err == nil; i++ {
		if file := (workspace.PipelineFile{Path: filepath.Clean(files[i].Path)}); !seen[file.Path] {
			file.Content, err = os.ReadFile(file.Path)
			contents, seen[file.Path] = append(contents, file), true
		}
	}
	return contents, err
}

func showApplied(c client, all []workspace.Applied, dryRun bool) {
	for _, applied := range all {
		verb := "is"
		if dryRun {
			verb = "would be"
		}
		c.printf("%s %s %s\n%s", applied.ID, verb, applied.Change, applied.Diff)
		if len(applied.Problems) > 0 {
			fmt.Fprintln(c.cmd.ErrOrStderr(), workspace.FileProblems{Path: applied.Path, Problems: applied.Problems})
		}
	}
}
