package catalog

import (
	"errors"
	"fmt"
	"slices"
)

// Catalog is a source of node types. The plugin host is one; so is a Set.
type Catalog interface {
	// Node finds a type. The error is ErrUnknown, or an Unavailable.
	Node(nodeType string) (*Node, error)
	// Nodes lists the types that can be used now.
	Nodes() []*Node
}

// ErrUnknown is a Catalog's answer for a type that it has never heard of.
var ErrUnknown = errors.New("unknown node type")

// Unavailable is a Catalog's answer for a type whose plugin is missing or
// broken. Pipelines that use it can still be saved.
type Unavailable struct{ Reason string }

func (u *Unavailable) Error() string { return u.Reason }

// Set is a fixed Catalog.
type Set struct {
	nodes  []*Node
	byType map[string]*Node
}

// NewSet panics on a repeated or incomplete node, so that it shows at start-up.
func NewSet(nodes ...*Node) *Set {
	set := &Set{nodes: nodes, byType: make(map[string]*Node, len(nodes))}
	for _, node := range nodes {
		node.Kind = KindOf(node.Type)
		runs := node.Kind == Action || node.Kind == Logic || node.Kind == LLM
		if set.byType[node.Type] != nil || node.Label == "" || runs && node.Run == nil {
			panic(fmt.Sprintf("catalog: node type %q is repeated or incomplete", node.Type))
		}
		set.byType[node.Type] = node
	}
	return set
}

// Node implements Catalog.
func (s *Set) Node(nodeType string) (*Node, error) {
	if node := s.byType[nodeType]; node != nil {
		return node, nil
	}
	return nil, ErrUnknown
}

// Nodes implements Catalog.
func (s *Set) Nodes() []*Node { return s.nodes }

// Union is a Catalog that asks others in turn.
type Union []Catalog

// Node implements Catalog.
func (u Union) Node(nodeType string) (*Node, error) {
	for _, catalog := range u {
		if node, err := catalog.Node(nodeType); !errors.Is(err, ErrUnknown) {
			return node, err
		}
	}
	return nil, ErrUnknown
}

// Nodes implements Catalog.
func (u Union) Nodes() []*Node {
	var nodes []*Node
	for _, catalog := range u {
		nodes = slices.Concat(nodes, catalog.Nodes())
	}
	return nodes
}
