package pluginsdk

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/emerald-flow/emerald/pkg/nodespec"
	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

// Node is a node that [Action] or [Tool] has made.
type Node struct {
	spec   pluginapi.NodeSpec
	action pluginapi.ActionNode
	tool   pluginapi.ToolNode
}

// New bundles nodes under the id that plugin.json has.
func New(id string, nodes ...Node) pluginapi.Bundle {
	bundle := pluginapi.Bundle{Info: pluginapi.PluginInfo{ID: id, Name: id}, Actions: map[string]pluginapi.ActionNode{}, Tools: map[string]pluginapi.ToolNode{}}
	for _, node := range nodes {
		bundle.Info.Nodes = append(bundle.Info.Nodes, node.spec)
		if node.action != nil {
			bundle.Actions[node.spec.ID] = node.action
		} else {
			bundle.Tools[node.spec.ID] = node.tool
		}
	}
	return bundle
}

// Action makes an action whose fields, defaults and checks come from the tags
// of the struct C, as [nodespec.Fields] lists them.
func Action[C, R any](spec pluginapi.NodeSpec, run func(ctx context.Context, config C, input map[string]any) (R, error)) Node {
	fields := nodespec.Fields[C]()
	return Node{spec: withFields(spec, pluginapi.NodeKindAction, fields), action: typedAction[C, R]{fields, run}}
}

// Tool makes a tool with the config C. The model is shown the fields of A, and its arguments are checked against them.
func Tool[C, A, R any](spec pluginapi.NodeSpec, run func(ctx context.Context, config C, args A) (R, error)) Node {
	fields := nodespec.Fields[C]()
	return Node{spec: withFields(spec, pluginapi.NodeKindTool, fields), tool: typedTool[C, A, R]{fields, spec, nodespec.Fields[A](), run}}
}

type form []nodespec.Field

func (f form) ValidateConfig(_ context.Context, config json.RawMessage) error {
	return nodespec.Validate(f, config)
}

type typedAction[C, R any] struct {
	form
	run func(context.Context, C, map[string]any) (R, error)
}

func (a typedAction[C, R]) Execute(ctx context.Context, raw json.RawMessage, input map[string]any) (any, error) {
	config, err := nodespec.Decode[C](a.form, raw)
	if err != nil {
		return nil, err
	}
	return a.run(ctx, config, input)
}

type typedTool[C, A, R any] struct {
	form
	spec pluginapi.NodeSpec
	args []nodespec.Field
	run  func(context.Context, C, A) (R, error)
}

func (t typedTool[C, A, R]) ToolDefinition(context.Context, pluginapi.ToolNodeMetadata, json.RawMessage) (*pluginapi.ToolDefinition, error) {
	return &pluginapi.ToolDefinition{Type: "function", Function: pluginapi.ToolSpec{Name: t.spec.ID, Description: t.spec.Description, Parameters: schemaOf(t.args)}}, nil
}

func (t typedTool[C, A, R]) ExecuteTool(ctx context.Context, rawConfig, rawArgs json.RawMessage, _ map[string]any) (any, error) {
	config, configErr := nodespec.Decode[C](t.form, rawConfig)
	args, argsErr := nodespec.Decode[A](t.args, rawArgs)
	if err := cmp.Or(configErr, argsErr); err != nil {
		return nil, err
	}
	return t.run(ctx, config, args)
}

var fieldTypes = map[nodespec.Type]pluginapi.FieldType{
	nodespec.String: pluginapi.FieldTypeString, nodespec.Duration: pluginapi.FieldTypeString, nodespec.Select: pluginapi.FieldTypeSelect,
	nodespec.Text: pluginapi.FieldTypeTextarea, nodespec.Code: pluginapi.FieldTypeTextarea, nodespec.Boolean: pluginapi.FieldTypeBoolean,
	nodespec.Number: pluginapi.FieldTypeNumber, nodespec.Integer: pluginapi.FieldTypeNumber,
}

func withFields(spec pluginapi.NodeSpec, kind pluginapi.NodeKind, fields []nodespec.Field) pluginapi.NodeSpec {
	spec.Kind, spec.DefaultConfig = kind, map[string]any{}
	for _, f := range fields {
		field := pluginapi.FieldSpec{
			Name: f.Name, Label: f.Label, Description: f.Description, Placeholder: f.Placeholder,
			Type: cmp.Or(fieldTypes[f.Type], pluginapi.FieldTypeJSON), Required: f.Required && f.Default == nil && f.ShowIf == nil,
		}
		for _, option := range f.Options {
			field.Options = append(field.Options, pluginapi.FieldOption(option))
		}
		if spec.Fields = append(spec.Fields, field); f.Default != nil {
			spec.DefaultConfig[f.Name] = f.Default
		}
	}
	return spec
}

var schemaTypes = map[nodespec.Type]string{
	nodespec.Number: "number", nodespec.Integer: "integer", nodespec.Boolean: "boolean", nodespec.List: "array", nodespec.Object: "object", nodespec.Map: "object",
}

func schemaOfType(t nodespec.Type) map[string]any {
	if t == nodespec.JSON {
		return map[string]any{}
	}
	return map[string]any{"type": cmp.Or(schemaTypes[t], "string")}
}

func schemaOf(fields []nodespec.Field) map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, f := range fields {
		schema := schemaOfType(f.Type)
		schema["description"] = cmp.Or(f.Description, f.Label)
		var choices []string
		for _, option := range f.Options {
			choices = append(choices, option.Value)
		}
		switch {
		case choices != nil:
			schema["enum"] = choices
		case f.Fields != nil:
			schema["items"] = schemaOf(f.Fields)
		case f.Type == nodespec.List:
			schema["items"] = schemaOfType(f.Item)
		}
		if properties[f.Name] = schema; f.Required {
			required = append(required, f.Name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required}
}
