package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	maxStepsInLoops = 1000
	// maxInputBytes keeps data that many steps pass on from doubling a run's answer.
	maxInputBytes = 16 << 20
)

func (w *Workspace) row(ctx context.Context, id string) (store.Run, error) {
	parsed, _ := journal.ParseRunID(id)
	row, err := w.Store.Run(ctx, parsed)
	return row, named(err, "run", id)
}

func (w *Workspace) history(ctx context.Context, id string) (store.Run, *journal.History, error) {
	parsed, _ := journal.ParseRunID(id)
	row, history, err := w.Engine.History(ctx, parsed)
	return row, history, named(err, "run", id)
}

// Runs lists runs, newest first, and gives the cursor of the next page if there is one.
func (w *Workspace) Runs(ctx context.Context, pipeline string, status journal.Status, cursor string, limit int) ([]RunSummary, *string, error) {
	before, ok := journal.ParseRunID(cursor)
	if !ok && cursor != "" {
		return nil, nil, invalid("the cursor %q is not one that this list gave", cursor)
	}
	rows, err := w.Store.Runs(ctx, store.RunFilter{Pipeline: pipeline, Status: status, Before: before, Limit: limit + 1})
	if len(rows) <= limit {
		return mapped(rows, summarize), nil, err
	}
	return mapped(rows[:limit], summarize), new(rows[limit-1].ID.String()), err
}

// reading is a run's history on its way out.
type reading struct {
	engine *engine.Engine
	row    store.Run
	*journal.History
	masker *secrets.Masker
}

func (w *Workspace) read(ctx context.Context, id string) (*reading, error) {
	row, history, err := w.history(ctx, id)
	if err != nil {
		return nil, err
	}
	return &reading{w.Engine, row, history, secrets.NewMasker(history.Secrets.All())}, nil
}

func (r *reading) step(record *journal.Record, withData bool) Step {
	step := Step{
		StepProgress: progressOf(&record.Progress, r.row.Status), Key: record.Key(),
		Error: r.masker.Text(record.Error), Reused: record.Reused, ChildRun: record.Child.String(),
		Attempts: mapped(record.Failures, func(line journal.Line) Attempt { return Attempt{r.masker.Text(line.Text), line.At.Std()} }),
	}
	if record.Status != journal.Skipped {
		step.StartedAt, step.EndedAt = record.StartedAt.Std(), record.EndedAt.Std()
	}
	if !step.EndedAt.IsZero() {
		step.DurationMS = new(milliseconds(record.EndedAt - record.StartedAt))
	}
	if step.Passes != nil {
		step.Passes.Failed = record.FailedPass
	}
	if r.row.Status.Ended() && !step.Status.Ended() { // the run could not be taken up again
		step.Status, step.Wait = journal.Cancelled, nil
	}
	if step.Wait != nil && step.Wait.Reason.Answerable() {
		step.Wait.URL = r.engine.URL(engine.Link{Run: r.row.ID, StepKey: step.Key})
	}
	if withData {
		step.Input, step.Output, step.Config = r.masker.Value(record.Input), r.masker.Value(record.Output), r.masker.Value(record.Config)
		step.Rounds = mapped(record.Rounds, func(round journal.Round) Round {
			return Round{round.At.Std(), r.masker.Value(round.Note), round.FirstPass, round.Passes}
		})
		step.Logs = mapped(record.Logs, func(line journal.Line) LogLine { return LogLine{line.At.Std(), r.masker.Text(line.Text)} })
	}
	return step
}

func milliseconds(span journal.Time) float64 { return float64(span) / 1000 }

// Run returns a run with all its top-level steps and the first of those inside loops.
func (w *Workspace) Run(ctx context.Context, id string, withData bool) (Run, error) {
	r, err := w.read(ctx, id)
	if err != nil {
		return Run{}, err
	}
	run := Run{RunSummary: summarize(r.row), Result: r.masker.Value(r.Result)}
	inLoops, inputBytes := 0, 0
	for _, record := range r.Steps {
		if record.Parent != 0 {
			if inLoops++; inLoops > maxStepsInLoops {
				run.StepsOmitted++
				continue
			}
		}
		if inputBytes += len(record.Input.JSON()); inputBytes > maxInputBytes {
			record.Input = value.Value{}
		}
		run.Steps = append(run.Steps, r.step(record, withData))
	}
	return run, nil
}

// Pass lists the steps of one pass of a loop, without their data.
func (w *Workspace) Pass(ctx context.Context, id string, parent, pass int) ([]Step, error) {
	r, err := w.read(ctx, id)
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, record := range r.Steps {
		if record.Parent == parent && record.Pass == pass {
			steps = append(steps, r.step(record, false))
		}
	}
	return steps, nil
}

// Step returns one step with its data.
func (w *Workspace) Step(ctx context.Context, id string, step int) (Step, error) {
	r, err := w.read(ctx, id)
	if err != nil {
		return Step{}, err
	}
	if r.Step(step) == nil {
		return Step{}, named(store.ErrNotFound, "step", fmt.Sprint(step))
	}
	return r.step(r.Step(step), true), nil
}

// RunDocument returns the document that a run used.
func (w *Workspace) RunDocument(ctx context.Context, id string) (*pipeline.Document, error) {
	row, err := w.row(ctx, id)
	if err != nil {
		return nil, err
	}
	revision, err := w.Store.Revision(ctx, row.Revision)
	return storedDocument(revision.Document), err
}

// File opens one of a run's files, with the run's secrets masked in it.
func (w *Workspace) File(ctx context.Context, id, file string) (io.ReadCloser, error) {
	r, err := w.read(ctx, id)
	if err != nil {
		return nil, err
	}
	content, _, err := w.Engine.Files(r.row.FileOwner()).Open(value.File{ID: file, Name: file})
	if err != nil {
		return nil, err
	}
	return r.masker.Stream(content), nil
}

// HourStats counts the runs that ended in one hour.
type HourStats struct {
	Hour      time.Time `json:"hour"`
	Completed int       `json:"completed"`
	Failed    int       `json:"failed"`
	Cancelled int       `json:"cancelled"`
	MeanMS    float64   `json:"mean_ms"`
}

// Stats lists those of the last hours that had runs, of one pipeline or of all.
func (w *Workspace) Stats(ctx context.Context, pipeline string, hours int) ([]HourStats, error) {
	since := time.Now().Truncate(time.Hour).Add(-time.Duration(hours-1) * time.Hour)
	stats, err := w.Store.Stats(ctx, pipeline, journal.TimeOf(since))
	return mapped(stats, func(s store.Stats) HourStats {
		runs := cmp.Or(s.Completed+s.Failed+s.Cancelled, 1)
		return HourStats{s.Hour.Std(), s.Completed, s.Failed, s.Cancelled, milliseconds(s.Duration) / float64(runs)}
	}), err
}
