package goplugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/pluginwire"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

// describe asks the plugin for its nodes, and checks them.
func (i *instance) describe(ctx context.Context) ([]driver.Node, error) {
	answer, err := i.call(ctx, methodPrefix+pluginwire.Describe, new(pluginwire.Message))
	if err != nil {
		return nil, fmt.Errorf("describe: %w", err)
	}
	i.description = answer
	return i.manifest.nodesOf(answer)
}

func (i *instance) Description() (value.Value, []string) { return i.description, []string{i.path} }

// Resident is false, since a Go plugin's lasting work belongs in its trigger runtime.
func (*instance) Resident(context.Context) bool { return false }

func (m *manifest) nodesOf(answer value.Value) ([]driver.Node, error) {
	var info pluginapi.PluginInfo
	if err := json.Unmarshal([]byte(answer.JSON()), &info); err != nil {
		return nil, driver.Faults{fmt.Sprintf("its PluginInfo cannot be read: %v", err)}
	}
	if faults := check(info, m.id); faults != nil {
		return nil, faults
	}
	nodes := make([]driver.Node, len(info.Nodes))
	for at, node := range answer.Get("nodes").Elements() {
		// The defaults are taken from the text, where no number has been rounded.
		nodes[at] = driver.Node{ID: info.Nodes[at].ID, Spec: specOf(info.Nodes[at], node.Get("default_config"))}
	}
	return nodes, nil
}

func check(info pluginapi.PluginInfo, id string) driver.Faults {
	var faults driver.Faults
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	if info.ID != id {
		fault("its PluginInfo.ID is %q, but plugin.json has the id %q; make them the same", info.ID, id)
	}
	if info.APIVersion != pluginapi.APIVersion {
		fault("its APIVersion is %q, but this server speaks %q; set it to pluginapi.APIVersion", info.APIVersion, pluginapi.APIVersion)
	}
	nodes := map[string]int{}
	for _, node := range info.Nodes {
		if nodes[node.ID]++; nodes[node.ID] == 2 {
			fault("it has duplicate nodes with the ID %q; give each its own", node.ID)
		}
		if node.ID == "" {
			fault("the node labelled %q has no ID", node.Label)
		}
		if !slices.Contains([]pluginapi.NodeKind{pluginapi.NodeKindAction, pluginapi.NodeKindTrigger, pluginapi.NodeKindTool}, node.Kind) {
			fault("node %q has the Kind %q; it must be action, trigger or tool", node.ID, node.Kind)
		}
		outputs := map[string]bool{"": true, catalog.ErrorPin: true}
		for _, output := range node.Outputs {
			if outputs[output.ID] {
				fault("node %q has an output whose ID (%q) is empty, repeated or reserved", node.ID, output.ID)
			}
			outputs[output.ID] = true
		}
		fields := map[string]bool{"": true}
		for _, field := range node.Fields {
			if fields[field.Name] {
				fault("node %q has a field whose Name (%q) is empty or repeated", node.ID, field.Name)
			}
			fields[field.Name] = true
		}
	}
	return faults
}

func specOf(node pluginapi.NodeSpec, defaultConfig value.Value) catalog.Spec {
	spec := catalog.Spec{
		Kind: catalog.Kind(node.Kind), Label: cmp.Or(node.Label, node.ID), Description: node.Description,
		Icon: cmp.Or(node.Icon, "puzzle"), Color: cmp.Or(node.Color, "#64748b"), MenuPath: node.MenuPath,
		Fields: []nodespec.Field{}, Pins: []catalog.Pin{}, Hints: []catalog.Hint{},
	}
	if spec.MenuPath == nil {
		spec.MenuPath = []string{"General"}
	}
	var defaults value.Builder
	for _, field := range node.Fields {
		spec.Fields = append(spec.Fields, fieldOf(field))
		if v := defaultOf(field); !v.IsZero() {
			defaults.Set(field.Name, v)
		}
	}
	spec.Defaults = value.Merge(defaults.Value(), defaultConfig)
	if spec.Kind == catalog.Action {
		for _, output := range node.Outputs {
			spec.Pins = append(spec.Pins, catalog.Pin{ID: output.ID, Label: cmp.Or(output.Label, output.ID), Color: output.Color})
		}
	}
	for _, hint := range node.OutputHints {
		spec.Hints = append(spec.Hints, catalog.Hint(hint))
	}
	return spec
}

var fieldTypes = map[pluginapi.FieldType]nodespec.Type{
	"":                          nodespec.String,
	pluginapi.FieldTypeString:   nodespec.String,
	pluginapi.FieldTypeTextarea: nodespec.Text,
	pluginapi.FieldTypeNumber:   nodespec.Number,
	pluginapi.FieldTypeBoolean:  nodespec.Boolean,
	pluginapi.FieldTypeSelect:   nodespec.Select,
}

func fieldOf(source pluginapi.FieldSpec) nodespec.Field {
	field := nodespec.Field{
		Name: source.Name, Label: cmp.Or(source.Label, source.Name), Description: source.Description,
		Placeholder: source.Placeholder, Required: source.Required, Type: cmp.Or(fieldTypes[source.Type], nodespec.JSON),
	}
	for _, option := range source.Options {
		field.Options = append(field.Options, nodespec.Option{Value: option.Value, Label: cmp.Or(option.Label, option.Value)})
	}
	return driver.InferContext(field)
}

func defaultOf(field pluginapi.FieldSpec) value.Value {
	switch {
	case field.DefaultBoolValue != nil:
		return value.Bool(*field.DefaultBoolValue)
	case field.DefaultNumberValue != nil:
		number, _ := value.Float(*field.DefaultNumberValue) // it came from JSON, so it is finite
		return number
	case field.DefaultStringValue == "":
		return value.Value{}
	case field.Type == pluginapi.FieldTypeJSON:
		if parsed, err := value.Parse([]byte(field.DefaultStringValue)); err == nil {
			return parsed
		}
	}
	return value.String(field.DefaultStringValue)
}
