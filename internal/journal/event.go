package journal

import (
	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

// Kind says what an event records. The numbers are stored, so they never change.
type Kind uint8

// The kinds of event, each with the fields that it uses.
const (
	// Began opens a run that has more to remember than its row: Value is a Header.
	Began Kind = 1
	// Concealed remembers a secret value that the run used: Text, Derived.
	Concealed Kind = 2
	// Given supplies the outcome of a step from an earlier run: Key, and the fields of
	// Ended; or for an unfinished step, the Child run to resume, or its rounds as Note.
	Given Kind = 3
	// Started says that a step's I/O is about to begin: Attempt, Config, Repeatable.
	Started Kind = 4
	// Suspended makes a step wait: Attempt, Config, Reason, Until, Child; Text is
	// the error before a retry, and Value what an approval shows.
	Suspended Kind = 5
	// Looping gives a step passes to run: Attempt, Config, Reason, Value (items), Note,
	// Number (concurrency), Pins.
	Looping Kind = 6
	// PassBegan opens a step's Pass.
	PassBegan Kind = 7
	// PassEnded closes a step's Pass: Status.
	PassEnded Kind = 8
	// Answered keeps a child run's answer to Step, or a caller's to the wait with this Key: Value.
	Answered Kind = 9
	// Ended closes a step: Status, Attempt, Config, Value, PassedOn, Pins, Text (the error),
	// Reused; Number is the microseconds taken by a step that has no other event.
	Ended Kind = 10
	// Logged adds a line to a step: Text.
	Logged Kind = 11
	// Returned sets the run's result: Value, Number (HTTP status), Config (headers), Revealed.
	Returned Kind = 12
	// Stopped says that the run, or just the loop at Step, must end as Status: Text.
	Stopped Kind = 13
)

// Event is one entry of a journal.
type Event struct {
	Kind Kind
	At   Time
	// Step numbers the run's steps from 1, in the order in which they appear.
	Step int

	// A step's first event says which step it is.
	Node   string
	Name   string // of a child step, whose Node is its parent's
	Parent int
	Pass   int
	From   []int // the steps whose outputs make the input; Parent stands for the pass's item

	Status     Status
	Attempt    int
	Key        string
	Text       string
	Number     int
	Value      value.Value
	Config     value.Value // the fields that templates filled
	Note       value.Value
	Pins       []string
	Revealed   []string // secret values that the caller may see
	Reason     catalog.WaitReason
	Until      Time
	Child      RunID
	PassedOn   bool // the output is the input, overlaid with Value if there is one
	Derived    bool
	Repeatable bool
	Reused     bool
}

// Header is what sets a run apart from one that a trigger simply started.
type Header struct {
	// Origin is the run whose step keys this one keeps, having resumed it.
	Origin RunID `json:"origin,omitzero"`
	// Depth counts the runs above a sub-pipeline's run.
	Depth int `json:"depth,omitzero"`
	// Caller is the parent's step that waits for this run, if one does.
	Caller int `json:"caller,omitzero"`
	// Handling is set on a run that handles a failure, and on those that it starts.
	Handling bool `json:"handling,omitzero"`
	// Lanes marks the concurrency limits that this run, and those that wait for it, take a place in.
	Lanes string `json:"lanes,omitzero"`
	// Until names the last node to run.
	Until string `json:"until,omitzero"`
}
