package data

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type aggregateConfig struct {
	IDOverrides map[string]string `json:"idOverrides" label:"Aliases" is:"literal,nodeKeys" doc:"For a node's id, the name to list its output under."`
}

func aggregateNode() *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:aggregate", Label: "Aggregate", Icon: "layers", Color: dataColor, MenuPath: []string{"Data"},
			Description: "Collects the outputs of several branches side by side, in edge order.",
			Hints: []catalog.Hint{
				{Expression: "input.items", Label: "Outputs"},
				{Expression: "input.byNodeId", Label: "Outputs by node", Description: "Under each node's id or alias"},
				{Expression: "input.count", Label: "Number of branches"},
				{Expression: "input.entries", Label: "Branches", Description: "Each with nodeId, nodeType, label and data"},
			},
		},
		Examples: []catalog.Example{{
			Title:  "Name a branch",
			Config: `{"idOverrides": {"start": "order"}}`,
			Input:  `{"id": 1}`,
			Output: `{"count": 1, "items": [{"id": 1}],
				"entries": [{"nodeId": "order", "nodeType": "trigger:manual", "label": "start", "data": {"id": 1}, "originalNodeId": "start"}],
				"byNodeId": {"order": {"id": 1}}}`,
		}},
	}, runAggregate)
}

func runAggregate(_ context.Context, call *catalog.Call, config aggregateConfig) (catalog.Outcome, error) {
	var items, entries []value.Value
	var byID value.Builder
	owners := map[string]string{}
	for _, source := range call.Sources() {
		id := cmp.Or(strings.TrimSpace(config.IDOverrides[source.Node]), source.Node)
		if owner, taken := owners[id]; taken && owner != source.Node {
			return catalog.Outcome{}, catalog.Permanent(fmt.Errorf("idOverrides: %s and %s would both be listed as %s", owner, source.Node, id))
		}
		owners[id] = source.Node
		byID.Set(id, source.Output)
		items, entries = append(items, source.Output), append(entries, entry(source, id))
	}
	return catalog.Done(value.Object(
		value.Member{Name: "count", Value: value.Int(len(items))},
		value.Member{Name: "items", Value: value.Array(items...)},
		value.Member{Name: "entries", Value: value.Array(entries...)},
		value.Member{Name: "byNodeId", Value: byID.Value()},
	))
}

// entry describes a branch that is listed under id.
func entry(source catalog.Source, id string) value.Value {
	var e value.Builder
	e.Set("nodeId", value.String(id))
	e.Set("nodeType", value.String(source.Type))
	e.Set("label", value.String(cmp.Or(source.Label, source.Node)))
	e.Set("data", source.Output)
	if source.Pin != "" {
		e.Set("sourceHandle", value.String(source.Pin))
	}
	if id != source.Node {
		e.Set("originalNodeId", value.String(source.Node))
	}
	return e.Value()
}
