package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/engine"
)

func (r *rig) statuses() string {
	var statuses []string
	for _, summary := range r.list("p") {
		statuses = append(statuses, string(summary.Status))
	}
	return strings.Join(statuses, " ")
}

func TestRunsBeyondTheSlotsQueueInOrderUntilTheQueueIsFull(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.slots, r.maxQueued = 2, 3
		r.restart()
		for range 5 {
			r.start("{}")
		}
		equal(r.t, r.statuses(), "running running queued queued queued")
		_, err := r.tryStart("p", "{}")
		equal(r.t, err, engine.ErrQueueFull)
		time.Sleep(time.Minute)
		equal(r.t, r.statuses(), "completed completed running running queued")
		r.start("{}")
		r.restart()
		time.Sleep(3 * time.Minute)
		equal(r.t, r.statuses(), "completed completed completed completed completed completed")
	}, graph("t>a", "a action:work, config: {safe: true, takes: 1m}"))
}

func TestAWaitingRunHoldsNoSlot(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.slots, r.maxQueued = 1, 0
		r.restart()
		for range 3 {
			r.start("{}")
		}
		equal(r.t, r.statuses(), "waiting waiting waiting")
		time.Sleep(time.Hour + 3*time.Second)
		equal(r.t, r.statuses(), "completed completed completed")
	}, graph("t>w>a", "w logic:wait, config: {duration: 1h}", "a action:work, config: {takes: 1s}"))
}

func TestAConcurrencyLimitHoldsForEachKeyAcrossWaitsAndRestarts(t *testing.T) {
	inBubble(t, func(r *rig) {
		var ids []string
		for _, customer := range []string{"a", "a", "b", "a", "a"} {
			ids = append(ids, r.start(fmt.Sprintf(`{"customer":%q}`, customer)))
		}
		equal(r.t, r.statuses(), "waiting queued waiting queued queued")
		r.restart()
		_, err := r.Cancel(context.Background(), ids[1])
		r.must(err)
		equal(r.t, r.statuses(), "waiting cancelled waiting queued queued")
		time.Sleep(time.Minute)
		equal(r.t, r.statuses(), "completed cancelled completed waiting queued")
		equal(r.t, r.finish(ids[4]).Status, "completed")
		_, err = r.tryStart("p", "{}")
		holds(r.t, err.Error(), "concurrency key")
	}, "concurrency: {limit: 1, key: '{{customer}}'}\n"+graph("t>w", "w logic:wait, config: {duration: 1m}"))
}

func TestASubPipelineSharesThePlaceOfTheRunThatWaitsForIt(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"n":2}`)
		equal(r.t, r.statuses(), "completed completed completed")
	}, "concurrency: {limit: 1}\n"+graph("t>if.true>call", "if logic:condition, config: {expression: n > 0}",
		`call action:pipeline_run, config: {pipelineId: p, params: {n: "{{n - 1}}"}}`))
}

func TestAFailingDiskRefusesNewRunsAndLosesNoAcceptedOne(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		r.disk.failAfter(0)
		if _, err := r.tryStart("p", "{}"); !errors.Is(err, engine.ErrNotStored) {
			r.t.Fatalf("a new run gave %v", err)
		}
		time.Sleep(time.Hour)
		r.expectCalls("a=1 b=0")
		r.disk.failAfter(-1)
		r.finish(id).expect("completed: a=completed b=completed t=completed")
		r.expectCalls("a=1 b=1")
		equal(r.t, r.statuses(), "completed")
	}, graph("t>a>b", "a action:work, config: {takes: 1s}", "b action:work"))
}
