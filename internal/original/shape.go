package original

import (
	"regexp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

// A shape says where the keys of an object come from, as layers of which the
// last counts. Each node has one for its input in the original and one for its
// input here; a reference that reads the same from both can stay as it is.
type shape []*layer

// A layer is an object that an expression gives, or one that only the original had.
type layer struct {
	source string
	// keys are those that source surely has. An open layer may have others.
	keys []string
	open bool
	// renamed gives expressions for keys that source has under another name.
	renamed map[string]string

	fields []field
	// wraps marks the output of a condition or a switch.
	wraps bool
}

// A field is given by an expression, or is a shape itself.
type field struct {
	name, expression string
	nested           shape
}

// maxExpression bounds the text for nested inputs, which doubles where branches join.
const maxExpression = 32 << 10

// overlay keeps each layer once, where it counts.
func overlay(shapes ...shape) shape {
	var all shape
	seen := map[*layer]bool{}
	for _, l := range slices.Backward(slices.Concat(shapes...)) {
		if !seen[l] {
			all, seen[l] = append(all, l), true
		}
	}
	slices.Reverse(all)
	return all
}

func (s shape) wrapped() bool { return slices.ContainsFunc(s, func(l *layer) bool { return l.wraps }) }

// find gives the expression for a path, and false if no layer can hold it.
func (s shape) find(path []string) (string, bool) {
	if len(path) == 0 {
		text := s.whole()
		return text, len(text) <= maxExpression
	}
	var sources []string
	for _, l := range slices.Backward(s) {
		if renamed, ok := l.renamed[path[0]]; ok && len(sources) == 0 {
			return renamed + steps(path[1:]), true
		}
		if i := slices.IndexFunc(l.fields, func(f field) bool { return f.name == path[0] }); i >= 0 {
			f := l.fields[i]
			if len(sources) > 0 {
				sources = append(sources, (&layer{fields: []field{f}}).whole())
				break
			}
			if f.expression == "" {
				return f.nested.find(path[1:])
			}
			return f.expression + steps(path[1:]), true
		}
		sure := slices.Contains(l.keys, path[0])
		if (sure || l.open) && !slices.Contains(sources, l.source) {
			sources = append(sources, l.source)
		}
		if sure {
			break
		}
	}
	slices.Reverse(sources)
	text := merged(sources) + steps(path)
	return text, len(sources) > 0 && len(text) <= maxExpression
}

// whole gives the expression for the object, cut short once it is over maxExpression.
func (s shape) whole() string {
	var parts []string
	size := 0
	for _, l := range s {
		part := l.whole()
		if size += len(part); size > maxExpression {
			return strings.Repeat(" ", maxExpression+1)
		}
		parts = append(parts, part)
	}
	return merged(slices.Compact(parts))
}

func (l *layer) whole() string {
	if l.source != "" {
		return l.source
	}
	members := make([]string, len(l.fields))
	for i, f := range l.fields {
		if f.expression == "" {
			f.expression = f.nested.whole()
		}
		members[i] = quote(f.name) + ": " + f.expression
	}
	return "({" + strings.Join(members, ", ") + "})"
}

func merged(objects []string) string {
	switch len(objects) {
	case 0:
		return "({})"
	case 1:
		return objects[0]
	default:
		return "merge(" + strings.Join(objects, ", ") + ")"
	}
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	position   = regexp.MustCompile(`^\[\d+\]$`)
)

// steps writes a path, in which a position in a list keeps its brackets.
func steps(path []string) string {
	var text strings.Builder
	for _, step := range path {
		switch {
		case identifier.MatchString(step):
			text.WriteString("." + step)
		case position.MatchString(step):
			text.WriteString(step)
		default:
			text.WriteString("[" + quote(step) + "]")
		}
	}
	return text.String()
}

func quote(text string) string { return value.String(text).JSON() }

func outputOf(id string) string {
	if strings.ContainsAny(id, "'\\\n") {
		return "$(" + quote(id) + ")"
	}
	return "$('" + id + "')"
}
