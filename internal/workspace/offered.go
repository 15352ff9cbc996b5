package workspace

import (
	"cmp"
	"slices"

	"github.com/emerald-flow/emerald/internal/nodes/triggers"
)

// OfferedTool is a published pipeline that MCP clients may call.
type OfferedTool struct {
	triggers.Offer
	Pipeline, Title, Trigger string
}

// OfferedTools lists the published pipelines that opt in, by id.
func (w *Workspace) OfferedTools() (tools []OfferedTool) {
	for _, revision := range w.Library.live() {
		entry, doc := revision.Plan.Entry(), revision.Plan.Document
		if entry == nil {
			continue
		}
		if offer, ok := triggers.OfferOf(entry.Config.Constants().Value()); ok {
			offer.Name, offer.Description = cmp.Or(offer.Name, doc.ID), cmp.Or(offer.Description, doc.Description, doc.Name)
			tools = append(tools, OfferedTool{offer, doc.ID, doc.Name, entry.ID})
		}
	}
	slices.SortFunc(tools, func(a, b OfferedTool) int { return cmp.Compare(a.Pipeline, b.Pipeline) })
	return tools
}
