package trigger

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/emerald-flow/emerald/internal/value"
)

const maxFields = 10_000

// fields collects names in order. One that repeats holds a list.
type fields struct {
	names  []string
	values map[string][]value.Value
	count  int
}

func (f *fields) add(name string, v value.Value) error {
	if f.count++; f.count > maxFields {
		return fmt.Errorf("it has more than %d fields", maxFields)
	}
	if f.values == nil {
		f.values = map[string][]value.Value{}
	}
	if f.values[name] == nil {
		f.names = append(f.names, name)
	}
	f.values[name] = append(f.values[name], v)
	return nil
}

func (f *fields) addText(name, text string) error {
	if !utf8.ValidString(name) || !utf8.ValidString(text) {
		return fmt.Errorf("the field %q is not UTF-8", name)
	}
	return f.add(name, value.String(text))
}

func (f *fields) value() value.Value {
	if f.count == 0 {
		return value.EmptyObject
	}
	members := make([]value.Member, len(f.names))
	for i, name := range f.names {
		members[i] = value.Member{Name: name, Value: f.values[name][0]}
		if all := f.values[name]; len(all) > 1 {
			members[i].Value = value.Array(all...)
		}
	}
	return value.Object(members...)
}

func headersOf(header http.Header) value.Value {
	var few [16]value.Member
	members := few[:0]
	for name, texts := range header {
		if len(texts) == 1 {
			members = append(members, value.Member{Name: name, Value: value.String(texts[0])})
		} else {
			members = append(members, value.Member{Name: name, Value: value.Strings(texts)})
		}
	}
	slices.SortFunc(members, func(a, b value.Member) int { return strings.Compare(a.Name, b.Name) })
	return value.Object(members...)
}

// parseForm keeps the order of names, which url.ParseQuery loses.
func parseForm(encoded string) (value.Value, error) {
	var form fields
	for pair := range strings.FieldsFuncSeq(encoded, func(r rune) bool { return r == '&' }) {
		escapedName, escapedText, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(escapedName)
		text, textErr := url.QueryUnescape(escapedText)
		if err := cmp.Or(nameErr, textErr, form.addText(name, text)); err != nil {
			return value.Value{}, fmt.Errorf("cannot be read: %w", err)
		}
	}
	return form.value(), nil
}
