package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
)

const documentFormat = `The pipeline as YAML or JSON text: {id, name, nodes: [{id, type, config}], edges: [{from, pin, to}]}. ` +
	`It needs a trigger, such as trigger:manual, and logic:return gives its result. An edge names a pin if its node has pins. ` +
	`Config values may hold templates: {{input.key}} for the previous node's output, {{trigger.key}}, {{$('node-id').key}} and {{secret.name}}.`

var (
	documentText = toolspec.Parameter{Name: "document", Type: "string", Required: true, Description: documentFormat}
	pipelineID   = toolspec.Parameter{Name: "id", Type: "string", Required: true, Description: "The pipeline's id"}

	takesTypes    = toolspec.Parameters(toolspec.Parameter{Name: "types", Type: "array", Description: "The node types whose whole specs are wanted"})
	takesNothing  = toolspec.Parameters()
	takesID       = toolspec.Parameters(pipelineID)
	takesDocument = toolspec.Parameters(documentText)
	takesDraft    = toolspec.Parameters(documentText,
		toolspec.Parameter{Name: "version", Type: "integer", Description: "To replace a draft: the version that was last read or saved. Leave it out for a new pipeline."})
	takesRun = toolspec.Parameters(pipelineID,
		toolspec.Parameter{Name: "input", Type: "object", Description: "A manual trigger's object, or a webhook's body"},
		toolspec.Parameter{Name: "trigger", Type: "string", Description: "A trigger node's id, if there are several"},
		toolspec.Parameter{Name: "published", Type: "boolean", Description: "Runs the published revision, and not the draft"})
	takesRunID = toolspec.Parameters(toolspec.Parameter{Name: "id", Type: "string", Required: true, Description: "The run's id"})
)

// editorTools are for coding agents. None of them publishes.
func (s *Server) editorTools() []tool {
	w := s.Workspace
	return []tool{
		{"emerald_list_nodes", "List node types", "Lists the node types in brief. Given types, it returns their config fields, pins and outputs.", takesTypes, true, s.listNodes},
		{"emerald_list_pipelines", "List pipelines", "Lists the pipelines.", takesNothing, true, func(ctx context.Context, _ value.Value) (value.Value, error) {
			return under[[]workspace.PipelineSummary]("pipelines")(w.Pipelines(ctx))
		}},
		{"emerald_get_pipeline", "Get a pipeline", "Returns a pipeline's draft, its version and its problems.", takesID, true, func(ctx context.Context, args value.Value) (value.Value, error) {
			return encoded(w.Pipeline(ctx, args.Get("id").Text()))
		}},
		{"emerald_validate_pipeline", "Validate a pipeline", "Lists all problems of a pipeline, by line, and saves nothing.", takesDocument, true, s.validate},
		{"emerald_save_draft", "Save a draft", "Saves a pipeline as a draft and lists its problems. Only a person can publish it.", takesDraft, false, s.saveDraft},
		{"emerald_run_pipeline", "Run a pipeline", "Runs a pipeline's draft, with real effects, and returns its result and steps. A run that takes long goes on; follow it with emerald_get_run.", takesRun, false, s.runPipeline},
		{"emerald_get_run", "Get a run", "Returns a run's status, result and steps.", takesRunID, true, func(ctx context.Context, args value.Value) (value.Value, error) {
			return encoded(w.Run(ctx, args.Get("id").Text(), true))
		}},
	}
}

func encoded[T any](v T, err error) (value.Value, error) {
	if err != nil {
		return value.Value{}, err
	}
	return value.Of(v)
}

func under[T any](name string) func(T, error) (value.Value, error) {
	return func(v T, err error) (value.Value, error) { return encoded(map[string]T{name: v}, err) }
}

func (s *Server) listNodes(_ context.Context, args value.Value) (value.Value, error) {
	specs := s.Workspace.Nodes()
	if args.Get("types").Len() == 0 {
		brief := make([]value.Value, len(specs))
		for i, spec := range specs {
			brief[i] = value.Object(text("type", spec.Type), text("description", spec.Description))
		}
		return under[[]value.Value]("nodes")(brief, nil)
	}
	var wanted []catalog.Spec
	for _, nodeType := range args.Get("types").Elements() {
		i := slices.IndexFunc(specs, func(spec catalog.Spec) bool { return spec.Type == nodeType.Text() })
		if i < 0 {
			return value.Value{}, failure(fmt.Sprintf("there is no node type %s", nodeType))
		}
		wanted = append(wanted, specs[i])
	}
	return under[[]catalog.Spec]("nodes")(wanted, nil)
}

func (s *Server) validate(ctx context.Context, args value.Value) (value.Value, error) {
	source, err := pipeline.Parse([]byte(args.Get("document").Text()))
	problems, unreadable := errors.AsType[pipeline.Problems](err)
	if err == nil {
		problems = source.Locate(s.Workspace.Validate(ctx, source.Document.Value()))
	} else if !unreadable {
		return value.Value{}, failure(err.Error())
	}
	return value.Of(struct {
		Valid    bool              `json:"valid"`
		Problems pipeline.Problems `json:"problems"`
	}{problems.Err() == nil, problems})
}

func (s *Server) saveDraft(ctx context.Context, args value.Value) (value.Value, error) {
	source, err := pipeline.Parse([]byte(args.Get("document").Text()))
	if err == nil {
		err = source.Locate(nil).Err()
	}
	if err != nil {
		return value.Value{}, failure(err.Error())
	}
	doc := source.Document
	var saved workspace.Pipeline
	if version, replaces := args.Get("version").Int64(); replaces {
		if doc.ID == "" {
			return value.Value{}, failure("the document needs the id of the pipeline whose draft it replaces")
		}
		saved, err = s.Workspace.SaveDraft(ctx, doc.ID, doc.Value(), int(version))
	} else {
		saved, err = s.Workspace.CreatePipeline(ctx, doc.Value())
	}
	return encoded(struct {
		ID       string            `json:"id"`
		Version  int               `json:"version"`
		Problems pipeline.Problems `json:"problems"`
	}{saved.ID, saved.Version, source.Locate(saved.Problems)}, err)
}

func (s *Server) runPipeline(ctx context.Context, args value.Value) (value.Value, error) {
	id := args.Get("id").Text()
	req := workspace.RunRequest{Trigger: args.Get("trigger").Text(), Input: args.Get("input"), Await: engine.AwaitEnd}
	if !args.Get("published").IsTrue() {
		p, err := s.Workspace.Pipeline(ctx, id)
		if err != nil {
			return value.Value{}, err
		}
		req.Document = p.Document.Value()
	}
	run, _, err := s.run(ctx, id, req, true)
	return encoded(run, err)
}
