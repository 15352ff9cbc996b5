// Package nodes lists the built-in nodes, whose families are its subpackages.
package nodes

import (
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/egress"
	"github.com/emerald-flow/emerald/internal/nodes/data"
	"github.com/emerald-flow/emerald/internal/nodes/flow"
	"github.com/emerald-flow/emerald/internal/nodes/triggers"
	"github.com/emerald-flow/emerald/internal/nodes/visual"
	"github.com/emerald-flow/emerald/internal/nodes/web"
	"github.com/emerald-flow/emerald/internal/secrets"
)

// Services are what built-in nodes use. Only running a node, or a lookup, touches them.
type Services struct {
	Store     flow.Store
	Key       *secrets.Key
	Egress    *egress.Client
	PublicURL func() string
}

// BuiltIn returns the built-in node types.
func BuiltIn(s Services) *catalog.Set {
	return catalog.NewSet(slices.Concat(
		triggers.Nodes(s.PublicURL), web.Nodes(s.Egress), flow.Nodes(s.Store, s.Key), data.Nodes(), visual.Nodes(),
	)...)
}
