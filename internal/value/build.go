package value

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is one name and value of an object.
type Member struct {
	Name  string
	Value Value
}

// Object joins members, whose names must differ. Use Merge where they may not.
func Object(members ...Member) Value {
	size := 2
	for _, m := range members {
		size += len(m.Name) + len(m.Value.JSON()) + len(`"":,`)
	}
	var out strings.Builder
	out.Grow(size)
	out.WriteByte('{')
	var scratch [64]byte
	for i, m := range members {
		if i > 0 {
			out.WriteByte(',')
		}
		name, _ := jsontext.AppendQuote(scratch[:0], m.Name)
		out.Write(name)
		out.WriteByte(':')
		out.WriteString(m.Value.JSON())
	}
	out.WriteByte('}')
	v := Trusted(out.String())
	if v.index != nil {
		v.index.parts = locate(v.raw, members)
	}
	return v
}

// locate indexes a new object from its members' lengths, which spares a scan.
func locate(raw string, members []Member) []Member {
	parts := make([]Member, len(members))
	at := 1
	for i, m := range members {
		start := stringEnd(raw, at) + 1
		end := start + len(m.Value.JSON())
		parts[i] = Member{m.Name, Value{raw: raw[start:end], index: m.Value.index}}
		at = end + 1
	}
	return parts
}

// Array joins elements.
func Array(elements ...Value) Value {
	size := 2
	for _, element := range elements {
		size += len(element.JSON()) + 1
	}
	var out strings.Builder
	out.Grow(size)
	out.WriteByte('[')
	for i, element := range elements {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(element.JSON())
	}
	out.WriteByte(']')
	return Trusted(out.String())
}

// Strings returns an array of strings.
func Strings(texts []string) Value {
	elements := make([]Value, len(texts))
	for i, text := range texts {
		elements[i] = String(text)
	}
	return Array(elements...)
}

// Merge overlays objects from first to last, one level deep. A name keeps the
// place where it first appeared.
func Merge(objects ...Value) Value {
	if len(objects) == 1 {
		return objects[0]
	}
	var b Builder
	for _, object := range objects {
		for name, member := range object.Members() {
			b.Set(name, member)
		}
	}
	return b.Value()
}

// With returns the object with the given members added or replaced.
func (v Value) With(members ...Member) Value {
	return Merge(v, Object(members...))
}

// Over returns the members that, merged over a large base, give the object. It
// is absent if there are no such members, or if they would spare little.
func (v Value) Over(base Value) Value {
	if v.index == nil || base.index == nil {
		return Value{}
	}
	parts, earlier := v.indexed().parts, base.indexed().parts
	var changed []Member
	spared := 0
	for i, part := range parts {
		switch {
		case i < len(earlier) && part.Name != earlier[i].Name:
			return Value{}
		case i < len(earlier) && part.Value.raw == earlier[i].Value.raw:
			spared += len(part.Name) + len(part.Value.raw)
		default:
			changed = append(changed, part)
		}
	}
	if len(parts) < len(earlier) || spared < indexFrom {
		return Value{}
	}
	return Object(changed...)
}

// Builder collects an object whose names may repeat. The zero Builder is empty.
type Builder struct {
	members []Member
	byName  map[string]int
}

// Get returns what was set under a name, if anything.
func (b *Builder) Get(name string) Value {
	if i := b.find(name); i >= 0 {
		return b.members[i].Value
	}
	return Value{}
}

// Set adds a member, or replaces the one of that name.
func (b *Builder) Set(name string, v Value) {
	if i := b.find(name); i >= 0 {
		b.members[i].Value = v
		return
	}
	b.members = append(b.members, Member{name, v})
	if len(b.members) >= mapFrom {
		if b.byName == nil {
			b.byName = map[string]int{}
		}
		for i := len(b.byName); i < len(b.members); i++ {
			b.byName[b.members[i].Name] = i
		}
	}
}

// Value returns the object.
func (b *Builder) Value() Value { return Object(b.members...) }

func (b *Builder) find(name string) int {
	if b.byName == nil {
		return slices.IndexFunc(b.members, func(m Member) bool { return m.Name == name })
	}
	if i, ok := b.byName[name]; ok {
		return i
	}
	return -1
}
