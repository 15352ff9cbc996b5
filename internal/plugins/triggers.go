package plugins

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	maxFirePause = 5 * time.Second
	// drainTime is how long in all the host waits for the last events of a
	// process that is being replaced. Time spent on firing them does not count.
	drainTime = 2 * time.Second
)

// Subscription is a plugin's trigger node in a published pipeline.
type Subscription struct {
	ID, Pipeline, NodeType string
	NodeID                 string // the node's id within the pipeline
	Config                 value.Value
}

// subscriptions is replaced whole, never changed.
type subscriptions struct {
	byPlugin map[string][]driver.Subscription
	owners   map[string]string // subscription id to plugin id
	fire     func(ctx context.Context, id string, output value.Value) error
}

// Subscribe replaces the subscriptions, and does not block. Each plugin's events
// reach fire one at a time, in order. While fire fails, the event is tried again
// and those behind it wait, unless the failure is a catalog.Permanent one.
func (h *Host) Subscribe(all []Subscription, fire func(ctx context.Context, id string, output value.Value) error) {
	subs := subscriptions{byPlugin: map[string][]driver.Subscription{}, owners: map[string]string{}, fire: fire}
	for _, sub := range all {
		pluginID, node, ok := splitType(sub.NodeType)
		if !ok {
			continue
		}
		if sub.Config.IsZero() {
			sub.Config = value.EmptyObject
		}
		subs.owners[sub.ID] = pluginID
		subs.byPlugin[pluginID] = append(subs.byPlugin[pluginID], driver.Subscription{
			ID: sub.ID, Pipeline: sub.Pipeline, NodeType: sub.NodeType, Node: node, InstanceID: sub.NodeID, Config: sub.Config,
		})
	}
	for _, list := range subs.byPlugin {
		slices.SortFunc(list, func(a, b driver.Subscription) int { return strings.Compare(a.ID, b.ID) })
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subs = subs
	for _, p := range h.plugins {
		nudge(p.resubscribe)
	}
}

func (h *Host) subscriptions() subscriptions {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.subs
}

// snapshot lists the plugin's subscriptions to triggers that the instance has.
func (p *plugin) snapshot(run *running) []driver.Subscription {
	return slices.DeleteFunc(slices.Clone(p.host.subscriptions().byPlugin[p.id]), func(sub driver.Subscription) bool {
		return !slices.ContainsFunc(run.Nodes(), func(node driver.Node) bool {
			return node.ID == sub.Node && node.Spec.Kind == catalog.Trigger
		})
	})
}

// relayTriggers keeps one stream open while the plugin has subscriptions. The
// old process's stream ends before the new one's opens, so nothing fires twice.
func (p *plugin) relayTriggers() {
	ctx := p.host.ctx
	for failures := 0; ctx.Err() == nil; {
		run, changed, _ := p.take()
		if run == nil && p.subscribed() {
			nudge(p.wake)
		}
		var retired <-chan struct{}
		var retry <-chan time.Time
		if run != nil {
			retired = run.retired
			p.setTriggerProblem(nil)
			if len(p.snapshot(run)) > 0 {
				began := time.Now()
				err := p.stream(run)
				if failures++; time.Since(began) > steadyAfter {
					failures = 1
				}
				if !isClosed(retired) && !isClosed(run.Done()) {
					pause := p.host.timing.pause(failures, maxPause)
					retry = time.After(pause)
					p.setTriggerProblem(fmt.Errorf("its triggers have stopped: %w", err))
					p.log.Error("plugin triggers stopped", "error", err.Error(), "retry_in", pause)
				}
			}
			run.users.Done()
		}
		select {
		case <-changed:
		case <-retired:
			failures = 0
		case <-retry:
		case <-p.resubscribe:
		case <-ctx.Done():
		}
	}
}

func (p *plugin) setTriggerProblem(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.triggerProblem = err
}

type event struct {
	subscription string
	payload      value.Value
}

// stream relays snapshots and events until the stream ends, and says why it did.
func (p *plugin) stream(run *running) error {
	ctx, cancel := context.WithCancel(p.host.ctx)
	defer cancel()
	source, ok := run.Instance.(driver.TriggerSource)
	if !ok {
		return errors.New("its runtime has none")
	}
	stream, err := source.OpenTriggers(ctx)
	if err != nil {
		return err
	}
	sending := make(chan struct{})
	go func() {
		defer close(sending)
		p.sendSnapshots(ctx, run, stream)
	}()
	defer func() { cancel(); <-sending }()

	events := make(chan event)
	go func() {
		defer close(events)
		err = p.receive(stream, events)
	}()
	retired, patience := run.retired, drainTime
	for {
		var giveUp <-chan time.Time
		waitingSince := time.Now()
		if retired == nil {
			giveUp = time.After(patience)
		}
		select {
		case <-retired:
			retired = nil
		case <-giveUp:
			cancel()
			patience = drainTime
		case e, open := <-events:
			if !open {
				return err
			}
			if retired == nil {
				patience -= time.Since(waitingSince)
			}
			p.deliver(e)
		}
	}
}

func (p *plugin) sendSnapshots(ctx context.Context, run *running, stream driver.TriggerStream) {
	var sent []driver.Subscription
	for {
		if snapshot := p.snapshot(run); !slices.EqualFunc(snapshot, sent, sameSubscription) {
			if stream.Send(snapshot) != nil {
				return // Recv has the reason
			}
			sent = snapshot
		}
		select {
		case <-p.resubscribe:
		case <-run.retired:
			_ = stream.CloseSend()
			return
		case <-ctx.Done():
			return
		}
	}
}

func sameSubscription(a, b driver.Subscription) bool {
	return a.ID == b.ID && a.Pipeline == b.Pipeline && a.NodeType == b.NodeType && a.InstanceID == b.InstanceID &&
		a.Config.JSON() == b.Config.JSON()
}

func (p *plugin) receive(stream driver.TriggerStream, events chan<- event) error {
	for {
		switch subscription, payload, err := stream.Recv(); {
		case err == nil:
			events <- event{subscription, payload}
		case errors.Is(err, driver.ErrBadEvent):
			p.log.Warn("plugin event dropped", "error", p.host.opts.Mask(err.Error()))
		case errors.Is(err, io.EOF):
			return errors.New("the plugin ended its trigger runtime")
		default:
			return err
		}
	}
}

// deliver fires an event, for as long as that takes.
func (p *plugin) deliver(e event) {
	ctx, output := p.host.ctx, eventOutput(e.subscription, e.payload)
	drop := func(reason string) {
		p.log.Warn("plugin event dropped", "subscription", p.host.opts.Mask(e.subscription), "error", reason)
	}
	for failures := 1; ctx.Err() == nil; failures++ {
		subs := p.host.subscriptions()
		if subs.owners[e.subscription] != p.id {
			drop("the plugin has no such subscription")
			return
		}
		err := subs.fire(ctx, e.subscription, output)
		if err == nil {
			return
		}
		if catalog.FailureOf(err).Permanent {
			drop(err.Error())
			return
		}
		pause := p.host.timing.pause(failures, maxFirePause)
		p.log.Warn("plugin event held back", "subscription", e.subscription, "error", err.Error(), "retry_in", pause)
		sleep(ctx, pause)
	}
	drop("the server is stopping")
}

// eventOutput is a trigger's output. No key of the payload displaces the three of its own.
func eventOutput(subscription string, payload value.Value) value.Value {
	own := value.Object(
		value.Member{Name: "triggered_by", Value: value.String("plugin")},
		value.Member{Name: "subscription_id", Value: value.String(subscription)},
		value.Member{Name: "payload", Value: payload},
	)
	return value.Merge(own, payload, own)
}
