package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/spf13/cobra"
)

func runCommand() *cobra.Command {
	var input string
	var request workspace.RunRequest
	cmd := &cobra.Command{
		Use: "run FILE", Short: "Run one pipeline with no server, and print its result", Args: cobra.ExactArgs(1),
		Long: "Run one pipeline on a temporary store. The result goes to stdout as JSON, and progress to stderr.\n" +
			"Secrets come from EMERALD_SECRET_<NAME>, and sub-pipelines from the files beside FILE.\n" +
			"The exit code is 0, 1 if the run failed, or 2 if the file or the call is wrong.",
		Example: "  emerald run orders.yaml --input '{\"id\": 7}'\n  emerald run orders.yaml --input @order.json",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("input") {
				if request.Input, err = readInput(input, cmd.InOrStdin()); err != nil {
					return wrongCall{fmt.Errorf("--input: %w", err)}
				}
			}
			file, err := readPipeline(args[0])
			if err != nil {
				return err
			}
			return withScratchApp(cmd, func(a *app) error { return a.runFile(cmd, file, request) })
		},
	}
	cmd.Flags().StringVar(&input, "input", "", "a manual trigger's object or a webhook's body: JSON, @FILE, or - for stdin")
	cmd.Flags().StringVar(&request.Trigger, "trigger", "", "the id of the trigger to fire (default: the manual one, or the only one)")
	return cmd
}

func readInput(given string, stdin io.Reader) (_ value.Value, err error) {
	text := []byte(given)
	if path, isFile := strings.CutPrefix(given, "@"); isFile {
		text, err = os.ReadFile(path)
	} else if given == "-" {
		text, err = io.ReadAll(stdin)
	}
	if err != nil {
		return value.Value{}, err
	}
	return value.Parse(text)
}

func (a *app) runFile(cmd *cobra.Command, file workspace.File, request workspace.RunRequest) error {
	ctx, files := cmd.Context(), a.withSubPipelines(file)
	a.wire(ctx, pluginsOf(files), progress{cmd.ErrOrStderr()})
	return a.runFiles(cmd, files, request)
}

// runFiles runs the first of the files, on an app that is wired.
func (a *app) runFiles(cmd *cobra.Command, files []workspace.File, request workspace.RunRequest) error {
	ctx, file := cmd.Context(), files[0]
	if err := a.checkForRun(cmd, files); err != nil {
		return err
	}
	if err := a.Open(ctx, files...); err != nil {
		return err
	}
	request.Await = engine.AwaitEnd
	ticket, err := a.StartRun(ctx, file.Document.ID, request)
	if _, badKey := errors.AsType[engine.InputError](err); badKey || errors.Is(err, workspace.ErrInvalid) {
		return wrongCall{err}
	} else if err != nil {
		return err
	}
	reply := ticket.Wait(ctx, 0)
	if reply == nil {
		_, err := a.Cancel(context.WithoutCancel(ctx), ticket.Run.ID.String())
		return errors.Join(errors.New("the run was cancelled"), err)
	}
	if reply.Run.Status == journal.Completed || !reply.Result.IsZero() {
		fmt.Fprintln(cmd.OutOrStdout(), reply.Result)
	}
	// Sub-pipelines that nobody waits for would be lost with the temporary store.
	if err := a.AwaitAll(ctx); err != nil {
		return err
	}
	if reply.Run.Status != journal.Completed {
		return fmt.Errorf("the run %s: %s", reply.Run.Status, reply.Error)
	}
	return nil
}

func (a *app) checkForRun(cmd *cobra.Command, files []workspace.File) error {
	var failures []error
	for _, file := range files {
		plan, found := a.check(cmd, file)
		for i := 0; plan != nil && i < len(plan.Tasks); i++ {
			if task := plan.Tasks[i]; task.Awaits().Answerable() {
				found.Problems = append(found.Problems, pipeline.Problem{
					Severity: pipeline.Error, Node: task.ID,
					Message: fmt.Sprintf("no %s can reach emerald run; publish the pipeline on a server", task.Awaits()),
				})
			}
		}
		if found.Problems.Err() != nil {
			failures = append(failures, found)
		} else if len(file.Problems) > 0 { // the notes of a translation
			fmt.Fprintln(cmd.ErrOrStderr(), workspace.FileProblems{Path: file.Path, Problems: file.Problems})
		}
	}
	return errors.Join(failures...)
}

// withSubPipelines adds the files beside the first whose ids it names, and so on.
func (a *app) withSubPipelines(first workspace.File) []workspace.File {
	files := []workspace.File{first}
	var siblings []workspace.File
	for i := 0; i < len(files); i++ {
		for _, node := range files[i].Document.Nodes {
			if def, err := a.builtIn.Node(node.Type); err != nil || !def.Spawns {
				continue
			}
			if siblings == nil {
				siblings = readSiblings(first.Path)
			}
			for _, sibling := range siblings {
				id := sibling.Document.ID
				if strings.Contains(node.Config.JSON(), value.String(id).JSON()) &&
					!slices.ContainsFunc(files, func(f workspace.File) bool { return f.Document.ID == id }) {
					files = append(files, sibling)
				}
			}
		}
	}
	return files
}

// readSiblings passes over what is not a pipeline; a call to one that is missing fails by name.
func readSiblings(path string) []workspace.File {
	siblings := []workspace.File{}
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !isPipelineFile(entry) }) {
		if file, err := readPipeline(filepath.Join(filepath.Dir(path), entry.Name())); err == nil && len(file.Document.Nodes) > 0 {
			siblings = append(siblings, file)
		}
	}
	return siblings
}

// progress prints the top-level steps as they move. It implements engine.Observer.
type progress struct{ out io.Writer }

func (p progress) WantsSteps(string) bool { return p.out != nil }

func (p progress) Committed(update engine.Update) {
	var lines strings.Builder
	for i, step := range update.Steps {
		superseded := step.Parent != 0 || step.Status == journal.Running && (step.PassesDone > 0 ||
			slices.ContainsFunc(update.Steps[i+1:], func(later journal.Progress) bool { return later.ID == step.ID }))
		if superseded {
			continue
		}
		fmt.Fprintf(&lines, "%-9s ", step.Status)
		if update.Run.Parent != 0 {
			lines.WriteString(update.Run.Pipeline + " > ")
		}
		lines.WriteString(step.Node)
		if step.Status == journal.Waiting {
			fmt.Fprintf(&lines, " (for a %s)", step.Reason)
		} else if step.Status.Ended() && len(step.Pins) > 0 {
			fmt.Fprintf(&lines, " -> %s", strings.Join(step.Pins, ", "))
		}
		lines.WriteByte('\n')
	}
	fmt.Fprint(p.out, lines.String())
}
