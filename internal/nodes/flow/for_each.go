package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

const maxPasses = 1_000_000

type forEachConfig struct {
	Items       value.Value `json:"items" escape:"json" is:"required" placeholder:"{{input.items}}" doc:"A list."`
	Concurrency int         `json:"concurrency" default:"1" min:"1" max:"1000" doc:"How many passes run at once."`
	BatchSize   int         `json:"batchSize" min:"1" is:"advanced" doc:"Makes each pass's item a list of up to this many."`
}

func loopSpec(spec catalog.Spec) catalog.Spec {
	spec.Color, spec.MenuPath = loopColor, []string{"Loops"}
	spec.Pins = []catalog.Pin{{ID: "each", Label: "Each", Color: loopColor, Body: true}, {ID: "done", Label: "Done", Color: green}}
	spec.Hints = []catalog.Hint{
		{Expression: "item", Label: "This pass's item"}, {Expression: "index", Label: "Its index, from 0"},
		{Expression: "input.results", Label: "After done: each pass's result"},
	}
	return spec
}

func loopDone(results []value.Value) (catalog.Outcome, error) {
	return catalog.Done(value.Object(member("results", value.Array(results...))), "done")
}

func forEach() *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: loopSpec(catalog.Spec{
			Type: "logic:for_each", Label: "For each", Icon: "repeat",
			Description: "Run the nodes behind Each once for every item, then take Done with their results in order.",
		}),
		Validate: func(_ context.Context, config value.Value) []catalog.Problem {
			if items := config.Get("items"); items.Kind() != value.KindArray && !strings.ContainsAny(items.Text(), "[{<") {
				return []catalog.Problem{{Field: "items", Message: fmt.Sprintf("must be a list, or a template such as {{%s}}", items.Text())}}
			}
			return nil
		},
	}, func(_ context.Context, call *catalog.Call, c forEachConfig) (catalog.Outcome, error) {
		if call.Wake != nil {
			return loopDone(call.Wake.Results)
		}
		items := c.Items
		if items.Kind() != value.KindArray {
			return catalog.Outcome{}, catalog.Permanent(fmt.Errorf("items: must be a list, not %s", items.Kind()))
		}
		if c.BatchSize > 0 {
			var batches []value.Value
			for batch := range slices.Chunk(items.List(), c.BatchSize) {
				batches = append(batches, value.Array(batch...))
			}
			items = value.Array(batches...)
		}
		if items.Len() > maxPasses {
			return catalog.Outcome{}, catalog.Permanent(fmt.Errorf("items: %d passes are over the limit of %d; set batchSize", items.Len(), maxPasses))
		}
		return catalog.Outcome{Passes: &catalog.Passes{Items: items, Concurrency: c.Concurrency}}, nil
	})
}
