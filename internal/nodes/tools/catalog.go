// Package tools makes tool nodes runnable, derives one from every action, and
// holds the tools that work on pipelines.
package tools

import (
	"strings"
	"sync"

	"github.com/emerald-flow/emerald/internal/catalog"
)

const actionPrefix, toolPrefix = "action:", "tool:"

// Catalog is another catalog, with its tools ready to run and a tool for each
// action that has none of its name.
type Catalog struct {
	source catalog.Catalog

	mu   sync.Mutex
	made map[string]made
}

// made is a tool, and the node that it came from. A plugin's nodes change when it restarts.
type made struct{ from, tool *catalog.Node }

// NewCatalog wraps a catalog.
func NewCatalog(source catalog.Catalog) *Catalog {
	return &Catalog{source: source, made: map[string]made{}}
}

// Node implements catalog.Catalog.
func (c *Catalog) Node(nodeType string) (*catalog.Node, error) {
	node, err := c.source.Node(nodeType)
	name, isTool := strings.CutPrefix(nodeType, toolPrefix)
	if !isTool {
		return node, err
	}
	if err != nil {
		var lacking error
		if node, lacking = c.source.Node(actionPrefix + name); lacking != nil {
			return nil, err
		}
	}
	return c.toolOf(node), nil
}

// Nodes implements catalog.Catalog.
func (c *Catalog) Nodes() []*catalog.Node {
	source := c.source.Nodes()
	types := make(map[string]bool, len(source))
	for _, node := range source {
		types[node.Type] = true
	}
	var nodes, derived []*catalog.Node
	for _, node := range source {
		if node.Kind == catalog.Tool {
			node = c.toolOf(node)
		} else if node.Kind == catalog.Action && !types[toolType(node)] {
			derived = append(derived, c.toolOf(node))
		}
		nodes = append(nodes, node)
	}
	return append(nodes, derived...)
}

func toolType(action *catalog.Node) string {
	return toolPrefix + strings.TrimPrefix(action.Type, actionPrefix)
}

func (c *Catalog) toolOf(node *catalog.Node) *catalog.Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.made[node.Type]; known.from == node {
		return known.tool
	}
	var tool *catalog.Node
	if node.Kind == catalog.Action {
		tool = withApproval(derive(node))
	} else {
		tool = withApproval(runnable(node))
	}
	c.made[node.Type] = made{node, tool}
	return tool
}
