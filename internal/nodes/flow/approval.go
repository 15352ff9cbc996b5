package flow

import (
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

type approvalConfig struct {
	Title   string        `json:"title" placeholder:"Refund {{input.amount}}?"`
	Message string        `json:"message" type:"text"`
	Timeout nodespec.Span `json:"timeout" label:"Answer within" placeholder:"2d" doc:"After this, the Timeout pin is taken. Left blank, there is no limit."`
}

func approval() *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:approval", Label: "Approval", Icon: "user-check", Color: waitColor, MenuPath: []string{"Waits"},
			Description: "Wait for a person to decide, in the Approvals inbox or through run.callback_url('this node').",
			Pins: []catalog.Pin{
				{ID: "approved", Label: "Approved", Color: green}, {ID: "rejected", Label: "Rejected", Color: red},
				{ID: "timeout", Label: "Timeout", Color: grey},
			},
			Hints: []catalog.Hint{
				{Expression: "input.answer.approved", Label: "The decision"}, {Expression: "input.answer.comment", Label: "The comment"},
				{Expression: "input.answer.by", Label: "Who decided; null through the link"},
			},
		},
		TakesOnePin: true,
		Awaits:      func(value.Value) catalog.WaitReason { return catalog.ForApproval },
	}, func(_ context.Context, call *catalog.Call, c approvalConfig) (catalog.Outcome, error) {
		if call.Wake == nil {
			wait := &catalog.Wait{Reason: catalog.ForApproval, Title: c.Title, Message: c.Message}
			if c.Timeout > 0 {
				wait.Until = call.Now().Add(c.Timeout.Duration())
			}
			return catalog.Outcome{Wait: wait}, nil
		}
		switch answer := call.Wake.Answer; {
		case answer.IsZero():
			return catalog.Done(call.Input, "timeout")
		case answer.Get("approved").IsTrue():
			return catalog.Done(call.Input.With(member("answer", answer)), "approved")
		default:
			return catalog.Done(call.Input.With(member("answer", answer)), "rejected")
		}
	})
}
