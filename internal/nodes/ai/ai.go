// Package ai holds the nodes that ask a language model. One call of such a node
// is one turn: it journals only itself, and the next rebuilds the conversation.
package ai

import (
	"context"
	"regexp"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/skills"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// Services are what the nodes use.
type Services struct {
	Providers *llm.Providers
	Store     Store
	Key       *secrets.Key
	Skills    func() *skills.Library
	// Plugins may be nil.
	Plugins func() Plugins
}

// config is that of both nodes. A prompt's form leaves out agentFields.
type config struct {
	ProviderID     string        `json:"providerId" label:"Provider" lookup:"options" placeholder:"The default provider"`
	Model          string        `json:"model" lookup:"options" placeholder:"The provider's model"`
	System         string        `json:"system" label:"System prompt" type:"text"`
	Prompt         string        `json:"prompt" type:"text" is:"required" placeholder:"{{input.message}}"`
	EnableSkills   bool          `json:"enableSkills" label:"Use skills" doc:"The model sees each skill's name and description, and loads those that it needs."`
	OutputSchema   value.Value   `json:"outputSchema" type:"object" doc:"A JSON Schema. The answer must fit it, and is output as structured."`
	MemoryKey      string        `json:"memoryKey" label:"Conversation key" placeholder:"{{trigger.conversation}}" doc:"Runs with the same key continue one conversation. Left blank, nothing is remembered."`
	MemoryWindow   int           `json:"memoryWindow" label:"Messages to remember" default:"40" min:"1" max:"1000" is:"advanced"`
	MemoryTTL      nodespec.Span `json:"memoryTtl" label:"Forget after" default:"30d" is:"advanced" doc:"Counted from a conversation's last message."`
	Temperature    value.Value   `json:"temperature" type:"number" min:"0" max:"2" is:"advanced" doc:"Left blank, the model's own applies."`
	MaxTokens      int           `json:"max_tokens" label:"Most tokens in one answer" min:"1" is:"advanced" doc:"An answer that is cut off fails the node."`
	MaxTurns       int           `json:"maxTurns" label:"Most turns" default:"25" min:"1" max:"1000" is:"advanced"`
	MaxTotalTokens int64         `json:"maxTotalTokens" label:"Most tokens in all" min:"1" is:"advanced" doc:"Counts what is sent and received in all turns."`
	MaxRepairs     int           `json:"maxRepairs" label:"Most repairs" default:"1" min:"0" max:"10" is:"advanced" doc:"How often the model is asked again after an answer that is empty or does not fit the schema."`
	MaxRetries     int           `json:"maxRetries" label:"Most retries of a request" default:"4" min:"0" max:"20" is:"advanced" doc:"After a status of 429 or 5xx, or a lost connection, with growing pauses."`
	Parameters     value.Value   `json:"parameters" type:"object" is:"advanced" doc:"Further keys of the provider's request, such as top_p or reasoning_effort."`
}

var agentFields = []string{"enableSkills", "maxTurns"}

const color = "#ec4899"

// Nodes returns the package's nodes.
func Nodes(s Services) []*catalog.Node {
	prompt := s.define(catalog.Spec{
		Type: "llm:prompt", Label: "Prompt", Icon: "sparkles", Description: "Ask a language model, and get its answer as text or as checked JSON.",
	})
	prompt.Fields = slices.DeleteFunc(slices.Clone(prompt.Fields), func(f nodespec.Field) bool { return slices.Contains(agentFields, f.Name) })
	return []*catalog.Node{prompt, s.define(catalog.Spec{
		Type: "llm:agent", Label: "Agent", Icon: "bot", ToolPin: "tool",
		Description: "Let a language model work on a task with the tools that hang on its Tool pin.",
		Hints:       []catalog.Hint{{Expression: "input.toolResults", Label: "Each tool call and its result"}},
	})}
}

func (s Services) define(spec catalog.Spec) *catalog.Node {
	spec.Color = color
	spec.Hints = append([]catalog.Hint{
		{Expression: "input.content", Label: "The answer"},
		{Expression: "input.structured", Label: "The answer as data, if there is an output schema"},
		{Expression: "input.usage.total_tokens", Label: "The tokens used"},
	}, spec.Hints...)
	node := catalog.Node{Spec: spec, Effect: catalog.Always(catalog.Repeatable), Validate: s.validate, Lookup: s.lookUp}
	return catalog.Define(node, func(ctx context.Context, call *catalog.Call, c config) (catalog.Outcome, error) {
		t := &turn{Services: s, config: c, call: call, isAgent: spec.ToolPin != ""}
		outcome, err := t.take(ctx)
		if err != nil {
			t.endSession("")
		}
		return outcome, err
	})
}

func (s Services) validate(_ context.Context, written value.Value) (problems []catalog.Problem) {
	// Only a warning, since a pipeline may be written before its provider is there.
	if name := written.Get("providerId"); !hasTemplate(name) {
		if _, err := s.Providers.Find(name.Text()); err != nil {
			problems = append(problems, catalog.Problem{Field: "providerId", Message: err.Error(), Warning: true})
		}
	}
	if schema := written.Get("outputSchema"); schema.Kind() == value.KindObject && !hasTemplate(schema) {
		if _, err := toolspec.Compile(schema); err != nil {
			problems = append(problems, catalog.Problem{Field: "outputSchema", Message: "is " + err.Error()})
		}
	}
	return problems
}

func hasTemplate(written value.Value) bool { return templateMark.MatchString(written.JSON()) }

var templateMark = regexp.MustCompile(`\{\{|<<`)

func (s Services) lookUp(ctx context.Context, field string, written value.Value) (options []nodespec.Option, err error) {
	var names []string
	if field == "providerId" {
		for _, p := range s.Providers.List() {
			names = append(names, p.Name)
		}
	} else {
		p, err := s.Providers.Find(written.Get("providerId").Text())
		if err == nil {
			names, err = s.Providers.Models(ctx, p)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		options = append(options, nodespec.Option{Value: name, Label: name})
	}
	return options, nil
}

func member(name string, v value.Value) value.Member { return value.Member{Name: name, Value: v} }
func text(name, s string) value.Member               { return member(name, value.String(s)) }
