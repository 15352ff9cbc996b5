package data

import (
	"context"
	"fmt"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type filterConfig struct {
	InputPath  string          `json:"inputPath" default:"items" doc:"Where the list is in the input, such as response.orders."`
	OutputPath string          `json:"outputPath" default:"items" doc:"Where the result is stored; blank replaces the list."`
	Expression catalog.Formula `json:"expression" label:"Keep if" is:"required" placeholder:"item.total > 100" doc:"A condition on item and index."`
}

func filterNode() *catalog.Node {
	return listNode(catalog.Node{
		Spec: catalog.Spec{Type: "logic:filter", Label: "Filter", Icon: "funnel", Description: "Keeps the items of a list that meet a condition."},
		Examples: []catalog.Example{{
			Title:  "Large orders",
			Config: `{"expression": "item.total > input.least"}`,
			Input:  `{"least": 100, "items": [{"total": 99.90}, {"total": 100.50}]}`,
			Output: `{"least": 100, "items": [{"total": 100.50}]}`,
		}},
	}, func(ctx context.Context, l list, config filterConfig) (value.Value, error) {
		kept := make([]value.Value, 0, len(l.items))
		err := l.evaluate(ctx, config.Expression, func(item, keep value.Value) error {
			if keep.Kind() != value.KindBool {
				return fmt.Errorf("expression: must give true or false, not %s", keep.Kind())
			}
			if keep.IsTrue() {
				kept = append(kept, item)
			}
			return nil
		})
		return value.Array(kept...), err
	})
}
