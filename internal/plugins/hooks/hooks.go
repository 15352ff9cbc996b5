// Package hooks runs plugins' hooks at one stage of an agent's work, and says what they decided.
package hooks

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

// Limit is how long one hook may take.
const Limit = 5 * time.Second

// Stage is a moment of an agent's work.
type Stage string

// The stages.
const (
	PreAssess   Stage = "pre-assess"
	PostAssess  Stage = "post-assess"
	PreLLM      Stage = "pre-llm"
	PreReason   Stage = "pre-reason"
	PostReason  Stage = "post-reason"
	PreTool     Stage = "pre-tool"
	PostTool    Stage = "post-tool"
	PostLLM     Stage = "post-llm"
	PreOutput   Stage = "pre-output"
	PreReflect  Stage = "pre-reflect"
	PostReflect Stage = "post-reflect"
	PostOutput  Stage = "post-output"
)

var abortable = []Stage{PreAssess, PostAssess, PreLLM, PreReason, PostReason, PreTool, PreOutput}

// modifiable names the result that changes a text at a stage, and that text's key in the moment.
var modifiable = map[Stage]struct{ result, key string }{
	PreAssess: {"modifyInput", "input"}, PostReason: {"modifyLLMResponse", "currentLLMResponse"}, PreOutput: {"modifyOutput", "output"},
}

// Hook is one plugin's function.
type Hook struct {
	Plugin string
	Log    *slog.Logger
	Run    func(ctx context.Context, moment value.Value) (value.Value, error)
}

// Effect is something that a hook did, as the transcript shows it.
type Effect struct {
	Plugin string `json:"plugin"`
	Stage  Stage  `json:"stage"`
	// Type is abort, error, injectMessages, one of the three modify results, or a side effect's.
	Type  string      `json:"type"`
	Value value.Value `json:"value"`
}

// Outcome is what the hooks of one stage decided together.
type Outcome struct {
	// Abort, unless empty, is why the work must stop.
	Abort string
	// Modified is the stage's text, if a hook has changed it.
	Modified *string
	// Injected are messages, each with a role and content.
	Injected []value.Value
	// State holds the keys that hooks have set.
	State   value.Value
	Effects []Effect
}

func member(name string, v value.Value) value.Member { return value.Member{Name: name, Value: v} }

// Run calls the hooks in turn, each with what the earlier ones made of the moment.
func Run(ctx context.Context, list []Hook, stage Stage, moment value.Value) Outcome {
	o := Outcome{State: value.EmptyObject}
	moment = moment.With(member("stage", value.String(string(stage))))
	for _, hook := range list {
		record := func(kind string, v value.Value) { o.Effects = append(o.Effects, Effect{hook.Plugin, stage, kind, v}) }
		result, err := hook.call(ctx, moment.With(member("state", value.Merge(moment.Get("state"), o.State))))
		if err != nil {
			hook.Log.Warn(fmt.Sprintf("its hook failed at %s", stage), "error", err.Error())
			if record("error", value.String(err.Error())); stage == PreTool {
				o.Abort = fmt.Sprintf("the call is blocked, since a hook of the plugin %s failed: %v", hook.Plugin, err)
				return o
			}
			continue
		}
		o.State = value.Merge(o.State, result.Get("state"))
		for _, effect := range result.Get("sideEffects").Elements() {
			kind, payload := effect.Get("type").Text(), effect.Get("payload")
			switch kind {
			case "store":
				o.State = o.State.With(member(payload.Get("key").Text(), cmp.Or(payload.Get("value"), value.Null)))
			case "log", "metric", "notify":
				hook.Log.Info(kind + ": " + payload.Text())
			default:
				continue
			}
			record(kind, payload)
		}
		if injected := result.Get("injectMessages"); len(injected.List()) > 0 {
			o.Injected = append(o.Injected, injected.List()...)
			record("injectMessages", injected)
		}
		if change, ok := modifiable[stage]; ok && result.Get(change.result).Kind() == value.KindString {
			modified := result.Get(change.result)
			o.Modified, moment = new(modified.Text()), moment.With(member(change.key, modified))
			record(change.result, modified)
		}
		if abort := result.Get("abort"); abort.Kind() != value.KindNull && abort.JSON() != "false" && slices.Contains(abortable, stage) {
			o.Abort = cmp.Or(abort.Get("message").Text(), abort.Get("reason").Text(), "stopped by the plugin "+hook.Plugin)
			record("abort", abort)
			return o
		}
	}
	return o
}

func (h Hook) call(ctx context.Context, moment value.Value) (value.Value, error) {
	limited, cancel := context.WithTimeout(ctx, Limit)
	defer cancel()
	result, err := h.Run(limited, moment)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("it took more than %s", Limit)
	}
	return result, err
}
