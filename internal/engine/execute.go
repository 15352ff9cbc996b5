package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	longestBackoff    = time.Hour
	longestRetryAfter = 24 * time.Hour
	// maxInterruptions stops a step that takes the server down from doing so for ever.
	maxInterruptions = 25
	longestError     = 16 << 10
)

var errInterrupted = errors.New("interrupted: the server stopped while this node was running, and it may have taken effect; " +
	"give the node a retry if it is safe to run again")

// execute calls a node: inline if it is pure, else once its start is on disk.
// The fields in rendered are not evaluated again.
func (r *run) execute(s *step, attempt int, rendered value.Value) {
	x := &execution{run: r, step: s, attempt: attempt, began: r.now, restored: !rendered.IsZero()}
	config, err := s.task.Config.Restore(templateEnv{x}, rendered)
	if err != nil {
		r.fail(x, catalog.Permanent(err))
		return
	}
	x.call = catalog.Call{Runtime: x, Config: config, Input: s.Input}
	if attempt == s.Attempt {
		x.call.Wake = r.wakeOf(s)
	}
	if round := r.givenRound(x); round != nil {
		r.loop(x, round)
		return
	}
	def, effect := s.task.Def, catalog.Pure
	if def.Effect != nil {
		effect = def.Effect(config)
	}
	if effect == catalog.Pure {
		outcome, err := x.invoke(r.engine.ctx)
		r.now = journal.Now()
		r.conclude(x, &outcome, err)
		return
	}
	r.record(s, x.withConfig(x.event(&journal.Event{Kind: journal.Started, Repeatable: effect == catalog.Repeatable})))
	x.restored = true
	r.launches = append(r.launches, x)
}

// launch starts a step's I/O, now that its start is on disk.
func (r *run) launch(x *execution) {
	s, ctx := x.step, r.engine.ctx
	if deadline := s.deadline(); deadline != 0 {
		ctx, s.cancel = context.WithDeadline(ctx, deadline.Std())
	} else {
		ctx, s.cancel = context.WithCancel(ctx)
	}
	x.async, x.secrets = true, r.secrets.Recent()
	if s.task.Def.Plugin != "" && len(r.concealed) > 0 {
		r.engine.Vault.Remember(x.Secrets()) // what a plugin prints goes to the server's log
	}
	r.inFlight++
	go func(cancel context.CancelFunc) {
		outcome, err := x.invoke(ctx)
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = timedOut(s.task.Timeout)
		}
		cancel()
		x.stream("", true)
		r.deliver(message{apply: func(r *run) error {
			r.inFlight--
			r.conclude(x, &outcome, err)
			return nil
		}})
	}(s.cancel)
}

func timedOut(limit time.Duration) error { return fmt.Errorf("timed out after %s", limit) }

func (x *execution) invoke(ctx context.Context) (outcome catalog.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			x.run.engine.Log.Error("a node panicked", "type", x.step.task.Type, "stack", string(debug.Stack()))
			err = catalog.Permanent(fmt.Errorf("the node panicked: %v", cause))
		}
	}()
	return x.step.task.Def.Run(ctx, &x.call)
}

func (r *run) conclude(x *execution, outcome *catalog.Outcome, err error) {
	s := x.step
	switch {
	case err != nil && r.stopped(s.scope):
		r.end(s, x.event(&journal.Event{Status: journal.Cancelled}))
	case err != nil:
		r.fail(x, err)
	case outcome.Wait != nil:
		r.wait(x, outcome.Wait)
	case outcome.Passes != nil:
		r.loop(x, outcome.Passes)
	case outcome.Spawn != nil:
		r.spawn(x, outcome.Spawn)
	default:
		r.complete(x, outcome)
	}
	for _, line := range x.logs {
		r.record(s, &journal.Event{Kind: journal.Logged, Text: line})
	}
}

// fail ends an attempt: with a wait for the next, or for good.
func (r *run) fail(x *execution, err error) {
	s, failure := x.step, catalog.FailureOf(err)
	// Masked here, since an error pin hands the message on as data; and before it is cut.
	message := clip(x.masker().Text(err.Error()), longestError)
	e := x.withConfig(x.event(&journal.Event{Text: message}))
	if !failure.Permanent && x.attempt < s.task.Attempts && !r.halted(s.scope) {
		e.Reason, e.Until = catalog.ForRetry, r.now.Add(backoff(s.task.RetryDelay, x.attempt, failure.RetryAfter))
		r.suspend(s, e)
		return
	}
	if e.Status = journal.Failed; s.task.Handles() {
		e.Pins = []string{catalog.ErrorPin}
	}
	r.end(s, e)
}

// failIdle fails the attempt of a step whose node is not running.
func (r *run) failIdle(s *step, err error) {
	r.fail(&execution{run: r, step: s, attempt: s.Attempt, restored: true}, err)
}

// backoff doubles the delay with each attempt, and adds up to a quarter so that runs spread out.
func backoff(delay time.Duration, attempt int, retryAfter time.Duration) time.Duration {
	for ; attempt > 1 && delay < longestBackoff; attempt-- {
		delay = min(2*delay, longestBackoff)
	}
	return max(delay+rand.N(delay/4+1), min(retryAfter, longestRetryAfter))
}

// restart applies the rule for a step that a crash caught in flight. Running
// again costs it no attempt, and it keeps its rendered config.
func (r *run) restart(s *step) {
	switch {
	case r.stopped(s.scope):
		r.end(s, &journal.Event{Status: journal.Cancelled})
	case s.interruptions >= maxInterruptions:
		r.failIdle(s, catalog.Permanent(fmt.Errorf("interrupted %d times in a row, and it may have taken effect", maxInterruptions)))
	case s.repeatable || s.task.Retry != nil:
		r.execute(s, s.Attempt, s.Config)
	default:
		r.failIdle(s, catalog.Permanent(errInterrupted))
	}
}

func clip(text string, size int) string {
	if len(text) > size {
		text = text[:size] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
