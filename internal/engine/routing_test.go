package engine_test

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
)

func TestJoinRunsOnceBehindASkippedBranch(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"x":1}`).expect("completed: a=completed if=completed j=completed t=completed z=completed")
		r.run(`{"x":0}`).expect("completed: a=skipped if=completed j=completed t=completed z=completed")
		r.expectCalls("a=1 j=2 z=2")
	}, graph("t>if.true>a>j>z if.false>j", "if logic:condition, config: {expression: x > 0}", "a action:work", "j action:work", "z action:work"))
}

func TestBothPinsIntoOneJoin(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"x":1}`)
		r.expectCalls("j=1")
	}, graph("t>if.true>j if.false>j", "if logic:condition, config: {expression: x > 0}", "j action:work"))
}

func TestJoinWaitsForTheSlowBranchAndKeepsEdgeOrder(t *testing.T) {
	inBubble(t, func(r *rig) {
		for _, input := range []string{`{"a":"0s","b":"1m"}`, `{"a":"1m","b":"0s"}`} {
			id := r.start(input)
			equal(r.t, len(r.get(id).Steps), 4)
			done := r.finish(id).expectResult(`[{"result":"a"},{"result":"b"}]`)
			equal(r.t, done.step("j").Input.JSON(), `{"result":"b"}`)
		}
	}, graph("t>a>j>out t>if.true>b>j",
		`b action:work, config: {output: b, takes: "{{b}}"}`, `a action:work, config: {output: a, takes: "{{a}}"}`,
		"if logic:condition, config: {expression: true}", "j logic:aggregate", `out logic:return, config: {value: "{{input.items}}"}`))
}

func TestReadyNodesRunAtTheSameTime(t *testing.T) {
	inBubble(t, func(r *rig) {
		done := r.run("{}")
		equal(r.t, done.EndedAt.Sub(done.CreatedAt), time.Second)
	}, graph("t>a t>b t>c", "a action:work, config: {takes: 1s}", "b action:work, config: {takes: 1s}", "c action:work, config: {takes: 1s}"))
}

func TestJoinAllNeedsEveryEdge(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"x":false}`).expect("completed: if=completed j=skipped t=completed z=skipped")
		r.run(`{"x":true}`).expect("completed: if=completed j=completed t=completed z=completed")
	}, graph("t>if.true>j>z t>j", "if logic:condition, config: {expression: x}", "j action:work, join: all", "z action:work"))
}

func TestOutputDataNeverRoutes(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run("{}").expectResult(`{"result":false,"matches":{"onError":true}}`).expect("completed: a=completed bad=skipped out=completed t=completed")
	}, graph("t>a>out a.onError>bad", "a action:work, config: {output: {result: false, matches: {onError: true}}}", "out logic:return", "bad action:work"))
}

func TestDisabledNodePassesItsInputOnButTakesNoPin(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"n":1}`).expectResult(`{"n":1}`).expect("completed: a=completed guarded=skipped if=completed out=completed t=completed")
		r.expectCalls("a=0 guarded=0")
	}, graph("t>a>out t>if.true>guarded", "a action:work, disabled: true", "out logic:return",
		"if logic:condition, disabled: true, config: {expression: true}", "guarded action:work"))
}

func TestOtherTriggersCountAsSkipped(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run("{}").expect("completed: hook=skipped j=completed only=skipped t=completed")
	}, graph("t>j hook>j hook>only", "hook trigger:webhook, config: {path: x}", "j action:work", "only action:work"))
}

func TestNamingANodeWaitsForIt(t *testing.T) {
	inBubble(t, func(r *rig) { r.run("{}").expectResult(`7`) },
		graph("t>out t>slow", "slow action:work, config: {takes: 1h, output: {n: 7}}", `out logic:return, config: {value: "{{$('slow').n}}"}`))
}

func TestErrorPinCarriesTheInputAndTheCause(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"n":1}`).expect("completed: a=failed next=skipped out=completed t=completed").
			expectResult(`{"n":1,"failed":true,"error":"it broke","error_node":"a"}`)
	}, graph("t>a>next a.onError>out", "a action:work, config: {fails: 1}", "next action:work", "out logic:return"))
}

func TestUnhandledFailureLetsStepsInFlightFinishAndCancelsWaits(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		link := r.get(id).step("ask").Wait.URL
		done := r.finish(id).expect("failed: after=skipped ask=cancelled bad=failed slow=completed t=completed")
		equal(r.t, done.failure(), `node "bad": it broke`)
		if r.answer(link, "{}") == nil {
			r.t.Fatal("the link of a cancelled wait still works")
		}
		open, err := r.Approvals(context.Background())
		r.must(err)
		equal(r.t, len(open), 0)
	}, graph("t>bad t>slow>after t>ask", "bad action:work, config: {fails: 1, takes: 1s}", "slow action:work, config: {takes: 1m}", "after action:work", "ask logic:approval"))
}

func TestAFailureDoesNotHoldBackASiblingThatWasReady(t *testing.T) {
	inBubble(t, func(r *rig) {
		done := r.run("{}").expect("failed: bad=failed sibling=completed t=completed")
		holds(r.t, done.failure(), "input.missing")
	}, graph("t>bad t>sibling", `bad logic:set, config: {values: {x: "{{input.missing}}"}}`, "sibling action:work"))
}

func TestAConditionMustGiveABoolean(t *testing.T) {
	inBubble(t, func(r *rig) { holds(r.t, r.run(`{"x":"no"}`).failure(), "gives a string, not true or false") },
		graph("t>if.true>a", "if logic:condition, config: {expression: x}", "a action:work"))
}

func TestAPanicFailsOnlyItsStep(t *testing.T) {
	inBubble(t, func(r *rig) { holds(r.t, r.run("{}").failure(), "oh no") }, graph("t>a", "a action:panic"))
}

func TestFirstReturnAnswersAtOnceAndStands(t *testing.T) {
	inBubble(t, func(r *rig) {
		ticket, err := r.tryStart("p", "{}")
		r.must(err)
		began := time.Now()
		equal(r.t, ticket.Wait(context.Background(), 0).Result.JSON(), "1")
		equal(r.t, time.Since(began), 0)
		r.finish(ticket.Run.ID.String()).expectResult("1").expect("failed: bad=failed first=completed second=completed slow=completed t=completed")
	}, graph("t>first t>slow>second>bad", "first logic:return, config: {value: 1}", "slow action:work, config: {takes: 1m}",
		"second logic:return, config: {value: 2}", "bad logic:fail"))
}

func TestOnlyASecretThatTheReturnNamesReachesTheCaller(t *testing.T) {
	inBubble(t, func(r *rig) {
		for id, want := range map[string]string{"p": `{"v":"[REDACTED]"}`, "named": `{"v":"s3cret-value"}`} {
			ticket, err := r.tryStart(id, "{}")
			r.must(err)
			equal(r.t, ticket.Wait(context.Background(), 0).Result.JSON(), want)
			r.get(ticket.Run.ID.String()).expectResult(`{"v":"[REDACTED]"}`)
		}
	}, graph("t>a>out", `a action:work, config: {output: {v: "<<secret.token>>"}}`, "out logic:return"),
		"id: named\n"+graph("t>out", `out logic:return, config: {value: {v: "{{secret.token}}"}}`))
}

func TestARunWithoutIOIsOneCommit(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"x":1}`).expectResult(`{"y":2}`)
		equal(r.t, r.disk.commits, 1)
	}, graph("t>if.true>set>out", "if logic:condition, config: {expression: x > 0}", `set logic:set, config: {values: {y: "{{x + 1}}"}}`, "out logic:return"))
}

func TestDataThatIsKeptAlongIsStoredOnce(t *testing.T) {
	inBubble(t, func(r *rig) {
		var noise strings.Builder
		for noise.Len() < 100_000 {
			noise.WriteString(rand.Text())
		}
		id := r.start(`{"n":0,"big":"` + noise.String() + `"}`)
		r.restart()
		equal(r.t, r.finish(id).step("c").Output.JSON(), `{"n":2,"big":"`+noise.String()+`","c":true}`)
		parsed, _ := journal.ParseRunID(id)
		_, chunks, err := r.db.Journal(context.Background(), parsed)
		r.must(err)
		if size := len(slices.Concat(chunks...)); size > 110_000 {
			r.t.Fatalf("the journal has %d bytes", size)
		}
	}, graph("t>a>w1>b>w2>c", `a logic:set, config: {keep: true, values: {n: "{{n + 1}}"}}`, "w1 logic:wait, config: {duration: 1s}",
		`b logic:set, config: {keep: true, values: {n: "{{n + 1}}"}}`, "w2 logic:wait, config: {duration: 1s}", "c logic:set, config: {keep: true, values: {c: true}}"))
}
