package data

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/templating"
	"github.com/emerald-flow/emerald/internal/value"
)

// path leads into a value, as in orders[0].lines or ["a.b"]. It may be empty.
type path struct {
	steps []step
	// optional is set by a closing ?, and makes what is missing null.
	optional bool
}

type step struct {
	written, name string
	// index is the name as a position in a list, or -1.
	index int
}

const mostSteps = 100

var nextStep = regexp.MustCompile(`^(?:\.([^.\[\]]+)|\[(\d+)\]|\["([^"]*)"\]|\['([^']*)'\])`)

func parsePath(written string) (path, error) {
	rest, optional := strings.CutSuffix(strings.TrimSpace(written), "?")
	if rest != "" && rest[0] != '[' && rest[0] != '.' {
		rest = "." + rest
	}
	p := path{optional: optional}
	for rest != "" {
		match := nextStep.FindStringSubmatch(rest)
		if match == nil || len(p.steps) == mostSteps {
			return p, fmt.Errorf(`%s is not a path such as orders[0].total or ["a.b"], of up to %d steps`, value.String(written), mostSteps)
		}
		s := step{written: match[0], name: strings.Join(match[1:], ""), index: -1}
		if index, err := strconv.Atoi(s.name); err == nil {
			s.index = index
		}
		p.steps, rest = append(p.steps, s), rest[len(match[0]):]
	}
	return p, nil
}

// from writes the first steps after the name of their start.
func (p path) from(start string, steps int) string {
	written := []string{start}
	for _, s := range p.steps[:steps] {
		written = append(written, s.written)
	}
	return strings.Join(written, "")
}

func (p path) after(start string) string { return p.from(start, len(p.steps)) }

func (s step) in(v value.Value) value.Value {
	if v.Kind() == value.KindArray && s.index >= 0 {
		return v.At(s.index)
	}
	return v.Get(s.name)
}

// read follows the path from v, whose name is only asked for in an error.
func (p path) read(v value.Value, name func() string) (value.Value, error) {
	for i, s := range p.steps {
		next := s.in(v)
		switch {
		case !next.IsZero():
			v = next
		case p.optional:
			return value.Null, nil
		case v.Kind() == value.KindArray && s.index >= 0:
			return next, fmt.Errorf("%s does not exist: the list's length is %d", p.from(name(), i+1), v.Len())
		default:
			return next, templating.MissingKey(p.from(name(), i), v, s.name)
		}
	}
	return v, nil
}

// write returns v with result stored at the steps from the given one on. It
// adds the objects that are missing on the way.
func (p path) write(v value.Value, at int, result value.Value) (value.Value, error) {
	if at == len(p.steps) {
		return result, nil
	}
	s := p.steps[at]
	old := s.in(v)
	inner, err := p.write(old, at+1, result)
	switch {
	case err != nil:
		return inner, err
	case v.Kind() == value.KindArray && !old.IsZero():
		elements := v.List()
		elements[s.index] = inner
		return value.Array(elements...), nil
	case v.Kind() != value.KindObject && v.Kind() != value.KindNull:
		return value.Value{}, fmt.Errorf("cannot store the result at %s: %s is %s", p.after("input"), p.from("input", at), v.Kind())
	}
	var object value.Builder
	for name, member := range v.Members() {
		object.Set(name, member)
	}
	object.Set(s.name, inner)
	return object.Value(), nil
}
