package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/templating"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

type renderFunc func(templating.Env) (value.Value, error)

// compiledField has either a constant Value or a render function.
type compiledField struct {
	catalog.Setting
	render   renderFunc
	deferred bool
}

// fieldCompiler checks a config against its fields and compiles the templates in it.
type fieldCompiler struct {
	// loose leaves the judging of values to the node, as plugins expect.
	loose bool
	// initial is the config of a new node. Whether a key of it may be left out is for a loose node to say.
	initial value.Value
	uses    []use
}

func (c *fieldCompiler) object(at place, fields []nodespec.Field, written value.Value) []compiledField {
	names := make([]string, len(fields))
	for i := range fields {
		names[i] = fields[i].Name
	}
	var compiled []compiledField
	for name, v := range written.Members() {
		i := slices.Index(names, name)
		switch {
		case i >= 0 && (c.loose || applies(&fields[i], fields, written) && isSet(&fields[i], v)):
			compiled = append(compiled, c.field(at.key(name), &fields[i], v))
		case i >= 0:
			reportIfIgnored(at.key(name), &fields[i], fields, written)
		case !c.loose:
			at.unknownKey(name, names)
		default:
			if hint := suggest(name, names); hint != "" {
				at.key(name).warn("the node has no field %q%s", name, hint)
			}
			compiled = append(compiled, c.field(at.key(name), &nodespec.Field{Name: name, Type: nodespec.JSON}, v))
		}
	}
	for i := range fields {
		f := &fields[i]
		v := written.Get(f.Name)
		if !applies(f, fields, written) || c.loose && v.IsZero() && c.initial.Get(f.Name).Text() != "" {
			continue
		}
		if f.Default != nil && !c.loose && !isSet(f, v) {
			compiled = append(compiled, c.field(at.key(f.Name), f, value.Trusted(string(f.Default))))
		} else if f.Required && f.Default == nil && strings.TrimSpace(v.Text()) == "" {
			at.key(f.Name).fail("%s is required", f.Name)
		}
	}
	return compiled
}

func applies(f *nodespec.Field, siblings []nodespec.Field, written value.Value) bool {
	if f.ShowIf == nil {
		return true
	}
	sibling := fieldAt(siblings, f.ShowIf.Field)
	v := written.Get(sibling.Name)
	if !isSet(sibling, v) {
		v = value.Trusted(string(sibling.Default))
	}
	return slices.ContainsFunc(f.ShowIf.Values, func(want string) bool { return strings.EqualFold(want, v.Text()) })
}

// reportIfIgnored speaks up for a value in a field that does not apply. Where the
// author has not chosen otherwise, it is unclear what was meant, which is an error.
func reportIfIgnored(at place, f *nodespec.Field, siblings []nodespec.Field, written value.Value) {
	v := written.Get(f.Name)
	if v.Text() == "" || applies(f, siblings, written) || value.Equal(v, value.Trusted(string(f.Default))) {
		return
	}
	chosen := written.Get(f.ShowIf.Field).Text() != ""
	at.report(chosen, fmt.Sprintf("counts only when %s is %s", f.ShowIf.Field, strings.Join(f.ShowIf.Values, " or ")))
}

// isSet is false for null, and for a blank where only a string could be blank.
func isSet(f *nodespec.Field, v value.Value) bool {
	if v.JSON() == `""` {
		return f.TakesEmpty || f.Type == nodespec.String || f.Type == nodespec.Text || f.Type == nodespec.Code
	}
	return v.Kind() != value.KindNull || f.TakesNull && !v.IsZero()
}

// fieldAt finds the field that a path such as "conditions[1].expression" is in.
func fieldAt(fields []nodespec.Field, path string) *nodespec.Field {
	head, rest, nested := strings.Cut(path, ".")
	name, _, indexed := strings.Cut(head, "[")
	i := slices.IndexFunc(fields, func(f nodespec.Field) bool { return f.Name == name })
	switch {
	case i < 0:
		return &nodespec.Field{Name: name, Type: nodespec.JSON}
	case nested && fields[i].Fields != nil:
		return fieldAt(fields[i].Fields, rest)
	case nested || indexed:
		return &nodespec.Field{Name: name, Type: nodespec.JSON}
	default:
		return &fields[i]
	}
}

func (c *fieldCompiler) field(at place, f *nodespec.Field, written value.Value) compiledField {
	compiled := compiledField{Setting: catalog.Setting{Name: f.Name, Value: written}, deferred: f.Deferred}
	if f.Fields != nil && written.Kind() == value.KindArray {
		compiled.Value, compiled.render = c.items(at, f, written)
		return compiled
	}
	if !f.Literal {
		template := c.template(at, f, written)
		if template == nil {
			return compiled
		}
		compiled.Format, compiled.FromData = template.Format(), template.HostFromData()
		var constant bool
		if compiled.Value, constant = template.Constant(); !constant || f.Deferred {
			compiled.Value = value.Value{}
			compiled.render = func(env templating.Env) (value.Value, error) {
				v, err := template.Render(env)
				if err != nil {
					return v, err
				}
				if v, err = conform(f, v); c.loose {
					return v, nil
				} else if f.Required && f.Type == nodespec.String && v.Text() == "" {
					err = errors.New("is required, but its template gave nothing")
				}
				return v, err
			}
			return compiled
		}
	}
	var err error
	if compiled.Value, err = conform(f, compiled.Value); err != nil && isSet(f, written) {
		at.report(c.loose, err.Error())
	}
	return compiled
}

func (c *fieldCompiler) template(at place, f *nodespec.Field, written value.Value) *templating.Template {
	options := templating.Options{Escape: f.Escape, Text: f.Type.IsText()}
	structured := f.Type == nodespec.Object || f.Type == nodespec.Map || f.Type == nodespec.List
	if structured && written.Kind() == value.KindString {
		options.Escape = nodespec.EscapeJSON
	}
	var template *templating.Template
	var problems []templating.Problem
	if f.Type == nodespec.Expression && written.Kind() == value.KindString {
		template, problems = templating.CompileExpression(written.Text())
	} else {
		template, problems = templating.Compile(written, options)
	}
	at.reportAll(problems)
	if template != nil {
		c.uses = append(c.uses, use{template.Refs(), at})
	}
	return template
}

func (p place) reportAll(problems []templating.Problem) {
	for _, problem := range problems {
		p.within(problem.Path).report(problem.Warning, problem.Message)
	}
}

// items compiles a list of objects, each against the list's own fields.
func (c *fieldCompiler) items(at place, f *nodespec.Field, written value.Value) (value.Value, renderFunc) {
	var items [][]compiledField
	constant := true
	for i, item := range written.Elements() {
		itemAt := at.within(fmt.Sprintf("[%d]", i))
		if item.Kind() != value.KindObject {
			itemAt.fail("must be an object with keys such as %q, not %s", f.Fields[0].Name, item.Kind())
			continue
		}
		fields := c.object(itemAt, f.Fields, item)
		constant = constant && !slices.ContainsFunc(fields, func(f compiledField) bool { return f.render != nil })
		items = append(items, fields)
	}
	if f.Required && len(items) == 0 {
		at.fail("needs at least one entry")
	}
	render := func(env templating.Env) (value.Value, error) {
		objects := make([]value.Value, len(items))
		for i, fields := range items {
			members := make([]value.Member, len(fields))
			for j, field := range fields {
				members[j] = value.Member{Name: field.Name, Value: field.Value}
				if field.render != nil {
					var err error
					if members[j].Value, err = field.render(env); err != nil {
						return value.Value{}, fmt.Errorf("entry %d: %s: %w", i+1, field.Name, err)
					}
				}
			}
			objects[i] = value.Object(members...)
		}
		return value.Array(objects...), nil
	}
	if constant {
		list, _ := render(nil)
		return list, nil
	}
	return value.Value{}, render
}

// conform brings a value to its field's type where that loses nothing, as with
// a number typed into a text field, and then checks it.
func conform(f *nodespec.Field, v value.Value) (value.Value, error) {
	switch kind := v.Kind(); {
	case f.Type == nodespec.Select && kind != value.KindNull && kind < value.KindArray:
		v = asOption(f.Options, v.Text())
	case f.Type.IsText() && (kind == value.KindNumber || kind == value.KindBool):
		v = value.String(v.Text())
	case (f.Type == nodespec.Number || f.Type == nodespec.Integer) && kind == value.KindString && jsonNumber.MatchString(v.Text()),
		f.Type == nodespec.Boolean && (v.JSON() == `"true"` || v.JSON() == `"false"`):
		v = value.Trusted(v.Text())
	case f.Type == nodespec.Map && kind == value.KindObject:
		var members []value.Member
		for name, member := range v.Members() {
			members = append(members, value.Member{Name: name, Value: value.String(member.Text())})
		}
		v = value.Object(members...)
	case f.Item != "" && kind == value.KindArray:
		elements := v.List()
		for i := range elements {
			var err error
			if elements[i], err = conform(&nodespec.Field{Type: f.Item}, elements[i]); err != nil {
				return v, fmt.Errorf("entry %d %w", i+1, err)
			}
		}
		v = value.Array(elements...)
	}
	return v, f.Check(v.JSON())
}

func asOption(options []nodespec.Option, text string) value.Value {
	i := slices.IndexFunc(options, func(o nodespec.Option) bool { return o.Value == text })
	if i < 0 {
		i = slices.IndexFunc(options, func(o nodespec.Option) bool { return strings.EqualFold(o.Value, text) })
	}
	if i >= 0 {
		text = options[i].Value
	}
	return value.String(text)
}
