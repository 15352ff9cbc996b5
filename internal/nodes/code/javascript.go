package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/sandbox/script"
	"github.com/emerald-flow/emerald/internal/value"
)

type javascriptConfig struct {
	Script         string      `json:"script" type:"code" language:"javascript" is:"required" doc:"The body of a function that sees input and values, and returns the output. An integer beyond 2^53 is a BigInt. The console writes to the step's log."`
	Values         value.Value `json:"values" type:"object" doc:"The script is not templated, so name here what else it needs, such as a secret or another node's output."`
	TimeoutSeconds float64     `json:"timeoutSeconds" default:"30" min:"0.001" max:"86400" is:"advanced"`
}

func javascript() *catalog.Node {
	pool := script.NewPool()
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "action:javascript", Label: "JavaScript", Icon: "braces", Color: color, MenuPath: []string{"Code"},
			Description: fmt.Sprintf("Compute the output in JavaScript or TypeScript, in a process with %d MB and no files, network or timers.", script.MemoryMB),
			Defaults:    value.MustParse(`{"script":"return { ...input };"}`),
		},
		Effect: catalog.Always(catalog.Repeatable),
		Validate: func(_ context.Context, config value.Value) []catalog.Problem {
			if err := script.Check(config.Get("script").Text()); err != nil {
				return []catalog.Problem{{Field: "script", Message: err.Error()}}
			}
			return nil
		},
		Examples: []catalog.Example{{
			Title:  "Exact numbers pass through",
			Config: `{"script":"return {...input, next: input.id + 1n, total: input.price * values.count}","values":{"count":"{{2}}"}}`,
			Input:  `{"id":9007199254740993,"price":19.5,"pi":3.14159265358979323846}`,
			Output: `{"id":9007199254740993,"price":19.5,"pi":3.14159265358979323846,"next":9007199254740994,"total":39}`,
		}},
	}, func(ctx context.Context, call *catalog.Call, c javascriptConfig) (catalog.Outcome, error) {
		limit := time.Duration(c.TimeoutSeconds * float64(time.Second))
		output, err := pool.Run(ctx, script.Call{Body: c.Script, Input: call.Input, Values: cmp.Or(c.Values, value.EmptyObject), Limit: limit, Log: call.Log})
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("the script timed out after %s (timeoutSeconds)", limit)
		}
		if output.Kind() == value.KindNull {
			output = value.EmptyObject
		}
		return catalog.Outcome{Output: output}, err
	})
}
