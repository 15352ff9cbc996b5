package goplugin

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"google.golang.org/grpc"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/pluginwire"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

func (i *instance) OpenTriggers(ctx context.Context) (driver.TriggerStream, error) {
	stream, err := i.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, methodPrefix+pluginwire.TriggerRuntime)
	if err != nil {
		return nil, i.explain(ctx, err)
	}
	return &triggerStream{stream, func(err error) error { return i.explain(ctx, err) }}, nil
}

type triggerStream struct {
	grpc.ClientStream
	explain func(error) error
}

func (s *triggerStream) Send(all []driver.Subscription) error {
	snapshot := pluginapi.TriggerSubscriptionSnapshot{Subscriptions: make([]pluginapi.TriggerSubscription, len(all))}
	for at, sub := range all {
		snapshot.Subscriptions[at] = pluginapi.TriggerSubscription{
			SubscriptionID: sub.ID, PipelineID: sub.Pipeline, NodeType: sub.NodeType,
			NodeID: sub.Node, NodeInstanceID: sub.InstanceID, Config: json.RawMessage(sub.Config.JSON()),
		}
	}
	text, err := json.Marshal(snapshot)
	if err != nil {
		return err
	}
	return s.SendMsg(&pluginwire.Message{text})
}

func (s *triggerStream) Recv() (string, value.Value, error) {
	var message pluginwire.Message
	if err := s.RecvMsg(&message); errors.Is(err, io.EOF) {
		return "", value.Value{}, err
	} else if err != nil {
		return "", value.Value{}, s.explain(err)
	}
	event, err := parse(message[0])
	if err != nil {
		return "", event, errors.Join(driver.ErrBadEvent, err)
	}
	return event.Get("subscription_id").Text(), event.Get("payload"), nil
}
