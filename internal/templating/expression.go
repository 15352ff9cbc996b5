package templating

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/vm"

	"github.com/emerald-flow/emerald/internal/value"
)

// expression is what stands between one pair of delimiters, compiled to a
// literal, a path or a program.
type expression struct {
	// where starts its error messages.
	where   string
	literal value.Value
	path    *path
	program *vm.Program
	// raw opts out of escaping.
	raw bool
	// secret is set if the result may hold a secret, data if it may depend on
	// anything but secrets and literals.
	secret, data bool
}

func (e *expression) render(m *machine) (value.Value, error) {
	if e.program == nil {
		return e.read(m.env)
	}
	v, err := m.run(e.program)
	return v, e.blame(err)
}

// read evaluates an expression that has no program.
func (e *expression) read(env Env) (value.Value, error) {
	if e.path == nil {
		return e.literal, nil
	}
	v, err := e.path.read(env)
	return v, e.blame(err)
}

func (e *expression) blame(err error) error {
	if err == nil || e.where == "" {
		return err
	}
	return errors.New(e.where + ": " + err.Error())
}

// parsed is an expression's syntax tree and tokens.
type parsed struct {
	*parser.Tree
	tokens []lexer.Token
}

// longInteger marks an integer beyond int64 as a float, which the parser
// accepts. Its digits are read back from the token.
const longInteger = "E00"

var manyDigits = regexp.MustCompile(`^[1-9]\d{18,}$`)

func parse(source string) (parsed, error) {
	if strings.TrimSpace(source) == "" {
		return parsed{}, errors.New("the expression is empty")
	}
	tokens, err := lexer.Lex(file.NewSource(source))
	if err != nil {
		return parsed{}, errors.New(messageOf(err))
	}
	var marked []rune
	characters, copied := []rune(source), 0
	for _, token := range tokens {
		if token.Kind != lexer.Number || !manyDigits.MatchString(token.Value) {
			continue
		}
		if _, err := strconv.ParseInt(token.Value, 10, 64); err != nil {
			marked = append(append(marked, characters[copied:token.To]...), []rune(longInteger)...)
			copied = token.To
		}
	}
	if marked != nil {
		return parse(string(append(marked, characters[copied:]...)))
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return parsed{}, errors.New(messageOf(err))
	}
	return parsed{tree, tokens}, nil
}

func messageOf(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return strings.Replace(located.Message, "unexpected token EOF", "the expression ends too early", 1)
	}
	return err.Error()
}

var roots = []string{"input", "trigger", "$", "secret", "item", "index", "args", "run"}

// mentions reports whether one of the names appears other than as a member.
func (p parsed) mentions(names ...string) bool {
	for i, token := range p.tokens {
		isMember := i > 0 && p.tokens[i-1].Is(lexer.Operator, ".", "?.")
		if token.Kind == lexer.Identifier && !isMember && slices.Contains(names, token.Value) {
			return true
		}
	}
	return false
}

// compileExpression lowers a tree, and adds what it names to refs. With bare,
// the input's keys are names too.
func compileExpression(source parsed, bare bool, refs *Refs) (*expression, []string) {
	l := &lowering{
		source: source, bare: bare, refs: refs, namesSecret: source.mentions("secret"),
		config: &conf.Config{ShortCircuit: true, Functions: conf.FunctionsTable{}},
	}
	e, node := &expression{}, source.Node
	if call, ok := node.(*ast.CallNode); ok && isName(call.Callee, "raw") && len(call.Arguments) == 1 {
		e.raw, node = true, call.Arguments[0]
	}
	result := l.lower(node, false)
	e.secret, e.data, e.literal, e.path = result.secret, l.data, result.literal, result.path
	if l.problems != nil || e.path != nil || !e.literal.IsZero() {
		return e, l.problems
	}
	top := l.call("", func(m *machine, args []any) any {
		m.result = m.value(args[0])
		return nil
	}, result)
	var err error
	if e.program, err = compiler.Compile(&parser.Tree{Node: top.node}, l.config); err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		return e, []string{message}
	}
	return e, nil
}

func isName(node ast.Node, name string) bool {
	identifier, ok := node.(*ast.IdentifierNode)
	return ok && identifier.Value == name
}
