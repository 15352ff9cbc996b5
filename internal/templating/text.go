package templating

import (
	"errors"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// text is a string with templates in it: literals, and a hole between each two.
type text struct {
	literals []string
	holes    []hole
	// finish makes the result from the joined text, given where each hole starts.
	finish func(joined []byte, starts []int) (value.Value, error)
}

type hole struct {
	*expression
	escape escaper
}

// escaper gives the text that stands for v, after what is already written.
type escaper func(written []byte, v value.Value) (string, error)

func plain(_ []byte, v value.Value) (string, error) { return v.Text(), nil }

func (t *text) render(m *machine) (value.Value, error) {
	joined := append(make([]byte, 0, 128), t.literals[0]...)
	var starts []int
	for i, h := range t.holes {
		v, err := h.render(m)
		if err != nil {
			return value.Value{}, err
		}
		escape := h.escape
		if h.raw {
			escape = plain
		}
		escaped, err := escape(joined, v)
		if err == nil {
			err = m.reserve(len(escaped))
		}
		if err != nil {
			return value.Value{}, h.blame(err)
		}
		if h.secret && escaped != v.Text() && escaped != v.JSON() {
			m.env.Conceal(escaped)
		}
		if t.finish != nil {
			starts = append(starts, len(joined))
		}
		joined = append(append(joined, escaped...), t.literals[i+1]...)
	}
	if t.finish != nil {
		return t.finish(joined, starts)
	}
	return value.String(string(joined)), nil
}

// text compiles one string for its context.
func (c *compilation) text(written value.Value, at string, opts Options) part {
	t, ok := c.scan(written.Text(), at)
	if !ok {
		return fixed{written}
	}
	if len(t.holes) == 0 {
		return c.constantText(written, t, opts)
	}
	if opts.Escape == nodespec.EscapeHTML {
		page, err := compileHTML(t)
		if err != nil {
			c.refuse(at, err.Error())
		}
		return page
	}
	if opts.Escape == nodespec.EscapeShell {
		script, err := compileShell(t)
		if err != nil {
			c.refuse(at, err.Error())
		}
		return script
	}
	if opts.Escape == nodespec.EscapeXML {
		t.escapeXML()
		return t
	}
	// A YAML block ends in a line break, which means nothing around a document or an address.
	padded := opts.Escape != "" && opts.Escape != nodespec.EscapeHeader
	around := t.literals[0] + t.literals[len(t.holes)]
	if len(t.holes) == 1 && (around == "" || padded && strings.TrimSpace(around) == "") {
		e := t.holes[0].expression
		c.template.hostFromData = c.template.hostFromData || opts.Escape == nodespec.EscapeURL && e.data
		if opts.Text || opts.Escape == nodespec.EscapeHeader {
			return &whole{e, opts}
		}
		return e
	}
	if err := c.escape(t, opts); err != nil {
		c.refuse(at, err.Error())
	}
	return t
}

func (c *compilation) scan(written, at string) (t *text, ok bool) {
	literals, templates, warnings := split(written)
	c.warn(at, warnings)
	t, before := &text{literals: literals}, len(c.problems)
	for _, f := range templates {
		if f.err != nil {
			c.refuse(at, abridge(f.written)+": "+f.err.Error())
			continue
		}
		e, problems := compileExpression(f.tree, !f.angled(), &c.template.refs)
		for _, problem := range problems {
			c.refuse(at, abridge(f.written)+": "+problem)
		}
		if e.where = abridge(f.written); at != "" {
			e.where += " at " + strings.TrimPrefix(at, ".")
		}
		t.holes = append(t.holes, hole{e, plain})
	}
	return t, len(c.problems) == before
}

func (c *compilation) constantText(written value.Value, t *text, opts Options) part {
	switch {
	case opts.Escape == nodespec.EscapeBody:
		c.template.format = t.format()
	case opts.Escape == nodespec.EscapeJSON && !opts.Text:
		if document, err := value.Parse([]byte(t.literals[0])); err == nil && document.Kind() >= value.KindArray {
			return fixed{document}
		}
	}
	return fixed{written}
}

// escape chooses each hole's escaper from the author's text alone.
func (c *compilation) escape(t *text, opts Options) error {
	switch opts.Escape {
	case nodespec.EscapeText:
		opts.Escape = ""
	case nodespec.EscapeJSONText:
		t.escapeJSON(jsonLayout{quoted: t.layOutJSON().quoted}, false)
		return nil
	case nodespec.EscapeURL:
		c.template.hostFromData = t.escapeURL() || c.template.hostFromData
		return nil
	case nodespec.EscapeHeader:
		t.finish = func(joined []byte, _ []int) (value.Value, error) {
			return value.String(string(joined)), checkHeader(string(joined))
		}
		return nil
	case nodespec.EscapeBody:
		switch c.template.format = t.format(); c.template.format {
		case "form":
			t.escapeForm()
			return nil
		case "xml":
			t.escapeXML()
			return nil
		}
	}
	layout := t.asJSON()
	switch {
	case layout.err == nil && (opts.Escape != "" || slices.ContainsFunc(t.literals, hasQuote)):
		t.escapeJSON(layout, opts.Escape == nodespec.EscapeJSON && !opts.Text)
	case opts.Escape != "" && layout.intended:
		return layout.err
	}
	return nil
}

// IsOneTemplate reports whether text is exactly one template, but for white space around it.
func IsOneTemplate(text string) bool {
	literals, _, _ := split(text)
	return len(literals) == 2 && strings.TrimSpace(literals[0]+literals[1]) == ""
}

func hasQuote(literal string) bool { return strings.Contains(literal, `"`) }

func checkHeader(text string) error {
	if strings.ContainsAny(text, "\r\n\x00") {
		return errors.New("a header cannot hold a line break or a NUL character")
	}
	return nil
}

// whole is a string that is exactly one template, whose value needs a last step.
type whole struct {
	*expression
	opts Options
}

func (w *whole) render(m *machine) (value.Value, error) {
	v, err := w.expression.render(m)
	if err != nil {
		return v, err
	}
	if w.opts.Escape == nodespec.EscapeHeader {
		err = w.blame(checkHeader(v.Text()))
	}
	if w.opts.Text && v.Kind() != value.KindString {
		v = value.String(v.Text())
	}
	return v, err
}
