package data

import (
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type limitConfig struct {
	InputPath  string `json:"inputPath" default:"items" doc:"Where the list is in the input, such as response.orders."`
	OutputPath string `json:"outputPath" default:"items" doc:"Where the result is stored; blank replaces the list."`
	MaxItems   int    `json:"maxItems" default:"10" min:"0" doc:"How many items to keep."`
}

func limitNode() *catalog.Node {
	return listNode(catalog.Node{
		Spec: catalog.Spec{Type: "logic:limit", Label: "Limit", Icon: "list-end", Description: "Keeps the first items of a list."},
		Examples: []catalog.Example{{
			Title:  "The first two",
			Config: `{"maxItems": 2}`,
			Input:  `{"items": ["a", "b", "c"]}`,
			Output: `{"items": ["a", "b"]}`,
		}},
	}, func(_ context.Context, l list, config limitConfig) (value.Value, error) {
		return value.Array(l.items[:min(config.MaxItems, len(l.items))]...), nil
	})
}
