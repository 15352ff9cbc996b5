// Package web holds the nodes that call HTTP servers.
package web

import (
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/egress"
)

// patience is how long a request without a timeout may make no progress.
const patience = 30 * time.Second

// Nodes returns the package's node types.
func Nodes(client *egress.Client) []*catalog.Node {
	return []*catalog.Node{httpNode(caller{client, patience})}
}
