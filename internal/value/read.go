package value

import (
	"iter"
	"strings"
	"sync"
	"sync/atomic"
)

// indexFrom is the size from which a container remembers where its parts are,
// so that reading it many times, as a loop does, scans it once.
const indexFrom = 1024

// mapFrom is the number of members, and of lookups, from which names are found by hash.
const mapFrom = 16

type index struct {
	once  sync.Once
	parts []Member // names are empty in an array

	// Most objects are read a few times at most, so the map comes later.
	lookups atomic.Int64
	mapped  sync.Once
	byName  map[string]int
}

func (x *index) find(name string) Value {
	x.mapped.Do(func() {
		x.byName = make(map[string]int, len(x.parts))
		for i, part := range x.parts {
			x.byName[part.Name] = i
		}
	})
	if i, ok := x.byName[name]; ok {
		return x.parts[i].Value
	}
	return Value{}
}

func (v Value) indexed() *index {
	x := v.index
	x.once.Do(func() {
		if x.parts == nil {
			for name, part := range v.scan {
				x.parts = append(x.parts, Member{name, part})
			}
		}
	})
	return x
}

// Get returns an object's member. It is absent if there is none, or if v is
// not an object.
func (v Value) Get(name string) Value {
	if v.index != nil && v.Kind() == KindObject {
		if x := v.indexed(); len(x.parts) >= mapFrom && x.lookups.Add(1) > mapFrom {
			return x.find(name)
		}
	}
	for key, member := range v.Members() {
		if key == name {
			return member
		}
	}
	return Value{}
}

// At returns an array's element. It is absent if there is none, or if v is not
// an array.
func (v Value) At(i int) Value {
	if v.index != nil && v.Kind() == KindArray {
		if parts := v.indexed().parts; i >= 0 && i < len(parts) {
			return parts[i].Value
		}
		return Value{}
	}
	for at, element := range v.Elements() {
		if at == i {
			return element
		}
	}
	return Value{}
}

// Len counts the parts of an array or object. It is 0 for anything else.
func (v Value) Len() int {
	if v.index != nil {
		return len(v.indexed().parts)
	}
	n := 0
	if v.Kind() >= KindArray {
		for range v.scan {
			n++
		}
	}
	return n
}

// Members yields an object's members in order, and nothing for other kinds.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() == KindObject {
			v.parts(yield)
		}
	}
}

// Elements yields an array's elements in order, and nothing for other kinds.
func (v Value) Elements() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.Kind() != KindArray {
			return
		}
		i := -1
		v.parts(func(_ string, element Value) bool {
			i++
			return yield(i, element)
		})
	}
}

// Names lists an object's member names in order.
func (v Value) Names() []string {
	var names []string
	for name := range v.Members() {
		names = append(names, name)
	}
	return names
}

// List returns an array's elements.
func (v Value) List() []Value {
	list := make([]Value, 0, v.Len())
	for _, element := range v.Elements() {
		list = append(list, element)
	}
	return list
}

func (v Value) parts(yield func(string, Value) bool) {
	if v.index == nil {
		v.scan(yield)
		return
	}
	for _, part := range v.indexed().parts {
		if !yield(part.Name, part.Value) {
			return
		}
	}
}

// scan walks a container's text, which is known to be valid and compact.
func (v Value) scan(yield func(string, Value) bool) {
	raw := v.raw
	for i := 1; i < len(raw)-1; {
		name := ""
		if raw[0] == '{' {
			end := stringEnd(raw, i)
			name, i = unquote(raw[i:end]), end+1
		}
		end := valueEnd(raw, i)
		if !yield(name, Trusted(raw[i:end])) {
			return
		}
		i = end + 1
	}
}

// valueEnd finds the comma or bracket after the value that starts at i.
func valueEnd(raw string, i int) int {
	for depth := 0; ; i++ {
		switch raw[i] {
		case '"':
			i = stringEnd(raw, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return i
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
}

// stringEnd returns the position after the string that opens at i.
func stringEnd(raw string, i int) int {
	for i++; raw[i] != '"'; i++ {
		if raw[i] == '\\' {
			i++
		}
	}
	return i + 1
}

// MapScalars replaces each name, string and number for which change returns
// true by the string that it returns. It is one pass, whatever the depth.
func (v Value) MapScalars(change func(text string) (string, bool)) Value {
	var out strings.Builder
	raw, copied := v.raw, 0
	for i := 0; i < len(raw); {
		end, text := i+1, ""
		switch c := raw[i]; {
		case c == '"':
			end = stringEnd(raw, i)
			text = unquote(raw[i:end])
		case c == '-' || '0' <= c && c <= '9':
			for end < len(raw) && raw[end] != ',' && raw[end] != '}' && raw[end] != ']' {
				end++
			}
			text = raw[i:end]
		}
		if text != "" {
			if changed, ok := change(text); ok {
				out.WriteString(raw[copied:i])
				out.WriteString(String(changed).raw)
				copied = end
			}
		}
		i = end
	}
	if copied == 0 {
		return v
	}
	out.WriteString(raw[copied:])
	return Trusted(out.String())
}
