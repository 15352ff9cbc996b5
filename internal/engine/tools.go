package engine

import (
	"cmp"
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/store"
)

func (x *execution) ToolCall() catalog.ToolCall {
	sc := x.step.scope
	if !sc.isToolCall() {
		return catalog.ToolCall{}
	}
	return catalog.ToolCall{Node: x.step.task.ID, Name: sc.item.Get("name").Text(), Args: sc.item.Get("args")}
}

func (x *execution) Tools() []catalog.AttachedTool {
	tools := make([]catalog.AttachedTool, len(x.step.task.Tools))
	for i, task := range x.step.task.Tools {
		tools[i] = catalog.AttachedTool{Node: task.ID, Define: func(ctx context.Context) ([]catalog.ToolDefinition, error) {
			call := &catalog.Call{Runtime: asTool{x, task.ID}, Config: task.Config.RenderAvailable(templateEnv{x}), Input: x.step.Input}
			x.run.engine.Vault.Remember(x.Secrets())
			if task.Def.Missing {
				_, err := task.Def.Run(ctx, call)
				return nil, err
			}
			return task.Def.Tool.Define(ctx, call, cmp.Or(task.Label, task.ID))
		}}
	}
	return tools
}

// asTool is an agent's runtime, lent to a tool that is asked to define itself.
type asTool struct {
	catalog.Runtime
	node string
}

func (t asTool) Identity() catalog.Identity {
	id := t.Runtime.Identity()
	id.Node = t.node
	return id
}

func (x *execution) Stream(text string) { x.stream(text, false) }

// stream holds back the end of the text while it could be the start of a secret.
func (x *execution) stream(text string, last bool) {
	e := x.run.engine
	if !x.async || text == "" && x.unstreamed == "" {
		return
	}
	if x.streamMask == nil {
		x.streamMask = x.masker()
	}
	text, x.unstreamed = x.streamMask.Split(x.unstreamed+text, last)
	if pipeline := x.run.plan.Document.ID; text != "" && e.Observer.WantsSteps(pipeline) {
		e.Observer.Committed(Update{Run: store.Run{ID: x.run.id, Pipeline: pipeline}, Tokens: Tokens{x.step.ID, text}})
	}
}
