package pluginwire

import (
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
)

// Message is any request or response of the service. All are protobuf messages
// of strings and bytes numbered from 1, so one type does for all, and nothing
// is generated or registered.
type Message [5][]byte

// Codec encodes a *Message, and leaves go-plugin's own messages to protobuf.
var Codec encoding.CodecV2 = codec{encoding.GetCodecV2(proto.Name)}

type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	message, ok := v.(*Message)
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	size := 0
	for _, field := range message {
		size += 1 + protowire.SizeBytes(len(field))
	}
	out := make([]byte, 0, size)
	for i, field := range message {
		if len(field) > 0 {
			out = protowire.AppendTag(out, protowire.Number(i+1), protowire.BytesType)
			out = protowire.AppendBytes(out, field)
		}
	}
	return mem.BufferSlice{mem.SliceBuffer(out)}, nil
}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	message, ok := v.(*Message)
	if !ok {
		return c.CodecV2.Unmarshal(data, v)
	}
	*message = Message{}
	for rest := data.Materialize(); len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		if size < 0 {
			return protowire.ParseError(size)
		}
		if kind == protowire.BytesType && int(number) <= len(message) {
			_, _, tagSize := protowire.ConsumeTag(rest)
			// The capacity ends with the field, so that appending to it spares the next.
			message[number-1], _ = protowire.ConsumeBytes(rest[tagSize:size:size])
		}
		rest = rest[size:]
	}
	return nil
}
