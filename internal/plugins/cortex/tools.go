package cortex

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// modelLimit is how many characters of a tool's output a model sees.
const modelLimit = 8000

// toolbox is the part of an Instance that the three kinds share. Its
// description is {tools, notes}, with the tools that were accepted.
type toolbox struct {
	manifest    *manifest
	env         *driver.Env
	run         func(ctx context.Context, tool string, args value.Value, call *catalog.Call) (string, error)
	description atomic.Pointer[value.Value]
}

// offer takes the tools that stay within the plugin's capabilities.
func (t *toolbox) offer(definitions value.Value, notes []string) {
	var accepted []value.Value
	names := map[string]bool{"": true}
	for _, tool := range definitions.Elements() {
		name := tool.Get("name").Text()
		var lacking []string
		for _, capability := range append(tool.Get("capabilities").List(), value.String(driver.Tools)) {
			if !t.env.Access.Has(hostio.Kin(capability.Text())...) && !slices.Contains(lacking, capability.Text()) {
				lacking = append(lacking, capability.Text())
			}
		}
		switch {
		case names[name] || strings.ContainsAny(name, " \t\r\n"):
			notes = append(notes, fmt.Sprintf("the tool %q is rejected: its name is empty, repeated or has a space", name))
		case lacking != nil:
			notes = append(notes, fmt.Sprintf("the tool %q is rejected: it needs %s, which is not in effect; declare or grant it", name, strings.Join(lacking, " and ")))
		default:
			names[name], accepted = true, append(accepted, tool)
		}
	}
	t.description.Store(new(object("tools", value.Array(accepted...)).With(member("notes", value.Strings(notes)))))
}

func member(name string, v value.Value) value.Member { return value.Member{Name: name, Value: v} }
func object(name string, v value.Value) value.Value  { return value.Object(member(name, v)) }

func (t *toolbox) Nodes() []driver.Node {
	nodes, _ := t.manifest.recall(*t.description.Load()) // it cannot fail
	return nodes
}

var fieldTypes = map[string]nodespec.Type{
	"string": nodespec.String, "number": nodespec.Number, "integer": nodespec.Integer, "boolean": nodespec.Boolean, "object": nodespec.Object,
}

func (m *manifest) recall(description value.Value) ([]driver.Node, error) {
	var nodes []driver.Node
	for _, tool := range description.Get("tools").Elements() {
		name := tool.Get("name").Text()
		action := catalog.Spec{
			Kind: catalog.Action, Label: name, Description: tool.Get("description").Text(), Icon: "puzzle", Color: "#7c3aed",
			MenuPath: []string{"Plugins", m.name}, Fields: fieldsOf(tool), Defaults: value.EmptyObject, Pins: []catalog.Pin{},
			Hints: []catalog.Hint{{Expression: "input.output", Label: "Output", Description: "The tool's answer, as text"}},
		}
		twin := action
		twin.Kind, twin.Fields, twin.Hints = catalog.Tool, slices.Clone(action.Fields), []catalog.Hint{}
		for i := range twin.Fields {
			twin.Fields[i].Required, twin.Fields[i].Placeholder = false, "Filled by the model"
		}
		check := checker(action.Fields)
		nodes = append(nodes, driver.Node{ID: name, Spec: action, Check: check}, driver.Node{ID: name, Spec: twin, Check: check})
	}
	return nodes, nil
}

func fieldsOf(tool value.Value) []nodespec.Field {
	fields := []nodespec.Field{}
	for _, param := range tool.Get("params").Elements() {
		name := param.Get("name").Text()
		field := nodespec.Field{
			Name: name, Label: name, Description: param.Get("description").Text(), Required: param.Get("required").IsTrue(),
			Type: cmp.Or(fieldTypes[param.Get("type").Text()], nodespec.JSON), Placeholder: param.Get("defaultValue").Text(),
		}
		for _, choice := range param.Get("enum").Elements() {
			if field.Type.IsText() {
				field.Type, field.Options = nodespec.Select, append(field.Options, nodespec.Option{Value: choice.Text(), Label: choice.Text()})
			}
		}
		fields = append(fields, driver.InferContext(field))
	}
	return fields
}

// checker refuses a key that the tool would ignore. A tool with no params may read any.
func checker(fields []nodespec.Field) func(value.Value) []catalog.Problem {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return func(config value.Value) (problems []catalog.Problem) {
		for key := range config.Members() {
			if len(names) > 0 && !slices.Contains(names, key) {
				problems = append(problems, catalog.Problem{Field: key, Message: fmt.Sprintf("the tool has no parameter %q; it has %v", key, names)})
			}
		}
		return problems
	}
}

func (t *toolbox) tool(name string) (value.Value, error) {
	for _, tool := range t.description.Load().Get("tools").Elements() {
		if tool.Get("name").Text() == name {
			return tool, nil
		}
	}
	return value.Value{}, catalog.Permanent(fmt.Errorf("the plugin no longer has the tool %s", name))
}

// DefineTool hides the parameters that the node's config sets.
func (t *toolbox) DefineTool(_ context.Context, node, _ string, call *catalog.Call) (catalog.ToolDefinition, error) {
	tool, err := t.tool(node)
	var properties value.Builder
	var required []string
	for _, param := range tool.Get("params").Elements() {
		name := param.Get("name").Text()
		if !call.Config.Get(name).IsZero() {
			continue
		}
		var schema value.Builder
		for _, key := range []string{"type", "description", "enum", "items"} {
			if v := param.Get(key); v.Kind() != value.KindNull {
				schema.Set(key, v)
			}
		}
		if param.Get("type").Text() == "array" && param.Get("items").IsZero() {
			schema.Set("items", value.EmptyObject) // some models' APIs insist on it
		}
		if properties.Set(name, schema.Value()); param.Get("required").IsTrue() {
			required = append(required, name)
		}
	}
	parameters := object("type", value.String("object")).With(member("properties", properties.Value()))
	if required != nil {
		parameters = parameters.With(member("required", value.Strings(required)))
	}
	return catalog.ToolDefinition{Name: node, Description: tool.Get("description").Text(), Parameters: parameters}, err
}

func (t *toolbox) call(ctx context.Context, node string, call *catalog.Call, args value.Value) (string, error) {
	if _, err := t.tool(node); err != nil {
		return "", err
	}
	// What the author fixed wins over what a model sends.
	return t.run(ctx, node, value.Merge(args, call.Config.Value()), call)
}

func (t *toolbox) Execute(ctx context.Context, node string, call *catalog.Call) (value.Value, error) {
	output, err := t.call(ctx, node, call, value.EmptyObject)
	return object("output", value.String(output)), err
}

func (t *toolbox) CallTool(ctx context.Context, node string, call *catalog.Call, args value.Value) (value.Value, error) {
	output, err := t.call(ctx, node, call, args)
	if len(output) <= modelLimit {
		return value.String(output), err
	}
	output = t.env.Log.Mask(output) // half a secret would not be masked later
	characters := 0
	for at := range output {
		if characters++; characters > modelLimit {
			output = fmt.Sprintf("%s\n[cut at %d characters]", output[:at], modelLimit)
			break
		}
	}
	return value.String(output), err
}

// Notes implements driver.Noter.
func (t *toolbox) Notes() (notes []string) {
	for _, note := range t.description.Load().Get("notes").Elements() {
		notes = append(notes, note.Text())
	}
	return notes
}
