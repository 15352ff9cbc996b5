package templating

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/emerald-flow/emerald/internal/value"
)

// bytesPerLoop is what the VM keeps for each loop that it has begun.
const bytesPerLoop = 160

// loopFunction is a function whose second argument is evaluated for each item.
type loopFunction struct {
	signature, description string
	// tests is set if that argument must be true or false.
	tests bool
	flow  flow
	// finish, if set, gets the items, the result for each, and any further argument.
	finish func(m *machine, args []any) any
}

var loops = map[string]loopFunction{
	"all":           {"all(list, test)", "Whether every item passes the test.", true, measures, nil},
	"any":           {"any(list, test)", "Whether some item passes the test.", true, measures, nil},
	"one":           {"one(list, test)", "Whether exactly one item passes the test.", true, measures, nil},
	"none":          {"none(list, test)", "Whether no item passes the test.", true, measures, nil},
	"count":         {"count(list, test?)", "How many items pass the test, or are true.", true, measures, nil},
	"filter":        {"filter(list, test)", "The items that pass the test.", true, moves, nil},
	"find":          {"find(list, test)", "The first item that passes the test, or null.", true, moves, nil},
	"findLast":      {"findLast(list, test)", "The last item that passes the test, or null.", true, moves, nil},
	"findIndex":     {"findIndex(list, test)", "The position of the first item that passes the test, or null.", true, measures, nil},
	"findLastIndex": {"findLastIndex(list, test)", "The position of the last item that passes the test, or null.", true, measures, nil},
	"map":           {"map(list, expression)", "The expression's result for each item.", false, moves, nil},
	"reduce":        {"reduce(list, expression, initial?)", "Folds a list; #acc is the result so far.", false, moves, nil},
	"sum": {"sum(list, expression?)", "The total of the items, or of the expression for each.", false, moves,
		func(m *machine, args []any) any { return m.sum(args[1].([]any)) }},
	"sortBy": {"sortBy(list, key, order?)", `The items sorted by a key, "asc" or "desc"; equal ones keep their order.`, false, moves,
		func(m *machine, args []any) any { return m.sort(args[0].([]any), args[1].([]any), args[2:]) }},
	"groupBy": {"groupBy(list, key)", "An object that lists the items under each key.", false, moves, groupBy},
}

// loop is a loop whose body is being lowered.
type loop struct{ secret, reduces bool }

func (l *lowering) pointer(n *ast.PointerNode) operand {
	inner := l.loops[len(l.loops)-1]
	result := operand{node: &ast.PointerNode{Name: n.Name}}
	switch {
	case n.Name == "":
		result.secret = inner.secret
	case n.Name == "acc" && inner.reduces:
		result.secret = l.namesSecret
	case n.Name != "index":
		return l.refuse("there is no #%s here; use #, #index or, in reduce, #acc", n.Name)
	}
	return result
}

func (l *lowering) loop(n *ast.BuiltinNode, lenient bool) operand {
	f, list := loops[n.Name], l.lower(n.Arguments[0], lenient)
	var each ast.Node = &ast.PointerNode{}
	var further []operand
	if len(n.Arguments) > 1 {
		each, further = n.Arguments[1].(*ast.PredicateNode).Node, l.lowerAll(n.Arguments[2:], lenient)
	}
	l.loops = append(l.loops, loop{secret: list.secret, reduces: n.Name == "reduce"})
	before := l.nodes
	body := l.lower(each, lenient)
	cost := l.nodes - before
	l.loops = l.loops[:len(l.loops)-1]
	if f.tests {
		body = l.truth(n.Name, body)
	}

	const name = "items"
	items := operand{node: &ast.IdentifierNode{Value: name}, secret: list.secret}
	unpacked := l.call(n.Name, passNull(lenient, 1, func(m *machine, args []any) any {
		items := m.list(args[0])
		m.work(len(items) * cost)
		m.build(1, bytesPerLoop)
		return items
	}), list)
	node := &ast.BuiltinNode{Name: n.Name, Arguments: []ast.Node{items.node, body.node}}
	result := operand{node: node}
	if f.finish != nil {
		node.Name = "map"
		result = l.call(n.Name, f.finish, append([]operand{items, result}, further...)...)
	} else if len(further) > 0 {
		node.Arguments = append(node.Arguments, further[0].node)
	}
	result.secret = f.flow != measures && (list.secret || body.secret || len(further) > 0 && further[0].secret)
	if lenient {
		missing := &ast.BinaryNode{Operator: "==", Left: items.node, Right: null.node}
		result.node = &ast.ConditionalNode{Cond: missing, Exp1: null.node, Exp2: result.node}
	}
	return let(name, unpacked, result)
}

func groupBy(m *machine, args []any) any {
	items, keys := args[0].([]any), args[1].([]any)
	var names []string
	groups := map[string][]any{}
	for i, item := range items {
		name := m.key(keys[i])
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = append(groups[name], item)
	}
	var object value.Builder
	for _, name := range names {
		m.set(&object, name, m.value(groups[name]))
	}
	return object.Value()
}

// sort orders items by keys. Order holds the optional "asc" or "desc".
func (m *machine) sort(items, keys, order []any) []any {
	direction := 1
	if len(order) > 0 && m.string(order[0]) != "asc" {
		if direction = -1; m.string(order[0]) != "desc" {
			fail(`%s needs the order "asc" or "desc"`, m.doing)
		}
	}
	type entry struct {
		near float64
		at   int
	}
	m.build(len(items), bytesPerItem)
	m.work(len(items) * 8)
	entries := make([]entry, len(items))
	numeric := !slices.ContainsFunc(keys, func(key any) bool { return !isNumber(key) })
	for i, key := range keys {
		if entries[i].at = i; numeric {
			entries[i].near = nearest(key)
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case a.near < b.near:
			return -direction
		case a.near > b.near:
			return direction
		}
		if order := m.compare(keys[a.at], keys[b.at]); order != 0 {
			return order * direction
		}
		return a.at - b.at
	})
	sorted := make([]any, len(items))
	for i, e := range entries {
		sorted[i] = items[e.at]
	}
	return sorted
}
