package templating

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
	"mvdan.cc/sh/v3/syntax"
)

// script is text with the shell escape. Each value is assigned to a variable in
// front of the author's text, which then only refers to it: a shell never reads
// a variable's content as code, however the reference is quoted or nested.
type script struct {
	*text
	places []shellPlace
}

type shellPlace struct {
	kind shellKind
	// delimiter ends the here-document that the place is in.
	delimiter string
}

type shellKind uint8

const (
	inComment shellKind = iota
	unquoted
	expanded // within double quotes, or a here-document that expands
	singleQuoted
	inArithmetic
	verbatim // within a here-document that does not expand
)

const marker = "EmeraldValue%dX"

func compileShell(t *text) (*script, error) {
	var source strings.Builder
	starts := make([]uint, len(t.holes))
	for i := range t.holes {
		source.WriteString(t.literals[i])
		starts[i] = uint(source.Len())
		fmt.Fprintf(&source, marker, i)
	}
	source.WriteString(t.literals[len(t.holes)])
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(source.String()), "")
	if err != nil {
		return nil, fmt.Errorf("the command is not valid POSIX shell: %w", err)
	}
	s := &script{t, make([]shellPlace, len(t.holes))}
	for i, at := range starts {
		if s.places[i], err = placeIn(file, at); err != nil {
			return nil, err
		}
		before := t.literals[i]
		kind := s.places[i].kind
		if backslashes := len(before) - len(strings.TrimRight(before, `\`)); backslashes%2 == 1 && (kind == unquoted || kind == expanded) {
			return nil, errors.New("a backslash cannot stand right before a template")
		}
	}
	return s, nil
}

// placeIn follows the syntax down to an offset; the innermost construct decides.
func placeIn(file *syntax.File, at uint) (place shellPlace, err error) {
	within := func(node syntax.Node) bool { return node.Pos().Offset() <= at && at < node.End().Offset() }
	kind, found := unquoted, false
	syntax.Walk(file, func(node syntax.Node) bool {
		// A here-document lies beyond the end of the command that it belongs to, so nothing is pruned.
		if redirect, ok := node.(*syntax.Redirect); ok && redirect.Hdoc != nil {
			if within(redirect.Word) {
				err = errors.New("a template cannot be a here-document's delimiter")
			} else if within(redirect.Hdoc) {
				if kind = expanded; redirect.Word.Lit() == "" || strings.Contains(redirect.Word.Lit(), `\`) {
					kind, place.delimiter = verbatim, delimiterOf(redirect.Word)
				}
			}
		}
		if node == nil || !within(node) {
			return true
		}
		switch node := node.(type) {
		case *syntax.DblQuoted:
			kind = expanded
		case *syntax.SglQuoted:
			kind, found = singleQuoted, true
		case *syntax.ArithmExp:
			kind = inArithmetic
		case *syntax.CmdSubst:
			if kind = unquoted; node.Backquotes {
				err = errors.New("write $( ) in place of the backquotes around a template")
			}
		case *syntax.ParamExp:
			if node.Param != nil && within(node.Param) {
				err = errors.New(`a template cannot name a variable; write \$ for a dollar sign before it`)
			} else if kind != inArithmetic {
				kind = unquoted // a pattern needs quotes of its own
			}
		case *syntax.Lit:
			found = true
		}
		return true
	})
	if found {
		place.kind = kind
	}
	return place, err
}

func delimiterOf(word *syntax.Word) string {
	var written strings.Builder
	_ = syntax.NewPrinter().Print(&written, word) // a Builder takes all
	return strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(written.String())
}

var wholeNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})$`)

func (s *script) render(m *machine) (value.Value, error) {
	var assignments, command strings.Builder
	command.WriteString(s.literals[0])
	for i, h := range s.holes {
		v, err := renderWithin(m, h)
		if err != nil {
			return value.Value{}, err
		}
		text, place, name := v.Text(), s.places[i], fmt.Sprint("_emerald", i+1)
		switch {
		case strings.ContainsRune(text, 0):
			err = errors.New("a command cannot hold a NUL character")
		case h.raw:
			command.WriteString(text)
		case place.kind == inComment:
		case place.kind == verbatim:
			err = s.checkVerbatim(i, command.String(), text)
			command.WriteString(text)
		case place.kind == inArithmetic && !wholeNumber.MatchString(text):
			err = errors.New("within $(( )) a value must be a whole number")
		default:
			quoted := strings.ReplaceAll(text, `'`, `'\''`)
			if h.secret && quoted != text {
				m.env.Conceal(quoted)
			}
			fmt.Fprintf(&assignments, "%s='%s'; ", name, quoted)
			fmt.Fprintf(&command, references[place.kind], name)
		}
		if err != nil {
			return value.Value{}, h.blame(err)
		}
		command.WriteString(s.literals[i+1])
	}
	return value.String(assignments.String() + command.String()), nil
}

var references = map[shellKind]string{unquoted: `"${%s}"`, expanded: `${%s}`, singleQuoted: `'"${%s}"'`, inArithmetic: `(${%s})`}

// checkVerbatim refuses a value that, with the text on its first and last line, could end the here-document.
func (s *script) checkVerbatim(i int, before, text string) error {
	after, _, _ := strings.Cut(s.literals[i+1], "\n")
	lines := strings.Split(before[strings.LastIndexByte(before, '\n')+1:]+text+after, "\n")
	if delimiter := s.places[i].delimiter; slices.ContainsFunc(lines, func(line string) bool { return strings.TrimLeft(line, "\t") == delimiter }) {
		return fmt.Errorf("the value holds the line %q, which would end the here-document", delimiter)
	}
	return nil
}
