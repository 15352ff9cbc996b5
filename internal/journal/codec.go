package journal

import (
	"errors"
	"fmt"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/klauspost/compress/s2"
	"google.golang.org/protobuf/encoding/protowire"
)

// A chunk is the events of one commit, in protobuf's wire format: each event
// begins with its kind, and its other fields follow. These numbers are stored.
const (
	fieldKind protowire.Number = iota + 1
	fieldAt
	fieldStep
	fieldNode
	fieldFrom
	fieldStatus
	fieldAttempt
	fieldValue
	fieldPin
	fieldPassedOn
	fieldParent
	fieldPass
	fieldConfig
	fieldText
	fieldNumber
	fieldName
	fieldKey
	fieldRevealed
	fieldReason
	fieldUntil
	fieldChild
	fieldRepeatable
	fieldReused
	fieldNote
	fieldDerived
)

var storedStatuses = []Status{"", Completed, Failed, Cancelled, Skipped}

// The last byte of a chunk says how the rest is packed.
const (
	packedPlain = 0
	packedS2    = 1
	packFrom    = 1024
)

// Chunk collects events for one commit.
type Chunk struct {
	data []byte
	at   Time // times are stored as differences
}

// Size is the number of bytes collected.
func (c *Chunk) Size() int { return len(c.data) }

// Add appends an event.
func (c *Chunk) Add(e *Event) {
	c.data = slices.Grow(c.data, max(packFrom-len(c.data), len(e.Value.JSON())+64))
	c.number(fieldKind, int64(e.Kind))
	c.number(fieldAt, int64(e.At-c.at))
	c.at = e.At
	c.number(fieldStep, int64(e.Step))
	c.text(fieldNode, e.Node)
	c.text(fieldName, e.Name)
	c.number(fieldParent, int64(e.Parent))
	c.number(fieldPass, int64(e.Pass))
	for _, from := range e.From {
		c.number(fieldFrom, int64(from))
	}
	c.number(fieldStatus, int64(slices.Index(storedStatuses, e.Status)))
	c.number(fieldAttempt, int64(e.Attempt))
	c.text(fieldKey, e.Key)
	c.text(fieldText, e.Text)
	c.number(fieldNumber, int64(e.Number))
	c.json(fieldValue, e.Value)
	c.json(fieldConfig, e.Config)
	c.json(fieldNote, e.Note)
	for _, pin := range e.Pins {
		c.text(fieldPin, pin)
	}
	for _, secret := range e.Revealed {
		c.text(fieldRevealed, secret)
	}
	c.text(fieldReason, string(e.Reason))
	c.number(fieldUntil, int64(e.Until))
	c.number(fieldChild, int64(e.Child))
	c.flag(fieldPassedOn, e.PassedOn)
	c.flag(fieldRepeatable, e.Repeatable)
	c.flag(fieldReused, e.Reused)
	c.flag(fieldDerived, e.Derived)
}

func (c *Chunk) number(field protowire.Number, n int64) {
	if n != 0 {
		c.data = protowire.AppendVarint(protowire.AppendTag(c.data, field, protowire.VarintType), protowire.EncodeZigZag(n))
	}
}

func (c *Chunk) flag(field protowire.Number, set bool) {
	if set {
		c.number(field, 1)
	}
}

func (c *Chunk) text(field protowire.Number, text string) {
	if text != "" {
		c.data = protowire.AppendString(protowire.AppendTag(c.data, field, protowire.BytesType), text)
	}
}

func (c *Chunk) json(field protowire.Number, v value.Value) {
	if !v.IsZero() {
		c.text(field, v.JSON())
	}
}

// Seal returns the stored form of the events, or nil if there are none, and
// empties the chunk.
func (c *Chunk) Seal(key *secrets.Key, run RunID) []byte {
	data, packing := c.data, byte(packedPlain)
	*c = Chunk{}
	if len(data) == 0 {
		return nil
	}
	if len(data) >= packFrom {
		data, packing = s2.Encode(nil, data), packedS2
	}
	return key.Seal(append(data, packing), run.String())
}

// Read hands each event of a run's sealed chunks to visit, which must not keep the pointer.
func Read(key *secrets.Key, run RunID, chunks [][]byte, visit func(*Event) error) error {
	for _, sealed := range chunks {
		data, err := unseal(key, run, sealed)
		if err == nil {
			err = decode(data, visit)
		}
		if err != nil {
			return fmt.Errorf("read the journal of run %s: %w", run, err)
		}
	}
	return nil
}

var errDamaged = errors.New("it is damaged, or from a newer version")

func unseal(key *secrets.Key, run RunID, sealed []byte) ([]byte, error) {
	data, err := key.Open(sealed, run.String())
	if err != nil || len(data) == 0 {
		return nil, err
	}
	switch body := data[:len(data)-1]; data[len(data)-1] {
	case packedPlain:
		return body, nil
	case packedS2:
		return s2.Decode(nil, body)
	default:
		return nil, errDamaged
	}
}

func decode(data []byte, visit func(*Event) error) error {
	var e Event
	for len(data) > 0 {
		field, wireType, size := protowire.ConsumeTag(data)
		if size < 0 {
			return errDamaged
		}
		data = data[size:]
		if field == fieldKind && e.Kind != 0 {
			if err := visit(&e); err != nil {
				return err
			}
			e = Event{At: e.At}
		}
		known := false
		if wireType == protowire.VarintType {
			var n uint64
			n, size = protowire.ConsumeVarint(data)
			known = e.setNumber(field, protowire.DecodeZigZag(n))
		} else {
			var text string
			text, size = protowire.ConsumeString(data)
			known = e.setText(field, text)
		}
		if size < 0 || !known {
			return errDamaged
		}
		data = data[size:]
	}
	if e.Kind == 0 {
		return nil
	}
	return visit(&e)
}

func (e *Event) setNumber(field protowire.Number, n int64) bool {
	switch field {
	case fieldKind:
		e.Kind = Kind(n)
	case fieldAt:
		e.At += Time(n)
	case fieldStep:
		e.Step = int(n)
	case fieldParent:
		e.Parent = int(n)
	case fieldPass:
		e.Pass = int(n)
	case fieldFrom:
		e.From = append(e.From, int(n))
	case fieldStatus:
		if n < 0 || n >= int64(len(storedStatuses)) {
			return false
		}
		e.Status = storedStatuses[n]
	case fieldAttempt:
		e.Attempt = int(n)
	case fieldNumber:
		e.Number = int(n)
	case fieldUntil:
		e.Until = Time(n)
	case fieldChild:
		e.Child = RunID(n)
	case fieldPassedOn:
		e.PassedOn = true
	case fieldRepeatable:
		e.Repeatable = true
	case fieldDerived:
		e.Derived = true
	case fieldReused:
		e.Reused = true
	default:
		return false
	}
	return true
}

func (e *Event) setText(field protowire.Number, text string) bool {
	switch field {
	case fieldNode:
		e.Node = text
	case fieldName:
		e.Name = text
	case fieldKey:
		e.Key = text
	case fieldText:
		e.Text = text
	case fieldValue:
		e.Value = value.Trusted(text)
	case fieldConfig:
		e.Config = value.Trusted(text)
	case fieldNote:
		e.Note = value.Trusted(text)
	case fieldPin:
		e.Pins = append(e.Pins, text)
	case fieldRevealed:
		e.Revealed = append(e.Revealed, text)
	case fieldReason:
		e.Reason = catalog.WaitReason(text)
	default:
		return false
	}
	return true
}
