// Package llm talks to language models: it keeps the providers, and turns one
// neutral conversation into each provider's dialect and back.
//
// The official SDKs carry the requests, with their authentication and backoff.
// Bodies are exact JSON and not the SDKs' types, which would round numbers and
// drop the fields that a provider needs back.
package llm

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/value"
)

// Role says who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role  Role   `json:"role"`
	Text  string `json:"text,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// Native is an assistant's message as its provider needs it back. It is sent
	// only to the provider and model that Origin names.
	Native value.Value `json:"native,omitzero"`
	Origin string      `json:"origin,omitempty"`
	// CallID and Failed belong to a tool's result.
	CallID string `json:"call_id,omitempty"`
	Failed bool   `json:"failed,omitzero"`
}

// Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is an object or, if the model wrote anything else, that text as a string.
	Arguments value.Value `json:"arguments"`
}

// Tool is a function that a model may call.
type Tool struct {
	Name, Description string
	Parameters        value.Value
}

// Request asks for one turn.
type Request struct {
	Model, System string
	Messages      []Message
	Tools         []Tool
	// Temperature is sent unless it is absent, and MaxTokens unless it is 0.
	Temperature value.Value
	MaxTokens   int
	// Schema is what the answer must fit, for the providers that can enforce it.
	Schema value.Value
	// Parameters are further keys of the request's body.
	Parameters value.Value
	Retries    int
	// Stream gets the answer's text as it arrives.
	Stream func(text string)
}

// Answer is a model's turn.
type Answer struct {
	Message
	Reasoning string
	Usage     Usage
	// CutOff means that the model ran into its limit on tokens.
	CutOff bool
	// Refusal says why the model or its provider would not answer.
	Refusal string
}

// Usage counts tokens.
type Usage struct {
	Prompt     int64 `json:"prompt_tokens"`
	Completion int64 `json:"completion_tokens"`
	Total      int64 `json:"total_tokens"`
}

// Plus adds two counts.
func (u Usage) Plus(other Usage) Usage {
	return Usage{u.Prompt + other.Prompt, u.Completion + other.Completion, u.Total + other.Total}
}

// addCall makes a call of what the model wrote, with an id that no other call of the turn has.
func (m *Message) addCall(id, name, arguments string) Call {
	if id == "" || slices.ContainsFunc(m.Calls, func(c Call) bool { return c.ID == id }) {
		id = "call_" + rand.Text()
	}
	parsed, err := value.Parse([]byte(cmp.Or(strings.TrimSpace(arguments), "{}")))
	if err == nil && parsed.Kind() == value.KindNull {
		parsed = value.EmptyObject
	} else if parsed.Kind() != value.KindObject {
		parsed = value.String(arguments)
	}
	m.Calls = append(m.Calls, Call{id, name, parsed})
	return m.Calls[len(m.Calls)-1]
}

// echo gives the name and arguments in a form that providers take back, since
// they refuse a whole request over their own model's malformed call.
func (c Call) echo() (name string, arguments value.Value) {
	if c.Arguments.Kind() != value.KindObject {
		return toolspec.Adapt(c.Name), value.EmptyObject
	}
	return toolspec.Adapt(c.Name), c.Arguments
}

func member(name string, v value.Value) value.Member { return value.Member{Name: name, Value: v} }
func text(name, s string) value.Member               { return member(name, value.String(s)) }

func count(v value.Value) int64 {
	n, _ := v.Int64()
	return n
}
