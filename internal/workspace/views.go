package workspace

import (
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// RunSummary is a run as lists show it.
type RunSummary struct {
	ID        string         `json:"id"`
	Pipeline  string         `json:"pipeline"`
	Status    journal.Status `json:"status" enum:"queued,running,waiting,completed,failed,cancelled"`
	Trigger   string         `json:"trigger" doc:"The node that fired"`
	Test      bool           `json:"test"`
	Revision  int            `json:"revision,omitempty" doc:"Absent for a document that was not published"`
	CreatedAt time.Time      `json:"created_at"`
	EndedAt   time.Time      `json:"ended_at,omitzero" required:"false"`
	Error     *string        `json:"error"`
	Parent    string         `json:"parent,omitempty" doc:"The run that called this one, or whose failure it handles"`
	Source    string         `json:"source,omitempty" doc:"The run that this one resumes or repeats"`
}

func summarize(r store.Run) RunSummary {
	summary := RunSummary{
		ID: r.ID.String(), Pipeline: r.Pipeline, Status: r.Status, Trigger: r.Trigger, Test: r.Test, Revision: r.Number,
		CreatedAt: r.ID.CreatedAt().Std(), EndedAt: r.EndedAt.Std(), Parent: r.Parent.String(), Source: r.Source.String(),
	}
	if r.Error != "" {
		summary.Error = &r.Error
	}
	return summary
}

// Summary describes a run as it stood when it was accepted.
func Summary(ticket *engine.Ticket) RunSummary { return summarize(ticket.Run) }

// Run is a run with its steps.
type Run struct {
	RunSummary
	Result       value.Value `json:"result"`
	Steps        []Step      `json:"steps"`
	StepsOmitted int         `json:"steps_omitted" doc:"Steps inside loops that are left out; fetch those by pass"`
}

// StepProgress is the part of a step that holds no data.
type StepProgress struct {
	ID      int            `json:"id"`
	Node    string         `json:"node"`
	Name    string         `json:"name,omitempty" doc:"Set on a child step, which is part of its parent's work"`
	Status  journal.Status `json:"status" enum:"running,waiting,completed,failed,cancelled,skipped"`
	Parent  int            `json:"parent,omitempty" doc:"The id of the loop's step"`
	Pass    *int           `json:"pass,omitempty"`
	Pins    []string       `json:"pins,omitempty" doc:"The pins taken"`
	Attempt int            `json:"attempt"`
	Wait    *Wait          `json:"wait,omitempty"`
	Passes  *Passes        `json:"passes,omitempty"`
}

// Wait says what a step waits for.
type Wait struct {
	Reason catalog.WaitReason `json:"reason" enum:"time,retry,callback,approval,run,loop,tools"`
	Until  time.Time          `json:"until,omitzero" required:"false"`
	URL    string             `json:"url,omitempty"`
}

// Passes counts a loop's passes.
type Passes struct {
	Total  int  `json:"total"`
	Done   int  `json:"done"`
	Failed *int `json:"failed,omitempty" doc:"The index of the pass that failed"`
}

func progressOf(p *journal.Progress, run journal.Status) StepProgress {
	view := StepProgress{ID: p.ID, Node: p.Node, Name: p.Name, Status: p.Status, Parent: p.Parent, Pins: p.Pins, Attempt: p.Attempt}
	if p.Parent != 0 && p.Name == "" {
		view.Pass = new(p.Pass)
	}
	if p.Reason.HasPasses() || p.Passes > 0 {
		view.Passes = &Passes{Total: p.Passes, Done: p.PassesDone}
	}
	if p.Reason.HasPasses() && p.Status == journal.Running && run == journal.Waiting {
		view.Status = journal.Waiting
	}
	if view.Status == journal.Waiting {
		view.Wait = &Wait{Reason: p.Reason, Until: p.Until.Std()}
	}
	return view
}

// Step is one step of a run.
type Step struct {
	StepProgress
	Key        string    `json:"key" doc:"Such as loop[3]/fetch"`
	StartedAt  time.Time `json:"started_at,omitzero" required:"false"`
	EndedAt    time.Time `json:"ended_at,omitzero" required:"false"`
	DurationMS *float64  `json:"duration_ms,omitempty"`
	Error      string    `json:"error,omitempty"`
	Reused     bool      `json:"reused,omitempty" doc:"Pinned, or taken from an earlier run"`
	ChildRun   string    `json:"child_run,omitempty"`
	Attempts   []Attempt `json:"attempts,omitempty" doc:"The attempts that failed and were retried"`

	Input  value.Value `json:"input,omitzero" required:"false"`
	Output value.Value `json:"output,omitzero" required:"false"`
	Config value.Value `json:"config,omitzero" required:"false" doc:"The fields that templates filled; kept for steps that did I/O, waited or failed"`
	Logs   []LogLine   `json:"logs,omitempty"`
	Rounds []Round     `json:"rounds,omitempty" doc:"An agent's turns before its last"`
}

// Round is what a node noted before a range of its passes.
type Round struct {
	At        time.Time   `json:"at"`
	Note      value.Value `json:"note"`
	FirstPass int         `json:"first_pass"`
	Passes    int         `json:"passes"`
}

// Attempt is a failed attempt.
type Attempt struct {
	Error string    `json:"error"`
	At    time.Time `json:"at"`
}

// LogLine is a line that a node wrote.
type LogLine struct {
	At      time.Time `json:"at"`
	Message string    `json:"message"`
}
