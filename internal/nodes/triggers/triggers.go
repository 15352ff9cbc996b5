// Package triggers holds the specs and configs of the built-in triggers.
// Package trigger is what listens for them.
package triggers

import (
	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

const color = "#10b981"

// Nodes returns the package's nodes. Addresses begin with what publicURL returns.
func Nodes(publicURL func() string) []*catalog.Node {
	return []*catalog.Node{manual(), chat(), webhook(publicURL), cronNode(), errorNode()}
}

func member(name string, v value.Value) value.Member { return value.Member{Name: name, Value: v} }
