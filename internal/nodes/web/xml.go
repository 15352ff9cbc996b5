package web

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

const deepestXML = 100

// parseXML gives {root: …}. An element with only text is that text. Any other
// is an object of "@attribute", children by local name (a list if repeated)
// and "#text".
func parseXML(text string) (value.Value, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is decoded already, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	document, err := readElement(decoder, nil, 0)
	if err == nil && (document.Len() != 1 || document.Get(document.Names()[0]).Kind() == value.KindArray) {
		err = errors.New("XML must have exactly one root element")
	}
	return document, err
}

func readElement(decoder *xml.Decoder, attributes []xml.Attr, depth int) (value.Value, error) {
	if depth > deepestXML {
		return value.Value{}, fmt.Errorf("XML elements are nested more than %d deep, which is the limit", deepestXML)
	}
	var e element
	for _, attribute := range attributes {
		name := attribute.Name.Local
		if attribute.Name.Space == "xmlns" {
			name = "xmlns:" + name
		}
		e.add("@"+name, value.String(attribute.Value))
	}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) { // only between elements; within one it is a syntax error
			return e.value(), nil
		} else if err != nil {
			return value.Value{}, err
		}
		switch token := token.(type) {
		case xml.CharData:
			e.text = append(e.text, token...)
		case xml.StartElement:
			child, err := readElement(decoder, token.Attr, depth+1)
			if err != nil {
				return value.Value{}, err
			}
			e.add(token.Name.Local, child)
			e.hasChildren = true
		case xml.EndElement:
			return e.value(), nil
		}
	}
}

type element struct {
	names       []string
	parts       map[string][]value.Value
	text        []byte
	hasChildren bool
}

func (e *element) add(name string, part value.Value) {
	if e.parts == nil {
		e.parts = map[string][]value.Value{}
	}
	if e.parts[name] == nil {
		e.names = append(e.names, name)
	}
	e.parts[name] = append(e.parts[name], part)
}

func (e *element) value() value.Value {
	text := string(e.text)
	if e.names == nil {
		return value.String(text)
	}
	if e.hasChildren {
		text = strings.TrimSpace(text)
	}
	if text != "" {
		e.add("#text", value.String(text))
	}
	members := make([]value.Member, len(e.names))
	for i, name := range e.names {
		if members[i] = (value.Member{Name: name, Value: e.parts[name][0]}); len(e.parts[name]) > 1 {
			members[i].Value = value.Array(e.parts[name]...)
		}
	}
	return value.Object(members...)
}
