package flow

import (
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type switchConfig struct {
	Conditions []switchCase `json:"conditions" is:"required" doc:"Each is a pin. Every one that holds is taken."`
}

type switchCase struct {
	ID         string      `json:"id" label:"Pin id" is:"required,literal,advanced"`
	Label      string      `json:"label" is:"literal"`
	Expression value.Value `json:"expression" type:"expression" is:"required" placeholder:"input.kind == \"refund\""`
}

func switchNode() *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:switch", Label: "Switch", Icon: "split", Color: flowColor, MenuPath: []string{"Flow"},
			Description: "Take every way whose condition holds, or else the default, passing the input on.",
			Pins:        []catalog.Pin{{ID: "default", Label: "Default", Color: grey}},
			PinsFrom:    "conditions",
			Defaults:    value.MustParse(`{"conditions":[{"id":"condition-1","label":"Case 1","expression":""}]}`),
		},
		Examples: []catalog.Example{{
			Title:  "Two cases hold",
			Config: `{"conditions":[{"id":"big","expression":"n > 10"},{"id":"odd","expression":"n % 2 == 1"},{"id":"zero","expression":"n == 0"}]}`,
			Input:  `{"n":11}`, Output: `{"n":11}`, Pins: []string{"big", "odd"},
		}, {
			Title: "None holds", Config: `{"conditions":[{"id":"big","expression":"n > 10"}]}`,
			Input: `{"n":1}`, Output: `{"n":1}`, Pins: []string{"default"},
		}},
	}, func(_ context.Context, call *catalog.Call, c switchConfig) (catalog.Outcome, error) {
		var pins []string
		for _, option := range c.Conditions {
			if holds, err := truth("the condition "+option.ID, option.Expression); err != nil {
				return catalog.Outcome{}, err
			} else if holds {
				pins = append(pins, option.ID)
			}
		}
		if pins == nil {
			return catalog.Done(call.Input, "default")
		}
		return catalog.Done(call.Input, pins...)
	})
}
