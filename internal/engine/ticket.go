package engine

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// Await says what a caller will wait for.
type Await uint8

// What a caller can wait for.
const (
	AwaitNothing Await = iota
	// AwaitResult is the first return node, or else the run's end.
	AwaitResult
	AwaitEnd
)

// Reply is what a waiting caller learns. It is masked, but for the secrets
// that the return node itself names.
type Reply struct {
	Run store.Run
	// Error is the whole of Run.Error.
	Error string
	// Result is absent if no return node was reached.
	Result   value.Value
	Status   int
	Headers  value.Value
	NodesRun int

	engine *Engine
	masker *secrets.Masker
}

// Open reads a file that the result names, masked as the result is.
func (r *Reply) Open(file value.File) (io.ReadCloser, error) {
	content, _, err := r.engine.Files(r.Run.FileOwner()).Open(file)
	if err != nil {
		return nil, err
	}
	return r.masker.Stream(content), nil
}

// Ticket is a caller's claim on a run that is on disk.
type Ticket struct {
	Run store.Run
	// Duplicate is set if the run is an earlier one with the same key.
	Duplicate bool

	engine   *Engine
	await    Await
	reply    *Reply
	answered chan *Reply
}

// Follow returns a ticket for a stored run.
func (e *Engine) Follow(ctx context.Context, id journal.RunID, await Await) (*Ticket, error) {
	ticket := &Ticket{engine: e, await: await}
	err := e.ask(ctx, id, func(r *run) error {
		e.mu.Lock()
		defer e.mu.Unlock()
		ticket.Run = r.row
		e.addCaller(id, ticket)
		if r.events == 0 { // else the next commit answers, once it is on disk
			e.answerCallers(r)
		}
		return nil
	})
	return ticket, err
}

// Wait returns the reply, or nil if there is none within the patience (0 for
// no limit), ctx ends, or the server stops. The run goes on regardless.
func (t *Ticket) Wait(ctx context.Context, patience time.Duration) *Reply {
	if t.reply != nil {
		return t.reply
	}
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	e := t.engine
	select {
	case t.reply = <-t.answered:
		return t.reply
	case <-ctx.Done():
	case <-e.ctx.Done():
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dropCallers(t.Run.ID, func(other *Ticket) bool { return other == t })
	select {
	case t.reply = <-t.answered:
	default:
	}
	return t.reply
}

// addCaller needs e.mu.
func (e *Engine) addCaller(id journal.RunID, t *Ticket) {
	if t.await != AwaitNothing {
		t.answered = make(chan *Reply, 1)
		e.callers[id] = append(e.callers[id], t)
	}
}

// answerCallers replies to those whose wait is over. It needs e.mu.
func (e *Engine) answerCallers(r *run) {
	e.dropCallers(r.id, func(t *Ticket) bool {
		over := r.row.Status.Ended() || r.returned != nil && t.await == AwaitResult
		if over {
			t.answered <- r.reply()
		}
		return over
	})
}

func (e *Engine) dropCallers(id journal.RunID, drop func(*Ticket) bool) {
	if left := slices.DeleteFunc(e.callers[id], drop); len(left) > 0 {
		e.callers[id] = left
	} else {
		delete(e.callers, id)
	}
}

func (r *run) reply() *Reply {
	reply := &Reply{Run: r.row, Error: r.row.Error, NodesRun: r.nodesRun, engine: r.engine}
	if r.row.Status == journal.Failed && r.root != nil && r.root.failure != nil {
		reply.Error = r.root.failure.blame()
	}
	if returned := r.returned; returned != nil {
		slices.Sort(returned.Revealed)
		hidden := slices.DeleteFunc(r.secrets.All(), func(secret string) bool {
			_, revealed := slices.BinarySearch(returned.Revealed, secret)
			return revealed
		})
		reply.masker, reply.Status = secrets.NewMasker(hidden), returned.Number
		reply.Result, reply.Headers = reply.masker.Value(returned.Value), reply.masker.Value(returned.Config)
	}
	return reply
}
