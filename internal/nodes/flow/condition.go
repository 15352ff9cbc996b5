package flow

import (
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type conditionConfig struct {
	Expression value.Value `json:"expression" type:"expression" is:"required" placeholder:"input.total > 100" doc:"Must give true or false."`
}

func condition() *catalog.Node {
	pins := map[bool][]string{true: {"true"}, false: {"false"}}
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:condition", Label: "Condition", Icon: "git-branch", Color: flowColor, MenuPath: []string{"Flow"},
			Description: "Take one of two ways, passing the input on.",
			Pins:        []catalog.Pin{{ID: "true", Label: "True", Color: green}, {ID: "false", Label: "False", Color: red}},
		},
		TakesOnePin: true,
		Examples: []catalog.Example{{
			Title: "A large order", Config: `{"expression":"input.total > 100"}`,
			Input: `{"total":250}`, Output: `{"total":250}`, Pins: []string{"true"},
		}},
	}, func(_ context.Context, call *catalog.Call, c conditionConfig) (catalog.Outcome, error) {
		holds, err := truth("expression", c.Expression)
		return catalog.Outcome{Output: call.Input, Pins: pins[holds]}, err
	})
}
