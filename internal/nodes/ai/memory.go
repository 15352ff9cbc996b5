package ai

import (
	"context"
	"fmt"
	"slices"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// maxMemoryBytes bounds a conversation whatever its window.
const maxMemoryBytes = 1 << 20

// Store keeps conversations between runs.
type Store interface {
	State(ctx context.Context, pipeline, key string) ([]byte, error)
	ChangeState(store.StateChange) ([]byte, error)
}

// exchange is one step's prompt, turns and answer, as the model was shown them.
// Memory is cut only between exchanges, so no call loses its result.
type exchange struct {
	Number   int           `json:"number"`
	Messages []llm.Message `json:"messages"`
}

func (e exchange) size() (bytes int) {
	for _, m := range e.Messages {
		bytes += len(m.Text) + len(m.Native.JSON())
		for _, call := range m.Calls {
			bytes += len(call.Arguments.JSON())
		}
	}
	return bytes
}

// window keeps the latest exchanges that fit. If the very last does not, its
// prompt and answer are kept, so that one busy exchange does not wipe the thread.
func window(all []exchange, messages int) (kept []exchange) {
	bytes := maxMemoryBytes
	fits := func(e exchange) bool { return len(e.Messages) <= messages && e.size() <= bytes }
	for _, e := range slices.Backward(all) {
		if !fits(e) && kept == nil {
			e.Messages = []llm.Message{e.Messages[0], {Role: llm.Assistant, Text: e.Messages[len(e.Messages)-1].Text}}
		}
		if !fits(e) {
			break
		}
		kept, messages, bytes = append(kept, e), messages-len(e.Messages), bytes-e.size()
	}
	slices.Reverse(kept)
	return kept
}

// memoryLabel ties a conversation to its pipeline, node and key.
func (t *turn) memoryLabel() string {
	id := t.call.Identity()
	return fmt.Sprintf("memory %q %q %q", id.Pipeline, id.Node, t.MemoryKey)
}

// stateKey is signed, so that no key of a state node can be the same.
func (t *turn) stateKey() string { return string(t.Key.Sign(t.memoryLabel())) }

func (t *turn) openMemory(sealed []byte) (all []exchange, err error) {
	if sealed == nil {
		return nil, nil
	}
	data, err := t.Key.Open(sealed, t.memoryLabel())
	if err == nil {
		err = value.Decode(value.Trusted(string(data)), &all)
	}
	return all, err
}

// recall returns the conversation as it stood at the step's first turn, and the number of its last exchange.
func (t *turn) recall(ctx context.Context) (history []llm.Message, upTo int, err error) {
	if t.MemoryKey == "" {
		return nil, 0, nil
	}
	sealed, err := t.Store.State(ctx, t.call.Identity().Pipeline, t.stateKey())
	var all []exchange
	if err == nil {
		all, err = t.openMemory(sealed)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("read the conversation: %w", err)
	}
	if len(t.notes) > 0 {
		all = slices.DeleteFunc(all, func(e exchange) bool { return e.Number > t.notes[0].Memory })
	}
	for _, e := range window(all, t.MemoryWindow) {
		history, upTo = append(history, e.Messages...), e.Number
	}
	return history, upTo, nil
}

// remember adds the step's exchange, once however often the step runs.
func (t *turn) remember() error {
	id := t.call.Identity()
	run, _ := journal.ParseRunID(id.Run)
	added := exchange{Number: 1, Messages: t.messages()}
	_, err := t.Store.ChangeState(store.StateChange{
		Pipeline: id.Pipeline, Key: t.stateKey(), Run: run, StepKey: id.StepKey,
		Apply: func(stored []byte) (store.StateUpdate, error) {
			all, err := t.openMemory(stored)
			if err != nil {
				return store.StateUpdate{}, err
			} else if len(all) > 0 {
				added.Number = all[len(all)-1].Number + 1
			}
			kept, err := value.Of(window(append(all, added), t.MemoryWindow))
			update := store.StateUpdate{Write: true, Sealed: t.Key.Seal([]byte(kept.JSON()), t.memoryLabel()), Outcome: []byte{1}}
			if t.MemoryTTL > 0 {
				update.ExpiresAt = journal.TimeOf(t.call.Now().Add(t.MemoryTTL.Duration()))
			}
			return update, err
		},
	})
	if err != nil {
		return fmt.Errorf("remember the conversation: %w", err)
	}
	return nil
}
