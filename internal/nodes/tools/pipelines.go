package tools

import (
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/value"
)

// Drafts is the workspace's operations for agents, none of which changes what is published.
// A pipeline is named by its id or else its name, and changes are keys of its document.
type Drafts interface {
	FindDrafts(ctx context.Context, id, name string, withDefinition bool) ([]value.Value, error)
	CreateDraft(ctx context.Context, document value.Value) (value.Value, error)
	UpdateDraft(ctx context.Context, id, name string, changes value.Value) (value.Value, error)
	DeleteDraft(ctx context.Context, id, name string) (value.Value, error)
}

var (
	byID        = toolspec.Parameter{Name: "pipelineId", Type: "string", Description: "The pipeline's id"}
	byName      = toolspec.Parameter{Name: "pipelineName", Type: "string", Description: "The pipeline's name, if its id is not given"}
	description = toolspec.Parameter{Name: "description", Type: "string"}
	nodes       = toolspec.Parameter{Name: "nodes", Type: "array", Description: `All its nodes, each as {"id", "type", "config"}. One must be a trigger, such as {"id": "start", "type": "trigger:manual"}.`}
	edges       = toolspec.Parameter{Name: "edges", Type: "array", Description: `All its edges, each as {"from", "to"} with node ids, and with "pin" if it leaves a named output.`}
)

// Nodes returns the tools that list pipelines and write drafts.
func Nodes(drafts Drafts) []*catalog.Node {
	return []*catalog.Node{
		pipelineTool("list", "List pipelines", "list", "Lists the pipelines, or the one with an id or a name.", catalog.Repeatable,
			toolspec.Parameters(byID, byName, toolspec.Parameter{Name: "includeDefinition", Type: "boolean", Description: "Adds each draft's nodes and edges"}),
			func(ctx context.Context, id, name string, args value.Value) (value.Value, error) {
				found, err := drafts.FindDrafts(ctx, id, name, args.Get("includeDefinition").IsTrue())
				return value.Object(member("count", value.Int(len(found))), member("pipelines", value.Array(found...))), err
			}),
		pipelineTool("create", "Create pipeline", "file-plus", "Creates a pipeline as a draft, which a person can publish, and lists its problems.", catalog.Once,
			toolspec.Parameters(toolspec.Parameter{Name: "name", Type: "string", Required: true}, description, nodes, edges),
			func(ctx context.Context, _, _ string, args value.Value) (value.Value, error) {
				return report("created")(drafts.CreateDraft(ctx, args))
			}),
		pipelineTool("update", "Update pipeline", "file-pen", "Replaces the given parts of a pipeline's draft, and lists its problems. What is published stays as it is.", catalog.Once,
			toolspec.Parameters(byID, byName, toolspec.Parameter{Name: "name", Type: "string", Description: "A new name"}, description, nodes, edges),
			func(ctx context.Context, id, name string, args value.Value) (value.Value, error) {
				return report("updated")(drafts.UpdateDraft(ctx, id, name, hidden{byID.Name, byName.Name}.fromWritten(args)))
			}),
		pipelineTool("delete", "Delete pipeline", "file-x", "Deletes a pipeline that has never been published.", catalog.Once,
			toolspec.Parameters(byID, byName),
			func(ctx context.Context, id, name string, _ value.Value) (value.Value, error) {
				return report("deleted")(drafts.DeleteDraft(ctx, id, name))
			}),
	}
}

func report(status string) func(value.Value, error) (value.Value, error) {
	return func(pipeline value.Value, err error) (value.Value, error) {
		return value.Object(member("status", value.String(status)), member("pipeline", pipeline)), err
	}
}

func pipelineTool(verb, label, icon, does string, effect catalog.Effect, parameters value.Value,
	work func(ctx context.Context, id, name string, args value.Value) (value.Value, error),
) *catalog.Node {
	return catalog.Define[naming](catalog.Node{
		Spec:   catalog.Spec{Type: "tool:pipeline_" + verb, Label: label, Icon: icon, Color: "#8b5cf6", MenuPath: []string{"Pipelines"}, Description: does},
		Effect: catalog.Always(effect),
		Tool: &catalog.Tooling{
			Define: func(_ context.Context, call *catalog.Call, label string) ([]catalog.ToolDefinition, error) {
				return definition(call, label, does, parameters), nil
			},
			Call: func(ctx context.Context, _ *catalog.Call, _ string, args value.Value) (value.Value, error) {
				return work(ctx, args.Get(byID.Name).Text(), args.Get(byName.Name).Text(), args)
			},
		},
	}, nil)
}
