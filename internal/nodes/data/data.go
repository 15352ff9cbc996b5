// Package data holds the nodes that reshape objects and lists.
package data

import "github.com/emerald-flow/emerald/internal/catalog"

const (
	dataColor = "#0ea5e9"
	listColor = "#14b8a6"
)

// Nodes returns the package's node types.
func Nodes() []*catalog.Node {
	return []*catalog.Node{
		setNode(), mergeNode(), aggregateNode(),
		filterNode(), mapNode(), sortNode(), limitNode(), removeDuplicatesNode(), summarizeNode(),
	}
}
