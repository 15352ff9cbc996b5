// Package value holds exact JSON: text that is validated once and then only
// sliced and joined, so that digits and key order never change on the way.
package value

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Kind is the JSON type of a value.
type Kind uint8

// The JSON types.
const (
	KindNull Kind = iota
	KindBool
	KindNumber
	KindString
	KindArray
	KindObject
)

// String names the kind as error messages do.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "a list", "an object"}[k]
}

// Value is one immutable JSON value, safe to share between goroutines. The
// zero Value is absent: it reads as null, and IsZero tells the two apart.
// Compare values with Equal.
type Value struct {
	raw   string // valid and compact
	index *index // only on large containers
}

// Constants.
var (
	Null        = Value{raw: "null"}
	True        = Value{raw: "true"}
	False       = Value{raw: "false"}
	EmptyObject = Value{raw: "{}"}
)

// JavaScript writes half a surrogate pair when it cuts a string. That is data too.
var allowLoneSurrogates = jsontext.AllowInvalidUTF8(true)

// Parse validates JSON text. A name that repeats within an object is an error,
// since readers disagree on which one counts.
func Parse(text []byte) (Value, error) {
	if !utf8.Valid(text) {
		return Value{}, errors.New("not valid JSON: the text is not UTF-8")
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	compact, err := jsontext.AppendFormat(make([]byte, 0, len(text)), text,
		jsontext.PreserveRawStrings(true), allowLoneSurrogates)
	if err != nil {
		return Value{}, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	return Trusted(string(compact)), nil
}

// MustParse is Parse for text in the program's source.
func MustParse(text string) Value {
	v, err := Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

// Trusted wraps text that came from JSON, without checking it again.
func Trusted(raw string) Value {
	if len(raw) >= indexFrom && (raw[0] == '{' || raw[0] == '[') {
		return Value{raw: raw, index: new(index)}
	}
	return Value{raw: raw}
}

// Of encodes a Go value, with map keys sorted.
func Of[T any](v T) (Value, error) {
	text, err := json.Marshal(v, json.Deterministic(true), jsontext.PreserveRawStrings(true), allowLoneSurrogates)
	if err != nil {
		return Value{}, err
	}
	return Trusted(string(text)), nil
}

// Decode fills a Go value.
func Decode[T any](v Value, into *T) error {
	return json.Unmarshal([]byte(v.JSON()), into, allowLoneSurrogates)
}

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return True
	}
	return False
}

// String returns a JSON string. Bytes that are not UTF-8 become U+FFFD, so
// anything that may be binary belongs in a File.
func String(s string) Value {
	var scratch [128]byte
	quoted, _ := jsontext.AppendQuote(scratch[:0], s)
	return Value{raw: string(quoted)}
}

// IsZero reports whether the value is absent, as opposed to null.
func (v Value) IsZero() bool { return v.raw == "" }

// Kind returns the value's JSON type.
func (v Value) Kind() Kind {
	switch v.JSON()[0] {
	case 'n':
		return KindNull
	case 't', 'f':
		return KindBool
	case '"':
		return KindString
	case '[':
		return KindArray
	case '{':
		return KindObject
	}
	return KindNumber
}

// JSON returns the compact JSON text.
func (v Value) JSON() string {
	if v.raw == "" {
		return "null"
	}
	return v.raw
}

// String returns the JSON text, for messages and logs.
func (v Value) String() string { return v.JSON() }

// Text returns the value as it appears within text: a string as itself, null
// as nothing, anything else as JSON.
func (v Value) Text() string {
	switch v.Kind() {
	case KindNull:
		return ""
	case KindString:
		return unquote(v.raw)
	default:
		return v.raw
	}
}

// IsTrue reports whether the value is the boolean true.
func (v Value) IsTrue() bool { return v.raw == "true" }

// AsObject returns an object unchanged and wraps anything else as {result}.
func (v Value) AsObject() Value {
	if v.Kind() == KindObject {
		return v
	}
	return Object(Member{"result", v})
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return []byte(v.JSON()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	*v, err = Parse(text)
	return err
}

func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return string(text)
}
