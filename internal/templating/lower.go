package templating

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/emerald-flow/emerald/internal/value"
)

// maxNodes bounds an expression after lowering, since `a ?: b` and `a < b < c`
// each use one subtree twice.
const maxNodes = 10_000

// lowering rewrites a parsed tree so that the VM keeps only control flow,
// variables and loops. Every lookup, operator and function becomes a call to
// one of ours, so nothing in an expression reaches reflection.
type lowering struct {
	source      parsed
	config      *conf.Config
	refs        *Refs
	bare        bool
	namesSecret bool

	variables []variable
	loops     []loop
	nodes     int
	data      bool
	problems  []string
}

type variable struct {
	name   string
	secret bool
}

// operand is a lowered subtree.
type operand struct {
	node ast.Node
	// literal or path is set if the subtree is no more than that.
	literal value.Value
	path    *path
	// secret is set if it may hold a secret, boolean if it is sure to be true or false.
	secret, boolean bool
}

var null = operand{node: &ast.NilNode{}, literal: value.Null}

func constant(datum any) operand {
	_, boolean := datum.(bool)
	return operand{node: &ast.ConstantNode{Value: datum}, literal: new(machine).value(datum), boolean: boolean}
}

func (l *lowering) refuse(format string, args ...any) operand {
	addOnce(&l.problems, fmt.Sprintf(format, args...))
	return null
}

func addOnce(list *[]string, text string) {
	if !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// call makes a node that runs one of our functions. Its result may hold a
// secret if an argument does.
func (l *lowering) call(name string, run func(*machine, []any) any, args ...operand) operand {
	id := strconv.Itoa(len(l.config.Functions))
	l.config.Functions[id] = &builtin.Function{Name: id, Func: func(args ...any) (any, error) {
		m := args[0].(*machine)
		m.doing = name
		return run(m, args[1:]), nil
	}}
	node := &ast.CallNode{Callee: &ast.IdentifierNode{Value: id}, Arguments: []ast.Node{&ast.IdentifierNode{Value: "$env"}}}
	result := operand{node: node}
	for _, arg := range args {
		node.Arguments = append(node.Arguments, arg.node)
		result.secret = result.secret || arg.secret
	}
	return result
}

// lower rewrites a subtree. Where lenient, what is missing is null.
func (l *lowering) lower(node ast.Node, lenient bool) operand {
	if l.nodes++; l.nodes > maxNodes {
		return l.refuse("the expression has more than %d parts, which is the limit", maxNodes)
	}
	switch n := node.(type) {
	case *ast.NilNode:
		return null
	case *ast.BoolNode:
		return constant(n.Value)
	case *ast.IntegerNode:
		return constant(n.Value)
	case *ast.FloatNode:
		return l.float(n)
	case *ast.StringNode:
		return constant(n.Value)
	case *ast.IdentifierNode, *ast.MemberNode, *ast.SliceNode, *ast.ChainNode:
		return l.chain(node, lenient)
	case *ast.UnaryNode:
		return l.unary(n, lenient)
	case *ast.BinaryNode:
		return l.binary(n, lenient)
	case *ast.CallNode:
		return l.callNode(n, lenient)
	case *ast.BuiltinNode:
		if _, ok := loops[n.Name]; ok {
			return l.loop(n, lenient)
		}
		return l.function(n.Name, n.Arguments, lenient)
	case *ast.PointerNode:
		return l.pointer(n)
	case *ast.ConditionalNode:
		test := l.truth("a condition", l.lower(n.Cond, lenient))
		yes, no := l.lower(n.Exp1, lenient), l.lower(n.Exp2, lenient)
		return operand{node: &ast.ConditionalNode{Cond: test.node, Exp1: yes.node, Exp2: no.node}, secret: yes.secret || no.secret}
	case *ast.VariableDeclaratorNode:
		bound := l.lower(n.Value, lenient)
		l.variables = append(l.variables, variable{n.Name, bound.secret})
		body := l.lower(n.Expr, lenient)
		l.variables = l.variables[:len(l.variables)-1]
		return let(variablePrefix+n.Name, bound, body)
	case *ast.ArrayNode:
		return l.array(n.Nodes, lenient)
	case *ast.MapNode:
		return l.object(n, lenient)
	case *ast.SequenceNode:
		return l.refuse("a semicolon may only follow let")
	}
	return l.refuse("byte strings are not supported")
}

// variablePrefix keeps users' variables apart from ours and from $env.
const variablePrefix = "let "

func let(name string, bound, body operand) operand {
	return operand{node: &ast.VariableDeclaratorNode{Name: name, Value: bound.node, Expr: body.node}, secret: body.secret}
}

func (l *lowering) lowerAll(nodes []ast.Node, lenient bool) []operand {
	operands := make([]operand, len(nodes))
	for i, node := range nodes {
		operands[i] = l.lower(node, lenient)
	}
	return operands
}

// float keeps the digits of a literal that a float64 would change.
func (l *lowering) float(n *ast.FloatNode) operand {
	at, found := slices.BinarySearchFunc(l.source.tokens, n.Location().From, func(token lexer.Token, from int) int {
		return token.From - from
	})
	if found {
		digits, long := strings.CutSuffix(l.source.tokens[at].Value, longInteger)
		if v, err := value.Parse([]byte(digits)); err == nil {
			if _, exact := v.Float64(); long || !exact {
				return constant(new(machine).datum(v))
			}
		}
	}
	return constant(n.Value)
}

func (l *lowering) truth(name string, o operand) operand {
	if o.boolean {
		return o
	}
	checked := l.call(name, func(m *machine, args []any) any {
		if _, ok := args[0].(bool); !ok {
			m.refuse("true or false", args[0])
		}
		return args[0]
	}, o)
	return operand{node: checked.node, boolean: true}
}

func (l *lowering) unary(n *ast.UnaryNode, lenient bool) operand {
	o := l.lower(n.Node, lenient)
	if n.Operator == "!" || n.Operator == "not" {
		return operand{node: &ast.UnaryNode{Operator: "!", Node: l.truth(n.Operator, o).node}, boolean: true}
	}
	factor := 1
	if n.Operator == "-" {
		factor = -1
		if digits := o.literal.JSON(); o.literal.Kind() == value.KindNumber && digits != "0" && digits[0] != '-' {
			return constant(new(machine).datum(value.Trusted("-" + digits)))
		}
	}
	return l.call(n.Operator, passNull(lenient, 1, func(m *machine, args []any) any { return times(m, args[0], factor) }), o)
}

// passNull lets a missing value among the first arguments reach the `??` that
// is waiting for it.
func passNull(lenient bool, first int, run func(*machine, []any) any) func(*machine, []any) any {
	if !lenient {
		return run
	}
	return func(m *machine, args []any) any {
		if slices.Contains(args[:min(first, len(args))], nil) {
			return nil
		}
		return run(m, args)
	}
}

func isNull(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok || isName(node, "null")
}

func (l *lowering) binary(n *ast.BinaryNode, lenient bool) operand {
	equality := n.Operator == "==" || n.Operator == "!="
	left := l.lower(n.Left, lenient || n.Operator == "??" || equality && isNull(n.Right))
	right := l.lower(n.Right, lenient || equality && isNull(n.Left))
	switch n.Operator {
	case "??":
		return operand{node: &ast.BinaryNode{Operator: "??", Left: left.node, Right: right.node}, secret: left.secret || right.secret}
	case "&&", "and", "||", "or":
		left, right = l.truth(n.Operator, left), l.truth(n.Operator, right)
		return operand{node: &ast.BinaryNode{Operator: n.Operator, Left: left.node, Right: right.node}, boolean: true}
	case "matches":
		right = l.pattern(right)
	}
	op := operators[n.Operator]
	if op.test == nil {
		return l.call(n.Operator, passNull(lenient, 2, func(m *machine, args []any) any { return op.apply(m, args[0], args[1]) }), left, right)
	}
	passes := lenient && strings.ContainsAny(n.Operator, "<>")
	test := l.call(n.Operator, passNull(passes, 2, func(m *machine, args []any) any { return op.test(m, args[0], args[1]) }), left, right)
	return operand{node: test.node, boolean: !passes}
}

func (l *lowering) pattern(o operand) operand {
	if o.literal.Kind() != value.KindString {
		return o
	}
	compiled, err := compilePattern(o.literal.Text())
	if err != nil {
		return l.refuse("%v", err)
	}
	return operand{node: &ast.ConstantNode{Value: compiled}}
}

func (l *lowering) array(items []ast.Node, lenient bool) operand {
	node := &ast.ArrayNode{}
	result := operand{node: node}
	for _, item := range l.lowerAll(items, lenient) {
		node.Nodes = append(node.Nodes, item.node)
		result.secret = result.secret || item.secret
	}
	return result
}

func (l *lowering) object(n *ast.MapNode, lenient bool) operand {
	var parts []ast.Node
	for _, node := range n.Pairs {
		pair := node.(*ast.PairNode)
		parts = append(parts, pair.Key, pair.Value)
	}
	return l.call("an object", func(m *machine, args []any) any {
		var object value.Builder
		for pair := range slices.Chunk(args, 2) {
			name := m.key(pair[0])
			if !object.Get(name).IsZero() {
				fail("the key %s appears twice", quote(name))
			}
			m.set(&object, name, m.value(pair[1]))
		}
		return object.Value()
	}, l.lowerAll(parts, lenient)...)
}

func (l *lowering) callNode(n *ast.CallNode, lenient bool) operand {
	switch callee := n.Callee.(type) {
	case *ast.IdentifierNode:
		if callee.Value == "$" {
			return l.chain(n, lenient)
		}
		return l.function(callee.Value, n.Arguments, lenient)
	case *ast.MemberNode:
		name := callee.Property.(*ast.StringNode).Value
		if isName(callee.Node, "run") && name == "callback_url" {
			return l.callback(n.Arguments)
		}
		if functions["."+name] == nil {
			return l.refuse("there is no method %s; call a function, as in upper(x) or x | upper()", name)
		}
		return l.function("."+name, append([]ast.Node{callee.Node}, n.Arguments...), lenient || callee.Optional)
	}
	return l.refuse("only functions can be called")
}

func (l *lowering) function(name string, arguments []ast.Node, lenient bool) operand {
	args := l.lowerAll(arguments, lenient)
	f := functions[name]
	switch {
	case name == "raw":
		return l.refuse("raw(x) must be the whole of its template")
	case f == nil:
		return l.refuse("there is no function %s%s", name, suggestFunction(name))
	case len(args) < f.fewest || len(args) > f.most:
		return l.refuse("wrong number of arguments: write %s", f.Signature)
	}
	if f.patternAt > 0 {
		args[f.patternAt] = l.pattern(args[f.patternAt])
	}
	l.data = l.data || f.fewest == 0 // the clock, or chance
	return l.apply(strings.TrimPrefix(name, "."), f.flow, passNull(lenient, 1, f.run), args...)
}

// apply is call for a function that may make new text out of a secret.
func (l *lowering) apply(name string, flow flow, run func(*machine, []any) any, args ...operand) operand {
	conceals := flow == computes && slices.ContainsFunc(args, func(o operand) bool { return o.secret })
	result := l.call(name, func(m *machine, args []any) any {
		datum := run(m, args)
		if text, ok := datum.(string); ok && flow == computes {
			m.build(len(text), 1)
		}
		if conceals {
			m.conceal(datum)
		}
		return datum
	}, args...)
	result.secret = result.secret && flow != measures
	return result
}
