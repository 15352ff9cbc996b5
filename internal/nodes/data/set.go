package data

import (
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type setConfig struct {
	Values value.Value `json:"values" type:"object" default:"{}" doc:"The keys to output. A value that is exactly one template keeps its type."`
	Keep   bool        `json:"keep" label:"Keep the input" default:"false" doc:"Lay the values over the input, and do not replace it."`
}

func setNode() *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:set", Label: "Set", Icon: "pencil-line", Color: dataColor, MenuPath: []string{"Data"},
			Description: "Builds an object from fixed values and templates.",
			Hints:       []catalog.Hint{{Expression: "input", Label: "Values", Description: "The keys that were set"}},
		},
		Examples: []catalog.Example{{
			Title:  "Pick and compute",
			Config: `{"values": {"id": "{{input.order.id}}", "total": "{{input.order.net + 5}}"}}`,
			Input:  `{"order": {"id": 9007199254740993, "net": 20}}`,
			Output: `{"id": 9007199254740993, "total": 25}`,
		}, {
			Title:  "Add to the input",
			Config: `{"values": {"greeting": "Hello {{input.name}}"}, "keep": true}`,
			Input:  `{"name": "Ada"}`,
			Output: `{"name": "Ada", "greeting": "Hello Ada"}`,
		}},
	}, func(_ context.Context, call *catalog.Call, config setConfig) (catalog.Outcome, error) {
		if config.Keep {
			return catalog.Done(value.Merge(call.Input, config.Values))
		}
		return catalog.Done(config.Values)
	})
}
