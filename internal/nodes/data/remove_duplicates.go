package data

import (
	"context"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type removeDuplicatesConfig struct {
	InputPath  string `json:"inputPath" default:"items" doc:"Where the list is in the input, such as response.orders."`
	OutputPath string `json:"outputPath" default:"items" doc:"Where the result is stored; blank replaces the list."`
	Strategy   string `json:"strategy" label:"Compare" options:"whole_item=Whole items,field=One field" default:"whole_item" doc:"Key order and the spelling of numbers do not matter; types do."`
	FieldPath  string `json:"fieldPath" is:"required" showIf:"strategy=field" placeholder:"customer.id" doc:"The field within each item."`
	Keep       string `json:"keep" options:"first=The first,last=The last" default:"first" doc:"Which of equal items stays, in its own place."`
}

func removeDuplicatesNode() *catalog.Node {
	return listNode(catalog.Node{
		Spec: catalog.Spec{Type: "logic:remove_duplicates", Label: "Remove duplicates", Icon: "copy-minus", Description: "Keeps one of each set of equal items in a list."},
		Examples: []catalog.Example{{
			Title:  "The latest of each id",
			Config: `{"strategy": "field", "fieldPath": "id", "keep": "last"}`,
			Input:  `{"items": [{"id": 1, "v": "old"}, {"id": 2, "v": "only"}, {"id": 1, "v": "new"}]}`,
			Output: `{"items": [{"id": 2, "v": "only"}, {"id": 1, "v": "new"}]}`,
		}},
	}, removeDuplicates)
}

func removeDuplicates(_ context.Context, l list, config removeDuplicatesConfig) (value.Value, error) {
	keys, err := l.column(config.FieldPath)
	if err != nil {
		return value.Value{}, err
	}
	order := slices.All(keys.values)
	if config.Keep == "last" {
		order = slices.Backward(keys.values)
	}
	seen, kept := make(map[string]struct{}, len(l.items)), make([]value.Value, 0, len(l.items))
	for i, key := range order {
		if seen[identity(key)] = struct{}{}; len(seen) > len(kept) {
			kept = append(kept, l.items[i])
		}
	}
	if config.Keep == "last" {
		slices.Reverse(kept)
	}
	return value.Array(kept...), nil
}
