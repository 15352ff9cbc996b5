package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/spf13/cobra"
)

func runsCommand() *cobra.Command {
	var request api.ResumeRequest
	resume := reporting(&cobra.Command{
		Use: "resume ID", Short: "Start a run that takes the finished steps of a failed or cancelled one", Args: cobra.ExactArgs(1),
		Example: "  emerald runs resume RUN --revision published",
	}, func(c client, args []string) (workspace.RunSummary, error) {
		return moveRun(c, args[0], "resume", request)
	}, showSummary)
	resume.Flags().StringVar(&request.Revision, "revision", "", "same (the default), published or draft")
	resume.Flags().StringVar(&request.From, "from", "", "a step to run again, with all after it")
	return group("runs", "List, show, cancel and resume runs", listRunsCommand(), resume,
		reporting(&cobra.Command{Use: "show ID", Short: "Show a run and its steps; --json adds their data", Args: cobra.ExactArgs(1)},
			func(c client, args []string) (value.Value, error) {
				return get[value.Value](c, "/runs/"+url.PathEscape(args[0]))
			}, showRun),
		reporting(&cobra.Command{Use: "cancel ID", Short: "Cancel a run", Args: cobra.ExactArgs(1)},
			func(c client, args []string) (workspace.RunSummary, error) {
				return moveRun(c, args[0], "cancel", value.Null)
			}, showSummary),
	)
}

func listRunsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List runs, newest first", Args: cobra.NoArgs, Example: "  emerald runs list --pipeline orders --status failed",
	}
	pipeline := cmd.Flags().String("pipeline", "", "only those of this pipeline")
	status := cmd.Flags().String("status", "", "only those that are queued, running, waiting, completed, failed or cancelled")
	cursor := cmd.Flags().String("cursor", "", "go on where an earlier list ended")
	limit := cmd.Flags().Int("limit", 50, "how many, up to 1000")
	return reporting(cmd, func(c client, _ []string) (api.RunPage, error) {
		query := url.Values{"pipeline": {*pipeline}, "status": {*status}, "cursor": {*cursor}, "limit": {strconv.Itoa(*limit)}}
		return get[api.RunPage](c, "/runs?"+query.Encode())
	}, func(c client, page api.RunPage) {
		rows := [][]string{{"ID", "PIPELINE", "STATUS", "STARTED", "ENDED"}}
		for _, run := range page.Items {
			rows = append(rows, []string{run.ID, run.Pipeline, string(run.Status), moment(run.CreatedAt), moment(run.EndedAt)})
		}
		if c.table(rows); page.Next != nil {
			fmt.Fprintln(c.cmd.ErrOrStderr(), "There are more: --cursor", *page.Next)
		}
	})
}

func moveRun[B any](c client, id, action string, body B) (workspace.RunSummary, error) {
	if c.offline {
		return workspace.RunSummary{}, errors.New("only a running server can " + action + " a run; start one, or name one with --server")
	}
	return call[workspace.RunSummary](c, http.MethodPost, "/runs/"+url.PathEscape(id)+"/"+action, body)
}

func showSummary(c client, run workspace.RunSummary) { c.printf("%s is %s\n", run.ID, run.Status) }

func showRun(c client, run value.Value) {
	var facts [][]string
	for _, key := range []string{"id", "pipeline", "status", "created_at", "ended_at", "error", "result"} {
		if fact := run.Get(key); fact.Kind() != value.KindNull {
			facts = append(facts, []string{key, fact.Text()})
		}
	}
	c.table(facts)
	c.printf("\n")
	rows := [][]string{{"STEP", "STATUS", "MS", "ERROR"}}
	for _, step := range run.Get("steps").Elements() {
		rows = append(rows, []string{step.Get("key").Text(), step.Get("status").Text(), step.Get("duration_ms").Text(), step.Get("error").Text()})
	}
	c.table(rows)
}
