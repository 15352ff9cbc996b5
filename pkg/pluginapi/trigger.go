package pluginapi

import (
	"context"
	"encoding/json"
)

// TriggerNode checks a trigger's config. The plugin's one [TriggerRuntime]
// does the watching.
type TriggerNode interface {
	ValidateConfig(ctx context.Context, config json.RawMessage) error
}

// TriggerFunc is a [TriggerNode] made of its one method.
type TriggerFunc func(ctx context.Context, config json.RawMessage) error

func (f TriggerFunc) ValidateConfig(ctx context.Context, config json.RawMessage) error {
	return f(ctx, config)
}

// TriggerRuntimeProvider opens a runtime when a published pipeline first uses
// one of the plugin's triggers, and again whenever that runtime has ended.
type TriggerRuntimeProvider interface {
	// OpenTriggerRuntime's context lasts as long as the runtime.
	OpenTriggerRuntime(ctx context.Context) (TriggerRuntime, error)
}

// TriggerRuntimeProviderFunc is a [TriggerRuntimeProvider] made of its one method.
type TriggerRuntimeProviderFunc func(ctx context.Context) (TriggerRuntime, error)

func (f TriggerRuntimeProviderFunc) OpenTriggerRuntime(ctx context.Context) (TriggerRuntime, error) {
	return f(ctx)
}

// TriggerRuntime watches for all of a plugin's subscriptions. SendSnapshot and
// Close may be called while Recv is waiting.
type TriggerRuntime interface {
	// SendSnapshot replaces the subscriptions of the last snapshot.
	SendSnapshot(ctx context.Context, snapshot TriggerSubscriptionSnapshot) error
	// Recv waits for the next event. An error, or a nil event, ends the runtime.
	Recv(ctx context.Context) (*TriggerEvent, error)
	// Close stops the watching. It is called once, and no snapshot follows it.
	Close() error
}

// TriggerSubscriptionSnapshot lists every trigger node of the plugin that
// stands in a published pipeline.
type TriggerSubscriptionSnapshot struct {
	Subscriptions []TriggerSubscription `json:"subscriptions"`
}

// TriggerSubscription is one trigger node in one pipeline.
type TriggerSubscription struct {
	SubscriptionID string          `json:"subscription_id"`
	PipelineID     string          `json:"pipeline_id"`
	NodeType       string          `json:"node_type"`        // trigger:plugin/<plugin id>/<node id>
	NodeID         string          `json:"node_id"`          // as in NodeSpec
	NodeInstanceID string          `json:"node_instance_id"` // as in the pipeline
	Config         json.RawMessage `json:"config"`
}

// TriggerEvent starts one run, at the subscription's node.
type TriggerEvent struct {
	SubscriptionID string `json:"subscription_id"`
	Payload        any    `json:"payload"`
}
