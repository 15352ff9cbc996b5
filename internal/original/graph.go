package original

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/value"
)

// node is a node of the export, on its way to becoming one of ours.
type node struct {
	pipeline.Node
	written value.Value // the export's config
	// continues is the error policy "continue".
	continues bool
	in        []pipeline.Edge
	leads     bool // some edge starts here
	agent     *node

	visited bool
	// triggers lists those that reach the node, and certain says that it runs whenever one of them fires.
	triggers                     []string
	certain                      bool
	oldIn, newIn, oldOut, newOut shape
	// aliases gives, for each node put in front of this one, the node that it stands for.
	aliases []value.Member
}

type translator struct {
	doc      *pipeline.Document
	notes    pipeline.Problems
	noted    names
	byID     map[string]*node
	ids      names
	added    []pipeline.Node
	contexts map[string]*layer
	tools    map[*node]names
}

func translate(export value.Value) (*pipeline.Document, pipeline.Problems, error) {
	t := &translator{
		doc: &pipeline.Document{
			Version: 1, Name: export.Get("name").Text(), Description: export.Get("description").Text(), Edges: []pipeline.Edge{},
		},
		noted: names{}, byID: map[string]*node{}, ids: names{}, contexts: map[string]*layer{}, tools: map[*node]names{},
	}
	nodes, err := t.read(export.Get("definition"))
	if err != nil {
		return nil, nil, err
	}
	for _, n := range nodes {
		t.visit(n)
		t.doc.Nodes = append(t.doc.Nodes, n.Node)
	}
	t.doc.Nodes = append(t.doc.Nodes, t.added...)
	t.noteEarlyReturn(nodes)
	return t.doc, t.notes, nil
}

func (t *translator) read(definition value.Value) (nodes []*node, err error) {
	written, edges := definition.Get("nodes").List(), definition.Get("edges").List()
	if len(written) == 0 {
		return nil, refusal("the export has no nodes under definition.nodes")
	} else if len(written) > pipeline.MaxNodes || len(edges) > pipeline.MaxEdges {
		return nil, refusal("the export is over the limit of %d nodes or %d edges", pipeline.MaxNodes, pipeline.MaxEdges)
	}
	places := map[string]value.Value{}
	for _, v := range written {
		places[v.Get("id").Text()] = v.Get("position")
	}
	for _, v := range written {
		n := t.readNode(v, places[v.Get("parentId").Text()])
		if n.ID == "" || t.ids[n.ID] {
			return nil, refusal("each node needs an id of its own, and %q is none", n.ID)
		}
		nodes, t.byID[n.ID], t.ids[n.ID] = append(nodes, n), n, true
	}
	for _, v := range edges {
		edge := pipeline.Edge{From: v.Get("source").Text(), Pin: v.Get("sourceHandle").Text(), To: v.Get("target").Text()}
		switch from, to := t.byID[edge.From], t.byID[edge.To]; {
		case from == nil || to == nil:
			return nil, refusal("an edge leads from %q to %q, and one of them is no node", edge.From, edge.To)
		case edge.Pin == "tool" && catalog.KindOf(to.Type) == catalog.Tool:
			to.agent, t.doc.Edges = from, append(t.doc.Edges, edge)
		case !slices.Contains(to.in, edge):
			from.leads, to.in = true, append(to.in, edge)
		}
	}
	return nodes, nil
}

// readNode makes the position absolute, given that of the node's group.
func (t *translator) readNode(v, origin value.Value) *node {
	data := v.Get("data")
	n := &node{written: cmp.Or(data.Get("config"), data)}
	n.ID, n.Label, n.Type = v.Get("id").Text(), data.Get("label").Text(), cmp.Or(data.Get("type").Text(), v.Get("type").Text())
	n.continues = n.written.Get("errorPolicy").Text() == "continue"
	along := func(axis string) float64 {
		const farthest = 1e9
		own, _ := v.Get("position").Get(axis).Float64()
		group, _ := origin.Get(axis).Float64()
		return max(-farthest, min(own, farthest)) + max(-farthest, min(group, farthest))
	}
	if !v.Get("position").IsZero() {
		n.Position = &pipeline.Position{X: along("x"), Y: along("y")}
	}
	if n.Type == "logic:llm_prompt" {
		n.Type = "llm:prompt"
	}
	for _, side := range []string{"width", "height"} {
		if size := cmp.Or(v.Get(side), v.Get("style").Get(side)); n.Type == "visual:group" && size.Kind() == value.KindNumber {
			n.written = n.written.With(member(side, size))
		}
	}
	if data.Get("enabled").JSON() == "false" {
		t.note(n, "it was drawn as disabled but ran all the same, and it still runs; set disabled to stop it")
	}
	return n
}

func (t *translator) note(n *node, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if key := n.ID + "\n" + message; !t.noted[key] {
		t.noted[key] = true
		t.notes = append(t.notes, pipeline.Problem{Severity: pipeline.Warning, Node: n.ID, Message: message})
	}
}

// visit translates a node after those that lead to it. A cycle is left for validation to name.
func (t *translator) visit(n *node) {
	if n.visited {
		return
	}
	n.visited, n.certain = true, true
	if catalog.KindOf(n.Type) == catalog.Trigger {
		n.triggers = []string{n.ID}
	}
	var old, now []shape
	for _, edge := range n.in {
		from := t.byID[edge.From]
		t.visit(from)
		old, now = append(old, from.oldOut), append(now, from.newOut)
		n.triggers, n.certain = append(n.triggers, from.triggers...), n.certain && from.certain && edge.Pin == ""
	}
	slices.Sort(n.triggers)
	n.triggers = slices.Compact(n.triggers)
	n.oldIn, n.newIn = overlay(t.context(n.triggers), overlay(old...)), overlay(now...)
	if n.agent != nil {
		t.visit(n.agent)
		n.oldIn, n.newIn = n.agent.oldIn, n.agent.newIn
	}
	t.connect(n)
	t.configure(n)
	t.describeOutput(n)
	if n.continues && !n.leads {
		t.link(n.ID, t.add(n, "failed", "Carry on after a failure", ""), catalog.ErrorPin)
	}
}

// connect writes the edges that lead to a node.
func (t *translator) connect(n *node) {
	mixed := slices.ContainsFunc(n.in, func(e pipeline.Edge) bool { return len(t.byID[e.From].triggers) != len(n.triggers) })
	if mixed {
		t.note(n, "different triggers lead here, so it now runs once any of its edges is taken; check what it reads")
	}
	target, join := n.ID, ""
	if len(n.in) > 1 && !n.certain && !mixed {
		join = "all"
	}
	if n.needsOldInput(t) {
		target, n.newIn = t.add(n, "input", "Input as in the original", t.rebuilt(n, n.oldIn)), n.oldIn
		t.added[len(t.added)-1].Join = join
		defer t.link(target, n.ID, "")
	} else {
		n.Join = join
	}
	collects := n.Type == "logic:merge" || n.Type == "logic:aggregate"
	for _, edge := range n.in {
		from := t.byID[edge.From]
		pins, between := from.pinsFor(edge.Pin), ""
		if edge.Pin != "" && !from.routes() {
			t.note(from, "its output's result or matches no longer picks the edge %q; put a condition behind it", edge.Pin)
		}
		if collects && (from.oldOut.wrapped() || catalog.KindOf(from.Type) == catalog.Trigger) {
			between = t.add(from, "output", "Output as in the original", t.rebuilt(from, from.oldOut))
		} else if len(pins) > 1 && join == "all" {
			between = t.add(from, "ended", "Whichever way it ended", "")
		}
		t.link(from.ID, cmp.Or(between, target), pins...)
		if between != "" {
			t.link(between, target, "")
			n.aliases = append(n.aliases, member(between, cmp.Or(n.written.Get("idOverrides").Get(from.ID), value.String(from.ID))))
		}
	}
}

func (t *translator) link(from, to string, pins ...string) {
	for _, pin := range pins {
		t.doc.Edges = append(t.doc.Edges, pipeline.Edge{From: from, Pin: pin, To: to})
	}
}

func (t *translator) rebuilt(n *node, old shape) string {
	expression, ok := old.find(nil)
	if !ok {
		t.note(n, "its data was nested too deeply to be rebuilt; check what reads it")
		return ""
	}
	return expression
}

// add puts a logic:set beside a node. It outputs the expression or, without one, its input.
func (t *translator) add(beside *node, suffix, label, expression string) string {
	added := pipeline.Node{
		ID: t.ids.free(beside.ID+"-"+suffix, "-"), Type: "logic:set", Label: label, Config: value.Object(member("keep", value.True)),
	}
	if expression != "" {
		added.Config = value.Object(member("values", value.String(braced(expression))))
	}
	if at := beside.Position; at != nil {
		added.Position = &pipeline.Position{X: at.X + 40, Y: at.Y + 110}
	}
	t.added = append(t.added, added)
	return added.ID
}

func (n *node) isPlugin() bool { return strings.Contains(n.Type, ":plugin/") }

func (n *node) routes() bool {
	return n.isPlugin() || n.Type == "logic:condition" || n.Type == "logic:switch"
}

// pinsFor lists the pins that together fire when an edge of the original did.
func (n *node) pinsFor(handle string) []string {
	pins := []string{handle}
	if handle == "" && n.Type == "logic:condition" {
		pins = []string{"true", "false"}
	} else if handle == "" && n.Type == "logic:switch" {
		pins[0] = "default"
		for _, condition := range n.written.Get("conditions").Elements() {
			pins = append(pins, condition.Get("id").Text())
		}
	}
	if n.continues {
		pins = append(pins, catalog.ErrorPin)
	}
	return pins
}

// needsOldInput reports whether the node itself, and not a template, reads a part of its input that has moved.
func (n *node) needsOldInput(t *translator) bool {
	if n.isPlugin() {
		return slices.ContainsFunc(n.in, func(e pipeline.Edge) bool { return catalog.KindOf(t.byID[e.From].Type) != catalog.Trigger })
	}
	if !n.isList() || len(n.in) == 0 {
		return false
	}
	from, to := n.listPaths()
	moved := func(path []string) bool {
		old, _ := n.oldIn.find(path[:1])
		now, _ := n.newIn.find(path[:1])
		return old != now
	}
	return moved(from) || len(to) > 1 && moved(to)
}

// noteEarlyReturn looks for branches that a return would have cut off.
func (t *translator) noteEarlyReturn(nodes []*node) {
	beside := slices.ContainsFunc(nodes, func(n *node) bool { return len(n.in) > 0 && !n.leads && n.Type != "logic:return" })
	for _, n := range nodes {
		if beside && n.Type == "logic:return" {
			t.note(n, "a return no longer ends the run: other branches go on to their end")
		}
	}
}
