package ai

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/skills"
	"github.com/emerald-flow/emerald/internal/value"
)

// toolbox is the tools of one turn.
type toolbox struct {
	skills *skills.Library // nil unless the agent uses them
	tools  []tool
	// names holds what the model calls each of the tools.
	names []string
}

// tool is run by a node, or else answered on the spot.
type tool struct {
	catalog.ToolDefinition
	node   string
	answer func(args value.Value) (value.Value, error)
}

func (b *toolbox) define(ctx context.Context, attached []catalog.AttachedTool) error {
	b.tools = b.skillTools()
	for _, node := range attached {
		definitions, err := node.Define(ctx)
		if err != nil {
			return fmt.Errorf("the tool node %q: %w", node.Node, err)
		}
		for _, definition := range definitions {
			b.tools = append(b.tools, tool{ToolDefinition: definition, node: node.Node})
		}
	}
	names := make([]string, len(b.tools))
	for i := range b.tools {
		names[i] = b.tools[i].Name
	}
	b.names = toolspec.Names(names)
	return nil
}

func (b *toolbox) shown(masker *secrets.Masker) []llm.Tool {
	tools := make([]llm.Tool, len(b.tools))
	for i, tool := range b.tools {
		tools[i] = llm.Tool{Name: b.names[i], Description: masker.Text(tool.Description), Parameters: masker.Value(tool.Parameters)}
	}
	return tools
}

// dispatch returns the pass that runs a call, or writes the call's outcome into it.
func (b *toolbox) dispatch(call *notedCall) (item catalog.ToolCall, runs bool) {
	i := slices.Index(b.names, call.Name)
	if i < 0 {
		call.Error = fmt.Sprintf("there is no tool %q; the tools are: %s", call.Name, strings.Join(b.names, ", "))
		return item, false
	}
	tool := b.tools[i]
	if call.Node = tool.node; tool.Name != call.Name {
		call.Tool = tool.Name
	}
	err := errNotAnObject
	if call.Arguments.Kind() == value.KindObject {
		err = toolspec.CheckArguments(tool.Parameters, call.Arguments)
	}
	if err == nil && tool.answer != nil {
		call.Result, err = tool.answer(call.Arguments)
	}
	if err != nil {
		call.Result, call.Error = value.Value{}, err.Error()
	}
	return catalog.ToolCall{Node: tool.node, Name: tool.Name, Args: call.Arguments}, err == nil && tool.answer == nil
}

var errNotAnObject = errors.New("the arguments were not one valid JSON object, so the tool did not run; call it again")
