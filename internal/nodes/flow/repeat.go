package flow

import (
	"context"
	"fmt"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type repeatConfig struct {
	Until catalog.Formula `json:"until" is:"required" placeholder:"input.response.done" doc:"Checked after each pass, whose result is the input here."`
	Max   int             `json:"max" label:"Most passes" default:"100" min:"1" max:"1000000" doc:"The node fails if the condition does not hold by then."`
}

func repeat() *catalog.Node {
	return catalog.Define(catalog.Node{Spec: loopSpec(catalog.Spec{
		Type: "logic:repeat", Label: "Repeat", Icon: "refresh-cw",
		Description: "Run the nodes behind Each until a condition holds. The first item is the input, and each later one the result before.",
	})}, func(_ context.Context, call *catalog.Call, c repeatConfig) (catalog.Outcome, error) {
		item := call.Input
		if call.Wake != nil {
			results := call.Wake.Results
			item = results[len(results)-1]
			verdict, err := c.Until(item, item, len(results)-1)
			if err != nil {
				return catalog.Outcome{}, err
			}
			switch over, err := truth("until", verdict); {
			case err != nil:
				return catalog.Outcome{}, err
			case over:
				return loopDone(results)
			case len(results) >= c.Max:
				return catalog.Outcome{}, fmt.Errorf("the condition still did not hold after %d passes (max)", c.Max)
			}
		}
		return catalog.Outcome{Passes: &catalog.Passes{Items: value.Array(item)}}, nil
	})
}
