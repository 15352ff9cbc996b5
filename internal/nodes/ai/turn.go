package ai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/plugins/hooks"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
)

// turn is one call of a node.
type turn struct {
	Services
	config
	call    *catalog.Call
	isAgent bool

	provider llm.Provider
	schema   *toolspec.Schema
	tools    toolbox
	masker   *secrets.Masker
	notes    transcript

	hooks               []hooks.Hook
	hooked              hooked
	answered, concluded bool
}

func (t *turn) take(ctx context.Context) (catalog.Outcome, error) {
	if err := t.prepare(ctx); err != nil {
		return catalog.Outcome{}, err
	}
	if n := len(t.notes); n > 0 && t.notes[n-1].Final {
		if err := t.remember(); err != nil {
			return catalog.Outcome{}, err
		}
		return t.output()
	}
	n, err := t.reason(ctx)
	if err != nil {
		return catalog.Outcome{}, err
	}
	if len(n.Calls) == 0 && !n.Final {
		if err := t.judge(n); err != nil {
			return catalog.Outcome{}, err
		}
	}
	if err := t.checkLimits(n.Final); err != nil && !t.hooked.Aborted {
		return catalog.Outcome{}, catalog.Permanent(err)
	}
	if n.Final {
		t.conclude(ctx, n)
	}
	if n.Hooks = t.hooked; t.hooked.Aborted && t.schema != nil {
		return catalog.Outcome{}, catalog.Permanent(fmt.Errorf("a hook stopped the agent: %s", n.Text))
	}
	// An answer that is to be remembered is journaled first, so that a crash cannot make the two differ.
	if n.Final && (t.MemoryKey == "" || t.hooked.Aborted) {
		return t.output()
	}
	var items []catalog.ToolCall
	for i := range n.Calls {
		if !t.admit(ctx, &n.Calls[i]) {
			continue
		}
		if item, runs := t.tools.dispatch(&n.Calls[i]); runs {
			n.Calls[i].Pass, items = new(len(items)), append(items, item)
		}
	}
	n.Hooks = t.hooked
	passes := &catalog.Passes{Concurrency: len(items)}
	if passes.Items, err = value.Of(items); err == nil {
		passes.Note, err = value.Of(n)
	}
	return catalog.Outcome{Passes: passes}, err
}

// reason adds this turn's note: the model's answer, or the reply of a hook in its place.
func (t *turn) reason(ctx context.Context) (n *note, err error) {
	if reply := t.beforeModel(ctx); reply != "" {
		n = &note{}
		t.abort(n, reply)
	} else if n, err = t.ask(ctx); err != nil {
		return nil, err
	}
	n.Hooks = t.hooked
	if t.notes, t.answered = append(t.notes, n), true; !t.hooked.Aborted {
		t.afterModel(ctx, n)
	}
	return n, nil
}

func (t *turn) prepare(ctx context.Context) (err error) {
	if t.provider, err = t.Providers.Find(t.ProviderID); err != nil {
		return catalog.Permanent(err)
	}
	t.call.Conceal(t.provider.APIKey)
	if t.Model = cmp.Or(t.Model, t.provider.Model); t.Model == "" {
		return catalog.Permanent(fmt.Errorf("model: choose one, or give the provider %s a default model", t.provider.Name))
	}
	if strings.TrimSpace(t.Prompt) == "" {
		return catalog.Permanent(errors.New("prompt: is empty"))
	}
	if t.OutputSchema.Len() > 0 {
		if t.schema, err = toolspec.Compile(t.OutputSchema); err != nil {
			return catalog.Permanent(fmt.Errorf("outputSchema: is %w", err))
		}
	}
	if t.notes, err = readTranscript(t.call.Wake); err != nil {
		return err
	}
	if t.EnableSkills {
		t.tools.skills = t.Skills()
	}
	err = t.tools.define(ctx, t.call.Tools())
	if t.isAgent && t.Plugins != nil {
		t.hooks = t.Plugins().Hooks(t.call.Runtime)
	}
	t.resumeHooks()
	// Last, since rendering a tool's config may have named further secrets.
	t.masker = secrets.NewMasker(t.call.Secrets())
	return err
}

func (t *turn) ask(ctx context.Context) (*note, error) {
	history, upTo, err := t.recall(ctx)
	if err != nil {
		return nil, err
	}
	req := &llm.Request{
		Model: t.Model, System: t.masker.Text(t.system()), Messages: append(history, t.messages()...), Tools: t.tools.shown(t.masker),
		Temperature: t.Temperature, MaxTokens: t.MaxTokens, Parameters: t.Parameters, Retries: t.MaxRetries, Stream: t.call.Stream,
	}
	if t.schema != nil {
		req.Schema = t.masker.Value(t.OutputSchema)
	}
	model := []value.Member{text("provider", t.provider.Name), text("model", t.Model)}
	t.announce("llm:pre-call", model...)
	answer, err := t.Providers.Complete(ctx, t.provider, req)
	if err == nil {
		t.announce("llm:post-call", append(model, member("tokensIn", value.Int(answer.Usage.Prompt)), member("tokensOut", value.Int(answer.Usage.Completion)))...)
	}
	switch {
	case err != nil:
		return nil, err
	case answer.Refusal != "":
		return nil, catalog.Permanent(fmt.Errorf("the model refused: %s", answer.Refusal))
	case answer.CutOff && t.MaxTokens > 0:
		return nil, catalog.Permanent(fmt.Errorf("max_tokens: the answer was cut off at %d tokens; raise the limit", t.MaxTokens))
	case answer.CutOff:
		return nil, catalog.Permanent(errors.New("max_tokens: the answer was cut off at the provider's limit; set a higher one, or ask for less"))
	case len(answer.Calls) > 0 && !t.isAgent:
		return nil, fmt.Errorf("the model called the tool %q, but a prompt has no tools; use llm:agent", answer.Calls[0].Name)
	}
	n := &note{Text: answer.Text, Reasoning: answer.Reasoning, Usage: answer.Usage, Native: answer.Native, Origin: answer.Origin, Memory: upTo}
	for _, call := range answer.Calls {
		n.Calls = append(n.Calls, notedCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return n, nil
}

func (t *turn) system() string {
	parts := []string{t.System, t.tools.skillsPrompt()}
	if t.schema != nil {
		parts = append(parts, "Give your final answer as JSON and nothing else. It must fit this JSON Schema:\n"+t.OutputSchema.JSON())
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n\n")
}

// messages is this step's part of the conversation, as the model is shown it.
func (t *turn) messages() []llm.Message {
	messages := append([]llm.Message{{Role: llm.User, Text: t.masker.Text(t.Prompt)}}, t.notes.messages(t.masker)...)
	if t.answered {
		return messages
	}
	return append(messages, injected(t.hooked.Before, t.masker.Text)...)
}

// judge takes a turn without calls as the last, or asks for a repair.
func (t *turn) judge(n *note) error {
	var fault error
	if strings.TrimSpace(n.Text) == "" {
		fault, n.Repair = errors.New("the model's answer is empty"), "Your answer was empty. Please give your answer."
	} else if _, err := t.structured(n.Text); err != nil {
		fault = fmt.Errorf("outputSchema: the model's answer does not fit: %w; the answer was: %s", err, clip(t.masker.Text(n.Text), 500))
		n.Repair = fmt.Sprintf("Your answer does not fit the JSON Schema: %s\nAnswer again, with the corrected JSON and nothing else.", clip(err.Error(), 2000))
	}
	if n.Final = fault == nil; t.notes.repairs() > t.MaxRepairs {
		return fault
	}
	return nil
}

var fenced = regexp.MustCompile("(?s)^```[a-zA-Z]*\\s*(.*?)```$")

// structured reads an answer as data. It is absent if the node has no schema.
func (t *turn) structured(answer string) (value.Value, error) {
	if t.schema == nil {
		return value.Value{}, nil
	}
	answer = strings.TrimSpace(answer)
	if match := fenced.FindStringSubmatch(answer); match != nil {
		answer = match[1]
	}
	parsed, err := value.Parse([]byte(answer))
	if err == nil {
		err = t.schema.Check(parsed)
	}
	return parsed, err
}

// checkLimits runs before a turn's tools, so that none takes effect without the model hearing of it.
func (t *turn) checkLimits(final bool) error {
	switch used := t.notes.usage().Total; {
	case t.MaxTotalTokens > 0 && used > t.MaxTotalTokens:
		return fmt.Errorf("maxTotalTokens: %d tokens are used, and the limit is %d", used, t.MaxTotalTokens)
	case t.MaxTotalTokens > 0 && used == 0:
		return fmt.Errorf("maxTotalTokens: the provider %s does not report its usage, so the limit cannot be kept", t.provider.Name)
	case !final && t.isAgent && len(t.notes) >= t.MaxTurns:
		return fmt.Errorf("maxTurns: the model has not finished, and the limit is %d", t.MaxTurns)
	}
	return nil
}

func (t *turn) output() (catalog.Outcome, error) {
	last := t.notes[len(t.notes)-1]
	structured, err := t.structured(last.Text)
	if err != nil {
		return catalog.Outcome{}, err
	}
	usage, err := value.Of(t.notes.usage())
	calls, results := t.notes.calls()
	maxTokens := value.Null
	if t.MaxTokens > 0 {
		maxTokens = value.Int(t.MaxTokens)
	}
	output := []value.Member{text("content", last.Text)}
	if t.schema != nil {
		output = append(output, member("structured", structured))
	}
	if last.Reasoning != "" {
		output = append(output, text("reasoning", last.Reasoning))
	}
	output = append(output,
		text("status", "completed"), member("usage", usage), member("turns", value.Int(len(t.notes))),
		text("providerId", t.provider.Name), text("providerName", t.provider.Name), text("providerType", t.provider.Type),
		text("model", t.Model), text("prompt", t.Prompt), member("temperature", t.Temperature), member("max_tokens", maxTokens),
		member("toolCalls", calls),
	)
	if t.isAgent {
		output = append(output, member("toolResults", results), member("tools", value.Strings(t.tools.names)), member("skillsEnabled", value.Bool(t.EnableSkills)))
	}
	if effects := t.notes.effects(); err == nil && effects != nil {
		var listed value.Value
		listed, err = value.Of(effects)
		output = append(output, member("hooks", listed))
	}
	if t.EnableSkills {
		output = append(output, member("skills", value.Strings(t.tools.skillNames())))
	}
	return catalog.Outcome{Output: value.Object(output...)}, err
}
