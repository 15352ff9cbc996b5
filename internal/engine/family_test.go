package engine_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	parent = graph("t>call>out", "call action:pipeline_run, config: {pipelineId: child}", `out logic:return, config: {value: "{{return_value}}"}`)
	child  = "id: child\n" + graph("t>w>rest>out", "w logic:wait, config: {callback: true}",
		`rest action:work, config: {fails: "{{answer.fails}}", output: {n: "{{n + 1}}", key: "{{secret.token}}"}}`, "out logic:return")
)

func TestAParentGetsTheResultOfAChildThatWaited(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start(`{"n":1}`)
		waiting := r.get(id).expect("waiting: call=waiting t=completed")
		link := r.get(waiting.step("call").ChildRun).step("w").Wait.URL
		r.restart()
		var accepted atomic.Int32
		var callers sync.WaitGroup
		for range 2 {
			callers.Go(func() {
				if r.answer(link, `{"fails":0}`) == nil {
					accepted.Add(1)
				}
			})
		}
		callers.Wait()
		r.finish(id).expectResult(`{"n":2,"key":"[REDACTED]"}`)
		equal(r.t, accepted.Load(), 1)
		r.expectCalls("rest=1")
	}, parent, child)
}

func TestAValueTakenOutOfASecretOutlastsALoopOfSignatures(t *testing.T) {
	sign := `logic:set, config: {values: {v: "{{hmacSHA256(run.step_key, secret.token)}}"}}`
	inBubble(t, func(r *rig) {
		done := r.run("{}")
		equal(r.t, r.get(done.step("call").ChildRun).step("t").Output.JSON(), `{"part":"[REDACTED]"}`)
		holds(r.t, done.failure(), "no [REDACTED]")
	}, graph("t>one.each>a one.done>k>two.each>b two.done>call", `one logic:for_each, config: {items: "{{1..100}}"}`, "a "+sign,
		`k logic:set, config: {values: {part: "{{secret.token[:6]}}"}}`, `two logic:for_each, config: {items: "{{1..100}}"}`, "b "+sign,
		`call action:pipeline_run, config: {pipelineId: child, params: "{{$('k')}}"}`),
		"id: child\n"+graph("t>bad", `bad logic:fail, config: {message: "no {{part}}"}`))
}

func TestAChildsFailureIsTheNodes(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start(`{"n":1}`)
		r.must(r.answer(r.get(r.list("child")[0].ID).step("w").Wait.URL, `{"fails":1}`))
		equal(r.t, r.finish(id).failure(), `node "call": the pipeline "child" failed: node "rest": it broke`)
	}, parent, child)
}

func TestCancelReachesStepsInFlightAndChildren(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start(`{"n":1}`)
		summary, err := r.Cancel(context.Background(), id)
		r.must(err)
		equal(r.t, summary.Status, "cancelled")
		r.get(id).expect("cancelled: after=skipped call=cancelled slow=cancelled t=completed")
		equal(r.t, r.list("child")[0].Status, "cancelled")
		_, err = r.Cancel(context.Background(), id)
		holds(r.t, err.Error(), "already ended")
	}, graph("t>call t>slow>after", "call action:pipeline_run, config: {pipelineId: child}", "slow action:work, config: {takes: 1h}", "after action:work"), child)
}

func TestAChildThatIsNotAwaitedGoesOnAlone(t *testing.T) {
	inBubble(t, func(r *rig) {
		output := r.run("{}").step("call").Output
		started := r.list("child")[0]
		equal(r.t, output.Get("execution_id").Text(), started.ID)
		equal(r.t, started.Status, "waiting")
		equal(r.t, r.get(started.ID).step("t").Output.JSON(), `{"n":5}`)
	}, graph("t>call", `call action:pipeline_run, config: {pipelineId: child, wait: false, params: '{"n": {{2 + 3}}}'}`), child)
}

func TestEndlessRecursionStopsAtTheDepthLimit(t *testing.T) {
	inBubble(t, func(r *rig) {
		holds(r.t, r.run("{}").step("call").Error, "more than 16 levels deep")
		equal(r.t, len(r.list("p")), 17)
	}, graph("t>call", "call action:pipeline_run, config: {pipelineId: p}"))
}

func TestErrorTriggerHandlesOthersAndNeverLoops(t *testing.T) {
	handler := func(id, config string) string {
		return "id: " + id + "\n" + graph("e>call", "e trigger:error, config: "+config, "call action:pipeline_run, config: {pipelineId: p}")
	}
	inBubble(t, func(r *rig) {
		failed := r.run(`{"n":1}`)
		time.Sleep(time.Minute)
		equal(r.t, len(r.list("unrelated")), 0)
		equal(r.t, len(r.list("named")), 1)
		equal(r.t, len(r.list("all")), 1)
		report := r.get(r.list("all")[0].ID).step("e").Output
		equal(r.t, report.Get("run_id").Text(), failed.ID)
		equal(r.t, report.Get("error").Text()+" at "+report.Get("error_node").Text(), "no [REDACTED] at bad")
		equal(r.t, report.Get("input").JSON(), `{"key":"[REDACTED]"}`)
	}, graph("t>set>bad", `set logic:set, config: {values: {key: "{{secret.token}}"}}`, `bad logic:fail, config: {message: "no {{key}}"}`),
		handler("all", "{}"), handler("named", "{pipelines: [p]}"), handler("unrelated", "{pipelines: [other]}"))
}
