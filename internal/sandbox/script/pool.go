package script

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/sandbox"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	// MemoryMB is the most live data that a script may hold.
	MemoryMB = 512
	idleFor  = time.Minute
)

// Call is one run of a script.
type Call struct {
	Body          string
	Input, Values value.Value
	// Limit starts once the script has a process, and Log gets its console's lines.
	Limit time.Duration
	Log   func(line string)
}

// Pool lends each call a child process of its own, so that ending one harms no other.
type Pool struct {
	places chan struct{}

	mu   sync.Mutex
	idle []*worker
}

type worker struct {
	*sandbox.Child
	retire *time.Timer

	mu  sync.Mutex
	log func(string) // of the call under way
}

// NewPool returns a pool that holds no process until it is used.
func NewPool() *Pool { return &Pool{places: make(chan struct{}, max(4, 2*runtime.GOMAXPROCS(0)))} }

// Run returns what the script returned, or context.DeadlineExceeded past its limit.
func (p *Pool) Run(ctx context.Context, call Call) (value.Value, error) {
	select {
	case p.places <- struct{}{}:
		defer func() { <-p.places }()
	case <-ctx.Done():
		return value.Value{}, ctx.Err()
	}
	w, err := p.take()
	if err != nil {
		return value.Value{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, call.Limit)
	defer cancel()
	w.logTo(call.Log)
	spare := context.AfterFunc(ctx, w.Kill)
	output, err := w.Call(ctx, "run", value.Object(
		value.Member{Name: "body", Value: value.String(call.Body)},
		value.Member{Name: "input", Value: call.Input}, value.Member{Name: "values", Value: call.Values},
	))
	w.logTo(func(string) {})
	if !spare() {
		return value.Value{}, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	w.retire, p.idle = time.AfterFunc(idleFor, w.Kill), append(p.idle, w)
	return output, err
}

func (p *Pool) take() (w *worker, err error) {
	p.mu.Lock()
	for w == nil && len(p.idle) > 0 {
		if w, p.idle = p.idle[len(p.idle)-1], p.idle[:len(p.idle)-1]; !w.retire.Stop() || w.hasEnded() {
			w = nil
		}
	}
	p.mu.Unlock()
	if w != nil {
		return w, nil
	}
	w = &worker{}
	w.Child, err = sandbox.Start(language, MemoryMB, func(_ context.Context, _ string, line value.Value) (value.Value, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.log(line.Text())
		return value.Null, nil
	})
	return w, err
}

func (w *worker) logTo(log func(string)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log = log
}

func (w *worker) hasEnded() bool {
	select {
	case <-w.Done():
		return true
	default:
		return false
	}
}
