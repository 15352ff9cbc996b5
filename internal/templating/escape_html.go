package templating

import (
	"errors"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

// page is text with the HTML escape. html/template knows the rules of
// attributes, links, scripts and styles, so it does the joining.
type page struct {
	holes  []hole
	layout *template.Template
}

// shown is a value that appears as text in markup, and as JSON in a script.
type shown struct{ value.Value }

func (s shown) String() string { return s.Text() }

func compileHTML(t *text) (*page, error) {
	const opening, closing = "\x00(", ")\x00"
	var source strings.Builder
	for i, literal := range t.literals {
		if strings.Contains(literal, "\x00") {
			return nil, errors.New("HTML cannot hold a NUL character")
		}
		source.WriteString(literal)
		if i < len(t.holes) {
			fmt.Fprintf(&source, "%sindex . %d%s", opening, i, closing)
		}
	}
	layout, err := template.New("").Delims(opening, closing).Parse(source.String())
	if err == nil {
		// The contexts are worked out on the first run.
		err = layout.Execute(io.Discard, make([]string, len(t.holes)))
	}
	if unclear, ok := errors.AsType[*template.Error](err); ok {
		if unclear.ErrorCode == template.ErrEndContext {
			return nil, errors.New("the HTML ends inside a tag, a comment or a script")
		}
		return nil, errors.New("the HTML around the templates is not clear: " + unclear.Description)
	}
	return &page{t.holes, layout}, err
}

func (p *page) render(m *machine) (value.Value, error) {
	values := make([]any, len(p.holes))
	for i, h := range p.holes {
		v, err := renderWithin(m, h)
		if err != nil {
			return value.Value{}, err
		}
		if values[i] = (shown{v}); h.raw {
			values[i] = template.HTML(v.Text())
		} else if h.secret && v.Text() != "" {
			m.env.Conceal(htmlText(v))
		}
	}
	var out strings.Builder
	err := p.layout.Execute(&out, values)
	return value.String(out.String()), err
}

// htmlText is what html/template writes for a value in text or a quoted attribute.
func htmlText(v value.Value) string {
	return strings.ReplaceAll(template.HTMLEscapeString(v.Text()), "+", "&#43;")
}
