package pipeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
)

// connect wires the tasks: edges first, then loop bodies, then the waits that
// templates imply. Each stage needs the one before to be free of cycles.
func (c *compiler) connect(edges []Edge) {
	seen := map[Edge]bool{}
	for i, edge := range edges {
		at := c.root.edge(i)
		if seen[edge] {
			at.warn("the edge from %q to %q stands twice", edge.From, edge.To)
			continue
		}
		seen[edge] = true
		c.addEdge(edge, at)
	}
	c.warnOfLooseTools(edges)
	ordered := c.sort()
	if ordered {
		c.assignGraphs()
	}
	for _, t := range c.plan.Tasks {
		c.resolveRefs(t, ordered)
		if len(t.In) == 0 && t.Def.Kind != catalog.Trigger && len(c.plan.Triggers) > 0 {
			t.at.warn("no edge leads here, so this node never runs")
		}
	}
	if ordered && c.sort() {
		c.layOut()
	}
}

func (c *compiler) addEdge(edge Edge, at place) {
	if c.attachTool(edge, at) {
		return
	}
	from, to := c.endpoint(edge.From, at.key("from")), c.endpoint(edge.To, at.key("to"))
	if from == nil || to == nil {
		return
	}
	at.at.Node = from.ID
	if to.Def.Kind == catalog.Trigger {
		at.fail("an edge leads to %q, but a trigger takes no input", to.ID)
		return
	}
	pins := []string{}
	for _, pin := range from.Pins {
		pins = append(pins, pin.ID)
	}
	switch {
	case from.Def.Missing, slices.Contains(pins, edge.Pin):
	case edge.Pin == catalog.ErrorPin && from.Def.Kind != catalog.Trigger:
	case len(pins) == 0 && edge.Pin != "":
		at.key("pin").fail("this node has no pin %q; leave the pin out%s", edge.Pin, suggest(edge.Pin, []string{catalog.ErrorPin}))
	case edge.Pin != "":
		at.key("pin").fail("this node has no pin %q; its pins are %s and onError", edge.Pin, strings.Join(pins, ", "))
	case len(pins) > 0:
		at.key("pin").fail("the edge to %q must name a pin: %s or onError", to.ID, strings.Join(pins, ", "))
	}
	link := Link{From: from, To: to, Pin: edge.Pin, at: at}
	from.Out, to.In = append(from.Out, link), append(to.In, link)
}

func (c *compiler) endpoint(id string, at place) *Task {
	t := c.byID[id]
	switch {
	case id == "":
		at.fail("an edge needs both from and to")
	case t == nil:
		at.fail("there is no node %q%s", id, c.suggestNode(id))
	case t.Def.Kind == catalog.Tool:
		at.fail("%q is a tool: its only edge comes from an agent's tool pin", id)
		return nil
	case t.Def.Kind == catalog.Visual:
		at.fail("%q is only drawn, and takes no edge", id)
		return nil
	}
	return t
}

func (c *compiler) suggestNode(id string) string {
	const worthTheSearch = 100
	if len(c.problems) > worthTheSearch {
		return ""
	}
	return suggest(id, slices.Sorted(maps.Keys(c.plan.byID)))
}

// sort puts each task after all that it waits for, or reports a cycle.
func (c *compiler) sort() bool {
	var sorted, trail []*Task
	done, open, acyclic := map[*Task]bool{}, map[*Task]bool{}, true
	var visit func(t *Task)
	visit = func(t *Task) {
		if open[t] && acyclic {
			acyclic = false
			reportCycle(slices.Concat(trail[slices.Index(trail, t):], []*Task{t}))
		}
		if open[t] || done[t] {
			return
		}
		open[t], trail = true, append(trail, t)
		for _, link := range t.In {
			visit(link.From)
		}
		for _, earlier := range t.After {
			visit(earlier)
		}
		open[t], done[t], trail = false, true, trail[:len(trail)-1]
		sorted = append(sorted, t)
	}
	for _, t := range c.plan.Tasks {
		visit(t)
	}
	c.plan.Tasks = sorted
	return acyclic
}

// reportCycle takes a ring in which each task waits for the next.
func reportCycle(ring []*Task) {
	ids := make([]string, len(ring))
	for i, t := range ring {
		ids[len(ring)-1-i] = t.ID
	}
	path := strings.Join(ids, " -> ")
	for i, t := range ring[:len(ring)-1] {
		named := ring[i+1]
		if slices.Contains(t.After, named) && !slices.ContainsFunc(t.In, func(l Link) bool { return l.From == named }) {
			t.placeOfRef(named).fail("$('%s') cannot have run before this node, as that makes a cycle: %s", named.ID, path)
			return
		}
	}
	ring[0].at.fail("the edges form a cycle: %s; to repeat nodes, put them behind a loop node", path)
}

// assignGraphs puts what a body pin reaches in that loop's body.
func (c *compiler) assignGraphs() {
	for _, t := range c.plan.Tasks {
		if t.Def.Kind == catalog.Tool {
			continue
		}
		t.Graph = c.plan.Root
		for _, link := range t.In {
			if graph := link.graph(); graph.depth() > t.Graph.depth() {
				t.Graph = graph
			}
		}
		for _, link := range t.In {
			if link.graph() != t.Graph {
				link.at.fail("the edge to %q crosses the border of the loop %q: a body is all that the loop's pin reaches, and only its results leave it",
					t.ID, t.Graph.Loop.ID)
			}
		}
		if t.Def.Returns && t.Graph.Loop != nil {
			t.at.fail("a return cannot stand inside the loop %q; put it behind the loop's done pin", t.Graph.Loop.ID)
		}
		if slices.ContainsFunc(t.Pins, func(pin catalog.Pin) bool { return pin.Body }) {
			t.Body = &Graph{Loop: t}
		}
	}
}

// graph returns the graph that the link leads into.
func (l Link) graph() *Graph {
	if slices.ContainsFunc(l.From.Pins, func(pin catalog.Pin) bool { return pin.Body && pin.ID == l.Pin }) {
		return l.From.Body
	}
	return l.From.Graph
}

func (g *Graph) depth() int {
	depth := 0
	for ; g.Loop != nil; g = g.Loop.Graph {
		depth++
	}
	return depth
}

func (c *compiler) layOut() {
	for order, t := range c.plan.Tasks {
		t.Order, t.Slot = order, len(t.Graph.Tasks)
		t.Graph.Tasks = append(t.Graph.Tasks, t)
		earlier := slices.Clone(t.After)
		for _, link := range t.In {
			earlier = append(earlier, link.From)
		}
		for _, e := range earlier {
			if e.Graph == t.Graph && (len(e.Next) == 0 || e.Next[len(e.Next)-1] != t) {
				e.Next = append(e.Next, t)
			}
		}
	}
}
