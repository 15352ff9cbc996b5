package templating

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

// path is a root and fixed steps from it. It is read without the VM.
type path struct {
	name string
	root func(Env) value.Value
	// absent is the error for a root that does not exist, nil if that is allowed.
	absent error
	steps  []step
}

// step is one lookup: by name, or by position if indexed.
type step struct {
	name    string
	index   int
	indexed bool
	lenient bool
}

func (p *path) read(env Env) (value.Value, error) {
	v := p.root(env)
	if v.IsZero() {
		if p.absent != nil {
			return v, p.absent
		}
		v = value.Null
	}
	for i := range p.steps {
		next := p.steps[i].from(v)
		if next.IsZero() {
			if !p.steps[i].lenient {
				return next, p.steps[i].missing(p.upTo(i), v)
			}
			next = value.Null
		}
		v = next
	}
	return v, nil
}

var plainName = regexp.MustCompile(`^[\pL_$][\pL\d_$]*$`)

func (p *path) upTo(count int) string {
	var text strings.Builder
	text.WriteString(p.name)
	for _, s := range p.steps[:count] {
		if s.indexed {
			text.WriteString("[" + strconv.Itoa(s.index) + "]")
		} else {
			text.WriteString(memberPath(s.name))
		}
	}
	return text.String()
}

func memberPath(name string) string {
	if plainName.MatchString(name) {
		return "." + name
	}
	return "[" + value.String(name).JSON() + "]"
}

func (s *step) from(v value.Value) value.Value {
	if !s.indexed {
		return v.Get(s.name)
	}
	switch v.Kind() {
	case value.KindObject:
		return v.Get(strconv.Itoa(s.index))
	case value.KindString:
		characters := []rune(v.Text())
		if at, ok := position(s.index, len(characters)); ok {
			return value.String(string(characters[at]))
		}
		return value.Value{}
	}
	if s.index < 0 {
		return v.At(s.index + v.Len())
	}
	return v.At(s.index)
}

// position counts a negative index from the end.
func position(index, length int) (int, bool) {
	if index < 0 {
		index += length
	}
	return index, index >= 0 && index < length
}

func (s *step) missing(owner string, v value.Value) error {
	switch {
	case !s.indexed:
		return MissingKey(owner, v, s.name)
	case v.Kind() == value.KindObject:
		return MissingKey(owner, v, strconv.Itoa(s.index))
	case v.Kind() == value.KindArray:
		return fmt.Errorf("%s[%d] does not exist: the length of %[1]s is %[3]d", owner, s.index, v.Len())
	}
	return fmt.Errorf("%s[%d] does not exist: %[1]s is %[3]s", owner, s.index, v.Kind())
}

// MissingKey is the error for a key that v, which users know as owner, lacks.
// It lists the keys that there are.
func MissingKey(owner string, v value.Value, key string) error {
	const mostKeys, longestKey = 20, 100
	wanted := owner + memberPath(key)
	if len(key) > longestKey {
		wanted = owner + "[" + quote(key) + "]"
	}
	message := wanted + " does not exist: " + owner
	if v.Kind() != value.KindObject {
		message += " is " + v.Kind().String()
		if key == "length" {
			message += "; use len(" + owner + ")"
		}
		return errors.New(message)
	}
	var keys []string
	for name := range v.Members() {
		if len(keys) == mostKeys {
			return fmt.Errorf("%s has the keys %s and %d more", message, strings.Join(keys, ", "), v.Len()-mostKeys)
		}
		if len(name) > longestKey || !plainName.MatchString(name) {
			name = quote(name)
		}
		keys = append(keys, name)
	}
	if len(keys) == 0 {
		return errors.New(message + " is empty")
	}
	return errors.New(message + " has the keys " + strings.Join(keys, ", "))
}

// member looks a computed key up in a datum. Owner is only called for an error.
func (m *machine) member(of, key any, lenient bool, owner func() string) any {
	var s step
	switch name, named := asString(key); {
	case named:
		s.name = name
		m.work(len(name) / bytesPerStep)
	case isNumber(key):
		s.index, s.indexed = m.integer(key), true
	case key == nil && lenient:
		return nil
	default:
		m.refuse("a string or a whole number", key)
	}
	if items, ok := of.([]any); ok && s.indexed {
		if at, ok := position(s.index, len(items)); ok {
			return items[at]
		} else if lenient {
			return nil
		}
	}
	v := m.value(of)
	if v.Kind() == value.KindString {
		m.work(len(v.JSON()))
	}
	found := s.from(v)
	if found.IsZero() && !lenient {
		panic(fault{s.missing(owner(), v)})
	}
	return m.datum(found)
}

// slice cuts a list, or a string by characters. Bounds past an end stop there.
func (m *machine) slice(of, from, to any) any {
	bounds := func(length int) (int, int) {
		clamp := func(bound any, otherwise int) int {
			if bound == nil {
				return otherwise
			}
			at, _ := position(m.integer(bound), length)
			return min(max(at, 0), length)
		}
		end := clamp(to, length)
		return min(clamp(from, 0), end), end
	}
	if isList(of) {
		items := m.list(of)
		start, end := bounds(len(items))
		return items[start:end:end]
	}
	if _, ok := asString(of); !ok {
		m.refuse("a list or a string", of)
	}
	text := m.string(of)
	m.work(len(text) / 4)
	start, end := bounds(characters(text))
	rest := text[offsetOf(text, start):]
	return rest[:offsetOf(rest, end-start)]
}

func offsetOf(text string, character int) int {
	for offset := range text {
		if character == 0 {
			return offset
		}
		character--
	}
	return len(text)
}
