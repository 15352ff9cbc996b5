package cortex

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
	"github.com/emerald-flow/emerald/internal/sandbox/js"
	"github.com/emerald-flow/emerald/internal/value"
)

const scriptMemoryMB = 256

//go:embed plugins.js
var pluginsModule string

// script is a running plugin of the kind esm.
type script struct {
	child
	changed   chan struct{}
	listening sync.Map // event types
}

var _ interface {
	driver.Instance
	driver.Changer
	driver.Describer
	driver.Extension
} = (*script)(nil)

// openScript evaluates the plugin's modules, and runs none of its hooks.
func (m *manifest) openScript(ctx context.Context, env *driver.Env) (*script, error) {
	entry, err := m.locate()
	if err != nil {
		return nil, err
	}
	s := &script{changed: make(chan struct{}, 1)}
	s.manifest, s.env, s.run = m, env, s.runTool
	s.offer(value.Null, nil)
	root := hostio.Resolve(m.dir)
	if !hostio.Within(entry, root) {
		root = filepath.Dir(entry)
	}
	code, files, err := js.Bundle(js.Source{
		Dir: root, Modules: map[string]string{"cortex/plugins": pluginsModule},
		Main: fmt.Sprintf(`import { __serve } from "cortex/plugins"; import * as plugin from %s; __serve(plugin);`, value.String(entry)),
	})
	if err != nil {
		return nil, driver.Faults(strings.Split(err.Error(), "\n"))
	}
	if _, err := m.CheckHash(files[entry]); err != nil {
		return nil, err
	}
	for path := range files {
		s.watchFile(path)
	}
	if err := s.spawn(js.Language, scriptMemoryMB, s.serve); err != nil {
		return nil, err
	}
	if _, err := s.ask(ctx, js.Load, value.String(code)); err != nil {
		return nil, s.abort(ctx, err)
	}
	return s, nil
}

func (m *manifest) startScript(ctx context.Context, env *driver.Env) (driver.Instance, error) {
	s, err := m.openScript(ctx, env)
	if err != nil {
		return nil, err
	}
	if _, err := s.ask(ctx, "start", value.Bool(env.Fresh)); err != nil {
		return nil, s.abort(ctx, err)
	}
	return s, nil
}

func (m *manifest) uninstall(ctx context.Context, env *driver.Env) error {
	s, err := m.openScript(ctx, env)
	if err != nil {
		return err
	}
	defer s.end()
	_, err = s.ask(ctx, "uninstall", value.Null)
	return err
}

func (s *script) serve(method string, params value.Value) (value.Value, error) {
	switch method {
	case "identity":
		return value.Object(member("name", value.String(s.manifest.name)), member("dir", value.String(s.env.Access.Home))), nil
	case "tools":
		s.offer(params.Get("tools"), s.exportNotes(params.Get("exports")))
		select {
		case s.changed <- struct{}{}:
		default:
		}
		return value.Null, nil
	case "listen":
		s.listen(params.Get("type").Text(), params.Get("on").IsTrue())
		return value.Null, nil
	case "emit":
		if err := s.env.Access.Need(driver.Listener); err != nil {
			return value.Null, err
		}
		return value.Null, s.env.Emit(params)
	}
	return s.env.Serve(method, params)
}

func (s *script) exportNotes(exports value.Value) (notes []string) {
	needs := map[string]string{"middlewarePre": driver.PreHook, "middlewarePost": driver.PostHook}
	for _, export := range exports.Elements() {
		name := export.Text()
		if capability := needs[name]; capability != "" && !s.env.Access.Has(capability) {
			notes = append(notes, fmt.Sprintf("its %s is not called: that needs %s, which is not in effect", name, capability))
		} else if slices.Contains([]string{"providers", "preMiddleware", "postMiddleware"}, name) {
			notes = append(notes, fmt.Sprintf("it exports %s, which this server does not offer", name))
		}
	}
	return notes
}

// listen only warns of a refusal, so that a denied listener does not cost a plugin its tools.
func (s *script) listen(eventType string, on bool) {
	switch {
	case !on:
		s.listening.Delete(eventType)
	case !s.env.Access.Has(driver.Listener) || !slices.Contains(s.manifest.Events, eventType):
		s.env.Log.Print("warn", fmt.Sprintf("it will not hear %s: that needs the capability %s, and the type under events in its manifest", eventType, driver.Listener))
	default:
		s.listening.Store(eventType, true)
	}
}

func (s *script) runTool(ctx context.Context, tool string, args value.Value, call *catalog.Call) (string, error) {
	step := call.Identity()
	result, err := s.ask(ctx, "execute", value.Object(member("tool", value.String(tool)), member("args", args), member("context", value.Object(
		member("sessionId", value.String(step.Run)), member("agentId", value.String(step.Pipeline)), member("toolCallId", value.String(step.StepKey)),
	))))
	if err != nil {
		return "", err
	}
	if success := result.Get("success"); success.Kind() != value.KindBool {
		return "", catalog.Permanent(errors.New("the tool must return an object with success and output"))
	} else if success.IsTrue() {
		return result.Get("output").Text(), nil
	}
	info, message := result.Get("errorInfo"), "the tool failed, and did not say why"
	for _, said := range []value.Value{result.Get("output"), info.Get("message"), result.Get("error")} {
		if said.Text() != "" {
			message = said.Text()
		}
	}
	if advice := info.Get("suggestedAction").Text(); advice != "" {
		message += "; " + advice
	}
	return "", &catalog.Failure{Err: driver.Refusal(s.env.Log.Clip(message)), Permanent: info.Get("retryable").JSON() == "false"}
}

func (s *script) Changed() <-chan struct{} { return s.changed }

// Stuck is always true: an abandoned call was stopped halfway, or still has work pending.
func (*script) Stuck(bool) bool { return true }

func (s *script) Resident(ctx context.Context) bool {
	hears := slices.ContainsFunc(s.manifest.Events, s.Listens)
	if hears || s.env.Access.Has(driver.PreHook, driver.PostHook) {
		return true
	}
	busy, err := s.ask(ctx, "busy", value.Null)
	return err != nil || busy.IsTrue()
}

func (s *script) Hook(ctx context.Context, hook string, moment value.Value) (value.Value, error) {
	return s.ask(ctx, "hook", value.Object(member("hook", value.String(hook)), member("moment", moment)))
}

func (s *script) Listens(eventType string) bool {
	_, listens := s.listening.Load(eventType)
	return listens
}

func (s *script) Deliver(ctx context.Context, event value.Value) error {
	_, err := s.ask(ctx, "event", event)
	return err
}

func (s *script) Reconfigure(ctx context.Context, key string, setting value.Value) (bool, error) {
	taken, err := s.ask(ctx, "reconfigure", value.Object(member("key", value.String(key)), member("value", setting)))
	return taken.IsTrue(), err
}

func (s *script) Command(ctx context.Context, name string, options value.Value) (string, error) {
	printed, err := s.ask(ctx, "command", value.Object(member("name", value.String(name)), member("options", options)))
	return printed.Text(), err
}
