// Package trigger starts runs from outside: webhook routes, schedules and
// plugin subscriptions, each rebuilt from the published revisions.
package trigger

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/nodes/triggers"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// Subscriber is the plugin host.
type Subscriber interface {
	Subscribe(all []plugins.Subscription, fire func(ctx context.Context, id string, output value.Value) error)
}

// Options are a Service's parts and limits.
type Options struct {
	Engine  *engine.Engine
	Store   *store.Store
	Vault   *secrets.Vault
	Plugins Subscriber
	Log     *slog.Logger
	// MaxBody limits a request body that is held in memory. Files have the engine's limit.
	MaxBody int64
}

// Service listens for the triggers of the published pipelines.
type Service struct {
	Options
	routes    atomic.Pointer[routes]
	listeners listeners
	clock     clock
	running   sync.WaitGroup
	stop      context.CancelFunc
}

// New starts a service with nothing published.
func New(options Options) *Service {
	s := &Service{Options: options}
	s.routes.Store(&routes{})
	s.clock.changed = make(chan struct{}, 1)
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.running.Go(func() { s.keepTime(ctx) })
	return s
}

// Close stops schedules and subscriptions.
func (s *Service) Close() {
	s.stop()
	s.running.Wait()
	s.Plugins.Subscribe(nil, func(context.Context, string, value.Value) error { return engine.ErrStopping })
}

// Update replaces the published revisions. When it returns, no trigger of an earlier one fires.
func (s *Service) Update(live []*engine.Revision) {
	table, clashes := buildRoutes(live)
	for _, clash := range clashes {
		s.Log.Error("a webhook is not served", "problem", clash.String())
	}
	s.routes.Store(table)
	s.updateSchedules(targets(live, triggers.CronType))
	s.subscribe(live)
}

// targets lists the enabled triggers of a type, or of any type.
func targets(live []*engine.Revision, nodeType string) []engine.Target {
	var found []engine.Target
	for _, revision := range live {
		for _, task := range revision.Plan.Triggers {
			if !task.Disabled && (nodeType == "" || task.Type == nodeType) {
				found = append(found, engine.Target{Revision: revision, Trigger: task})
			}
		}
	}
	return found
}

func nameOf(target engine.Target) string {
	return target.Revision.Plan.Document.ID + "/" + target.Trigger.ID
}

// constants reads the fields of a trigger's config that hold no template.
func constants[C any](task *pipeline.Task) C {
	config, _ := catalog.Decode[C](task.Def.Fields, task.Config.Constants()) // each passed its check
	return config
}

// Handlers finds the triggers that the failure of a pipeline fires.
func Handlers(live []*engine.Revision, failed string) []engine.Target {
	return slices.DeleteFunc(targets(live, triggers.ErrorType), func(target engine.Target) bool {
		if named := constants[triggers.ErrorConfig](target.Trigger).Pipelines; len(named) > 0 {
			return !slices.Contains(named, failed)
		}
		return target.Revision.Plan.Document.ID == failed
	})
}

func (s *Service) subscribe(live []*engine.Revision) {
	var all []plugins.Subscription
	starts := map[string]engine.Start{}
	for _, target := range targets(live, "") {
		task, name := target.Trigger, nameOf(target)
		if _, ok := plugins.IDOf(task.Type); !ok {
			continue
		}
		data := &pipeline.Data{In: value.EmptyObject, Lookup: s.Vault.Get}
		config, err := task.Config.Render(data)
		if err != nil {
			s.Log.Error("a plugin's trigger is not subscribed", "trigger", name, "error", err)
			continue
		}
		s.Vault.Remember(data.Concealed)
		starts[name] = engine.Start{Target: target, Secrets: data.Concealed}
		all = append(all, plugins.Subscription{
			ID: name, Pipeline: target.Revision.Plan.Document.ID, NodeType: task.Type, NodeID: task.ID, Config: config.Value(),
		})
	}
	s.Plugins.Subscribe(all, func(ctx context.Context, id string, output value.Value) error {
		start, ok := starts[id]
		if !ok {
			return catalog.Permanent(errors.New("the trigger is no longer published"))
		}
		start.Output = output
		_, err := s.Engine.Start(ctx, start)
		if _, invalid := errors.AsType[engine.InputError](err); invalid {
			return catalog.Permanent(err)
		}
		return err
	})
}
