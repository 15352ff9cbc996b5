package templating

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/emerald-flow/emerald/internal/value"
)

// link is one lookup or slice in a chain such as a.b?.c[1:].
type link struct {
	of, key  ast.Node
	slice    *ast.SliceNode
	optional bool
}

func unchain(node ast.Node) (base ast.Node, links []link) {
	for {
		switch n := node.(type) {
		case *ast.ChainNode:
			node = n.Node
		case *ast.MemberNode:
			node, links = n.Node, append(links, link{of: n.Node, key: n.Property, optional: n.Optional})
		case *ast.SliceNode:
			node, links = n.Node, append(links, link{of: n.Node, slice: n, optional: n.Optional})
		default:
			slices.Reverse(links)
			return node, links
		}
	}
}

// chain lowers a name and the lookups on it. `?.` excuses the value just before
// it, and all after.
func (l *lowering) chain(node ast.Node, lenient bool) operand {
	base, links := unchain(node)
	l.nodes += len(links)
	excusedFrom := slices.IndexFunc(links, func(k link) bool { return k.optional })
	// excused says whether the value after so many links may be missing.
	excused := func(count int) bool { return lenient || excusedFrom >= 0 && count >= excusedFrom }

	var current operand
	done := 0
	if name, ok := base.(*ast.IdentifierNode); ok {
		if name.Value == "secret" && l.variable("secret") == nil {
			current, done = l.secret(links, excused(1)), 1
		} else {
			current = l.name(name.Value, excused(0))
		}
	} else if call, ok := base.(*ast.CallNode); ok && isName(call.Callee, "$") {
		current = l.output(call.Arguments, excused(0))
	} else {
		current = l.lower(base, lenient)
	}
	for i := done; i < len(links); i++ {
		if links[i].slice != nil {
			current = l.slice(current, links[i].slice, lenient, excused(i+1))
		} else {
			current = l.member(current, links[i], lenient, excused(i+1))
		}
	}
	return current
}

func (l *lowering) member(of operand, k link, lenient, excused bool) operand {
	key := l.lower(k.key, lenient)
	if of.path != nil && !of.secret {
		if index, indexed := key.literal.Int64(); indexed || key.literal.Kind() == value.KindString {
			of.path.steps = append(of.path.steps, step{name: key.literal.Text(), index: int(index), indexed: indexed, lenient: excused})
			return of
		}
	}
	owner, secret := k.of.String, of.secret
	result := l.call("a lookup", func(m *machine, args []any) any {
		found := m.member(args[0], args[1], excused, owner)
		if _, isText := args[0].(string); isText && secret {
			m.conceal(found)
		}
		return found
	}, of, key)
	result.secret = secret
	return result
}

func (l *lowering) slice(of operand, n *ast.SliceNode, lenient, excused bool) operand {
	bound := func(node ast.Node) operand {
		if node == nil {
			return null
		}
		return l.lower(node, lenient)
	}
	secret := of.secret
	result := l.call("a slice", passNull(excused, 1, func(m *machine, args []any) any {
		part := m.slice(args[0], args[1], args[2])
		if text, ok := part.(string); ok && secret {
			m.conceal(text)
		}
		return part
	}), of, bound(n.From), bound(n.To))
	result.secret = secret
	return result
}

func (l *lowering) variable(name string) *variable {
	for i, v := range slices.Backward(l.variables) {
		if v.name == name {
			return &l.variables[i]
		}
	}
	return nil
}

func (l *lowering) root(p *path, excused bool) operand {
	if excused {
		p.absent = nil
	}
	result := l.call("", func(m *machine, _ []any) any { return m.datum(must(p.read(m.env))) })
	result.path = p
	return result
}

func loopItem(env Env) value.Value {
	item, _ := env.Item()
	return item
}

func loopIndex(env Env) value.Value {
	if item, index := env.Item(); !item.IsZero() {
		return value.Int(index)
	}
	return value.Value{}
}

func (l *lowering) name(name string, excused bool) operand {
	if v := l.variable(name); v != nil {
		return operand{node: &ast.IdentifierNode{Value: variablePrefix + name}, secret: v.secret}
	}
	p := &path{name: name}
	switch name {
	case "null":
		return null
	case "$env":
		return l.refuse("$env is not available; use input or secret.name")
	case "$":
		return l.refuse("write $('node-id')")
	case "input":
		p.root = Env.Input
	case "trigger":
		p.root = Env.Trigger
	case "run":
		p.root = Env.Run
	case "item":
		l.occasional(p, loopItem, "inside a loop", &l.refs.Item, excused)
	case "index":
		l.occasional(p, loopIndex, "inside a loop", &l.refs.Item, excused)
	case "args":
		l.occasional(p, Env.Args, "in a tool node", &l.refs.Args, excused)
	default:
		if !l.bare {
			return l.refuse("%s is not a root; write input.%[1]s", name)
		}
		p = &path{name: "input", root: Env.Input, steps: []step{{name: name, lenient: excused}}}
	}
	l.data = true
	return l.root(p, excused)
}

// occasional sets up a root that only exists in some places.
func (l *lowering) occasional(p *path, root func(Env) value.Value, place string, needed *bool, excused bool) {
	p.root, p.absent = root, fmt.Errorf("%s only exists %s", p.name, place)
	if !l.bare {
		*needed = *needed || !excused
		return
	}
	p.absent = fmt.Errorf("%w, and the input has no key of that name", p.absent)
	p.root = func(env Env) value.Value {
		if v := root(env); !v.IsZero() {
			return v
		}
		return env.Input().Get(p.name)
	}
}

func literalID(arguments []ast.Node) (string, bool) {
	if len(arguments) != 1 {
		return "", false
	}
	id, ok := arguments[0].(*ast.StringNode)
	if !ok {
		return "", false
	}
	return id.Value, id.Value != ""
}

func (l *lowering) secret(links []link, excused bool) operand {
	name, ok := "", false
	if len(links) > 0 {
		name, ok = literalID([]ast.Node{links[0].key})
	}
	if !ok {
		return l.refuse(`a secret must be named in full, as secret.name or secret["name"]`)
	}
	addOnce(&l.refs.Secrets, name)
	written := "secret" + memberPath(name)
	result := l.root(&path{name: written, absent: errors.New(written + " is not set"), root: func(env Env) value.Value {
		if text, ok := env.Secret(name); ok {
			return value.String(text)
		}
		return value.Value{}
	}}, excused)
	result.secret = true
	return result
}

func (l *lowering) output(arguments []ast.Node, excused bool) operand {
	id, ok := literalID(arguments)
	if !ok {
		return l.refuse("$() takes a node's id in quotes, as in $('fetch')")
	}
	addOnce(&l.refs.Nodes, id)
	l.data = true
	return l.root(&path{
		name:   "$('" + id + "')",
		root:   func(env Env) value.Value { return env.Output(id) },
		absent: fmt.Errorf("node %s did not run, so it has no output; allow for that with ?. or ??", id),
	}, excused)
}

func (l *lowering) callback(arguments []ast.Node) operand {
	id, ok := literalID(arguments)
	if !ok {
		return l.refuse("run.callback_url() takes a node's id in quotes, as in run.callback_url('wait')")
	}
	addOnce(&l.refs.Callbacks, id)
	l.data = true
	return l.call("", func(m *machine, _ []any) any { return must(m.env.CallbackURL(id)) })
}
