package plugins

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	queueLength  = 4096
	listenerTime = 15 * time.Second
	// farewellTime is how long a stopping server waits for its last events to be heard.
	farewellTime = time.Second
)

// hostEvents are the families of events that only the server may send.
var hostEvents = []string{"session", "tool", "llm", "agent", "config", "daemon", "run", "step"}

// posted is an event in a plugin's queue. Its fields are made only when it is delivered.
type posted struct {
	eventType string
	fields    func(listener string) value.Value
}

// audience is who takes part in what. It is replaced whole, so that reading it takes no lock.
type audience struct {
	listeners map[string][]*plugin
	hooks     []hooked
}

// gatherAudience needs the host's lock.
func (h *Host) gatherAudience() {
	a := &audience{listeners: map[string][]*plugin{}}
	for _, f := range h.listed {
		if f.format != CortexPrism || f.policy.Disabled {
			continue
		}
		var p *plugin
		if f.err == nil {
			p = h.plugins[partKey{plugin: f.ID}]
		}
		a.hooks = append(a.hooks, hooksOf(f, p)...)
		if p == nil || !f.access.Has(driver.Listener) {
			continue
		}
		p.listen.Do(func() {
			p.queue = make(chan posted, queueLength)
			h.workers.Go(p.relayEvents)
		})
		for _, eventType := range slices.Compact(slices.Sorted(slices.Values(f.Events))) {
			a.listeners[eventType] = append(a.listeners[eventType], p)
		}
	}
	h.audience.Store(a)
}

// Listens reports whether any plugin has declared an event type.
func (h *Host) Listens(eventType string) bool { return len(h.audience.Load().listeners[eventType]) > 0 }

// Announce queues an event for its listeners, and never waits. The fields are asked for later, if at all.
func (h *Host) Announce(eventType string, fields func() value.Value) {
	if h.Listens(eventType) {
		h.post(posted{eventType, func(string) value.Value { return fields() }})
	}
}

func (h *Host) post(event posted) {
	for _, p := range h.audience.Load().listeners[event.eventType] {
		select {
		case p.queue <- event:
		default:
			p.missed.Add(1)
		}
	}
}

func text(name, s string) value.Member { return value.Member{Name: name, Value: value.String(s)} }

// announceSetting shows the value to its owner alone.
func (h *Host) announceSetting(id, key string, setting value.Value) {
	h.post(posted{"config:change", func(listener string) value.Value {
		fields := value.Object(text("key", "plugins."+id+"."+key))
		if listener == id {
			return fields.With(value.Member{Name: "value", Value: setting})
		}
		return fields
	}})
}

func (h *Host) announceStatus(status string) {
	if h.opts.Only == nil && !h.opts.Asleep {
		h.Announce("daemon:status", func() value.Value { return value.Object(text("daemon", "emerald"), text("status", status)) })
	}
}

func (h *Host) emit(event value.Value) error {
	eventType := event.Get("type").Text()
	if family, _, _ := strings.Cut(eventType, ":"); eventType == "" || slices.Contains(hostEvents, family) {
		return invalid("an event needs a type of the plugin's own, and %q is not one", eventType)
	}
	h.Announce(eventType, func() value.Value { return event })
	return nil
}

// drainEvents waits a little for the queues to empty.
func (h *Host) drainEvents() {
	ctx, cancel := context.WithTimeout(h.ctx, farewellTime)
	defer cancel()
	for _, listeners := range h.audience.Load().listeners {
		for _, p := range listeners {
			reached := make(chan struct{})
			select {
			case p.queue <- posted{fields: func(string) value.Value { close(reached); return value.Null }}:
			case <-ctx.Done():
			}
			select {
			case <-reached:
			case <-ctx.Done():
			}
		}
	}
}

func (p *plugin) relayEvents() {
	for {
		select {
		case event := <-p.queue:
			p.tell(event)
		case <-p.host.ctx.Done():
			return
		}
		if missed := p.missed.Swap(0); missed > 0 {
			p.log.Warn("plugin listens too slowly, and has missed events", "events", missed)
		}
	}
}

func (p *plugin) tell(event posted) {
	fields := event.fields(p.id)
	if event.eventType == "" || p.asleep() || p.failure() != nil {
		return
	}
	masked := fields.With(text("type", event.eventType)).MapScalars(func(plain string) (string, bool) {
		masked := p.host.opts.Mask(plain)
		return masked, masked != plain
	})
	ctx, cancel := context.WithTimeout(p.host.ctx, listenerTime)
	defer cancel()
	_, err := invoke(ctx, p, func(ctx context.Context, run *running) (bool, error) {
		if extension, ok := run.Instance.(driver.Extension); ok && extension.Listens(event.eventType) {
			return true, extension.Deliver(ctx, masked)
		}
		return false, nil
	})
	if err != nil && p.host.ctx.Err() == nil {
		p.log.Warn("plugin did not hear "+event.eventType, "error", err.Error())
	}
}
