package catalog

import (
	"errors"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

// Outcome is how a call ended, if not with an error. The node is done unless
// Wait, Passes or an awaited Spawn suspends it, in which case the engine calls
// it again with a Wake.
type Outcome struct {
	// Output is wrapped as {result} unless it is an object. Absent means {}.
	Output value.Value
	// Pins are the declared outputs that the node takes.
	Pins []string
	// Reply sets the run's result, unless an earlier step did.
	Reply *Reply

	Wait   *Wait
	Passes *Passes
	Spawn  *Spawn
}

// Done ends a node with an output and the pins that it takes.
func Done(output value.Value, pins ...string) (Outcome, error) {
	return Outcome{Output: output, Pins: pins}, nil
}

// Reply is a run's result, and how a waiting HTTP caller receives it.
type Reply struct {
	Value   value.Value
	Status  int
	Headers map[string]string
}

// WaitReason says what a waiting step waits for.
type WaitReason string

// The reasons. Nodes choose among the first three.
const (
	ForTime     WaitReason = "time"
	ForCallback WaitReason = "callback"
	ForApproval WaitReason = "approval"
	ForRetry    WaitReason = "retry"
	ForRun      WaitReason = "run"
	ForLoop     WaitReason = "loop"
	ForTools    WaitReason = "tools"
)

// HasPasses reports whether the step waits for steps of its own.
func (r WaitReason) HasPasses() bool { return r == ForLoop || r == ForTools }

// Answerable reports whether someone outside the server ends the wait.
func (r WaitReason) Answerable() bool { return r == ForCallback || r == ForApproval }

// Wait suspends a node until a time, an answer, or the first of the two.
type Wait struct {
	Reason WaitReason
	Until  time.Time // zero for no limit
	// Title and Message are shown to whoever is asked for an approval.
	Title, Message string
}

// Passes runs the node's body once for each item. A node may ask again after
// its wake; indexes then go on counting.
type Passes struct {
	Items       value.Value
	Concurrency int
	// Note is journaled with the round, and comes back in every later Wake.
	Note value.Value
}

// ToolCall is an item of a node that has a tool pin. Its pass runs that one
// tool, and the pass's result is {"result": output} or {"error": message}.
type ToolCall struct {
	Node string      `json:"node"`
	Name string      `json:"name"`
	Args value.Value `json:"args"`
}

// Spawn starts a run of a published pipeline, in the same commit as the step.
// The node is woken with a ChildResult: at once, or if Await is set, when that
// run has ended.
type Spawn struct {
	Pipeline string
	Input    value.Value
	Await    bool
}

// ChildResult is the answer to a Spawn.
type ChildResult struct {
	Run      string      `json:"run"`
	Name     string      `json:"name"`
	Status   string      `json:"status"`
	Error    string      `json:"error,omitempty"`
	NodesRun int         `json:"nodes_run"`
	Result   value.Value `json:"result,omitzero"`
}

// Failure is an error that says how it may be retried.
type Failure struct {
	Err error
	// Permanent failures are not retried.
	Permanent bool
	// RetryAfter is the least time before the next attempt.
	RetryAfter time.Duration
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// Permanent marks an error that another attempt would not mend.
func Permanent(err error) error { return &Failure{Err: err, Permanent: true} }

// FailureOf returns what err says about retries.
func FailureOf(err error) Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return *failure
	}
	return Failure{Err: err}
}
