package pipeline

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
	"go.yaml.in/yaml/v3"
)

const maxYAMLDepth = 200

// yamlReader turns YAML into exact JSON. Its budget stops aliases from
// expanding without end.
type yamlReader struct {
	budget int
	// lines is the text, if it holds something like a lone "!".
	lines [][]rune
}

func newYAMLReader(text []byte) *yamlReader {
	r := &yamlReader{budget: MaxBytes}
	if bytes.Contains(text, []byte(" ! ")) {
		for line := range bytes.Lines(text) {
			r.lines = append(r.lines, bytes.Runes(line))
		}
	}
	return r
}

// tagOf also finds a lone "!", which the parser drops: `! done` would become `done`.
func (r *yamlReader) tagOf(node *yaml.Node) string {
	if node.Line <= len(r.lines) && node.Style&yaml.TaggedStyle == 0 {
		if line := r.lines[node.Line-1]; node.Column <= len(line) && line[node.Column-1] == '!' {
			return "!"
		}
	}
	return node.ShortTag()
}

func (r *yamlReader) read(node *yaml.Node, depth int) (value.Value, error) {
	if r.budget -= len(node.Value) + 4; r.budget < 0 || depth > maxYAMLDepth {
		return value.Value{}, unreadable(node.Line,
			"with its aliases expanded, the file is over the limit of %d MB or %d levels", MaxBytes>>20, maxYAMLDepth)
	}
	if node.Style&yaml.FlowStyle != 0 && cutsTemplate(node.Content) {
		return value.Value{}, unreadable(node.Line, `within { } and [ ], YAML cuts a << >> template at its comma; put it in quotes`)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.read(node.Alias, depth+1)
	case yaml.MappingNode:
		return r.mapping(node, depth)
	case yaml.SequenceNode:
		elements := make([]value.Value, len(node.Content))
		for i, child := range node.Content {
			var err error
			if elements[i], err = r.read(child, depth+1); err != nil {
				return value.Value{}, err
			}
		}
		return value.Array(elements...), nil
	default:
		return scalar(node, r.tagOf(node))
	}
}

// cutsTemplate reports whether one plain scalar opens a template that a later one closes.
func cutsTemplate(siblings []*yaml.Node) bool {
	open := false
	for _, node := range siblings {
		opening, closing := strings.LastIndex(node.Value, "<<"), strings.LastIndex(node.Value, ">>")
		switch {
		case node.Style != 0 || node.Value == "<<":
		case open && closing > opening:
			return true
		case opening > closing:
			open = true
		}
	}
	return false
}

func (r *yamlReader) mapping(node *yaml.Node, depth int) (value.Value, error) {
	var own value.Builder
	var merged []value.Value
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind != yaml.ScalarNode {
			return value.Value{}, unreadable(key.Line, `YAML reads {{ }} as an object; put the template in quotes: "{{ … }}"`)
		}
		member, err := r.read(node.Content[i+1], depth+1)
		switch {
		case err != nil:
			return value.Value{}, err
		case key.ShortTag() == "!!merge" && member.Kind() == value.KindObject:
			merged = append(merged, member)
		case key.ShortTag() == "!!merge":
			for _, object := range member.Elements() {
				merged = append([]value.Value{object}, merged...)
			}
		case !own.Get(key.Value).IsZero():
			return value.Value{}, unreadable(key.Line, "the key %q stands twice in one object", key.Value)
		default:
			own.Set(key.Value, member)
		}
	}
	return value.Merge(append(merged, own.Value())...), nil
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// scalar reads a number only where JSON would, so that 01234 and +4930123 keep
// their spelling, as text.
func scalar(node *yaml.Node, tag string) (value.Value, error) {
	switch {
	case !strings.HasPrefix(tag, "!!"):
		return value.Value{}, unreadable(node.Line, "YAML reads %s as a tag; put a value that starts with ! in quotes", tag)
	case tag == "!!null":
		return value.Null, nil
	case tag == "!!bool":
		return value.Bool(strings.EqualFold(node.Value, "true")), nil
	case (node.Style == 0 || tag != "!!str") && jsonNumber.MatchString(node.Value):
		return value.Trusted(node.Value), nil
	default:
		return value.String(node.Value), nil
	}
}

// YAML returns the document in its one canonical spelling.
func (d *Document) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(yamlNode(d.Value(), "")); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// oneLine lists the small objects that read best on one line.
var oneLine = map[string]bool{".edges.": true, ".nodes..position": true, ".nodes..retry": true}

// blockSafe matches text of several lines that a literal block gives back unchanged.
var blockSafe = regexp.MustCompile(`^[!-~][ -~\n\t\pL]*$`)

func yamlNode(v value.Value, path string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: v.JSON()}
	switch v.Kind() {
	case value.KindString:
		return yamlString(v.Text())
	case value.KindArray:
		node = &yaml.Node{Kind: yaml.SequenceNode}
		for _, element := range v.Elements() {
			node.Content = append(node.Content, yamlNode(element, path+"."))
		}
	case value.KindObject:
		node = &yaml.Node{Kind: yaml.MappingNode}
		if oneLine[path] {
			node.Style = yaml.FlowStyle
		}
		for name, member := range v.Members() {
			node.Content = append(node.Content, yamlString(name), yamlNode(member, path+"."+name))
		}
	default:
	}
	return node
}

func yamlString(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" || jsonNumber.MatchString(text) ||
		strings.ContainsAny(text, "\n\r\u0085\u2028\u2029") && !blockSafe.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
