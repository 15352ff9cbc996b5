// Package code holds the nodes that run what the author has programmed.
package code

import "github.com/emerald-flow/emerald/internal/catalog"

const color = "#64748b"

// Nodes returns the package's nodes.
func Nodes() []*catalog.Node { return []*catalog.Node{javascript(), shellCommand()} }
