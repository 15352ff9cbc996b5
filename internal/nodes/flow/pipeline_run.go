package flow

import (
	"cmp"
	"context"
	"fmt"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

type pipelineRunConfig struct {
	PipelineID string      `json:"pipelineId" label:"Pipeline" lookup:"options" is:"required" doc:"It must be published, and have a manual trigger."`
	Params     value.Value `json:"params" type:"object" doc:"The other pipeline's input. Left blank, it is this node's."`
	Wait       bool        `json:"wait" label:"Wait for it to end" default:"true"`
}

func pipelineChoices(db Store) func(context.Context, string, value.Value) ([]nodespec.Option, error) {
	return func(ctx context.Context, _ string, _ value.Value) ([]nodespec.Option, error) {
		pipelines, err := db.Pipelines(ctx)
		options := make([]nodespec.Option, len(pipelines))
		for i, p := range pipelines {
			options[i] = nodespec.Option{Value: p.ID, Label: p.Name}
		}
		return options, err
	}
}

func pipelineRun(db Store) *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "action:pipeline_run", Label: "Run pipeline", Icon: "workflow", Color: loopColor, MenuPath: []string{"Pipelines"},
			Description: "Run another pipeline. If this node waits for it, its failure is this node's.",
			Hints: []catalog.Hint{
				{Expression: "input.return_value", Label: "Its result"}, {Expression: "input.execution_id", Label: "Its run's id"},
				{Expression: "input.status", Label: "Its status"},
			},
		},
		Spawns: true,
		Lookup: pipelineChoices(db),
	}, func(_ context.Context, call *catalog.Call, c pipelineRunConfig) (catalog.Outcome, error) {
		if call.Wake == nil {
			return catalog.Outcome{Spawn: &catalog.Spawn{Pipeline: c.PipelineID, Input: cmp.Or(c.Params, call.Input), Await: c.Wait}}, nil
		}
		var child catalog.ChildResult
		if err := value.Decode(call.Wake.Answer, &child); err != nil {
			return catalog.Outcome{}, err
		}
		switch child.Status {
		case "failed":
			return catalog.Outcome{}, fmt.Errorf("the pipeline %q failed: %s", c.PipelineID, child.Error)
		case "cancelled":
			return catalog.Outcome{}, catalog.Permanent(fmt.Errorf("the run of %q was cancelled", c.PipelineID))
		}
		output := []value.Member{
			member("execution_id", value.String(child.Run)), member("pipeline_id", value.String(c.PipelineID)),
			member("pipeline_name", value.String(child.Name)), member("status", value.String(child.Status)),
			member("nodes_run", value.Int(child.NodesRun)), member("returned", value.Bool(!child.Result.IsZero())),
		}
		if !child.Result.IsZero() {
			output = append(output, member("return_value", child.Result))
		}
		return catalog.Done(value.Object(output...))
	})
}
