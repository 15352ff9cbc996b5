package pluginwire

import (
	"fmt"
	"testing"

	"google.golang.org/grpc/mem"
)

func decode(text string) (Message, error) {
	var message Message
	err := Codec.Unmarshal(mem.BufferSlice{mem.SliceBuffer(text)}, &message)
	return message, err
}

func TestUnknownFieldsAreSkipped(t *testing.T) {
	message, err := decode("\x1a\x01c" + "\x10\x07" + "\x4a\x02zz" + "\x0a\x01a")
	if got := fmt.Sprintf("%s", message); err != nil || got != "[a  c  ]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestCutMessageIsRefused(t *testing.T) {
	for _, text := range []string{"\x0a", "\x0a\x05ab", "\x02\x00"} {
		if _, err := decode(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
