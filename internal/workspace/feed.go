package workspace

import (
	"crypto/rand"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/engine"
)

const (
	feedLength = 2048 // commits
	// Past these, a reset is cheaper for both sides than the events.
	maxStepsPerCommit = 300
	maxEventsPerBatch = 1000
	// lingering is how long steps are still collected for a watcher who may come back.
	lingering = time.Minute
)

// Event is a change to a run or a step, which holds no data, or a model's next words.
type Event struct {
	Type   string        `json:"type" enum:"run,step,token"`
	Run    *RunSummary   `json:"run,omitempty"`
	RunID  string        `json:"run_id,omitempty"`
	Step   *StepProgress `json:"step,omitempty"`
	StepID int           `json:"step_id,omitempty" doc:"The step that is producing the text"`
	Text   string        `json:"text,omitempty" doc:"The next piece of a model's answer, masked"`
}

// EventBatch is the events up to a sequence number.
type EventBatch struct {
	Seq    string  `json:"seq" doc:"Give this as after, to go on without a gap"`
	Reset  bool    `json:"reset,omitempty" doc:"Events were missed: fetch again what is shown"`
	Events []Event `json:"events"`
}

// Feed keeps the latest commits in a ring. Watchers read it at their own pace,
// so none can slow a run. It implements engine.Observer.
type Feed struct {
	epoch string // tells this process's numbers from an earlier one's

	mu       sync.RWMutex
	last     uint64
	ring     [feedLength]engine.Update
	watchers map[string]int // by pipeline
}

// NewFeed returns an empty feed.
func NewFeed() *Feed { return &Feed{epoch: rand.Text()[:8] + ".", watchers: map[string]int{}} }

// WantsSteps implements engine.Observer.
func (f *Feed) WantsSteps(pipeline string) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.watchers[pipeline] > 0
}

// Committed implements engine.Observer.
func (f *Feed) Committed(update engine.Update) {
	if len(update.Steps) > maxStepsPerCommit {
		update.Steps, update.StepsUnseen = nil, true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last++
	f.ring[f.last%feedLength] = update
}

// Watch has a pipeline's steps collected until stop is called.
func (f *Feed) Watch(pipeline string) (stop func()) {
	count := func(by int) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.watchers[pipeline] += by; f.watchers[pipeline] == 0 {
			delete(f.watchers, pipeline)
		}
	}
	count(1)
	return func() { time.AfterFunc(lingering, func() { count(-1) }) }
}

// Since returns the events after a sequence number; an empty one means now.
// With a pipeline, they are that pipeline's runs and steps, and else all runs.
func (f *Feed) Since(seq, pipeline string) EventBatch {
	updates, last, complete := f.after(seq, pipeline)
	batch := EventBatch{Seq: f.epoch + strconv.FormatUint(last, 10), Reset: !complete}
	for i := range updates {
		update := &updates[i]
		if tokens := update.Tokens; tokens.Text != "" {
			batch.Events = append(batch.Events, Event{Type: "token", RunID: update.Run.ID.String(), StepID: tokens.Step, Text: tokens.Text})
		}
		// A run's end comes after its last steps, and any other news of it before them.
		ended := update.Run.Status.Ended()
		if update.RunChanged && !ended {
			batch.Events = append(batch.Events, Event{Type: "run", Run: new(summarize(update.Run))})
		}
		for j := range update.Steps {
			batch.Events = append(batch.Events, Event{Type: "step", RunID: update.Run.ID.String(), Step: new(progressOf(&update.Steps[j], update.Run.Status))})
		}
		if update.RunChanged && ended {
			batch.Events = append(batch.Events, Event{Type: "run", Run: new(summarize(update.Run))})
		}
	}
	return batch
}

func (f *Feed) after(seq, pipeline string) (updates []engine.Update, last uint64, complete bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	number, ours := strings.CutPrefix(seq, f.epoch)
	from, err := strconv.ParseUint(number, 10, 64)
	if !ours || err != nil || from > f.last || f.last-from > feedLength {
		return nil, f.last, seq == ""
	}
	events := 0
	for at := from + 1; at <= f.last; at++ {
		update := f.ring[at%feedLength]
		if pipeline == "" {
			update = engine.Update{Run: update.Run, RunChanged: update.RunChanged}
		} else if update.Run.Pipeline != pipeline {
			continue
		}
		if events += 1 + len(update.Steps); events > maxEventsPerBatch || update.StepsUnseen {
			return nil, f.last, false
		}
		updates = append(updates, update)
	}
	return updates, f.last, true
}
