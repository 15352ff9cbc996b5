package journal

import (
	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
)

// History is all that happened in a run, unmasked.
type History struct {
	Header  Header
	Secrets Secrets
	Result  value.Value
	// Answers holds what came in through links, by step key.
	Answers map[string]value.Value
	// Steps is in the order of their ids, which count from 1.
	Steps []*Record
}

// Record is a step with what only a reader needs.
type Record struct {
	Step
	// Loop is the step in whose pass this one ran, and Item that pass's item.
	Loop *Record
	Item value.Value
	// Failures holds the errors of earlier attempts.
	Failures, Logs []Line
	// Rounds holds those of its rounds of passes that have a note, such as an agent's turns.
	Rounds []Round
	// FailedPass is the index of the pass that failed a loop.
	FailedPass *int

	items []value.Value
}

// Round is a note, and the range of passes that followed it.
type Round struct {
	At                Time
	Note              value.Value
	FirstPass, Passes int
}

// Line is a message and its time.
type Line struct {
	At   Time
	Text string
}

// ReadHistory folds a run's sealed chunks.
func ReadHistory(key *secrets.Key, run RunID, chunks [][]byte) (*History, error) {
	h := &History{Answers: map[string]value.Value{}}
	return h, Read(key, run, chunks, h.apply)
}

// Step finds a step by its id.
func (h *History) Step(id int) *Record {
	if id < 1 || id > len(h.Steps) {
		return nil
	}
	return h.Steps[id-1]
}

// Key returns the step's key.
func (r *Record) Key() string {
	prefix := ""
	if r.Loop != nil {
		prefix = PassPrefix(r.Loop.Key(), r.Pass)
	}
	if r.Name != "" {
		return StepKey(StepKey(prefix, r.Node)+"/", r.Name)
	}
	return StepKey(prefix, r.Node)
}

// ItemOn returns the item of a loop's pass, if pin is the one that its body hangs on.
func (r *Record) ItemOn(pin string, pass int) (value.Value, bool) {
	if pass >= len(r.items) || len(r.Pins) == 0 || r.Pins[0] != pin {
		return value.Value{}, false
	}
	return r.items[pass], true
}

// ItemsOf returns the items of one of the step's rounds.
func (r *Record) ItemsOf(round Round) value.Value {
	return value.Array(r.items[round.FirstPass:][:round.Passes]...)
}

// InOtherPassThan reports whether the two steps ran in different passes of the same loop.
func (r *Record) InOtherPassThan(other *Record) bool {
	for ; r.Loop != nil; r = r.Loop {
		for o := other; o != nil && o.Loop != nil; o = o.Loop {
			if o.Loop == r.Loop && o.Pass != r.Pass {
				return true
			}
		}
	}
	return false
}

func (h *History) apply(e *Event) error {
	switch {
	case e.Kind == Began:
		return value.Decode(e.Value, &h.Header)
	case e.Kind == Concealed:
		h.Secrets.Add(e)
	case e.Kind == Answered && e.Step == 0:
		h.Answers[e.Key] = e.Value
	case e.Kind == Returned:
		h.Result = e.Value
	case e.Step == len(h.Steps)+1:
		record, ok := h.open(e)
		if !ok {
			return errDamaged
		}
		h.Steps = append(h.Steps, record)
		record.apply(e)
	case h.Step(e.Step) != nil:
		h.Step(e.Step).apply(e)
	case e.Step != 0:
		return errDamaged
	}
	return nil
}

func (h *History) open(e *Event) (*Record, bool) {
	record, parent := &Record{}, h.Step(e.Parent)
	switch {
	case e.Parent == 0:
	case parent == nil:
		return nil, false
	case e.Name != "":
		record.Loop, record.Item = parent.Loop, parent.Item
	case e.Pass < 0 || e.Pass >= len(parent.items):
		return nil, false
	default:
		record.Loop, record.Item = parent, parent.items[e.Pass]
	}
	outputs := make([]value.Value, len(e.From))
	for i, id := range e.From {
		switch from := h.Step(id); from {
		case nil:
			return nil, false
		case parent:
			if outputs[i] = PassInput(record.Item, e.Pass); parent.Reason == catalog.ForTools {
				outputs[i] = record.Item.Get("args").AsObject() // the agent's input is one step away
			}
		default:
			outputs[i] = from.Output
		}
	}
	if len(outputs) > 0 {
		record.Input = value.Merge(outputs...)
	}
	return record, true
}

func (r *Record) apply(e *Event) {
	if e.Attempt > r.Attempt {
		r.items, r.Rounds, r.FailedPass = nil, nil, nil
	}
	r.Apply(e)
	switch {
	case e.Kind == Looping:
		if !e.Note.IsZero() {
			r.Rounds = append(r.Rounds, Round{e.At, e.Note, len(r.items), e.Value.Len()})
		}
		r.items = append(r.items, e.Value.List()...)
	case e.Kind == PassEnded && e.Status == Failed && r.FailedPass == nil:
		r.FailedPass = new(e.Pass)
	case e.Kind == Suspended && e.Reason == catalog.ForRetry:
		r.Failures = append(r.Failures, Line{e.At, e.Text})
	case e.Kind == Logged:
		r.Logs = append(r.Logs, Line{e.At, e.Text})
	}
}
