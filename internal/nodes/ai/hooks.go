package ai

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/plugins/hooks"
	"github.com/emerald-flow/emerald/internal/value"
)

// Plugins are those that hook into an agent, or listen to it.
type Plugins interface {
	Hooks(run catalog.Runtime) []hooks.Hook
	Announce(eventType string, fields func() value.Value)
}

// hooked is what hooks did in one turn. It is journaled with the turn, so that a recovered run asks none again.
type hooked struct {
	Effects []hooks.Effect `json:"effects,omitempty"`
	// Input replaces the prompt.
	Input *string `json:"input,omitempty"`
	// Before and After are messages that stand before the model's answer, and after its tools' results.
	Before  []value.Value `json:"before,omitempty"`
	After   []value.Value `json:"after,omitempty"`
	State   value.Value   `json:"state,omitzero"`
	Aborted bool          `json:"aborted,omitzero"`
}

func injected(added []value.Value, mask func(string) string) (messages []llm.Message) {
	for _, message := range added {
		// Not every provider takes a system message in the middle of a conversation.
		if content := cmp.Or(message.Get("content"), message).Text(); content != "" {
			messages = append(messages, llm.Message{Role: llm.User, Text: mask(content)})
		}
	}
	return messages
}

func (t *turn) announce(eventType string, fields ...value.Member) {
	if t.Plugins != nil {
		masker := t.masker
		t.Plugins().Announce(eventType, func() value.Value { return masker.Value(value.Object(fields...)) })
	}
}

func (t *turn) session() []value.Member {
	step := t.call.Identity()
	return []value.Member{text("sessionId", step.Run), text("turnId", step.StepKey)}
}

// stage runs the hooks, and keeps what they did.
func (t *turn) stage(ctx context.Context, stage hooks.Stage, fields ...value.Member) hooks.Outcome {
	if len(t.hooks) == 0 {
		return hooks.Outcome{}
	}
	var messages []value.Value
	for _, message := range t.messages() {
		messages = append(messages, value.Object(text("role", string(message.Role)), text("content", message.Text)))
	}
	calls, _ := t.notes.calls()
	state := value.Object(append(t.session(),
		member("tokensUsed", value.Int(t.notes.usage().Total)), member("costUsd", value.Int(0)), member("toolCallsMade", value.Int(calls.Len())),
		text("userMessage", t.Prompt), text("agentName", t.call.Identity().Node), text("model", t.Model),
	)...)
	moment := value.Object(append(t.session(), member("state", value.Merge(state, t.hooked.State)), text("input", t.Prompt), member("messages", value.Array(messages...)))...)
	o := hooks.Run(ctx, t.hooks, stage, t.masker.Value(moment.With(fields...)))
	t.hooked.Effects, t.hooked.State = append(t.hooked.Effects, o.Effects...), value.Merge(t.hooked.State, o.State)
	if t.answered {
		t.hooked.After = append(t.hooked.After, o.Injected...)
	} else {
		t.hooked.Before = append(t.hooked.Before, o.Injected...)
	}
	for _, effect := range o.Effects {
		t.call.Log(fmt.Sprintf("hook of %s at %s: %s %s", effect.Plugin, effect.Stage, effect.Type, clip(t.masker.Text(effect.Value.Text()), 500)))
	}
	return o
}

// resumeHooks takes up what hooks did in earlier turns.
func (t *turn) resumeHooks() {
	if len(t.notes) == 0 {
		if len(t.hooks) > 0 {
			t.hooked.State = value.Object(text("startedAt", t.call.Now().UTC().Format("2006-01-02T15:04:05.000Z")))
		}
		return
	}
	if input := t.notes[0].Hooks.Input; input != nil {
		t.Prompt = *input
	}
	t.hooked.State = t.notes[len(t.notes)-1].Hooks.State
}

// beforeModel gives the reply of a hook that aborts, or nothing.
func (t *turn) beforeModel(ctx context.Context) (abort string) {
	if len(t.notes) > 0 {
		t.afterTools(ctx, t.notes[len(t.notes)-1])
		return t.stage(ctx, hooks.PreReason).Abort
	}
	if t.isAgent {
		t.announce("session:start", t.session()[0])
		t.announce("agent:turn-start", t.session()...)
	}
	o := t.stage(ctx, hooks.PreAssess)
	if o.Modified != nil {
		t.Prompt, t.hooked.Input = *o.Modified, o.Modified
	}
	assessment := member("assessment", value.Object(text("decision", "direct"), member("tools", value.Strings(t.tools.names))))
	for _, stage := range []hooks.Stage{hooks.PostAssess, hooks.PreLLM, hooks.PreReason} {
		if o.Abort == "" {
			o = t.stage(ctx, stage, assessment)
		}
	}
	return o.Abort
}

// afterModel lets hooks change or stop an answer.
func (t *turn) afterModel(ctx context.Context, n *note) {
	o := t.stage(ctx, hooks.PostReason, text("currentLLMResponse", n.Text))
	if o.Modified != nil {
		n.rewrite(*o.Modified)
	}
	if o.Abort != "" {
		t.abort(n, o.Abort)
	}
}

func (t *turn) abort(n *note, reply string) {
	n.rewrite(reply)
	n.Reasoning, n.Calls, n.Final, t.hooked.Aborted = "", nil, true, true
}

// rewrite drops the provider's own form of the answer, which would be sent in place of the new text.
func (n *note) rewrite(text string) {
	if text != n.Text {
		n.Text, n.Native, n.Origin = text, value.Value{}, ""
	}
}

// toolCall names a tool as its plugin or server does, whatever the model calls it.
func (t *turn) toolCall(call *notedCall) (name string, described value.Member) {
	name = call.Name
	if i := slices.Index(t.tools.names, call.Name); i >= 0 {
		name = t.tools.tools[i].Name
	}
	return name, member("toolCall", value.Object(text("toolName", name), text("name", name), member("args", call.Arguments)))
}

// admit reports whether the hooks let a call through, and otherwise writes why not into it.
func (t *turn) admit(ctx context.Context, call *notedCall) bool {
	name, described := t.toolCall(call)
	if call.Error = t.stage(ctx, hooks.PreTool, described).Abort; call.Error != "" {
		call.Blocked = true
		return false
	}
	t.announce("tool:pre-execute", text("toolName", name), member("args", call.Arguments))
	return true
}

func (t *turn) afterTools(ctx context.Context, n *note) {
	for i := range n.Calls {
		call := &n.Calls[i]
		if call.Blocked {
			continue
		}
		name, described := t.toolCall(call)
		result := value.Object(text("toolName", name), member("success", value.Bool(!call.Result.IsZero())), text("output", call.Result.Text()))
		if call.Result.IsZero() {
			result = result.With(text("error", call.Error))
		}
		t.announce("tool:post-execute", text("toolName", name), member("result", result))
		t.stage(ctx, hooks.PostTool, described, member("toolResult", result))
	}
}

// conclude runs the stages that follow the last answer.
func (t *turn) conclude(ctx context.Context, n *note) {
	if !t.hooked.Aborted {
		t.stage(ctx, hooks.PostLLM, text("currentLLMResponse", n.Text))
		o := t.stage(ctx, hooks.PreOutput, text("output", n.Text))
		if o.Modified != nil {
			n.rewrite(*o.Modified)
		}
		if o.Abort != "" {
			t.abort(n, o.Abort)
		}
	}
	if !t.hooked.Aborted {
		reflection := value.Object(member("turns", value.Int(len(t.notes))), member("repairs", value.Int(t.notes.repairs())))
		t.stage(ctx, hooks.PreReflect, text("output", n.Text))
		t.stage(ctx, hooks.PostReflect, text("output", n.Text), member("reflection", reflection))
		t.stage(ctx, hooks.PostOutput, text("output", n.Text))
	}
	t.endSession(n.Text)
}

func (t *turn) endSession(response string) {
	if t.isAgent && t.masker != nil && !t.concluded {
		t.concluded = true
		t.announce("agent:turn-end", append(t.session(), text("response", response))...)
		t.announce("session:end", t.session()[0])
	}
}

// effects is the output's list of what hooks did.
func (t transcript) effects() (all []hooks.Effect) {
	for _, n := range t {
		all = append(all, n.Hooks.Effects...)
	}
	return all
}
