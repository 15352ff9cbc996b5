package journal

import "slices"

// recentDerived is how many derived values Recent keeps from each end.
const recentDerived = 64

// Secrets are the values that a run masks.
type Secrets struct {
	// Values are secrets and credentials, of which a run uses few.
	Values []string `json:"values,omitzero"`
	// Derived is text computed from those. A loop that signs each item makes any number.
	Derived []string `json:"derived,omitzero"`
}

// Add folds in a Concealed event.
func (s *Secrets) Add(e *Event) {
	if e.Derived {
		s.Derived = append(s.Derived, e.Text)
	} else {
		s.Values = append(s.Values, e.Text)
	}
}

// All lists every value, for whatever shows the whole run.
func (s Secrets) All() []string { return slices.Concat(s.Values, s.Derived) }

// Recent keeps the first derived values, which a loop may use in every pass,
// and the latest, so that work done for each step does not grow with the run.
// It stays valid while the run goes on.
func (s Secrets) Recent() Secrets {
	derived := slices.Clip(s.Derived)
	if len(derived) > 2*recentDerived {
		derived = slices.Concat(derived[:recentDerived], derived[len(derived)-recentDerived:])
	}
	return Secrets{slices.Clip(s.Values), derived}
}
