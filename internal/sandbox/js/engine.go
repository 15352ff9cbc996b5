// Package js runs JavaScript in a sandbox child: goja, an event loop, and the
// web and Deno calls that package hostio answers.
//
// The parent calls Load with a script from Bundle. That script offers further
// methods with __host.handle(name, fn), and calls the parent with
// __host.call(name, params) or, for a promise, __host.start(name, params).
package js

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/emerald-flow/emerald/internal/sandbox"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	// Language is the name to give sandbox.Start.
	Language = "js"
	// Load is the method that runs a script, given as a string.
	Load = "load"

	maxCallDepth = 5000
	// longTurn is how long a new call waits behind one turn. It leaves a hook time to run elsewhere.
	longTurn = 2 * time.Second
)

//go:embed platform/*.js
var platform embed.FS

func init() {
	sandbox.Register(Language, func(parent *sandbox.Peer) sandbox.Guest {
		e := &engine{parent: parent, turning: make(chan struct{}, 1), vm: goja.New(), timers: map[int]*time.Timer{}, rejected: map[*goja.Promise]bool{}}
		if err := e.prepare(); err != nil {
			sandbox.Exit(err)
		}
		return sandbox.Guest{Handle: e.handle, Halt: func(err error) { e.halt(nil, err) }}
	})
}

// engine runs JavaScript one turn at a time. Each turn belongs to the call that
// led to it, so that stopping a turn fails that call and no other.
type engine struct {
	parent *sandbox.Peer

	turns atomic.Int64 // how many have begun

	turning  chan struct{} // a lock, which guards the fields down to mu
	vm       *goja.Runtime
	host     *goja.Object
	timers   map[int]*time.Timer
	lastID   int
	pending  int // calls to the parent
	rejected map[*goja.Promise]bool

	mu      sync.Mutex
	current *call
}

type call struct {
	ended     chan struct{}
	end       sync.Once
	result    string
	err       error
	abandoned bool // under the engine's mu
}

// finish reports whether this was the call's first outcome.
func (c *call) finish(result string, err error) (first bool) {
	c.end.Do(func() {
		c.result, c.err, first = result, err, true
		close(c.ended)
	})
	return first
}

func (e *engine) prepare() error {
	e.vm.SetMaxCallStackSize(maxCallDepth)
	e.vm.SetParserOptions(parser.WithDisableSourceMaps) // evaluated text could name any file as its map
	e.vm.SetPromiseRejectionTracker(func(p *goja.Promise, operation goja.PromiseRejectionOperation) {
		if e.rejected[p] = true; operation == goja.PromiseRejectionHandle {
			delete(e.rejected, p)
		}
	})
	e.host = e.vm.NewObject()
	err := errors.Join(e.vm.Set("__host", e.host), e.addNatives())
	for _, name := range []string{"core", "web", "fetch", "deno"} {
		script, _ := platform.ReadFile("platform/" + name + ".js") // embedded
		if err == nil {
			_, err = e.vm.RunScript("host:"+name, string(script))
		}
	}
	return err
}

func (e *engine) handle(ctx context.Context, method string, params value.Value) (value.Value, error) {
	c := &call{ended: make(chan struct{})}
	abandon := context.AfterFunc(ctx, func() { e.halt(c, ctx.Err()) })
	defer abandon()
	if !e.awaitTurn() {
		return value.Value{}, sandbox.ErrHeldUp
	}
	e.useTurn(c, func() error {
		argument, err := e.argumentOf(method, params)
		if err != nil {
			return err
		}
		return e.invoke("dispatch", e.vm.ToValue(method), argument, e.vm.ToValue(func(result string, failed bool) {
			if failed {
				c.finish("", errors.New(result))
			} else {
				c.finish(result, nil)
			}
		}))
	})
	select {
	case <-c.ended:
		return value.Trusted(c.result), c.err // the parent checks the text
	case <-ctx.Done():
		return value.Value{}, ctx.Err()
	}
}

// argumentOf gives Load the promise of its script.
func (e *engine) argumentOf(method string, params value.Value) (goja.Value, error) {
	if method != Load {
		return e.vm.ToValue(params.JSON()), nil
	}
	program, err := goja.Compile("script", params.Text(), false)
	if err != nil {
		return nil, err
	}
	loading, err := e.vm.RunProgram(program)
	return loading, err
}

func (e *engine) invoke(name string, arguments ...goja.Value) error {
	function, ok := goja.AssertFunction(e.host.Get(name))
	if !ok {
		return fmt.Errorf("the script has overwritten __host.%s", name)
	}
	_, err := function(goja.Undefined(), arguments...)
	return err
}

// awaitTurn takes the lock, unless a single turn keeps it for long.
func (e *engine) awaitTurn() bool {
	for {
		before := e.turns.Load()
		select {
		case e.turning <- struct{}{}:
			return true
		case <-time.After(longTurn):
			if e.turns.Load() == before {
				return false
			}
		}
	}
}

// turn runs work, and the promise jobs that follow from it.
func (e *engine) turn(owner *call, work func() error) {
	e.turning <- struct{}{}
	e.useTurn(owner, work)
}

// useTurn is turn for one who has the lock, and gives that back.
func (e *engine) useTurn(owner *call, work func() error) {
	defer func() { <-e.turning }()
	e.turns.Add(1)
	if !e.enter(owner) {
		return
	}
	defer e.enter(nil)
	err := work()
	for promise := range e.rejected {
		if err == nil {
			err = e.invoke("unhandled", promise.Result())
		}
	}
	clear(e.rejected)
	if err == nil {
		return
	}
	if _, overflow := errors.AsType[*goja.StackOverflowError](err); overflow {
		err = fmt.Errorf("its calls are nested more than %d deep", maxCallDepth)
	} else if stopped, ok := errors.AsType[*goja.InterruptedError](err); ok {
		err = stopped.Unwrap()
	}
	// With no call left to fail, only the end of the process gets the script restarted.
	if !owner.finish("", &sandbox.Error{Message: strings.TrimSpace(err.Error()), Spent: true}) {
		sandbox.Exit(err)
	}
}

func (e *engine) enter(owner *call) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if owner != nil && owner.abandoned {
		return false
	}
	e.current = owner
	e.vm.ClearInterrupt()
	return true
}

// halt stops a call's code for good. With nil, it is whichever is running.
func (e *engine) halt(c *call, reason error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if c == nil {
		c = e.current
	}
	if c == nil {
		return
	}
	if c.abandoned = true; c == e.current {
		e.vm.Interrupt(reason)
	}
}

func (e *engine) owner() *call {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.current
}

func (e *engine) setTimer(fire goja.Callable, milliseconds float64) int {
	e.lastID++
	id, owner := e.lastID, e.owner()
	e.timers[id] = time.AfterFunc(time.Duration(milliseconds*float64(time.Millisecond)), func() {
		e.turn(owner, func() (err error) {
			if e.timers[id] != nil {
				delete(e.timers, id)
				_, err = fire(goja.Undefined())
			}
			return err
		})
	})
	return id
}

func (e *engine) clearTimer(id int) {
	if timer := e.timers[id]; timer != nil {
		timer.Stop()
		delete(e.timers, id)
	}
}

func (e *engine) callParent(ctx context.Context, method, params string) (string, error) {
	result, err := e.parent.Call(ctx, method, value.Trusted(params)) // the parent checks the text
	return result.JSON(), err
}

// startCall calls the parent without waiting, and returns a way to cancel that.
func (e *engine) startCall(method, params string, done goja.Callable) func() {
	ctx, cancel := context.WithCancel(context.Background())
	owner := e.owner()
	e.pending++
	go func() {
		defer cancel()
		result, failure := e.callParent(ctx, method, params)
		if failure != nil {
			result = failure.Error()
		}
		e.turn(owner, func() error {
			e.pending--
			_, err := done(goja.Undefined(), e.vm.ToValue(result), e.vm.ToValue(failure != nil))
			return err
		})
	}()
	return cancel
}
