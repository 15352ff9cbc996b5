package pluginapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Bundle is a [Plugin] put together from its nodes. Each map's keys are the
// IDs in Info.Nodes. A Bundle and a pointer to one serve alike.
type Bundle struct {
	Info     PluginInfo
	Actions  map[string]ActionNode
	Triggers map[string]TriggerNode // a trigger that is left out accepts any config
	Tools    map[string]ToolNode
	// TriggerRuntimeProvider is needed if the plugin has a trigger.
	TriggerRuntimeProvider TriggerRuntimeProvider
}

// Describe returns Info. An empty APIVersion stands for this package's.
func (b Bundle) Describe(context.Context) (PluginInfo, error) {
	info := b.Info
	info.APIVersion = cmp.Or(info.APIVersion, APIVersion)
	return info, nil
}

func (b Bundle) ValidateConfig(ctx context.Context, nodeID string, config json.RawMessage) error {
	for _, node := range []TriggerNode{b.Actions[nodeID], b.Tools[nodeID], b.Triggers[nodeID]} {
		if node != nil {
			return node.ValidateConfig(ctx, config)
		}
	}
	for _, spec := range b.Info.Nodes {
		if spec.ID != nodeID {
			continue
		}
		switch spec.Kind {
		case NodeKindTrigger:
			return nil
		case NodeKindTool:
			return unregistered("Tools", nodeID)
		default:
			return unregistered("Actions", nodeID)
		}
	}
	return unregistered("Info.Nodes", nodeID)
}

func (b Bundle) ExecuteAction(ctx context.Context, nodeID string, config json.RawMessage, input map[string]any) (any, error) {
	if action := b.Actions[nodeID]; action != nil {
		return action.Execute(ctx, config, input)
	}
	return nil, unregistered("Actions", nodeID)
}

func (b Bundle) ToolDefinition(ctx context.Context, nodeID string, meta ToolNodeMetadata, config json.RawMessage) (*ToolDefinition, error) {
	if tool := b.Tools[nodeID]; tool != nil {
		return tool.ToolDefinition(ctx, meta, config)
	}
	return nil, unregistered("Tools", nodeID)
}

func (b Bundle) ExecuteTool(ctx context.Context, nodeID string, config, args json.RawMessage, input map[string]any) (any, error) {
	if tool := b.Tools[nodeID]; tool != nil {
		return tool.ExecuteTool(ctx, config, args, input)
	}
	return nil, unregistered("Tools", nodeID)
}

func (b Bundle) OpenTriggerRuntime(ctx context.Context) (TriggerRuntime, error) {
	if b.TriggerRuntimeProvider == nil {
		return nil, errors.New("the plugin's Bundle has no TriggerRuntimeProvider")
	}
	return b.TriggerRuntimeProvider.OpenTriggerRuntime(ctx)
}

func unregistered(field, nodeID string) error {
	return fmt.Errorf("the plugin's Bundle.%s has no entry for %q", field, nodeID)
}
