package ai

import (
	"fmt"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
)

// maxResultBytes is how much of one tool's result a model is shown.
const maxResultBytes = 256 << 10

// note is what the journal keeps of one turn. The API shows it as a step's round.
type note struct {
	Text      string      `json:"text"`
	Reasoning string      `json:"reasoning,omitempty"`
	Calls     []notedCall `json:"calls,omitempty"`
	// Repair is what the model was told about an answer that would not do.
	Repair string    `json:"repair,omitempty"`
	Final  bool      `json:"final,omitzero"`
	Usage  llm.Usage `json:"usage"`
	Hooks  hooked    `json:"hooks,omitzero"`

	Native value.Value `json:"native"`
	Origin string      `json:"origin"`
	// Memory is the number of the last remembered exchange that the step sees.
	Memory int `json:"memory,omitzero"`
}

// notedCall has a Pass if a node runs it, and otherwise its Result or Error at once.
type notedCall struct {
	ID        string      `json:"id"`
	Name      string      `json:"name"`
	Arguments value.Value `json:"arguments"`
	// Tool is the tool's own name, where the model knows it by another.
	Tool string `json:"tool,omitempty"`
	Node string `json:"node,omitempty"`
	// Pass counts from the round's first.
	Pass   *int        `json:"pass,omitempty"`
	Result value.Value `json:"result,omitzero"`
	Error  string      `json:"error,omitempty"`
	// Blocked is set if a hook kept the call from running.
	Blocked bool `json:"blocked,omitzero"`
}

func (c *notedCall) call() llm.Call { return llm.Call{ID: c.ID, Name: c.Name, Arguments: c.Arguments} }

// transcript is a step's turns.
type transcript []*note

// readTranscript gives each call the result of its pass.
func readTranscript(wake *catalog.Wake) (transcript, error) {
	if wake == nil {
		return nil, nil
	}
	notes, pass := make(transcript, len(wake.Notes)), 0
	for i, stored := range wake.Notes {
		if err := value.Decode(stored, &notes[i]); err != nil {
			return nil, fmt.Errorf("read turn %d: %w", i+1, err)
		}
		for j := range notes[i].Calls {
			if call := &notes[i].Calls[j]; call.Pass != nil {
				call.Result, call.Error = wake.Results[pass].Get("result"), wake.Results[pass].Get("error").Text()
				pass++
			}
		}
	}
	return notes, nil
}

func (t transcript) messages(masker *secrets.Masker) (messages []llm.Message) {
	for _, n := range t {
		messages = append(messages, injected(n.Hooks.Before, masker.Text)...)
		said := llm.Message{Role: llm.Assistant, Text: n.Text, Native: n.Native, Origin: n.Origin}
		for i := range n.Calls {
			said.Calls = append(said.Calls, n.Calls[i].call())
		}
		if len(n.Calls) > 0 || strings.TrimSpace(n.Text) != "" { // providers refuse an empty message
			messages = append(messages, said)
		}
		for _, call := range n.Calls {
			shown, failed := call.Result, call.Result.IsZero()
			if failed {
				shown = value.Object(text("error", call.Error))
			}
			messages = append(messages, llm.Message{Role: llm.Result, CallID: call.ID, Failed: failed, Text: clip(masker.Value(shown).JSON(), maxResultBytes)})
		}
		if !n.Final {
			messages = append(messages, injected(n.Hooks.After, masker.Text)...)
		}
		if n.Repair != "" {
			messages = append(messages, llm.Message{Role: llm.User, Text: masker.Text(n.Repair)})
		}
	}
	return messages
}

// clip must come after masking, since a secret that is cut in two is no longer found.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return fmt.Sprintf("%s… [cut off: %d of %d bytes are shown]", strings.ToValidUTF8(text[:size], ""), size, len(text))
}

func (t transcript) usage() (sum llm.Usage) {
	for _, n := range t {
		sum = sum.Plus(n.Usage)
	}
	return sum
}

func (t transcript) repairs() (count int) {
	for _, n := range t {
		if n.Repair != "" {
			count++
		}
	}
	return count
}

// calls returns the output's toolCalls and toolResults.
func (t transcript) calls() (calls, results value.Value) {
	var asked, answered []value.Value
	for _, n := range t {
		for _, call := range n.Calls {
			outcome := member("result", call.Result)
			if call.Result.IsZero() {
				outcome = text("error", call.Error)
			}
			asked = append(asked, call.call().OpenAI())
			answered = append(answered, value.Object(text("tool", call.Name), member("arguments", call.Arguments), outcome))
		}
	}
	return value.Array(asked...), value.Array(answered...)
}
