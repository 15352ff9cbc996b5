package data

import (
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type mergeConfig struct {
	Mode string `json:"mode" options:"shallow=Top-level keys,deep=Nested objects too" default:"shallow" doc:"Of equal keys, that of the later edge counts. Lists are replaced, never joined."`
}

func mergeNode() *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:merge", Label: "Merge", Icon: "git-merge", Color: dataColor, MenuPath: []string{"Data"},
			Description: "Joins the outputs of several branches into one object. Their keys named merged, mode, count or entries are found under merged.",
			Hints: []catalog.Hint{
				{Expression: "input.merged", Label: "Merged object", Description: "Its keys are at the top level too"},
				{Expression: "input.count", Label: "Number of branches"},
				{Expression: "input.entries", Label: "Branches", Description: "Each with nodeId, nodeType, label and data"},
			},
		},
		Examples: []catalog.Example{{
			Title:  "One branch",
			Config: `{"mode": "shallow"}`,
			Input:  `{"id": 1}`,
			Output: `{"id": 1, "merged": {"id": 1}, "mode": "shallow", "count": 1,
				"entries": [{"nodeId": "start", "nodeType": "trigger:manual", "label": "start", "data": {"id": 1}}]}`,
		}},
	}, runMerge)
}

func runMerge(_ context.Context, call *catalog.Call, config mergeConfig) (catalog.Outcome, error) {
	var outputs, entries []value.Value
	for _, source := range call.Sources() {
		outputs, entries = append(outputs, source.Output), append(entries, entry(source, source.Node))
	}
	merge := value.Merge
	if config.Mode == "deep" {
		merge = mergeDeep
	}
	merged := merge(outputs...)
	return catalog.Done(merged.With(
		value.Member{Name: "merged", Value: merged},
		value.Member{Name: "mode", Value: value.String(config.Mode)},
		value.Member{Name: "count", Value: value.Int(len(entries))},
		value.Member{Name: "entries", Value: value.Array(entries...)},
	))
}

func mergeDeep(objects ...value.Value) value.Value {
	if len(objects) == 1 {
		return objects[0]
	}
	var names []string
	// layers holds, under each name, the last value or the objects since the last other value.
	layers := map[string][]value.Value{}
	for _, object := range objects {
		for name, member := range object.Members() {
			below := layers[name]
			if below == nil {
				names = append(names, name)
			} else if member.Kind() != value.KindObject || below[0].Kind() != value.KindObject {
				below = nil
			}
			layers[name] = append(below, member)
		}
	}
	members := make([]value.Member, len(names))
	for i, name := range names {
		members[i] = value.Member{Name: name, Value: mergeDeep(layers[name]...)}
	}
	return value.Object(members...)
}
