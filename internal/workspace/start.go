package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/trigger"
	"github.com/emerald-flow/emerald/internal/value"
)

// RunRequest asks for a run by hand. All of it is optional.
type RunRequest struct {
	// Document makes it a test run of that document, and not of the live revision.
	Document value.Value
	Trigger  string
	Input    value.Value
	// Until is the last node to run.
	Until string
	// Source is a run whose finished steps are reused, but for From and what follows it.
	Source, From string
	Await        engine.Await
}

// StartRun starts a run of a pipeline.
func (w *Workspace) StartRun(ctx context.Context, id string, req RunRequest) (*engine.Ticket, error) {
	start := engine.Start{Test: !req.Document.IsZero(), Await: req.Await}
	var err error
	if start.Test {
		start.Revision, err = w.snapshotOf(ctx, id, req.Document)
	} else {
		start.Revision, err = w.Library.Published(id)
	}
	if err != nil {
		return nil, err
	}
	plan := start.Revision.Plan
	if start.Until, err = taskOf(plan, req.Until); err != nil {
		return nil, err
	}
	if req.Source != "" {
		if err := w.reuse(ctx, &start, req.Source); err != nil {
			return nil, err
		}
		if start.Reuse.From, err = taskOf(plan, req.From); err != nil {
			return nil, err
		}
		return w.Engine.Start(ctx, start)
	}
	if start.Trigger, err = chooseTrigger(plan, req.Trigger); err != nil {
		return nil, err
	}
	if pinned := start.Trigger.Pinned; start.Test && req.Input.IsZero() && !pinned.IsZero() {
		start.Output = pinned
	} else if start.Output, err = start.Trigger.Fire(req.Input); err != nil {
		return nil, invalid("%v", err)
	}
	start.Secrets = trigger.Credentials(start.Output)
	return w.Engine.Start(ctx, start)
}

func taskOf(plan *pipeline.Plan, id string) (*pipeline.Task, error) {
	task := plan.Task(id)
	if task == nil && id != "" {
		return nil, invalid("the pipeline has no node %q", id)
	}
	return task, nil
}

func chooseTrigger(plan *pipeline.Plan, id string) (*pipeline.Task, error) {
	enabled := slices.DeleteFunc(slices.Clone(plan.Triggers), func(t *pipeline.Task) bool { return t.Disabled })
	ids := mapped(enabled, func(t *pipeline.Task) string { return t.ID })
	switch i := slices.Index(ids, id); {
	case i >= 0:
		return enabled[i], nil
	case len(enabled) == 0:
		return nil, invalid("every trigger of the pipeline is disabled")
	case id == "" && (plan.Entry() != nil || len(enabled) == 1):
		return cmp.Or(plan.Entry(), enabled[0]), nil
	default:
		return nil, invalid("choose one of the pipeline's triggers: %s", strings.Join(ids, ", "))
	}
}

// snapshotOf stores a document that is to run without being published.
func (w *Workspace) snapshotOf(ctx context.Context, id string, written value.Value) (*engine.Revision, error) {
	if _, err := w.Store.Pipeline(ctx, id); err != nil {
		return nil, named(err, "pipeline", id)
	}
	doc, err := w.decode(ctx, written, id)
	if err != nil {
		return nil, err
	}
	draft := w.draftOf(doc)
	plan, problems := w.check(ctx, doc)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	snapshot, err := w.Store.Snapshot(id, draft.Document)
	return &engine.Revision{ID: snapshot, Plan: plan}, err
}

// reuse makes a start take its trigger's output and its finished steps from an earlier run.
func (w *Workspace) reuse(ctx context.Context, start *engine.Start, source string) error {
	row, history, err := w.history(ctx, source)
	if err != nil {
		return err
	}
	if !row.Status.Ended() {
		return errorOf(store.ErrConflict, "the run %s is still %s; let it end, or cancel it", source, row.Status)
	}
	plan := start.Revision.Plan
	start.Test = start.Test || row.Test // its steps may hold pinned data
	start.Trigger, start.Output = plan.Task(row.Trigger), history.Steps[0].Output
	if row.Pipeline != plan.Document.ID || !slices.Contains(plan.Triggers, start.Trigger) {
		return invalid("the run %s began at the trigger %q of the pipeline %q, which this document does not have", source, row.Trigger, row.Pipeline)
	}
	earlier, err := w.Store.Revision(ctx, row.Revision)
	if err == nil {
		start.Reuse = &engine.Reuse{Run: row, History: history, Document: storedDocument(earlier.Document)}
	}
	return err
}

// Resume starts a new run that reuses the finished steps of an earlier one.
// Revision is same, published or draft. With a step's key, that step and all
// after it run again; without, a run that failed or was cancelled goes on, once.
func (w *Workspace) Resume(ctx context.Context, id, revision, from string) (RunSummary, error) {
	row, err := w.row(ctx, id)
	if err != nil {
		return RunSummary{}, err
	}
	start := engine.Start{Test: row.Test}
	if start.Revision, err = w.revisionFor(ctx, row, revision); err != nil {
		return RunSummary{}, err
	}
	if err := w.reuse(ctx, &start, id); err != nil {
		return RunSummary{}, err
	}
	if reuse := start.Reuse; from != "" {
		i := slices.IndexFunc(reuse.History.Steps, func(step *journal.Record) bool { return step.Key() == from })
		if i < 0 {
			return RunSummary{}, invalid("the run has no step %q", from)
		}
		reuse.FromStep = reuse.History.Steps[i]
		if reuse.From, err = taskOf(start.Revision.Plan, reuse.FromStep.Node); err != nil {
			return RunSummary{}, err
		}
	} else if err := w.checkResumable(ctx, start.Reuse); err != nil {
		return RunSummary{}, err
	} else {
		start.Key = "resume " + id
	}
	ticket, err := w.Engine.Start(ctx, start)
	if err != nil {
		return RunSummary{}, err
	}
	if ticket.Duplicate {
		return RunSummary{}, errorOf(store.ErrConflict, "the run %s has already been resumed, as %s; go on from that run, so that no step repeats", id, ticket.Run.ID)
	}
	return Summary(ticket), nil
}

// checkResumable refuses a run whose remaining steps a resume of its caller would do as well.
func (w *Workspace) checkResumable(ctx context.Context, earlier *engine.Reuse) error {
	row, caller := earlier.Run, earlier.History.Header.Caller
	if row.Status == journal.Completed {
		return errorOf(store.ErrConflict, "the run %s completed; name a step to run it again from there", row.ID)
	}
	if caller == 0 {
		return nil
	}
	_, parent, err := w.Engine.History(ctx, row.Parent)
	if errors.Is(err, store.ErrNotFound) || err == nil && parent.Step(caller).Takes(catalog.ErrorPin) {
		return nil
	}
	return cmp.Or(err, errorOf(store.ErrConflict, "the run %s was called by the run %s; resume that one, which resumes this one too", row.ID, row.Parent))
}

func (w *Workspace) revisionFor(ctx context.Context, row store.Run, choice string) (*engine.Revision, error) {
	switch choice {
	case "published":
		return w.Library.Published(row.Pipeline)
	case "draft":
		p, err := w.Store.Pipeline(ctx, row.Pipeline)
		if err != nil {
			return nil, named(err, "pipeline", row.Pipeline)
		}
		return w.snapshotOf(ctx, p.ID, value.Trusted(p.Document))
	case "same", "":
		stored, err := w.Store.Revision(ctx, row.Revision)
		if err == nil && stored.Number == 0 {
			stored.ID, err = w.Store.Snapshot(stored.Pipeline, stored.Document) // marks it as in use
		}
		if err != nil {
			return nil, err
		}
		return w.Library.Revision(ctx, stored.ID)
	default:
		return nil, invalid("revision must be same, published or draft, not %q", choice)
	}
}

// cancelPatience is how long Cancel waits for steps in flight, so that it can usually report the end.
const cancelPatience = 2 * time.Second

// Cancel stops a run.
func (w *Workspace) Cancel(ctx context.Context, id string) (RunSummary, error) {
	row, err := w.row(ctx, id)
	if err != nil {
		return RunSummary{}, err
	}
	if err := w.Engine.Cancel(ctx, row.ID); errors.Is(err, engine.ErrOver) {
		return RunSummary{}, errorOf(store.ErrConflict, "the run %s has already ended", id)
	} else if err != nil {
		return RunSummary{}, err
	}
	if ticket, err := w.Engine.Follow(ctx, row.ID, engine.AwaitEnd); err == nil {
		ticket.Wait(ctx, cancelPatience)
	}
	row, err = w.Store.Run(ctx, row.ID)
	return summarize(row), err
}

// Listen makes the next call to a draft's webhook start a test run.
func (w *Workspace) Listen(ctx context.Context, id string, written value.Value, node string) (path, method string, until time.Time, err error) {
	revision, err := w.snapshotOf(ctx, id, written)
	if err != nil {
		return "", "", until, err
	}
	task := revision.Plan.Task(node)
	if task == nil || !task.Def.Listens || task.Disabled {
		return "", "", until, invalid("the node %q is not a trigger that can listen", node)
	}
	path, method, until = w.Triggers.Listen(engine.Target{Revision: revision, Trigger: task})
	return path, method, until, nil
}

// AwaitAll returns once no run is unfinished. It suits a store to which nothing adds runs from outside.
func (w *Workspace) AwaitAll(ctx context.Context) error {
	for {
		id, err := w.Store.Unfinished(ctx)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		ticket, err := w.Engine.Follow(ctx, id, engine.AwaitEnd)
		if err != nil {
			return err
		}
		ticket.Wait(ctx, 0)
	}
}
