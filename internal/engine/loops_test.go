package engine_test

import (
	"strings"
	"testing"
	"time"
)

func TestNestedLoopsRunEveryGroup(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"groups":[[1,2],[],[3,4,5]]}`).expectResult(`[[10,20],[],[30,40,50]]`)
		r.expectCalls("times=5 after=1")
		r.run(`{"groups":[]}`).expectResult(`[]`)
	}, graph("t>outer.each>inner.each>times outer.done>after>out",
		`outer logic:for_each, config: {items: "{{groups}}"}`, `inner logic:for_each, config: {items: "{{item}}"}`,
		`times action:work, config: {output: "{{item * 10}}"}`, `after action:work, config: {output: "{{map(results, map(.results, .result))}}"}`,
		`out logic:return, config: {value: "{{result}}"}`))
}

func TestBatches(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run("{}").expectResult(`{"results":[{"item":[1,2],"index":0},{"item":[3,4],"index":1},{"item":[5],"index":2}]}`)
	}, graph("t>loop.each>body loop.done>out", "loop logic:for_each, config: {items: [1, 2, 3, 4, 5], batchSize: 2}",
		"body logic:set, config: {keep: true}", "out logic:return"))
}

func TestConcurrentPassesKeepItemOrderAndTheirOwnState(t *testing.T) {
	inBubble(t, func(r *rig) {
		done := r.run("{}").expectResult(`{"results":[{"v":"4s"},{"v":"1s"},{"v":"1s"},{"v":"1s"},{"v":"2s"}]}`)
		equal(r.t, done.EndedAt.Sub(done.CreatedAt), 5*time.Second)
		equal(r.t, done.step("loop[1]/a").Input.JSON(), `{"item":"1s","index":1}`)
	}, graph("t>loop.each>a>b loop.done>out", "loop logic:for_each, config: {items: [4s, 1s, 1s, 1s, 2s], concurrency: 2}",
		`a action:work, config: {takes: "{{item}}", output: "{{item}}"}`, `b logic:set, config: {values: {v: "{{$('a').result}}"}}`, "out logic:return"))
}

func TestALoopWaitsForWhatItsBodyNames(t *testing.T) {
	inBubble(t, func(r *rig) { r.run("{}").expectResult(`{"results":[{"v":8}]}`) },
		graph("t>loop.each>body loop.done>out t>slow", "slow action:work, config: {takes: 1m, output: 7}", "loop logic:for_each, config: {items: [1]}",
			`body logic:set, config: {values: {v: "{{$('slow').result + item}}"}}`, "out logic:return"))
}

func TestAFailedPassFailsTheLoopOnceTheOthersHaveStopped(t *testing.T) {
	inBubble(t, func(r *rig) {
		done := r.run("{}").expectResult(`"item 1: node \"a\": it broke"`).
			expect("completed: loop=failed loop[0]/a=completed loop[0]/b=skipped loop[1]/a=failed loop[1]/b=skipped out=completed t=completed")
		equal(r.t, *done.step("loop").Passes.Failed, 1)
	}, graph("t>loop.each>a>b loop.onError>out", "loop logic:for_each, config: {items: [0, 1, 0], concurrency: 2}",
		`a action:work, config: {fails: "{{item}}", takes: "{{2 - item}}s"}`, "b action:work", `out logic:return, config: {value: "{{error}}"}`))
}

func TestALoopsTimeoutInterruptsItsPasses(t *testing.T) {
	inBubble(t, func(r *rig) {
		done := r.run("{}").expect("failed: loop=failed loop[0]/a=cancelled loop[0]/w=cancelled t=completed")
		holds(r.t, done.failure(), "timed out after 5s")
		equal(r.t, done.EndedAt.Sub(done.CreatedAt), 5*time.Second)
	}, graph("t>loop.each>a loop.each>w", "loop logic:for_each, timeout: 5s, config: {items: [1, 2]}",
		"a action:work, config: {takes: 1h}", "w logic:wait, config: {duration: 1h}"))
}

func TestRepeatFeedsEachResultToTheNextPass(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run(`{"n":0}`).expectResult(`{"results":[{"n":1},{"n":2},{"n":3}]}`)
		holds(r.t, r.run(`{"n":-5}`).failure(), "did not hold after 4 passes")
	}, graph("t>loop.each>a loop.done>out", "loop logic:repeat, config: {until: input.n >= 3, max: 4}",
		`a action:work, config: {output: {n: "{{item.n + 1}}"}}`, "out logic:return"))
}

func TestACrashHalfwayThroughALoopGoesOnFromThere(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		time.Sleep(150*time.Second + time.Millisecond)
		r.restart()
		r.finish(id).expectResult("45150")
		r.expectCalls("a=301")
	}, graph("t>loop.each>a loop.done>out", `loop logic:for_each, config: {items: "{{1..300}}"}`,
		`a action:work, config: {safe: true, takes: 1s, output: "{{item}}"}`, `out logic:return, config: {value: "{{sum(results, .result)}}"}`))
}

func TestALoopWithoutIOCommitsAsItGoes(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.disk.failAfter(8)
		id := r.start("{}")
		<-r.disk.failed
		r.restart()
		done := r.finish(id).expectResult("50005000")
		equal(r.t, len(done.Steps)+done.StepsOmitted, 10003)
		if r.disk.commits > 9 {
			r.t.Fatalf("it began again: %d more commits", r.disk.commits)
		}
	}, graph("t>loop.each>a loop.done>out", `loop logic:for_each, config: {items: "{{1..10000}}"}`,
		`a logic:set, config: {values: {n: "{{item}}"}}`, `out logic:return, config: {value: "{{sum(results, .n)}}"}`))
}

func TestALoopOfWaits(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		waiting := r.get(id)
		equal(r.t, waiting.Status, "waiting")
		equal(r.t, waiting.step("loop").Status, "waiting")
		done := r.finish(id).expectResult("300")
		equal(r.t, done.EndedAt.Sub(done.CreatedAt), 300*time.Millisecond)
	}, graph("t>loop.each>w loop.done>out", `loop logic:for_each, config: {items: "{{1..300}}"}`,
		"w logic:wait, config: {duration: 1ms}", `out logic:return, config: {value: "{{len(results)}}"}`))
}

func TestEverySignatureOfALongLoopIsMasked(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.run("{}").expectResult(`{"results":[` + strings.Repeat(`{"v":"[REDACTED]"},`, 499) + `{"v":"[REDACTED]"}]}`)
	},
		graph("t>loop.each>sign loop.done>out", `loop logic:for_each, config: {items: "{{1..500}}"}`,
			`sign logic:set, config: {values: {v: "{{hmacSHA256(string(item), secret.token, 'base64')}}"}}`, "out logic:return"))
}
