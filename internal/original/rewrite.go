package original

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

var (
	template       = regexp.MustCompile(`(?s)\{\{(.*?)\}\}`)
	quotedTemplate = regexp.MustCompile(`["']\{\{([^{}]*)\}\}["']`)
	nodeRoot       = regexp.MustCompile(`^\$\(\s*(?:'([^']*)'|"([^"]*)")\s*\)`)
	pathStep       = regexp.MustCompile(`(\[\d+\])|\["([^"]*)"\]|\['([^']*)'\]|([^.\[\]?]+)`)
	angled         = regexp.MustCompile(`<<([^\n]*?\b(?:input|secret|trigger|run|item|index|args)\b[^\n]*?>>)`)
	token          = regexp.MustCompile(`(?s)\{\{.*?\}\}|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|[.#\d]\w*|[\pL_][\pL\w]*(?:\.[\pL_][\pL\w]*|\[\d+\]|\["[^"]*"\]|\['[^']*'\])*`)
	variable       = regexp.MustCompile(`\blet\s+(\w+)`)
	negation       = regexp.MustCompile(`!|\bnot\b|==\s*nil`)
	choice         = regexp.MustCompile(`\|\||\bor\b|\?|\blet\b`)
	keywords       = strings.Fields("true false nil and or not in matches contains startsWith endsWith let if else")
)

func splitPath(text string) (path []string) {
	for _, m := range pathStep.FindAllStringSubmatch(text, -1) {
		path = append(path, cmp.Or(m[1:]...))
	}
	return path
}

// scope rewrites the references of one node. An absolute one gives expressions that other nodes can use.
type scope struct {
	*node
	t        *translator
	absolute bool
}

// reference gives the expression for what a path read in the original.
func (s scope) reference(written string) string {
	written = strings.TrimSpace(written)
	if m := nodeRoot.FindStringSubmatch(written); m != nil {
		id, path := cmp.Or(m[1], m[2]), splitPath(written[len(m[0]):])
		if named := s.t.byID[id]; named != nil {
			s.t.visit(named)
			if found, ok := named.oldOut.find(path); ok {
				return found
			}
			s.t.note(s.node, "%s could not be traced to a value; check it", written)
		}
		return outputOf(id) + steps(path)
	}
	path := splitPath(written)
	if len(path) > 0 && path[0] == "input" {
		path = path[1:]
	}
	if len(path) > 1 && path[0] == "secret" {
		return "secret" + steps(path[1:])
	}
	old, ok := s.oldIn.find(path)
	if !ok {
		s.t.note(s.node, "%s could not be traced to a value; check it", written)
	}
	if now, _ := s.newIn.find(path); !ok || now == old && !s.absolute {
		return "input" + steps(path)
	}
	return old
}

// pieces calls literal for the text between templates, and filled with each template's new expression.
func (s scope) pieces(text string, literal, filled func(string) string) string {
	var out strings.Builder
	end := 0
	for _, at := range template.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(literal(text[end:at[0]]))
		out.WriteString(filled(s.reference(text[at[2]:at[3]])))
		end = at[1]
	}
	return out.String() + literal(text[end:])
}

func braced(expression string) string { return "{{" + expression + "}}" }

// inert keeps text from being read as a template.
func inert(text string) string {
	return angled.ReplaceAllString(strings.ReplaceAll(text, "{{", `{{'{{'}}`), `{{'<<'}}$1`)
}

func (s scope) text(text string) string { return s.pieces(text, inert, braced) }

func (s scope) value(v value.Value) value.Value {
	switch v.Kind() {
	case value.KindString:
		return value.String(s.text(v.Text()))
	case value.KindArray:
		var elements []value.Value
		for _, element := range v.Elements() {
			elements = append(elements, s.value(element))
		}
		return value.Array(elements...)
	case value.KindObject:
		var object value.Builder
		for name, item := range v.Members() {
			object.Set(name, s.value(item))
		}
		return object.Value()
	default:
		return v
	}
}

// structure turns text that the original rendered and then parsed into the value that it describes.
func (s scope) structure(text string) value.Value {
	if strings.TrimSpace(text) == "" {
		return value.String(braced(s.reference("input")))
	}
	quoted := false
	parsed, err := value.Parse([]byte(s.pieces(text, func(literal string) string {
		for i := 0; i < len(literal); i++ {
			switch literal[i] {
			case '\\':
				i++
			case '"':
				quoted = !quoted
			}
		}
		return inert(literal)
	}, func(expression string) string {
		if quoted {
			escaped := quote(braced("string(" + expression + ")"))
			return escaped[1 : len(escaped)-1]
		}
		s.t.note(s.node, "a value that is text now stays text, even if it looks like JSON; fromJSON() parses it")
		return quote(braced(expression))
	})))
	if err != nil {
		return value.String(s.text(text))
	}
	return parsed
}

// condition rewrites an expression. In the original a missing last key was nil,
// and a missing object before it made the whole expression false, also a negated one.
func (s scope) condition(text string) string {
	if strings.TrimSpace(text) == "" {
		return "false"
	}
	own := slices.Clone(keywords)
	for _, m := range variable.FindAllStringSubmatch(text, -1) {
		own = append(own, m[1])
	}
	var out strings.Builder
	end, guards := 0, ""
	for _, at := range token.FindAllStringIndex(text, -1) {
		word, before, after := text[at[0]:at[1]], strings.TrimSpace(text[:at[0]]), strings.TrimSpace(text[at[1]:])
		isKey := strings.HasPrefix(after, ":") && (strings.HasSuffix(before, "{") || strings.HasSuffix(before, ","))
		switch {
		case strings.ContainsAny(word[:1], "{\"'`"):
			word = s.pieces(word, func(literal string) string { return literal }, braced)
		case strings.ContainsAny(word[:1], ".#0123456789"), isKey, strings.HasPrefix(after, "("), slices.Contains(own, splitPath(word)[0]):
		default:
			if path := splitPath(strings.TrimPrefix(word, "input.")); len(path) > 1 && path[0] != "secret" && negation.MatchString(text) {
				guards += s.reference("input"+steps(path[:len(path)-1])) + " != nil && "
			}
			word = s.reference(word)
		}
		out.WriteString(text[end:at[0]] + word)
		end = at[1]
	}
	lenient := "(" + out.String() + text[end:] + ") ?? false"
	if guards != "" && !choice.MatchString(text) {
		return guards + "(" + lenient + ")"
	} else if guards != "" {
		s.t.note(s.node, "a key of a missing object now counts as nil; in the original it made the whole expression false")
	}
	return lenient
}
