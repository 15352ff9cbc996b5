package engine

import (
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/store"
)

// A run that does no I/O still commits now and then, so that a crash costs it
// little, and its caller and a cancel are heard.
const (
	maxPendingEvents = 2000
	maxPendingBytes  = 32 << 20
	maxPendingTime   = 100 * time.Millisecond
	longestRowError  = 500
)

// pending is all that waits for the run's next commit.
type pending struct {
	chunk  journal.Chunk
	events int
	since  journal.Time // of the first
	change store.Change
	starts []*run
	// launches are the steps whose I/O may begin after it.
	launches []*execution
	ending   journal.Status
	failure  string

	watched bool
	steps   []journal.Progress
}

func (r *run) mustCommit() bool {
	return r.events >= maxPendingEvents || r.chunk.Size() >= maxPendingBytes || r.events > 0 && r.now > r.since.Add(maxPendingTime)
}

// record adds an event to the journal and applies it.
func (r *run) record(s *step, e *journal.Event) {
	if e.At = r.now; s != nil {
		if e.Step = s.ID; s.ID == 0 {
			r.introduce(s, e)
		}
	}
	if r.events == 0 {
		r.since, r.watched = r.now, r.engine.Observer.WantsSteps(r.row.Pipeline)
	}
	r.events++
	r.chunk.Add(e)
	r.apply(s, e)
	if r.watched && s != nil && e.Kind != journal.Logged && e.Kind != journal.PassBegan && e.Kind != journal.Answered {
		r.steps = append(r.steps, s.Progress)
	}
}

// introduce makes a step's first event say which step it is.
func (r *run) introduce(s *step, e *journal.Event) {
	r.lastStep++
	e.Step, e.Node, e.Name, e.From, e.Parent = r.lastStep, s.task.ID, s.Name, s.from, s.Parent
	if s.scope != nil && s.scope.owner != nil {
		e.Parent, e.Pass = s.scope.owner.ID, s.scope.index
	}
}

// prepare gathers the next commit, or returns nil if it would change nothing.
func (r *run) prepare(mayWork bool) *store.Change {
	c := &r.change
	c.Run, c.Seq = r.row, r.chunks
	row := &c.Run
	switch {
	case r.ending != "":
		row.Status, row.WakeAt, row.EndedAt, row.Error = r.ending, 0, r.now, clip(r.failure, longestRowError)
	case r.isOver():
		c.Held = true
	case r.held:
		row.Status, c.Held = journal.Queued, true
	case r.inFlight+len(r.launches) > 0 || mayWork && r.hasWork():
		row.Status, row.WakeAt = journal.Running, 0
	case !mayWork && (r.hasWork() || r.isPast(r.alarm.Earlier(r.deadline()))):
		// It keeps its place in the queue.
		row.Status, row.WakeAt = journal.Queued, row.WakeAt.Earlier(r.now)
	default:
		r.alarm = r.nextTimer()
		row.Status, row.WakeAt = journal.Waiting, r.alarm.Earlier(r.deadline())
	}
	if r.events == 0 && *row == r.row && len(c.Received) == 0 {
		return nil
	}
	for _, relative := range r.starts {
		c.Starts = append(c.Starts, relative.prepare(false))
	}
	c.Chunk = r.chunk.Seal(r.engine.Key, r.id)
	return c
}

// committed does what had to wait for the disk.
func (r *run) committed(c *store.Change) {
	e, before := r.engine, r.row
	r.row = c.Run
	if c.Chunk != nil {
		r.chunks++
	}
	if (before.Status == journal.Queued) != (r.row.Status == journal.Queued) {
		if r.row.Status == journal.Queued {
			e.queued.Add(1)
		} else {
			e.queued.Add(-1)
		}
	}
	if !r.missing {
		e.Observer.Committed(Update{
			Run: r.row, RunChanged: before.Status != r.row.Status, Steps: r.steps, StepsUnseen: !r.watched && r.events > 0,
		})
	}
	for i, relative := range r.starts {
		relative.committed(c.Starts[i])
	}
	for _, x := range r.launches {
		r.launch(x)
	}
	if len(c.Send) > 0 {
		e.hasMail.Store(true)
	}
	if len(c.Send) > 0 || len(c.Starts) > 0 || c.Admitted {
		e.poke()
	}
	r.pending = pending{}
	if r.nudged != nil && (before.WakeAt != 0 || r.returned != nil || r.isOver()) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if before.WakeAt != 0 {
			e.progressed()
		}
		e.answerCallers(r)
	}
}
