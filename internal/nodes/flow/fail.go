package flow

import (
	"cmp"
	"context"
	"errors"

	"github.com/emerald-flow/emerald/internal/catalog"
)

type failConfig struct {
	Message string `json:"message" type:"text" placeholder:"Order {{input.id}} has no lines"`
}

func fail() *catalog.Node {
	return catalog.Define(catalog.Node{Spec: catalog.Spec{
		Type: "logic:fail", Label: "Fail", Icon: "octagon-x", Color: red, MenuPath: []string{"Flow"},
		Description: "Fail with a message of your own.",
	}}, func(_ context.Context, _ *catalog.Call, c failConfig) (catalog.Outcome, error) {
		return catalog.Outcome{}, catalog.Permanent(errors.New(cmp.Or(c.Message, "the run reached a fail node")))
	})
}
