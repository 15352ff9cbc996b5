package engine_test

import (
	"context"
	"strings"
	"testing"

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
