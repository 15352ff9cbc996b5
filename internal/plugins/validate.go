package plugins

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

const (
	// A slow check goes on for maxValidation, so that a later edit has its answer.
	maxValidation = 5 * time.Second
	verdictLife   = time.Minute
	maxVerdicts   = 4096
)

var errSlow = errors.New("it is slow to answer")

// verdicts remembers what a plugin said of each config, since the editor
// validates every node on every edit. They outlast a crash, so that a config
// which causes one does not do so again on each edit, but not a reload.
type verdicts struct {
	mu    sync.Mutex
	known map[verdictKey]*verdict
	slow  *verdict // the last that a caller gave up waiting for
}

type verdictKey struct {
	node   string
	config [sha256.Size]byte
}

type verdict struct {
	asked time.Time
	ready chan struct{}
	err   error // a Refusal, or why there is no answer
}

func (v *verdicts) forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.known, v.slow = nil, nil
}

// validate gives an error only in the plugin's own words. A plugin that cannot
// answer gives a warning, so that it never blocks a save.
func (p *plugin) validate(ctx context.Context, node string, fields []nodespec.Field, config value.Value) []catalog.Problem {
	err := p.check(ctx, node, config)
	if err == nil {
		return nil
	}
	if _, refused := errors.AsType[driver.Refusal](err); !refused {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return []catalog.Problem{{Warning: true, Message: fmt.Sprintf("the plugin %s could not check this config: %s", p.id, reason)}}
	}
	problem := catalog.Problem{Message: err.Error()}
	for _, field := range fields {
		if strings.HasPrefix(problem.Message, field.Name+" ") || strings.HasPrefix(problem.Message, field.Name+":") {
			problem.Field = field.Name
		}
	}
	return []catalog.Problem{problem}
}

func (p *plugin) check(ctx context.Context, node string, config value.Value) error {
	run, _, _ := p.take()
	if run == nil && p.asleep() {
		waking, cancel := context.WithTimeout(ctx, maxValidation)
		defer cancel()
		run, _ = p.await(waking) // the status says why it did not wake
	}
	if run == nil {
		return errors.New("it is not running")
	}
	defer run.users.Done()
	validator, ok := run.Instance.(driver.Validator)
	if !ok {
		return nil
	}
	known := p.verdicts.ask(run, validator, node, config)
	if known == nil {
		return errSlow
	}
	select {
	case <-known.ready:
	case <-time.After(time.Until(known.asked.Add(p.host.timing.validation))):
	case <-ctx.Done():
		return ctx.Err()
	}
	if isClosed(known.ready) {
		return known.err
	}
	p.verdicts.mu.Lock()
	defer p.verdicts.mu.Unlock()
	p.verdicts.slow = known
	return errSlow
}

// ask finds or begins a check. It begins none while another is overdue, so
// that a slow plugin costs one wait, however many of its nodes a pipeline has.
func (v *verdicts) ask(run *running, validator driver.Validator, node string, config value.Value) *verdict {
	key := verdictKey{node, sha256.Sum256([]byte(config.JSON()))}
	v.mu.Lock()
	defer v.mu.Unlock()
	if known := v.known[key]; known != nil && time.Since(known.asked) < verdictLife {
		return known
	}
	if v.slow != nil && !isClosed(v.slow.ready) {
		return nil
	}
	if v.known == nil || len(v.known) >= maxVerdicts {
		v.known = map[verdictKey]*verdict{}
	}
	known := &verdict{asked: time.Now(), ready: make(chan struct{})}
	v.known[key] = known
	run.users.Add(1)
	run.called.Store(true)
	go func() {
		defer run.users.Done()
		defer close(known.ready)
		ctx, cancel := context.WithTimeout(context.Background(), maxValidation)
		defer cancel()
		if known.err = validator.Validate(ctx, node, config); errors.Is(known.err, context.DeadlineExceeded) {
			known.err = errSlow
		}
	}()
	return known
}
