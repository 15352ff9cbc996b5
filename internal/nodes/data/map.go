package data

import (
	"context"
	"fmt"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

// largestMapped bounds a result, as each item may give a copy of the whole input.
const largestMapped = 512 << 20

type mapConfig struct {
	InputPath  string          `json:"inputPath" default:"items" doc:"Where the list is in the input, such as response.orders."`
	OutputPath string          `json:"outputPath" default:"items" doc:"Where the result is stored; blank replaces the list."`
	Expression catalog.Formula `json:"expression" label:"Each item becomes" is:"required" placeholder:"{id: item.id, name: upper(item.name)}" doc:"An expression on item and index."`
}

func mapNode() *catalog.Node {
	return listNode(catalog.Node{
		Spec: catalog.Spec{Type: "logic:map", Label: "Map", Icon: "replace-all", Description: "Replaces each item of a list by the result of an expression."},
		Examples: []catalog.Example{{
			Title:  "Number the rows",
			Config: `{"outputPath": "rows", "expression": "{row: index + 1, name: upper(item)}"}`,
			Input:  `{"items": ["ada", "bob"]}`,
			Output: `{"items": ["ada", "bob"], "rows": [{"row": 1, "name": "ADA"}, {"row": 2, "name": "BOB"}]}`,
		}},
	}, func(ctx context.Context, l list, config mapConfig) (value.Value, error) {
		results, size := make([]value.Value, 0, len(l.items)), 0
		err := l.evaluate(ctx, config.Expression, func(_, result value.Value) error {
			if size += len(result.JSON()); size > largestMapped {
				return fmt.Errorf("the results pass %d MB, which is the limit", largestMapped>>20)
			}
			results = append(results, result)
			return nil
		})
		if err != nil {
			return value.Value{}, err
		}
		return value.Array(results...), nil
	})
}
