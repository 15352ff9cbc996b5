package triggers

import (
	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

// ErrorType is the trigger that other pipelines' failures fire.
const ErrorType = "trigger:error"

// ErrorConfig is its config.
type ErrorConfig struct {
	Pipelines []string `json:"pipelines" is:"literal" doc:"The ids of the pipelines to handle. Left empty, it is all others."`
}

func errorNode() *catalog.Node {
	return catalog.Define[ErrorConfig](catalog.Node{Spec: catalog.Spec{
		Type: ErrorType, Label: "On error", Icon: "siren", Color: color,
		Description: "Start when a run of another pipeline fails. A run that began this way never fires a handler itself.",
		Sample: value.MustParse(`{"triggered_by":"error","run_id":"example","pipeline":"orders","error":"timed out after 10s",
			"error_node":"fetch","input":{},"failed_at":"2030-01-31T09:00:00Z"}`),
		Hints: []catalog.Hint{
			{Expression: "input.pipeline", Label: "The pipeline that failed"}, {Expression: "input.run_id", Label: "Its run"},
			{Expression: "input.error", Label: "The message"}, {Expression: "input.error_node", Label: "The node that failed"},
			{Expression: "input.input", Label: "That node's input"},
		},
	}}, nil)
}
