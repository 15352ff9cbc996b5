package triggers

import (
	"crypto/rand"
	"errors"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

var chatSample = value.MustParse(`{"message": "Hello", "conversation": "test"}`)

func chat() *catalog.Node {
	return catalog.Define[struct{}](catalog.Node{
		Spec: catalog.Spec{
			Type: "trigger:chat", Label: "Chat", Icon: "message-circle", Color: color, Chats: true, Sample: chatSample,
			Description: "Start a run with each message from the chat panel or the API.",
			Hints: []catalog.Hint{
				{Expression: "input.message", Label: "The message"}, {Expression: "input.conversation", Label: "The conversation's key"},
			},
		},
		Fire: fireChat,
	}, nil)
}

func fireChat(_, input value.Value) (value.Value, error) {
	if message := input.Get("message"); message.Kind() != value.KindString || strings.TrimSpace(message.Text()) == "" {
		return value.Value{}, errors.New(`a chat needs a message, as in {"message": "Hello"}`)
	}
	// Without a key the conversation is a new one, never one that strangers share.
	if input.Get("conversation").Text() == "" {
		return input.With(member("conversation", value.String(rand.Text()))), nil
	}
	return input, nil
}
