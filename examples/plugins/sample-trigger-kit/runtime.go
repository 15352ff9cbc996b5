package main

import (
	"context"
	"log"
	"time"

	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

// runtime keeps one watcher for each subscription.
type runtime struct {
	ctx      context.Context
	stop     context.CancelFunc
	events   chan *pluginapi.TriggerEvent
	watchers map[string]watcher // snapshots come one at a time, so it needs no lock
}

type watcher struct {
	settings settings
	stop     context.CancelFunc
}

func openRuntime(ctx context.Context) (pluginapi.TriggerRuntime, error) {
	ctx, stop := context.WithCancel(ctx)
	return &runtime{ctx: ctx, stop: stop, events: make(chan *pluginapi.TriggerEvent)}, nil
}

// SendSnapshot leaves unchanged watchers alone, so that publishing one pipeline
// does not reset the others' counts.
func (r *runtime) SendSnapshot(_ context.Context, snapshot pluginapi.TriggerSubscriptionSnapshot) error {
	next := map[string]watcher{}
	for _, sub := range snapshot.Subscriptions {
		s, err := readSettings(sub.Config)
		if err != nil {
			// Returning the error would end the runtime for every pipeline.
			log.Printf("pipeline %s is not watched: %v", sub.PipelineID, err)
			continue
		}
		if old, ok := r.watchers[sub.SubscriptionID]; ok && old.settings == s {
			next[sub.SubscriptionID] = old
			delete(r.watchers, sub.SubscriptionID)
			continue
		}
		ctx, stop := context.WithCancel(r.ctx)
		next[sub.SubscriptionID] = watcher{s, stop}
		go r.watch(ctx, sub.SubscriptionID, s)
	}
	for _, old := range r.watchers {
		old.stop()
	}
	r.watchers = next
	return nil
}

func (r *runtime) watch(ctx context.Context, subscription string, s settings) {
	ticks := time.Tick(time.Duration(s.IntervalSeconds * float64(time.Second)))
	for sequence := 1; ; sequence++ {
		var now time.Time
		select {
		case now = <-ticks:
		case <-ctx.Done():
			return
		}
		payload := map[string]any{"message": s.Message, "sequence": sequence, "fired_at": now.UTC()}
		select {
		case r.events <- &pluginapi.TriggerEvent{SubscriptionID: subscription, Payload: payload}:
		case <-ctx.Done():
			return
		}
	}
}

func (r *runtime) Recv(context.Context) (*pluginapi.TriggerEvent, error) {
	select {
	case event := <-r.events:
		return event, nil
	case <-r.ctx.Done():
		return nil, r.ctx.Err()
	}
}

func (r *runtime) Close() error {
	r.stop()
	return nil
}
