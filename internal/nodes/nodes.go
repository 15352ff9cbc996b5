// Package nodes lists the built-in nodes, whose families are its subpackages.
package nodes

import (
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/egress"
	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/nodes/ai"
	"github.com/emerald-flow/emerald/internal/nodes/code"
	"github.com/emerald-flow/emerald/internal/nodes/data"
	"github.com/emerald-flow/emerald/internal/nodes/flow"
	"github.com/emerald-flow/emerald/internal/nodes/tools"
	"github.com/emerald-flow/emerald/internal/nodes/triggers"
	"github.com/emerald-flow/emerald/internal/nodes/visual"
	"github.com/emerald-flow/emerald/internal/nodes/web"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/skills"
)

// Services are what built-in nodes use. Only running a node, or a lookup, touches them.
type Services struct {
	Store interface {
		flow.Store
		ai.Store
	}
	Key       *secrets.Key
	Egress    *egress.Client
	PublicURL func() string
	Providers *llm.Providers
	Plugins   func() ai.Plugins
	Skills    func() *skills.Library
	Drafts    tools.Drafts
}

// BuiltIn returns the built-in node types. Their tools run only through a tools.Catalog.
func BuiltIn(s Services) *catalog.Set {
	return catalog.NewSet(slices.Concat(
		triggers.Nodes(s.PublicURL), web.Nodes(s.Egress), code.Nodes(), flow.Nodes(s.Store, s.Key), data.Nodes(), visual.Nodes(),
		ai.Nodes(ai.Services{Providers: s.Providers, Store: s.Store, Key: s.Key, Skills: s.Skills, Plugins: s.Plugins}), tools.Nodes(s.Drafts),
	)...)
}
