package trigger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/nodes/triggers"
	"github.com/emerald-flow/emerald/internal/store"
)

const (
	// missedAfter is how late a tick may be before it counts as missed.
	missedAfter  = 5 * time.Second
	longestSleep = time.Minute
	retryPause   = time.Second
)

// clock holds the live schedules. Its lock is held while ticks fire, so that
// none fires on a revision that has been replaced.
type clock struct {
	mu        sync.Mutex
	schedules map[string]*schedule // nil until the stored ones are read
	changed   chan struct{}
}

type schedule struct {
	store.Schedule
	target engine.Target
	config triggers.CronConfig
	times  triggers.Schedule
	// late is set while the tick is one that could not start yet, and so is not missed.
	late bool
}

// updateSchedules keeps the next tick of each schedule whose times are unchanged.
func (s *Service) updateSchedules(live []engine.Target) {
	c := &s.clock
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.schedules
	if before == nil {
		stored, err := s.Store.Schedules(context.Background())
		if err != nil {
			s.Log.Error("could not read the schedules, so missed ticks are skipped", "error", err)
		}
		before = map[string]*schedule{}
		for _, x := range stored {
			before[x.Name] = &schedule{Schedule: x}
		}
	}
	var changes []store.Schedule
	c.schedules = map[string]*schedule{}
	for _, target := range live {
		config := constants[triggers.CronConfig](target.Trigger)
		times, err := triggers.ParseSchedule(config.Schedule, config.Timezone)
		if err != nil {
			s.Log.Error("a schedule is not active", "trigger", nameOf(target), "error", err)
			continue
		}
		name := fmt.Sprintf("%s %q %q", nameOf(target), config.Schedule, config.Timezone)
		x := before[name]
		if delete(before, name); x == nil {
			x = &schedule{Schedule: store.Schedule{Name: name, NextAt: journal.TimeOf(times.Next(time.Now()))}}
			changes = append(changes, x.Schedule)
		}
		x.target, x.config, x.times, c.schedules[name] = target, config, times, x
	}
	for name := range before {
		changes = append(changes, store.Schedule{Name: name})
	}
	s.saveSchedules(changes)
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// saveSchedules may fail without harm: each tick's run has a key, so none starts twice.
func (s *Service) saveSchedules(changes []store.Schedule) {
	if len(changes) == 0 {
		return
	}
	if err := s.Store.SaveSchedules(changes); err != nil {
		s.Log.Error("could not save the schedules' next ticks", "error", err)
	}
}

func (s *Service) keepTime(ctx context.Context) {
	timer := time.NewTimer(longestSleep)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.clock.changed:
		case <-timer.C:
		}
		timer.Reset(s.fireDue(ctx))
	}
}

// fireDue fires the ticks that are due, side by side, and returns how long to sleep.
func (s *Service) fireDue(ctx context.Context) time.Duration {
	s.clock.mu.Lock()
	defer s.clock.mu.Unlock()
	now := time.Now()
	var due []*schedule
	var firing sync.WaitGroup
	for _, x := range s.clock.schedules {
		if x.NextAt != 0 && !x.NextAt.Std().After(now) {
			due = append(due, x)
			firing.Go(func() { s.fire(ctx, x, now) })
		}
	}
	firing.Wait()
	changes := make([]store.Schedule, len(due))
	for i, x := range due {
		changes[i] = x.Schedule
	}
	s.saveSchedules(changes)
	sleep := longestSleep
	for _, x := range s.clock.schedules {
		if x.late {
			sleep = min(sleep, retryPause)
		} else if x.NextAt != 0 {
			sleep = min(sleep, time.Until(x.NextAt.Std()))
		}
	}
	return sleep
}

func (s *Service) fire(ctx context.Context, x *schedule, now time.Time) {
	tick := x.times.Latest(x.NextAt.Std(), now)
	name := nameOf(x.target)
	switch {
	case x.config.Missed == "skip" && !x.late && now.Sub(tick) > missedAfter:
		s.Log.Info("skipped a tick that was missed", "trigger", name, "tick", tick)
	case x.config.Overlap == "skip" && s.unfinished(ctx, x.LastRun):
		s.Log.Info("skipped a tick, since the last run is unfinished", "trigger", name, "run", x.LastRun)
	default:
		start := engine.Start{Target: x.target, Output: x.config.Output(tick), Key: fmt.Sprint("tick ", name, " ", tick.Unix())}
		if x.config.Overlap == "queue" {
			start.Lane = "tick " + name
		}
		ticket, err := s.Engine.Start(ctx, start)
		if err == nil {
			x.LastRun = ticket.Run.ID
			break
		}
		if !x.late {
			s.Log.Error("a tick could not start its run", "trigger", name, "error", err)
		}
		if _, invalid := errors.AsType[engine.InputError](err); !invalid {
			x.late = true
			return
		}
	}
	x.late, x.NextAt = false, journal.TimeOf(x.times.Next(tick))
}

func (s *Service) unfinished(ctx context.Context, id journal.RunID) bool {
	run, err := s.Store.Run(ctx, id)
	return err == nil && !run.Status.Ended()
}
