package plugins

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
)

// maxUnsent ends a call that every new instance turns away.
const maxUnsent = 5

// invoke makes one call, under a deadline. It waits for a plugin that is
// restarting, and never sends the call twice.
func invoke[T any](ctx context.Context, p *plugin, call func(context.Context, *running) (T, error)) (T, error) {
	p.calls.Add(1)
	p.busy.Add(1)
	defer p.busy.Add(-1)
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		limit := time.Duration(p.callTime.Load())
		ctx, cancel = context.WithTimeoutCause(ctx, limit, defaultTimeout(limit))
		defer cancel()
	}
	for unsent := 0; ; unsent++ {
		run, err := p.await(ctx)
		if err != nil {
			var none T
			return none, err
		}
		run.called.Store(true)
		attempt := ctx
		if unsent == 0 { // only once, or many slow calls would chase each other from process to process
			attempt = driver.Movable(ctx)
		}
		result, err := call(attempt, run)
		switch sent := !errors.Is(err, driver.ErrNotSent); {
		case err == nil:
		case ctx.Err() != nil:
			go run.releaseAbandoned(sent, errors.Is(ctx.Err(), context.DeadlineExceeded))
			return result, fmt.Errorf("the plugin %s gave no answer: %w", p.name, ended(ctx))
		case !sent && unsent < maxUnsent:
			run.users.Done()
			nudge(run.stuck) // if it is alive, it is out of reach
			select {
			case <-run.retired:
			case <-ctx.Done():
			}
			continue
		}
		if _, spent := errors.AsType[driver.Spent](err); spent {
			run.spent.Store(true)
			nudge(run.stuck)
		}
		run.users.Done()
		return result, err
	}
}

// await returns an instance that the caller must release.
func (p *plugin) await(ctx context.Context) (*running, error) {
	for ctx.Err() == nil {
		run, changed, err := p.take()
		if run != nil || err != nil {
			return run, err
		}
		nudge(p.wake)
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, fmt.Errorf("the plugin %s was still restarting: %w", p.name, ended(ctx))
		}
	}
	return nil, ended(ctx)
}

// releaseAbandoned has the instance replaced if a call that nobody waits for
// goes on in it. Its other calls finish first.
func (r *running) releaseAbandoned(sent, timedOut bool) {
	defer r.users.Done()
	if sent && r.Stuck(timedOut) {
		nudge(r.stuck)
	}
}

// ended is ctx.Err, with advice if the deadline was the host's own.
func ended(ctx context.Context) error {
	if timeout, ok := errors.AsType[defaultTimeout](context.Cause(ctx)); ok {
		return timeout
	}
	return ctx.Err()
}

type defaultTimeout time.Duration

func (d defaultTimeout) Error() string {
	return fmt.Sprintf("timed out after %gs; give the node a timeout to allow more", time.Duration(d).Seconds())
}

func (defaultTimeout) Unwrap() error { return context.DeadlineExceeded }
