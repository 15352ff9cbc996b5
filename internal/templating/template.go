package templating

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// longestCondition bounds the text of a condition.
const longestCondition = 64 << 10

// Template is a compiled value. It is safe for concurrent use.
type Template struct {
	root         part
	refs         Refs
	format       string
	hostFromData bool
}

// part is a piece of a compiled value.
type part interface {
	render(*machine) (value.Value, error)
}

// Compile prepares a value in which every string and key may hold templates.
// The Template is nil if any problem is more than a warning.
func Compile(written value.Value, opts Options) (*Template, []Problem) {
	c := &compilation{}
	if written.Kind() == value.KindString {
		c.template.root = c.text(written, "", opts)
		return c.finish()
	}
	if opts.Escape == nodespec.EscapeBody || opts.Escape == nodespec.EscapeJSON {
		opts.Escape = "" // the structure is the JSON
	}
	c.template.root = c.walk(written, "", opts, 0)
	return c.finish()
}

// CompileExpression prepares a condition: an expression without delimiters.
func CompileExpression(source string) (*Template, []Problem) {
	c := &compilation{}
	if len(source) > longestCondition {
		c.refuse("", fmt.Sprintf("the expression is longer than %d KB, which is the limit", longestCondition>>10))
		return c.finish()
	}
	source, warnings := inlineTemplates(source)
	c.warn("", warnings)
	if tree, err := parse(source); err != nil {
		c.refuse("", err.Error())
	} else {
		e, problems := compileExpression(tree, true, &c.template.refs)
		c.template.root = e
		c.refuse("", problems...)
	}
	return c.finish()
}

// Render evaluates the templates. What they give is never scanned again.
func (t *Template) Render(env Env) (value.Value, error) {
	if e, ok := t.root.(*expression); ok && e.program == nil {
		return e.read(env)
	}
	if v, ok := t.Constant(); ok {
		return v, nil
	}
	m := machines.Get().(*machine)
	m.env = env
	v, err := t.root.render(m)
	m.release()
	return v, err
}

// Constant returns the value, if it holds no template.
func (t *Template) Constant() (value.Value, bool) {
	f, ok := t.root.(fixed)
	return f.Value, ok
}

// Refs lists what the templates name.
func (t *Template) Refs() Refs { return t.refs }

// Format says how the author wrote a string with the body escape: "json",
// "form", "xml" or "text". It is empty for a structured value or one template.
func (t *Template) Format() string { return t.format }

// HostFromData reports whether, with the URL escape, a template in the origin
// reads anything but secrets and literals.
func (t *Template) HostFromData() bool { return t.hostFromData }

type compilation struct {
	template Template
	problems []Problem
}

func (c *compilation) refuse(at string, messages ...string) {
	for _, message := range messages {
		c.problems = append(c.problems, Problem{Path: at, Message: message})
	}
}

func (c *compilation) warn(at string, messages []string) {
	for _, message := range messages {
		c.problems = append(c.problems, Problem{Path: at, Message: message, Warning: true})
	}
}

func (c *compilation) finish() (*Template, []Problem) {
	if slices.ContainsFunc(c.problems, func(p Problem) bool { return !p.Warning }) {
		return nil, c.problems
	}
	return &c.template, c.problems
}

// mayHoldTemplate looks at JSON text, in which a delimiter may also be escaped.
func mayHoldTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "<<") || strings.Contains(text, `\u00`)
}

func (c *compilation) walk(written value.Value, at string, opts Options, depth int) part {
	switch {
	case !mayHoldTemplate(written.JSON()):
		return fixed{written}
	case depth > maxDepth:
		c.refuse("", fmt.Sprintf("a template is nested more than %d deep, which is the limit", maxDepth))
		return fixed{written}
	case written.Kind() == value.KindString:
		return c.text(written, at, opts)
	}
	var elements array
	for i, element := range written.Elements() {
		elements = append(elements, c.walk(element, at+"["+strconv.Itoa(i)+"]", opts, depth+1))
	}
	if slices.ContainsFunc(elements, varies) {
		return elements
	}
	members, keyOptions := &object{}, Options{Text: true}
	if opts.Escape == nodespec.EscapeHeader {
		keyOptions.Escape = opts.Escape
	}
	for name, member := range written.Members() {
		key := c.walk(value.String(name), at+memberPath(name), keyOptions, depth)
		members.keysVary = members.keysVary || varies(key)
		members.keys = append(members.keys, key)
		members.values = append(members.values, c.walk(member, at+memberPath(name), opts, depth+1))
	}
	if members.keysVary || slices.ContainsFunc(members.values, varies) {
		return members
	}
	return fixed{written}
}

// fixed is a part without templates.
type fixed struct{ value.Value }

func (f fixed) render(*machine) (value.Value, error) { return f.Value, nil }

func varies(p part) bool {
	_, ok := p.(fixed)
	return !ok
}

// renderWithin renders a part that is about to be copied into a container.
func renderWithin(m *machine, p part) (value.Value, error) {
	v, err := p.render(m)
	if err != nil {
		return v, err
	}
	return v, m.reserve(len(v.JSON()))
}

type array []part

func (a array) render(m *machine) (value.Value, error) {
	elements := make([]value.Value, 0, 8)
	for _, p := range a {
		element, err := renderWithin(m, p)
		if err != nil {
			return value.Value{}, err
		}
		elements = append(elements, element)
	}
	return value.Array(elements...), nil
}

type object struct {
	keys, values []part
	keysVary     bool
}

func (o *object) render(m *machine) (value.Value, error) {
	members := make([]value.Member, 0, 8)
	var seen value.Builder
	for i, p := range o.values {
		key, err := o.keys[i].render(m)
		if err != nil {
			return value.Value{}, err
		}
		name := key.Text()
		if o.keysVary {
			if !seen.Get(name).IsZero() {
				return value.Value{}, fmt.Errorf("two keys are both %s", quote(name))
			}
			seen.Set(name, value.Null)
		}
		member, err := renderWithin(m, p)
		if err != nil {
			return value.Value{}, err
		}
		members = append(members, value.Member{Name: name, Value: member})
	}
	return value.Object(members...), nil
}
