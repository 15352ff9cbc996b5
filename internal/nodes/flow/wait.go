package flow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

type waitConfig struct {
	Duration *nodespec.Span `json:"duration" placeholder:"5m" doc:"Such as 250ms, 5m or 30d."`
	Until    *string        `json:"until" placeholder:"2030-01-31T09:00:00+01:00" doc:"A time with its offset. One in the past ends the wait at once."`
	Callback bool           `json:"callback" is:"literal" doc:"Wait for a POST to run.callback_url('this node'). A duration or time is then the limit, after which the node fails."`
}

func wait() *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:wait", Label: "Wait", Icon: "timer", Color: waitColor, MenuPath: []string{"Waits"},
			Description: "Pause for a while, until a time, or until a callback comes. A restart does not disturb it.",
			Hints:       []catalog.Hint{{Expression: "input.answer", Label: "The callback's body"}},
		},
		Awaits: func(config value.Value) catalog.WaitReason {
			if config.Get("callback").Text() == "true" {
				return catalog.ForCallback
			}
			return ""
		},
		Validate: validateWait,
	}, func(_ context.Context, call *catalog.Call, c waitConfig) (catalog.Outcome, error) {
		switch {
		case call.Wake == nil:
			return beginWait(call, c)
		case !c.Callback:
			return catalog.Done(call.Input)
		case call.Wake.Answer.IsZero():
			return catalog.Outcome{}, errors.New("no callback came in time")
		default:
			return catalog.Done(call.Input.With(member("answer", call.Wake.Answer)))
		}
	})
}

func beginWait(call *catalog.Call, c waitConfig) (catalog.Outcome, error) {
	wait := &catalog.Wait{Reason: catalog.ForTime}
	if c.Callback {
		wait.Reason = catalog.ForCallback
	}
	var err error
	if c.Duration != nil {
		wait.Until = call.Now().Add(c.Duration.Duration())
	} else if !c.Callback || c.Until != nil && *c.Until != "" {
		if wait.Until, err = parseTime(*c.Until); err != nil {
			return catalog.Outcome{}, catalog.Permanent(fmt.Errorf("until: %w", err))
		}
	}
	return catalog.Outcome{Wait: wait}, nil
}

func parseTime(text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, strings.Replace(strings.TrimSpace(text), " ", "T", 1))
	if err != nil {
		return at, fmt.Errorf("must be a time with its offset, such as 2030-01-31T09:00:00Z, not %q", text)
	}
	if at.IsZero() {
		at = at.Add(time.Second) // the zero time would mean no limit
	}
	return at, nil
}

func validateWait(_ context.Context, config value.Value) []catalog.Problem {
	duration, until := config.Get("duration").Text(), config.Get("until").Text()
	switch {
	case duration != "" && until != "":
		return []catalog.Problem{{Field: "until", Message: "give either duration or until, not both"}}
	case duration == "" && until == "" && config.Get("callback").Text() != "true":
		return []catalog.Problem{{Field: "duration", Message: "give a duration, a time in until, or callback: true"}}
	}
	if _, err := parseTime(until); err != nil && until != "" && !strings.ContainsAny(until, "{<") {
		return []catalog.Problem{{Field: "until", Message: err.Error()}}
	}
	return nil
}
