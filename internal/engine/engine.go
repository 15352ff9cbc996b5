// Package engine runs plans. A run is a journal of events: the engine records
// each event, applies it to the run's state, and asks the planner what comes
// next. Recovery applies the stored events and asks the same planner.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
)

// Errors that callers tell apart.
var (
	ErrQueueFull = errors.New("too many runs are queued (EMERALD_MAX_QUEUED); try again later")
	ErrStopping  = errors.New("the server is stopping")
	ErrNotStored = errors.New("the run was refused, because it could not be written to disk")
	// ErrOver answers a callback, approval or cancel that comes too late.
	ErrOver = errors.New("it has already ended")
)

// Store is the part of the store that runs use.
type Store interface {
	Commit(*store.Change) error
	Journal(ctx context.Context, id journal.RunID) (store.Run, [][]byte, error)
	Successor(ctx context.Context, id journal.RunID) (journal.RunID, error)
	Recover(ctx context.Context) (queued int, err error)
	Due(ctx context.Context, now journal.Time, limit int) (due []journal.RunID, next journal.Time, err error)
	Mail(ctx context.Context, after int64) ([]store.Mail, error)
	FilesDir(owner journal.RunID) string
}

// Revision is a stored document and its plan.
type Revision struct {
	ID     int64
	Number int
	Plan   *pipeline.Plan
}

// Target is a trigger that can start a run.
type Target struct {
	Revision *Revision
	Trigger  *pipeline.Task
}

// Pipelines supplies plans.
type Pipelines interface {
	// Revision loads any stored revision. A pipeline.Problems error means that it no longer compiles.
	Revision(ctx context.Context, id int64) (*Revision, error)
	// Published returns a pipeline's live revision.
	Published(id string) (*Revision, error)
	// Handlers lists the triggers that a failure of the pipeline fires.
	Handlers(failed string) []Target
}

// Observer hears of each commit, and must not block.
type Observer interface {
	// WantsSteps says whether anyone is following a pipeline's steps.
	WantsSteps(pipeline string) bool
	Committed(Update)
}

// Update is what one commit changed.
type Update struct {
	Run        store.Run
	RunChanged bool
	Steps      []journal.Progress
	// StepsUnseen is set if steps changed while nobody wanted them.
	StepsUnseen bool
	// Tokens come in an update of their own, which no commit is behind.
	Tokens Tokens
}

// Tokens is masked text that a step is producing.
type Tokens struct {
	Step int
	Text string
}

// Options are an engine's parts and limits.
type Options struct {
	Store     Store
	Key       *secrets.Key
	Vault     *secrets.Vault
	Pipelines Pipelines
	Observer  Observer
	Log       *slog.Logger
	// LinkURL turns the token of a callback or an approval into its address.
	LinkURL func(token string) string
	// Slots is how many runs work at once; MaxQueued more may wait on disk.
	Slots, MaxQueued int
	MaxFileSize      int64
}

// The stages of a graceful stop.
const (
	serving int32 = iota
	finishingCalls
	finishingSteps
)

// Engine owns the runs of one store.
type Engine struct {
	Options
	ids     journal.IDs
	stage   atomic.Int32
	queued  atomic.Int64
	hasMail atomic.Bool
	poked   chan struct{}
	// ctx ends when the engine gives up on what is still in flight.
	ctx       context.Context
	abort     context.CancelFunc
	scheduler sync.WaitGroup

	mu      sync.Mutex
	active  map[journal.RunID]*run
	parked  map[journal.RunID]*run
	callers map[journal.RunID][]*Ticket
	busy    int           // runs being started or driven
	idle    chan struct{} // closed once a stopping engine is no longer busy
	slots   int           // in use
	// backlog means that due runs wait for a slot, so new ones queue behind them.
	backlog bool
	// progress counts the events that may let the scheduler claim more.
	progress int
	// alarm is when the scheduler looks next; 0 while it is looking.
	alarm journal.Time
}

// New makes an engine, which does nothing until Open.
func New(options Options) *Engine {
	e := &Engine{
		Options: options, poked: make(chan struct{}, 1), idle: make(chan struct{}),
		active: map[journal.RunID]*run{}, parked: map[journal.RunID]*run{}, callers: map[journal.RunID][]*Ticket{},
	}
	e.ctx, e.abort = context.WithCancel(context.Background())
	return e
}

// Open carries on with the runs that an earlier process left unfinished.
func (e *Engine) Open(ctx context.Context) error {
	queued, err := e.Store.Recover(ctx)
	if err != nil {
		return err
	}
	e.queued.Store(int64(queued))
	e.hasMail.Store(true)
	e.scheduler.Go(e.schedule)
	return nil
}

// Stop refuses new runs, and lets those without a waiting caller begin no further step.
func (e *Engine) Stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stage.CompareAndSwap(serving, finishingCalls) && e.busy == 0 {
		close(e.idle)
	}
}

// Close stops gracefully. Steps in flight get the whole grace to finish, and
// runs whose caller is waiting may start new steps for half of it. Whatever
// remains is on disk, and goes on at the next Open.
func (e *Engine) Close(grace time.Duration) {
	e.Stop()
	halfway := time.AfterFunc(grace/2, func() { e.stage.Store(finishingSteps) })
	defer halfway.Stop()
	deadline := time.AfterFunc(grace, e.abort)
	defer deadline.Stop()
	<-e.idle
	e.abort()
	e.scheduler.Wait()
}

// enter counts a goroutine that Close must wait for. It needs e.mu.
func (e *Engine) enter() bool {
	if e.stage.Load() != serving {
		return false
	}
	e.busy++
	return true
}

// leave undoes enter, and frees the run's slot. It needs e.mu.
func (e *Engine) leave(r *run) {
	if r.hasSlot {
		r.hasSlot = false
		e.slots--
		e.progressed()
	}
	if e.busy--; e.busy == 0 && e.stage.Load() != serving {
		close(e.idle)
	}
}

// takeSlot gives the run a slot if one is free. It needs e.mu.
func (e *Engine) takeSlot(r *run) bool {
	if !r.hasSlot && e.slots < e.Slots {
		r.hasSlot = true
		e.slots++
	}
	return r.hasSlot
}

// NewID returns an id for a run whose files are saved before it starts.
func (e *Engine) NewID() journal.RunID { return e.ids.Next() }

// Files returns the files of a run and its relatives.
func (e *Engine) Files(owner journal.RunID) store.Files {
	return store.Files{Dir: e.Store.FilesDir(owner), Cipher: e.Key.Stream, MaxSize: e.MaxFileSize}
}

// History reads a run's row and all that has happened in it.
func (e *Engine) History(ctx context.Context, id journal.RunID) (store.Run, *journal.History, error) {
	row, chunks, err := e.Store.Journal(ctx, id)
	if err != nil {
		return row, nil, err
	}
	history, err := journal.ReadHistory(e.Key, id, chunks)
	return row, history, err
}

// persist repeats an attempt until it succeeds or the engine is aborted.
func (e *Engine) persist(what string, attempt func() error) bool {
	const shortestPause, longestPause = 20 * time.Millisecond, 2 * time.Second
	for pause := shortestPause; e.ctx.Err() == nil; pause = min(2*pause, longestPause) {
		err := attempt()
		if err == nil {
			return true
		}
		if pause == shortestPause && e.ctx.Err() == nil {
			e.Log.Error("could not "+what+"; trying again until it works", "error", err)
		}
		select {
		case <-time.After(pause):
		case <-e.ctx.Done():
		}
	}
	return false
}
