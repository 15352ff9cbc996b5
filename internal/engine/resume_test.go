package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
)

func (r *rig) resume(id, revision, from string) run {
	r.t.Helper()
	summary, err := r.Resume(context.Background(), id, revision, from)
	r.must(err)
	equal(r.t, summary.Source, id)
	return r.finish(summary.ID)
}

func TestResumeOnACorrectedRevisionRepeatsNoFinishedEffect(t *testing.T) {
	broken := graph("t>pay>set>ship>out", `pay action:work, config: {output: {id: "{{uuid()}}"}}`,
		`set logic:set, config: {keep: true, values: {fails: 1}}`, `ship action:work, config: {fails: "{{fails}}", output: "{{id}}"}`, "out logic:return")
	inBubble(t, func(r *rig) {
		failed := r.run("{}")
		again := r.resume(failed.ID, "same", "").expect("failed: out=skipped pay=completed set=completed ship=failed t=completed")
		if _, err := r.Resume(context.Background(), failed.ID, "same", ""); err == nil || !strings.Contains(err.Error(), again.ID) {
			r.t.Fatalf("a second resume gave %v", err)
		}
		r.setPipelines(strings.Replace(broken, "fails: 1", "fails: 0", 1))
		r.restart()
		done := r.resume(again.ID, "published", "").expectResult(`{"result":` + failed.step("pay").Output.Get("id").JSON() + `}`)
		equal(r.t, done.step("pay").Reused, true)
		r.expectCalls("pay=1 ship=3")
		equal(r.t, r.callsOf("ship")[2].StepKey, r.callsOf("ship")[0].StepKey)
	}, broken)
}

func TestResumeGoesOnInsideALoopAndASubPipeline(t *testing.T) {
	brokenChild := "id: child\n" + graph("t>first>second", "first action:work", `second action:work, config: {fails: "{{trigger.item == 3 ? 1 : 0}}"}`)
	top := graph("t>loop.each>call", "loop logic:for_each, config: {items: [1, 2, 3, 4]}", "call action:pipeline_run, config: {pipelineId: child}")
	inBubble(t, func(r *rig) {
		failed := r.run("{}")
		r.expectCalls("first=3 second=3")
		r.setPipelines(top, strings.Replace(brokenChild, "? 1", "? 0", 1))
		r.restart()
		equal(r.t, r.resume(failed.ID, "same", "").Status, "completed")
		r.expectCalls("first=4 second=5")
	}, top, brokenChild)
}

func TestResumeRunsANodeThatHasBeenEnabled(t *testing.T) {
	broken := graph("t>a>out", "a action:work, disabled: true, config: {output: 1}", `out logic:return, config: {value: "{{result}}"}`)
	inBubble(t, func(r *rig) {
		failed := r.run("{}")
		r.setPipelines(strings.Replace(broken, "disabled: true", "disabled: false", 1))
		r.restart()
		r.resume(failed.ID, "published", "").expectResult("1")
	}, broken)
}

func TestRetryingALoopOrASubPipelineRepeatsNoEffect(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		r.restart()
		equal(r.t, r.finish(id).Status, "failed")
		r.expectCalls("pay=2 look=6 charge=1 poll=3")
		equal(r.t, r.callsOf("poll")[2].StepKey, r.callsOf("poll")[0].StepKey)
	}, graph("t>loop.each>pay>look t>call.onError>handled", "loop logic:for_each, retry: {attempts: 3, delay: 1m}, config: {items: [0, 9]}",
		"pay action:work", `look action:work, config: {safe: true, fails: "{{item}}"}`, "handled logic:set",
		"call action:pipeline_run, retry: {attempts: 3}, config: {pipelineId: child}"),
		"id: child\n"+graph("t>charge>poll>bad", "charge action:work", "poll action:work, config: {safe: true}", "bad logic:fail"))
}

func TestAChildIsResumedOnlyThroughItsCaller(t *testing.T) {
	inBubble(t, func(r *rig) {
		failed := r.run("{}")
		_, err := r.Resume(context.Background(), failed.step("call").ChildRun, "same", "")
		holds(r.t, fmt.Sprint(err), "was called by the run "+failed.ID)
	}, parent, "id: child\n"+graph("t>bad", "bad logic:fail"))
}

func TestALinkThatWasSentReachesTheResumedRunOnce(t *testing.T) {
	inBubble(t, func(r *rig) {
		for _, early := range []bool{false, true} {
			id := r.start("{}")
			link := r.get(id).step("send").Output.Get("result").Text()
			if early {
				r.must(r.answer(link, "7"))
			}
			_, err := r.Cancel(context.Background(), id)
			r.must(err)
			equal(r.t, r.answer(link, "6"), engine.ErrOver)
			resumed, err := r.Resume(context.Background(), id, "same", "")
			r.must(err)
			if !early {
				r.must(r.answer(link, "7"))
			}
			r.finish(resumed.ID).expectResult("7")
			_, err = r.Resume(context.Background(), resumed.ID, "same", "w")
			r.must(err)
			equal(r.t, r.answer(link, "8"), engine.ErrOver)
		}
		r.expectCalls("send=2")
	}, graph("t>send>pause>w>out", `send action:work, config: {output: "{{run.callback_url('w')}}"}`, "pause logic:wait, config: {duration: 1m}",
		"w logic:wait, config: {callback: true}", `out logic:return, config: {value: "{{answer}}"}`))
}

func TestAPassWhoseItemWasCorrectedRunsAgain(t *testing.T) {
	broken := graph("t>loop.each>a loop.done>out", "loop logic:for_each, config: {items: [0, 0.0, 1]}",
		`a action:work, config: {fails: "{{int(item)}}", output: "{{item}}"}`, "out logic:return")
	inBubble(t, func(r *rig) {
		failed := r.run("{}")
		r.setPipelines(strings.Replace(broken, "[0, 0.0, 1]", "[0, -1, -2]", 1))
		r.restart()
		r.resume(failed.ID, "published", "").expectResult(`{"results":[{"result":0},{"result":-1},{"result":-2}]}`)
		r.expectCalls("a=5")
		if calls := r.callsOf("a"); calls[1].StepKey == calls[3].StepKey {
			r.t.Fatal("two different items were sent under one step key")
		}
	}, broken)
}

func TestRerunFromAStep(t *testing.T) {
	inBubble(t, func(r *rig) {
		first := r.run("{}")
		r.resume(first.ID, "same", "after")
		r.expectCalls("before=1 side=1 a=3 b=3 after=2")
		r.resume(first.ID, "same", "loop[1]/b")
		r.expectCalls("before=1 side=1 a=3 b=4 after=3")
		r.resume(first.ID, "same", "before")
		r.expectCalls("before=2 side=1 a=6 b=7 after=4")
	}, graph("t>before>loop.each>a>b loop.done>after t>side", "before action:work", "side action:work",
		"loop logic:for_each, config: {items: [1, 2, 3]}", "a action:work", "b action:work", "after action:work"))
}

func TestPinnedDataServesTestRunsOnly(t *testing.T) {
	inBubble(t, func(r *rig) {
		ticket, err := r.StartRun(context.Background(), "p", workspace.RunRequest{Document: r.files[0].Document.Value(), Until: "b", Input: value.EmptyObject})
		r.must(err)
		tested := r.finish(ticket.Run.ID.String()).expect("completed: a=completed b=completed out=skipped side=skipped t=completed")
		equal(r.t, tested.step("b").Output.JSON(), `{"result":"pinned"}`)
		r.expectCalls("a=0 side=0")
		r.run("{}").expectResult(`{"result":"real"}`)
	}, graph("t>a>b>out t>side", "a action:work, pinned: {v: pinned}, config: {output: {v: real}}",
		`b action:work, config: {output: "{{v}}"}`, "side action:work", "out logic:return"))
}
