package templating

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestAngled bounds the search for the end of a << >> template.
const longestAngled = 4096

// found is a template within text.
type found struct {
	// written includes the delimiters, source does not.
	written, source string
	tree            parsed
	err             error
}

func (f *found) angled() bool { return f.written[0] == '<' }

// templateAt reads the template that opens text. If none does, the result is
// nil, perhaps with a warning that one seems to be meant.
func templateAt(text string, afterWord bool) (template *found, warning string) {
	switch {
	case strings.HasPrefix(text, "{{{") && bracedAt(text[1:]).err == nil:
		return nil, "" // as in {{{x}}: 1}, where the first brace is text
	case strings.HasPrefix(text, "{{"):
		return bracedAt(text), ""
	case strings.HasPrefix(text, "<<"):
		return angledAt(text, afterWord)
	}
	return nil, ""
}

func bracedAt(text string) *found {
	depth := 0
	for i := len("{{"); i < len(text); i = skipToken(text, i) {
		switch {
		case depth <= 0 && strings.HasPrefix(text[i:], "}}"):
			f := &found{written: text[:i+len("}}")], source: text[len("{{"):i]}
			f.tree, f.err = parse(f.source)
			return f
		case text[i] == '{':
			depth++
		case text[i] == '}':
			depth--
		}
	}
	return &found{written: text, err: fmt.Errorf(`no }} closes this template, or a quote in it; a literal {{ is written {{ "{{" }}`)}
}

// skipToken steps over a string literal, a comment or else one byte.
func skipToken(text string, i int) int {
	if strings.HasPrefix(text[i:], "/*") {
		if length := strings.Index(text[i+2:], "*/"); length >= 0 {
			return i + length + len("/**/")
		}
		return len(text)
	}
	quote := text[i]
	if !isQuote(quote) {
		return i + 1
	}
	for i++; i < len(text) && text[i] != quote; i++ {
		if text[i] == '\\' && quote != '`' {
			i++
		}
	}
	return i + 1
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

var (
	opensWithRoot = regexp.MustCompile(`^<<\s*((input|trigger|secret|item|args|run)(\.\S|\[|\?\.)|\$\()`)
	opensWithPath = regexp.MustCompile(`^\s*([\pL_$][\pL\d_]*)(\.[\pL_]|\[|\?\.)`)
)

func angledAt(text string, afterWord bool) (*found, string) {
	line, _, _ := strings.Cut(text[:min(len(text), longestAngled)], "\n")
	for i := len("<<"); i < len(line) && !strings.HasPrefix(line[i-1:], "<<"); i = skipToken(line, i) {
		if !strings.HasPrefix(line[i:], ">>") {
			continue
		}
		f := &found{written: line[:i+len(">>")], source: line[len("<<"):i]}
		if f.tree, f.err = parse(f.source); f.err == nil && f.tree.mentions(roots...) {
			return f, ""
		}
		return nil, nearMiss(f, afterWord)
	}
	if opensWithRoot.MatchString(line) {
		return nil, abridge(line) + " stays text, because no >> closes it on that line"
	}
	return nil, ""
}

func nearMiss(f *found, afterWord bool) string {
	stays := abridge(f.written) + " stays text, because "
	if f.err != nil && opensWithRoot.MatchString(f.written) {
		return stays + "it does not parse: " + f.err.Error()
	}
	name := f.source
	if match := opensWithPath.FindStringSubmatch(f.source); match != nil {
		name = match[1]
	} else if afterWord || !plainName.MatchString(name) {
		return "" // a shift or a heredoc
	}
	if root := closest(name, roots); root != "" {
		return stays + name + " is not a root; did you mean " + root + "?"
	}
	return stays + name + " is not a root; for a key of the input, write input." + name
}

// closest finds the candidate that name is a slip of the hand away from.
func closest(name string, candidates []string) string {
	distance := func(candidate string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
	}
	best := slices.MinFunc(candidates, func(a, b string) int { return distance(a) - distance(b) })
	if distance(best) > min(2, len(name)/2) {
		return ""
	}
	return best
}

// abridge shortens the author's text for a message.
func abridge(written string) string {
	const longest = 80
	if end := offsetOf(written, longest); end < len(written) {
		written = written[:end] + "…"
	}
	return strings.Join(strings.Fields(written), " ")
}

// split cuts text at its templates. There is one literal more than templates.
func split(text string) (literals []string, templates []*found, warnings []string) {
	start := 0
	for i := 0; i < len(text); i++ {
		if text[i] != '{' && text[i] != '<' {
			continue
		}
		template, warning := templateAt(text[i:], i > 0 && isWordByte(text[i-1]))
		if warning != "" {
			warnings = append(warnings, warning)
		}
		if template != nil {
			literals, templates = append(literals, text[start:i]), append(templates, template)
			start = i + len(template.written)
			i = start - 1
		}
	}
	return append(literals, text[start:]), templates, warnings
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// inlineTemplates turns the templates in a condition into parts of the
// expression: {{a}} becomes (a), and "x{{a}}" becomes ("x"+string(a)+"").
func inlineTemplates(source string) (inlined string, warnings []string) {
	var out []byte
	var quote byte
	opened, joined, unclosed := 0, false, false
	for i := 0; i < len(source); i++ {
		c := source[i]
		if c == '<' || c == '{' && !unclosed {
			template, warning := templateAt(source[i:], false)
			if warning != "" {
				warnings = append(warnings, warning)
			}
			if template != nil && template.err == nil {
				if quote == 0 {
					out = fmt.Appendf(out, "(%s\n)", template.source)
				} else {
					out, joined = fmt.Appendf(out, "%c+string((%s\n))+%[1]c", quote, template.source), true
				}
				i += len(template.written) - 1
				continue
			}
			unclosed = unclosed || template != nil && !strings.Contains(source[i:], "}}")
		}
		out = append(out, c)
		switch {
		case quote == 0 && isQuote(c):
			quote, opened, joined = c, len(out)-1, false
		case quote != 0 && c == quote:
			if quote = 0; joined {
				out = append(slices.Insert(out, opened, '('), ')')
			}
		case c == '\\' && quote != 0 && quote != '`' && i+1 < len(source):
			i++
			out = append(out, source[i])
		}
	}
	return string(out), warnings
}
