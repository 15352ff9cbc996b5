package nodespec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Check says why a value, given as compact JSON, does not suit the field. It
// does not look inside lists and objects.
func (f *Field) Check(text string) error {
	kind := kindOf(text)
	switch f.Type {
	case String, Text, Code:
		return expect("a string", kind)
	case Boolean:
		return expect("true or false", kind)
	case Object, Map:
		return expect("an object", kind)
	case List:
		return expect("a list", kind)
	case Number, Integer:
		if err := expect("a number", kind); err != nil {
			return err
		}
		return f.checkNumber(text)
	case Select:
		return f.checkChoice(text)
	case Duration:
		return new(Span).UnmarshalJSON([]byte(text))
	default:
		return nil
	}
}

func (f *Field) checkNumber(text string) error {
	if _, err := strconv.ParseInt(text, 10, 64); err != nil && f.Type == Integer {
		return fmt.Errorf("must be a whole number, not %s", text)
	}
	n, _ := strconv.ParseFloat(text, 64)
	if f.Min != nil && n < *f.Min {
		return fmt.Errorf("must be at least %s, not %s", strconv.FormatFloat(*f.Min, 'f', -1, 64), text)
	}
	if f.Max != nil && n > *f.Max {
		return fmt.Errorf("must be at most %s, not %s", strconv.FormatFloat(*f.Max, 'f', -1, 64), text)
	}
	return nil
}

func (f *Field) checkChoice(text string) error {
	var choice string
	if json.Unmarshal([]byte(text), &choice) != nil {
		return expect("a string", kindOf(text))
	}
	if len(f.Options) == 0 || slices.ContainsFunc(f.Options, func(o Option) bool { return o.Value == choice }) {
		return nil
	}
	values := make([]string, len(f.Options))
	for i, option := range f.Options {
		values[i] = option.Value
	}
	return fmt.Errorf("must be one of %s, not %s", strings.Join(values, ", "), text)
}

func expect(want, got string) error {
	if want == got {
		return nil
	}
	return fmt.Errorf("must be %s, not %s", want, got)
}

func kindOf(text string) string {
	switch text[0] {
	case '"':
		return "a string"
	case 't', 'f':
		return "true or false"
	case '{':
		return "an object"
	case '[':
		return "a list"
	case 'n':
		return "null"
	default:
		return "a number"
	}
}
