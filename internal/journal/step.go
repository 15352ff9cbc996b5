package journal

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

// Progress is the part of a step that holds no data, and so may be shown live.
type Progress struct {
	ID, Parent, Pass int
	Node, Name       string
	Status           Status // empty until the step's first event
	Attempt          int
	Pins             []string
	Reason           catalog.WaitReason // of the latest wait
	Until            Time
	// Passes and PassesDone count a loop's passes in this attempt.
	Passes, PassesDone int
}

// Step is what a step's events add up to. The engine and the history share it.
type Step struct {
	Progress
	// Input is not stored: whoever applies the first event sets it beforehand.
	Input, Output      value.Value
	Config             value.Value
	Error              string
	Child              RunID
	StartedAt, EndedAt Time
	Reused             bool
	// Unrepeatable is set once the step has begun I/O that is not safe to do again.
	Unrepeatable bool
}

// Apply folds one of the step's events into it.
func (s *Step) Apply(e *Event) {
	if s.ID == 0 {
		s.ID, s.Parent, s.Pass, s.Node, s.Name, s.StartedAt = e.Step, e.Parent, e.Pass, e.Node, e.Name, e.At
	}
	if e.Attempt > s.Attempt {
		s.Attempt, s.Pins, s.Passes, s.PassesDone, s.Reason, s.Until, s.Child = e.Attempt, nil, 0, 0, "", 0, 0
	}
	s.Config = cmp.Or(e.Config, s.Config)
	switch e.Kind {
	case Started:
		s.Status, s.Error, s.Unrepeatable = Running, "", s.Unrepeatable || !e.Repeatable
	case Suspended:
		s.Status, s.Reason, s.Until, s.Child, s.Error = Waiting, e.Reason, e.Until, cmp.Or(e.Child, s.Child), e.Text
	case Looping:
		s.Status, s.Reason, s.Until, s.Error = Running, e.Reason, 0, ""
		if e.Pins != nil {
			s.Pins = e.Pins
		}
		s.Passes += e.Value.Len()
	case PassEnded:
		if e.Status == Completed {
			s.PassesDone++
		}
	case Ended:
		s.end(e)
	default:
	}
}

func (s *Step) end(e *Event) {
	s.Status, s.EndedAt, s.Error, s.Reused, s.Output = e.Status, e.At, e.Text, e.Reused, e.Value
	s.StartedAt -= Time(e.Number)
	if s.Pins == nil {
		s.Pins = e.Pins
	} else {
		s.Pins = slices.Concat(s.Pins, e.Pins)
	}
	if e.PassedOn && e.Value.IsZero() {
		s.Output = s.Input
	} else if e.PassedOn {
		s.Output = value.Merge(s.Input, e.Value)
	}
	if s.Status == Failed && s.Takes(catalog.ErrorPin) {
		s.Output = s.Input.With(
			value.Member{Name: "failed", Value: value.True},
			value.Member{Name: "error", Value: value.String(s.Error)},
			value.Member{Name: "error_node", Value: value.String(s.Node)},
		)
	}
}

// TookEffect reports whether the step completed something that a retry of what is around it must not do again.
func (s *Step) TookEffect() bool {
	return s.Status == Completed && (s.Unrepeatable || s.Reused || s.Child != 0 || s.Reason.Answerable())
}

// Takes reports whether an ended step takes the edges from a pin, or those without one.
func (s *Step) Takes(pin string) bool {
	if pin == "" {
		return s.Status == Completed
	}
	return (s.Status == Completed || s.Status == Failed && pin == catalog.ErrorPin) && slices.Contains(s.Pins, pin)
}

// PassInput is the input of the first steps of a pass.
func PassInput(item value.Value, index int) value.Value {
	return value.Object(value.Member{Name: "item", Value: item}, value.Member{Name: "index", Value: value.Int(index)})
}

// StepKey names a node's step within the pass that has the given prefix, or at
// the top level. The same step has the same key in every attempt and every run.
func StepKey(prefix, node string) string { return prefix + url.PathEscape(node) }

// PassPrefix starts the keys of the steps in one pass of a loop, as in "loop[3]/".
func PassPrefix(loopKey string, pass int) string { return loopKey + "[" + strconv.Itoa(pass) + "]/" }
