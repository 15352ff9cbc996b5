package triggers

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

type manualConfig struct {
	Inputs []manualInput `json:"inputs" is:"literal" doc:"These make the form that starts a run, and are checked for every caller."`
}

type manualInput struct {
	Name     string      `json:"name" is:"required,literal"`
	Label    string      `json:"label" is:"literal"`
	Type     string      `json:"type" default:"string" options:"string,text,number,integer,boolean,json" is:"literal"`
	Required bool        `json:"required" is:"literal"`
	Default  value.Value `json:"default" is:"literal"`
}

func manual() *catalog.Node {
	return catalog.Define[manualConfig](catalog.Node{
		Spec: catalog.Spec{
			Type: "trigger:manual", Label: "Manual", Icon: "play", Color: color, FormFrom: "inputs", Sample: value.EmptyObject,
			Description: "Start a run from the editor, the API, the command line or another pipeline. Its output is the object that was passed.",
		},
		Callable: true,
		Fire:     fireManual,
	}, nil)
}

func fireManual(config, input value.Value) (value.Value, error) {
	var c manualConfig
	if err := value.Decode(config, &c); err != nil {
		return value.Value{}, err
	}
	output := cmp.Or(input, value.EmptyObject).AsObject()
	var problems []error
	for _, in := range c.Inputs {
		given, field := output.Get(in.Name), nodespec.Field{Type: nodespec.Type(in.Type)}
		switch {
		case given.Kind() != value.KindNull:
			if err := field.Check(given.JSON()); err != nil {
				problems = append(problems, fmt.Errorf("the input %q %w", in.Name, err))
			}
		case !in.Default.IsZero():
			output = output.With(member(in.Name, in.Default))
		case in.Required:
			problems = append(problems, fmt.Errorf("the input %q is required", in.Name))
		}
	}
	return output, errors.Join(problems...)
}
