package pluginapi_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

// Plugins' source depends on every name in this file, and their binaries on every key.
func TestTypesKeepTheirNamesAndKeys(t *testing.T) {
	for want, v := range map[string]any{
		`{"id":"p","name":"P","version":"1","api_version":"v1","nodes":[]}`: pluginapi.PluginInfo{
			ID: "p", Name: "P", Version: "1", APIVersion: pluginapi.APIVersion, Nodes: []pluginapi.NodeSpec{},
		},
		`{"id":"n","kind":"action","label":"N","description":"D","icon":"i","color":"c","menu_path":[],"default_config":{"a":1},` +
			`"fields":[{"name":"","label":"","type":""}],"outputs":[{"id":"o","label":"O","color":"c"}],` +
			`"output_hints":[{"expression":"e","label":"E","description":"D"}],"metadata":{"b":2}}`: pluginapi.NodeSpec{
			ID: "n", Kind: pluginapi.NodeKindAction, Label: "N", Description: "D", Icon: "i", Color: "c", MenuPath: []string{},
			DefaultConfig: map[string]any{"a": 1}, Fields: []pluginapi.FieldSpec{{}},
			Outputs:     []pluginapi.OutputHandle{{ID: "o", Label: "O", Color: "c"}},
			OutputHints: []pluginapi.OutputHint{{Expression: "e", Label: "E", Description: "D"}}, Metadata: map[string]any{"b": 2},
		},
		`{"name":"f","label":"F","description":"D","type":"string","required":true,"placeholder":"p","template_supported":true,` +
			`"options":[{"value":"v","label":"V"}],"default_string_value":"s","default_bool_value":false,"default_number_value":0}`: pluginapi.FieldSpec{
			Name: "f", Label: "F", Description: "D", Type: pluginapi.FieldTypeString, Required: true, Placeholder: "p", TemplateSupported: true,
			Options: []pluginapi.FieldOption{{Value: "v", Label: "V"}}, DefaultStringValue: "s", DefaultBoolValue: new(false), DefaultNumberValue: new(0.0),
		},
		`["trigger","tool"]`: []pluginapi.NodeKind{pluginapi.NodeKindTrigger, pluginapi.NodeKindTool},
		`["textarea","number","boolean","select","json"]`: []pluginapi.FieldType{
			pluginapi.FieldTypeTextarea, pluginapi.FieldTypeNumber, pluginapi.FieldTypeBoolean, pluginapi.FieldTypeSelect, pluginapi.FieldTypeJSON,
		},
		`{"node_id":"n","label":"L"}`: pluginapi.ToolNodeMetadata{NodeID: "n", Label: "L"},
		`{"type":"function","function":{"name":"n","description":"D","parameters":{}}}`: pluginapi.ToolDefinition{
			Type: "function", Function: pluginapi.ToolSpec{Name: "n", Description: "D", Parameters: map[string]any{}},
		},
		`{"subscriptions":[{"subscription_id":"s","pipeline_id":"p","node_type":"t","node_id":"n","node_instance_id":"i","config":{}}]}`: pluginapi.TriggerSubscriptionSnapshot{
			Subscriptions: []pluginapi.TriggerSubscription{
				{SubscriptionID: "s", PipelineID: "p", NodeType: "t", NodeID: "n", NodeInstanceID: "i", Config: json.RawMessage(`{}`)},
			},
		},
		`{"subscription_id":"s","payload":1}`: pluginapi.TriggerEvent{SubscriptionID: "s", Payload: 1},
	} {
		if got, err := json.Marshal(v); err != nil || string(got) != want {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
}

// named answers every call with an error that names the call.
type named struct{}

func (named) ValidateConfig(context.Context, json.RawMessage) error { return errors.New("tool config") }

func (named) ToolDefinition(context.Context, pluginapi.ToolNodeMetadata, json.RawMessage) (*pluginapi.ToolDefinition, error) {
	return nil, errors.New("tool definition")
}

func (named) ExecuteTool(context.Context, json.RawMessage, json.RawMessage, map[string]any) (any, error) {
	return nil, errors.New("tool call")
}

func TestBundleRoutesEachCallToItsNode(t *testing.T) {
	bundle := pluginapi.Bundle{
		Info: pluginapi.PluginInfo{ID: "p"},
		Actions: map[string]pluginapi.ActionNode{"a": pluginapi.ActionFunc(func(context.Context, json.RawMessage, map[string]any) (any, error) {
			return nil, errors.New("action")
		})},
		Tools: map[string]pluginapi.ToolNode{"t": named{}},
		Triggers: map[string]pluginapi.TriggerNode{"w": pluginapi.TriggerFunc(func(context.Context, json.RawMessage) error {
			return errors.New("trigger config")
		})},
		TriggerRuntimeProvider: pluginapi.TriggerRuntimeProviderFunc(func(context.Context) (pluginapi.TriggerRuntime, error) {
			return nil, errors.New("runtime")
		}),
	}
	const routed = "v1, <nil>, tool config, trigger config, action, tool definition, tool call, runtime"
	for _, plugin := range []pluginapi.Plugin{bundle, &bundle} {
		if got := callEach(t.Context(), plugin); got != routed {
			t.Errorf("got %s", got)
		}
	}
	if got := callEach(t.Context(), pluginapi.Bundle{}); strings.Count(got, "has no") != 7 {
		t.Errorf("an empty bundle gave %s", got)
	}
}

func callEach(ctx context.Context, p pluginapi.Plugin) string {
	info, _ := p.Describe(ctx)
	_, action := p.ExecuteAction(ctx, "a", nil, nil)
	_, definition := p.ToolDefinition(ctx, "t", pluginapi.ToolNodeMetadata{}, nil)
	_, tool := p.ExecuteTool(ctx, "t", nil, nil, nil)
	_, runtime := p.OpenTriggerRuntime(ctx)
	return fmt.Sprintf("%s, %v, %v, %v, %v, %v, %v, %v", info.APIVersion,
		p.ValidateConfig(ctx, "a", nil), p.ValidateConfig(ctx, "t", nil), p.ValidateConfig(ctx, "w", nil), action, definition, tool, runtime)
}
