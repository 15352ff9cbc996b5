package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/workspace"
)

func TestRetriesDoubleTheirDelayAndKeepTheStepKey(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		equal(r.t, r.get(id).step("a").Wait.Reason, "retry")
		r.restart()
		done := r.finish(id).expect("completed: a=completed t=completed")
		equal(r.t, done.step("a").Output.JSON(), `{"result":4}`)
		equal(r.t, len(done.step("a").Attempts), 3)
		calls := r.callsOf("a")
		for i, least := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
			if gap := calls[i+1].at.Sub(calls[i].at); gap < least || gap > least*5/4 || calls[i+1].StepKey != calls[0].StepKey {
				r.t.Fatalf("attempt %d came after %s, as %s", i+2, gap, calls[i+1].StepKey)
			}
		}
	}, graph("t>a", `a action:work, retry: {attempts: 4, delay: 1s}, config: {fails: 3, output: "{{run.attempt}}"}`))
}

func TestRetryHonoursRetryAfterAndPermanentErrors(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"permanent":false}`).expect("failed: a=failed t=completed")
		calls := r.callsOf("a")
		equal(r.t, calls[1].at.Sub(calls[0].at), time.Minute)
		r.run(`{"permanent":true}`)
		r.expectCalls("a=3")
	}, graph("t>a", `a action:work, retry: {attempts: 2, delay: 1s}, config: {fails: 9, retryAfter: 1m, permanent: "{{permanent}}"}`))
}

func TestANodesTimeoutAppliesToEachAttempt(t *testing.T) {
	inBubble(t, func(r *rig) {
		done := r.run("{}")
		equal(r.t, done.failure(), `node "a": timed out after 10s`)
		equal(r.t, done.EndedAt.Sub(done.CreatedAt), 20*time.Second)
	}, graph("t>a", "a action:work, timeout: 10s, retry: {attempts: 2, delay: 0s}, config: {takes: 1h}"))
}

func TestAPipelinesTimeoutEndsWorkAndWaits(t *testing.T) {
	inBubble(t, func(r *rig) {
		for _, takes := range []string{"1s", "1h"} {
			done := r.run(`{"takes":"` + takes + `"}`)
			equal(r.t, done.failure(), "the run timed out after 1m0s")
			equal(r.t, done.EndedAt.Sub(done.CreatedAt), time.Minute)
			equal(r.t, done.step("w").Status, "cancelled")
		}
	}, "timeout: 1m\n"+graph("t>a t>w", `a action:work, config: {takes: "{{takes}}"}`, "w logic:wait, config: {duration: 1d}"))
}

func TestAWaitOfMonthsSurvivesRestartsAndWakesOnTime(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		r.get(id).expect("waiting: a=completed t=completed w=waiting")
		r.crash()
		time.Sleep(89 * 24 * time.Hour)
		r.boot()
		done := r.finish(id).expectResult(`{"id":9007199254740993}`)
		equal(r.t, done.EndedAt.Sub(done.CreatedAt), 90*24*time.Hour)
		r.expectCalls("a=1")
	}, graph("t>a>w>out", "a action:work, config: {output: {id: 9007199254740993}}", "w logic:wait, config: {duration: 90d}", "out logic:return"))
}

func TestAWaitUntilATime(t *testing.T) {
	inBubble(t, func(r *rig) {
		equal(r.t, r.run(`{"at":"2000-01-01T09:00:00+01:00"}`).EndedAt.Format(time.RFC3339), "2000-01-01T08:00:00Z")
		r.run(`{"at":"1999-01-01T00:00:00Z"}`).expect("completed: t=completed w=completed")
		holds(r.t, r.run(`{"at":"tomorrow"}`).failure(), "must be a time with its offset")
	}, graph("t>w", `w logic:wait, config: {until: "{{at}}"}`))
}

func TestACallbackCountsOnceAndMayComeEarly(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		link := r.get(id).step("send").Config.Get("output").Text()
		r.must(r.answer(link, `{"n":2}`))
		r.restart()
		equal(r.t, r.answer(link, `{"n":3}`), engine.ErrOver)
		r.finish(id).expectResult(`{"n":2}`)
		equal(r.t, r.answer(link, `{"n":4}`), engine.ErrOver)
		if _, err := r.Engine.ParseLink("A" + link[1:] + "A"); err == nil {
			r.t.Fatal("a changed token was accepted")
		}
	}, graph("t>send>w>out", `send action:work, config: {safe: true, takes: 1m, output: "{{run.callback_url('w')}}"}`,
		"w logic:wait, config: {callback: true}", `out logic:return, config: {value: "{{answer}}"}`))
}

func TestACallbackAfterItsLimitIsRefusedEvenIfTheServerWasDown(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		link := r.get(id).step("w").Wait.URL
		r.crash()
		time.Sleep(2 * time.Hour)
		r.boot()
		equal(r.t, r.answer(link, "{}"), engine.ErrOver)
		holds(r.t, r.finish(id).failure(), "no callback came in time")
	}, graph("t>w", "w logic:wait, config: {callback: true, duration: 1h}"))
}

func TestEachPassHasItsOwnApproval(t *testing.T) {
	inBubble(t, func(r *rig) {
		ctx, id := context.Background(), r.start("{}")
		open, err := r.Approvals(ctx)
		r.must(err)
		equal(r.t, len(open), 3)
		equal(r.t, open[1].Title, "Pay b with [REDACTED]?")
		r.restart()
		r.must(r.Decide(ctx, open[1].ID, workspace.Decision{Approved: true, By: "admin"}))
		r.must(r.Decide(ctx, open[0].ID, workspace.Decision{Comment: "too much"}))
		if err := r.Decide(ctx, open[0].ID, workspace.Decision{Approved: true}); !errors.Is(err, engine.ErrOver) {
			r.t.Fatalf("a second answer gave %v", err)
		}
		r.finish(id).expectResult(`{"results":[{"no":"too much"},{"yes":"admin"},{"late":"c"}]}`)
		open, err = r.Approvals(ctx)
		r.must(err)
		equal(r.t, len(open), 0)
	}, graph("t>loop.each>ask.approved>yes ask.rejected>no ask.timeout>late loop.done>out",
		"loop logic:for_each, config: {items: [a, b, c], concurrency: 3}",
		`ask logic:approval, config: {title: "Pay {{item}} with {{secret.token}}?", timeout: 1d}`,
		`yes logic:set, config: {values: {"yes": "{{answer.by}}"}}`, `no logic:set, config: {values: {"no": "{{answer.comment}}"}}`,
		`late logic:set, config: {values: {late: "{{item}}"}}`, "out logic:return"))
}

func TestStateChangesAtomically(t *testing.T) {
	inBubble(t, func(r *rig) {
		for range 20 {
			_, err := r.tryStart("p", `{"id":"a"}`)
			r.must(err)
		}
		r.list("p")
		r.run(`{"id":"b"}`).expectResult("21")
		r.expectCalls("fresh=2")
		time.Sleep(time.Hour)
		r.run(`{"id":"a"}`)
		r.expectCalls("fresh=3")
	}, graph("t>count>out t>seen>if.false>fresh", "count logic:state, config: {operation: increment, key: n}", `out logic:return, config: {value: "{{value}}"}`,
		`seen logic:state, config: {operation: setIfAbsent, key: "seen/{{id}}", ttl: 1h}`, "if logic:condition, config: {expression: existed}", "fresh action:work"))
}

func TestStateKeepsNullAndEmptyText(t *testing.T) {
	inBubble(t, func(r *rig) { r.run("{}").expectResult(`[null,""]`) }, graph("t>a>b>out",
		"a logic:state, config: {operation: set, key: k, value: null}", `b logic:state, config: {operation: set, key: k, value: ""}`,
		`out logic:return, config: {value: "{{[previous, value]}}"}`))
}

func TestASecretKeptInStateStaysMaskedInLaterRuns(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"write":true}`)
		r.run(`{"write":false}`).expectResult(`"key=[REDACTED]"`)
	}, graph("t>if.true>set if.false>get>out", "if logic:condition, config: {expression: write}",
		`set logic:state, config: {operation: set, key: k, value: "key={{secret.token}}"}`, "get logic:state, config: {key: k}",
		`out logic:return, config: {value: "{{value}}"}`))
}
