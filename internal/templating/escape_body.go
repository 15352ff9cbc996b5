package templating

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

var (
	meantAsJSON = regexp.MustCompile(`(?s)^\s*((\[\s*)*\{\s*"|\[\s*".*\]\s*$)`)
	opensJSON   = regexp.MustCompile(`^[\[{][\[{\s]*"`)
	formText    = regexp.MustCompile(`^[\pL\d_.~%+$:\[\]-]+=[^&\r\n]*(&[\pL\d_.~%+$:\[\]-]*(=[^&\r\n]*)?)*[\r\n]*$`)
	xmlText     = regexp.MustCompile(`(?s)^\s*<[\pL_?!].*>\s*$`)
	xmlName     = regexp.MustCompile(`^[\pL\d_.:-]+$`)
	byteOffset  = regexp.MustCompile(` after offset \d+`)
)

func (t *text) format() string {
	switch outline := strings.Join(t.literals, "x"); {
	case t.asJSON().err == nil:
		return "json"
	case xmlText.MatchString(outline):
		return "xml"
	case formText.MatchString(outline):
		return "form"
	}
	return "text"
}

// jsonLayout is how the author's text reads as a JSON object or array.
type jsonLayout struct {
	err error
	// intended is set if the text sets out to be JSON, valid or not.
	intended bool
	// quoted says for each hole whether it is within a string.
	quoted []bool
	// keyed is set if a hole is within a key.
	keyed bool
}

var errNotJSON = errors.New("not a JSON object or array")

func (t *text) asJSON() jsonLayout {
	if start := strings.TrimSpace(t.literals[0]); start == "" || start[0] != '{' && start[0] != '[' {
		return jsonLayout{err: errNotJSON}
	}
	return t.layOutJSON()
}

func (t *text) layOutJSON() jsonLayout {
	var layout jsonLayout
	var outline strings.Builder
	inString, stringHasHole := false, false
	for n, literal := range t.literals {
		outline.WriteString(literal)
		for i := 0; i < len(literal); i++ {
			switch literal[i] {
			case '\\':
				i++
			case '"':
				layout.keyed = layout.keyed || stringHasHole && strings.HasPrefix(strings.TrimSpace(literal[i+1:]), ":")
				inString, stringHasHole = !inString, false
			}
		}
		if n == len(t.holes) {
			break
		}
		layout.quoted, stringHasHole = append(layout.quoted, inString), inString
		// Neither stand-in can complete an escape or a number that the author began.
		if inString {
			outline.WriteString("{{" + strconv.Itoa(n+1) + "}}")
		} else {
			outline.WriteString(" null ")
		}
	}
	layout.intended = meantAsJSON.MatchString(outline.String())
	if _, err := value.Parse([]byte(outline.String())); err != nil {
		layout.err = fmt.Errorf("the text around the templates is %s", byteOffset.ReplaceAllString(err.Error(), ""))
	}
	return layout
}

func (t *text) escapeJSON(layout jsonLayout, parse bool) {
	for i, quoted := range layout.quoted {
		if t.holes[i].escape = jsonValue; quoted {
			t.holes[i].escape = jsonWithinString
		}
	}
	if !parse && !layout.keyed {
		return
	}
	t.finish = func(joined []byte, _ []int) (value.Value, error) {
		document, err := value.Parse(joined)
		if err != nil {
			return value.Value{}, fmt.Errorf("the rendered text is %w", err)
		}
		if parse {
			return document, nil
		}
		return value.String(string(joined)), nil
	}
}

func jsonValue(_ []byte, v value.Value) (string, error) { return v.JSON(), nil }

func jsonWithinString(_ []byte, v value.Value) (string, error) {
	if v.Kind() != value.KindString {
		v = value.String(v.Text())
	}
	return v.JSON()[1 : len(v.JSON())-1], nil
}

func (t *text) escapeForm() {
	// The line break that ends a YAML block would become part of the last value.
	last := &t.literals[len(t.holes)]
	*last = strings.TrimRight(*last, "\r\n")
	// A field may itself be JSON text, as in payload={"text":"{{x}}"}.
	field := &text{}
	for i := range t.holes {
		literal := t.literals[i]
		if at := strings.LastIndexByte(literal, '&'); at >= 0 || i == 0 {
			_, literal, _ = strings.Cut(literal[at+1:], "=")
			field = &text{}
		}
		field.literals, field.holes = append(field.literals, literal), append(field.holes, t.holes[i])
		inner, soFar := plain, text{literals: append(slices.Clip(field.literals), ""), holes: field.holes}
		if quoted := soFar.layOutJSON().quoted; opensJSON.MatchString(field.literals[0]) {
			if inner = jsonValue; quoted[len(quoted)-1] {
				inner = jsonWithinString
			}
		}
		t.holes[i].escape = func(written []byte, v value.Value) (string, error) {
			text, err := inner(written, v)
			return percentEncode(text), err
		}
	}
}

// xmlPlaces gives, for each place in a document, the marks that lead to another.
var xmlPlaces = map[string][][2]string{
	"text":    {{"<![CDATA[", "cdata"}, {"<!--", "comment"}, {"<", "tag"}},
	"tag":     {{`"`, "double"}, {"'", "single"}, {">", "text"}},
	"double":  {{`"`, "tag"}},
	"single":  {{"'", "tag"}},
	"cdata":   {{"]]>", "text"}},
	"comment": {{"-->", "text"}},
}

func (t *text) escapeXML() {
	place := "text"
	for n := range t.holes {
		for rest := t.literals[n]; rest != ""; rest = rest[1:] {
			for _, mark := range xmlPlaces[place] {
				if strings.HasPrefix(rest, mark[0]) {
					place, rest = mark[1], rest[len(mark[0])-1:]
					break
				}
			}
		}
		t.holes[n].escape = xmlEscaper(place)
	}
}

func xmlEscaper(place string) escaper {
	return func(_ []byte, v value.Value) (string, error) {
		text := v.Text()
		if place == "tag" && !xmlName.MatchString(text) {
			return "", errors.New("within an XML tag, a value must be a name or stand in quotes")
		}
		if strings.ContainsFunc(text, notInXML) {
			return "", errors.New("the value has a control character that XML cannot hold")
		}
		var escaped bytes.Buffer
		err := xml.EscapeText(&escaped, []byte(text))
		switch place {
		case "cdata": // has no escapes, so the value goes between two sections
			return "]]>" + escaped.String() + "<![CDATA[", err
		case "comment":
			return strings.ReplaceAll(escaped.String(), "-", "&#45;"), err
		}
		return escaped.String(), err
	}
}

func notInXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}
