package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	// A process that lives for steadyAfter wipes out the failures before it.
	steadyAfter = 10 * time.Second
	// After giveUpAfter failed starts in a row, calls stop waiting for the next.
	giveUpAfter = 3
	maxPause    = 30 * time.Second
	// maxCrashPause applies when calls crash a plugin that starts well, so that
	// one bad input does not hold up the other runs for long.
	maxCrashPause = time.Second
)

var (
	errStarting = errors.New("it is still starting")
	errStopped  = errors.New("it has been removed or stopped")
	errSpent    = errors.New("a call was stopped halfway, so the process is being replaced")
	errStuck    = errors.New("a call holds up others, or may have gone on past its deadline or cancellation, so the process is being replaced")
)

// plugin is one part of a package, across all its processes and versions.
type plugin struct {
	host        *Host
	id, server  string
	name        string // as partName gives it
	log         *slog.Logger
	resubscribe chan struct{}
	verdicts    verdicts
	ledger      *ledger
	wake        chan struct{}
	calls, busy atomic.Int64 // ever, and now
	callTime    atomic.Int64

	listen sync.Once // makes the queue
	queue  chan posted
	missed atomic.Int64

	mu             sync.Mutex
	dismiss        context.CancelFunc // ends the supervisor
	current        *running           // nil unless the state is Ready
	state          State
	problem        error
	triggerProblem error
	nodes          []*catalog.Node   // from the last process that described itself
	specs          string            // the same as JSON, or empty if there has been none
	leftOut        []string          // what that process said it had left out
	stopping       []<-chan struct{} // of the instances that are current no more
	changed        chan struct{}     // closed and replaced when the state is set
}

// running is an instance, and who is using it.
type running struct {
	driver.Instance
	since   time.Time
	users   sync.WaitGroup // joined through take, or by one who is a user already
	called  atomic.Bool
	spent   atomic.Bool // it takes no more calls
	stuck   chan struct{}
	retired chan struct{} // closes when it is current no more
	notes   []string      // under the plugin's lock
}

func newPlugin(h *Host, id string, part driver.Part) *plugin {
	p := &plugin{
		host: h, id: id, server: part.Server, name: partName(id, part), log: h.logger(id, partName(id, part)),
		ledger: h.ledger(id), wake: make(chan struct{}, 1),
		resubscribe: make(chan struct{}, 1), changed: make(chan struct{}), dismiss: func() {},
	}
	h.workers.Go(p.relayTriggers)
	return p
}

// load puts a new supervisor in charge. The channel closes after its first attempt.
func (p *plugin) load(f found, part driver.Part, mayRest bool) <-chan struct{} {
	p.callTime.Store(int64(cmp.Or(part.CallTime, p.host.timing.call)))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dismiss()
	var ctx context.Context
	ctx, p.dismiss = context.WithCancel(p.host.ctx)
	if p.current == nil {
		p.set(nil, Restarting, errStarting)
	}
	tried := make(chan struct{})
	p.host.workers.Go(func() {
		tried := sync.OnceFunc(func() { close(tried) })
		defer tried()
		if mayRest && (p.recall(ctx, f, part) || p.host.opts.Asleep) {
			p.mu.Lock()
			if ctx.Err() == nil {
				p.fallAsleep()
			}
			p.mu.Unlock()
			if tried(); !p.awaitNeed(ctx) {
				return
			}
		}
		p.supervise(ctx, f, part, tried)
	})
	return tried
}

// interrupt retires the process. Calls wait for the load that follows.
func (p *plugin) interrupt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dismiss()
	p.set(nil, Restarting, errStarting)
}

func (p *plugin) unload() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dismiss()
	p.set(nil, Failed, errStopped)
	if p.specs != "" {
		p.nodes, p.specs = nil, ""
		nudge(p.host.changes)
	}
}

// set changes the state, under the lock. The instance that it replaces stops
// when its last call has ended.
func (p *plugin) set(next *running, state State, problem error) {
	if old := p.current; old != nil && old != next {
		close(old.retired)
		stopped := make(chan struct{})
		p.stopping = append(slices.DeleteFunc(p.stopping, isClosed), stopped)
		p.host.workers.Go(func() {
			defer close(stopped)
			stop := sync.OnceFunc(old.Stop)
			defer context.AfterFunc(p.host.ctx, stop)()
			old.users.Wait()
			stop()
		})
	}
	p.current, p.state, p.problem = next, state, problem
	close(p.changed)
	p.changed = make(chan struct{})
}

// supervise keeps a process of the part running until ctx ends.
func (p *plugin) supervise(ctx context.Context, f found, part driver.Part, tried func()) {
	var failedStarts, crashes int
	forgetOldVersion := sync.OnceFunc(p.verdicts.forget)
	for {
		run, err := p.start(ctx, f, part)
		if err == nil {
			forgetOldVersion()
			p.remember(ctx, f, run)
		} else if ctx.Err() == nil && part.Recall != nil {
			p.keep(p.ledger.records.Set(descriptionKey, value.Null))
		}
		if run != nil {
			tried()
			if !p.watch(ctx, run) {
				return
			}
			if p.asleep() {
				if <-run.Done(); !p.awaitNeed(ctx) {
					return
				}
				continue
			}
			if err = errStuck; isClosed(run.Done()) {
				err = run.Err()
			} else if run.spent.Load() {
				err = errSpent
			}
		}
		steady := run != nil && time.Since(run.since) > steadyAfter
		if steady {
			crashes = 0
		}
		var pause time.Duration
		if steady || run != nil && run.called.Load() {
			pause = p.host.timing.pause(crashes, maxCrashPause)
			failedStarts, crashes = 0, crashes+1
		} else {
			failedStarts++
			pause = p.host.timing.pause(failedStarts, maxPause)
		}
		p.down(ctx, err, failedStarts, pause)
		tried()
		if !sleep(ctx, pause) {
			return
		}
	}
}

// watch follows an instance's nodes until it must be replaced or rests, or gives false when ctx ends.
func (p *plugin) watch(ctx context.Context, run *running) bool {
	var changed <-chan struct{}
	if changer, ok := run.Instance.(driver.Changer); ok {
		changed = changer.Changed()
	}
	idle, calls := time.NewTimer(p.host.timing.unused), int64(0)
	if p.host.opts.Store == nil {
		idle.Stop()
	}
	defer idle.Stop()
	for {
		select {
		case <-idle.C:
			if now := p.calls.Load(); now != calls && run.called.Load() {
				calls = now
			} else if p.rest(ctx, run) {
				return true
			}
			idle.Reset(p.host.timing.idle)
		case <-changed:
			p.mu.Lock()
			if p.current == run {
				p.adopt(run.Nodes())
				p.leftOut = notesOf(run.Instance)
			}
			p.mu.Unlock()
		case <-run.Done():
			return true
		case <-run.stuck:
			return true
		case <-ctx.Done():
			return false
		}
	}
}

func notReady(limit time.Duration) error { return fmt.Errorf("it was not ready within %s", limit) }

// start returns the instance to watch: a new one or, if a reload has failed,
// the one that was there.
func (p *plugin) start(ctx context.Context, f found, part driver.Part) (*running, error) {
	limit := p.host.timing.start
	starting, cancel := context.WithTimeoutCause(ctx, limit, notReady(limit))
	defer cancel()
	env := p.host.envOf(f, p.log)
	started, _ := p.ledger.records.Get(startedKey) // admit has read the records
	env.Fresh = started.IsZero()
	instance, err := part.Start(starting, env)
	if err == nil && part.Uninstall != nil {
		p.keep(p.ledger.records.Set(startedKey, value.True))
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		if err == nil {
			p.host.workers.Go(instance.Stop)
		}
		return nil, ctx.Err()
	case err != nil && p.current != nil:
		p.problem = append(driver.Faults{"the reload failed, so the previous process goes on"}, messages(err)...)
		p.log.Error("plugin not reloaded", "error", err.Error())
	case err == nil:
		p.adopt(instance.Nodes())
		p.leftOut = notesOf(instance)
		for _, note := range p.leftOut {
			p.log.Warn("plugin needs attention", "problem", note)
		}
		p.set(&running{Instance: instance, since: time.Now(), stuck: make(chan struct{}, 1), retired: make(chan struct{})}, Ready, nil)
		p.log.Info("plugin ready", "version", f.Version, "nodes", len(p.nodes))
	}
	return p.current, err
}

func (h *Host) envOf(f found, log *slog.Logger) *driver.Env {
	l := h.ledger(f.ID)
	return &driver.Env{Log: driver.NewLog(log, h.opts.Mask), Access: f.access, HTTP: h.opts.Egress, State: l.state, Settings: l.settings, Emit: h.emit}
}

// down records that the plugin has no process.
func (p *plugin) down(ctx context.Context, err error, failedStarts int, pause time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx.Err() != nil {
		return // another supervisor is in charge
	}
	_, faulty := errors.AsType[driver.Faults](err)
	state := Restarting
	if faulty || failedStarts >= giveUpAfter || p.specs == "" {
		state = Failed
	}
	if !faulty {
		p.log.Error("plugin down", "error", err.Error(), "retry_in", pause)
	} else if p.problem == nil || p.problem.Error() != err.Error() {
		p.log.Error("plugin not loaded", "error", err.Error())
	}
	p.set(nil, state, err)
}

// live returns the current instance, or nil.
func (p *plugin) live() *running {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

// failure says why calls fail at once, if they do.
func (p *plugin) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == Failed {
		return unavailable(p.name, p.problem)
	}
	return nil
}

// take returns an instance, of whose users the caller is now one. Failing that,
// it says when to ask again, and gives an error if that is not worth waiting for.
func (p *plugin) take() (run *running, changed <-chan struct{}, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == Failed {
		return nil, p.changed, unavailable(p.name, p.problem)
	}
	if p.current == nil || isClosed(p.current.Done()) || p.current.spent.Load() {
		return nil, p.changed, nil
	}
	p.current.users.Add(1)
	return p.current, nil, nil
}
