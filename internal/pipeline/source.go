package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
	"go.yaml.in/yaml/v3"
)

// Source is a document that was read from text.
type Source struct {
	Document *Document
	// Problems are those of its structure.
	Problems Problems
	text     []byte
}

// Parse reads YAML or JSON. The error is Problems, and means that the text
// could not be read at all.
func Parse(text []byte) (*Source, error) {
	if len(text) > MaxBytes {
		return nil, unreadable(0, "the file is over the limit of %d MB", MaxBytes>>20)
	}
	// JSON goes first, because YAML's escapes differ from it.
	v, err := value.Parse(text)
	if err != nil {
		if v, err = parseYAML(text); err != nil {
			return nil, err
		}
	}
	if v.Kind() != value.KindObject {
		return nil, unreadable(1, "a pipeline is an object with nodes and edges, not %s", v.Kind())
	}
	source := &Source{text: text}
	source.Document, source.Problems = Decode(v)
	return source, nil
}

// Locate returns the source's own problems and those given, with their lines, in order.
func (s *Source) Locate(more Problems) Problems {
	problems := slices.Concat(s.Problems, more)
	var root yaml.Node
	if len(problems) == 0 || yaml.Unmarshal(s.text, &root) != nil {
		return problems
	}
	lines := map[string]int{}
	indexLines(root.Content[0], "", lines)
	for i := range problems {
		// A key that is missing is reported where its parent stands.
		path := problems[i].path
		for path != "" && lines[path] == 0 {
			path = path[:max(0, strings.LastIndexAny(path, ".["))]
		}
		problems[i].Line = lines[path]
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return a.Line - b.Line })
	return problems
}

func indexLines(node *yaml.Node, path string, lines map[string]int) {
	const longestPath = 500
	for i, child := range node.Content {
		line, childPath := child.Line, path+"["+strconv.Itoa(i)+"]"
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			key := node.Content[i-1]
			line, childPath = key.Line, strings.TrimPrefix(path+"."+key.Value, ".")
		}
		lines[childPath] = line
		if len(childPath) < longestPath {
			indexLines(child, childPath, lines)
		}
	}
}

func unreadable(line int, format string, args ...any) error {
	return Problems{{Severity: Error, Line: line, Message: fmt.Sprintf(format, args...)}}
}

var yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

func parseYAML(text []byte) (value.Value, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var found *yaml.Node
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && found == nil:
			return value.Value{}, unreadable(1, "the file is empty")
		case errors.Is(err, io.EOF):
			return newYAMLReader(text).read(found, 0)
		case err != nil:
			return value.Value{}, syntaxError(text, err)
		case doc.Content[0].ShortTag() == "!!null":
		case found != nil:
			return value.Value{}, unreadable(doc.Line, "a second document starts here; a file holds one pipeline")
		default:
			found = doc.Content[0]
		}
	}
}

// usualCauses are what the parser's own messages do not name.
var usualCauses = []struct {
	sign *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`(?m)^ *\t`), "line %d is indented with a tab, and YAML takes spaces only"},
	{regexp.MustCompile(`(?m)^[ \w-]*:?\x{00a0}`), "line %d has a no-break space where a plain one belongs"},
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence on line %d"},
	{regexp.MustCompile(`(?m)^[^"'#\n]*(?:[:-] +|\{[^{"'\n]*: [^{"'\n]*)\{\{`), "put the value with {{ }} on line %d in quotes"},
}

func syntaxError(text []byte, err error) error {
	line, message := 0, err.Error()
	if match := yamlError.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	for _, cause := range usualCauses {
		if at := cause.sign.FindIndex(text); at != nil {
			message += " (" + fmt.Sprintf(cause.hint, 1+bytes.Count(text[:at[0]], []byte("\n"))) + ")"
			break
		}
	}
	return unreadable(line, "not valid YAML or JSON: %s", message)
}
