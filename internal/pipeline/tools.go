package pipeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
)

const defaultToolTimeout = 30 * time.Second

// attachTool deals with an edge from a tool pin, and reports whether it was one.
func (c *compiler) attachTool(edge Edge, at place) bool {
	agent, node := c.byID[edge.From], c.byID[edge.To]
	if agent == nil || node == nil || edge.Pin == "" || edge.Pin != agent.Def.ToolPin {
		return false
	}
	if at.at.Node = agent.ID; node.Def.Kind != catalog.Tool {
		at.fail("only tool nodes hang on the %s pin, and %q is of type %s", edge.Pin, node.ID, node.Type)
		return true
	}
	if node.Disabled {
		return true
	}
	tool := *node
	tool.Graph, tool.Timeout = &Graph{Loop: agent}, cmp.Or(node.Timeout, defaultToolTimeout)
	tool.In = []Link{{From: agent, To: &tool, Pin: edge.Pin, at: at}}
	agent.Tools = append(agent.Tools, &tool)
	c.plan.Tasks, c.plan.byID[tool.ID] = append(c.plan.Tasks, &tool), &tool
	return true
}

func (c *compiler) warnOfLooseTools(edges []Edge) {
	for _, t := range c.tasks {
		if t.Def.Kind == catalog.Tool && !slices.ContainsFunc(edges, func(edge Edge) bool { return edge.To == t.ID }) {
			t.at.warn("this tool hangs on no agent, so it is never called")
		}
	}
}
