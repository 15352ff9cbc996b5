package engine_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/workspace"
	"pgregory.net/rapid"
)

func TestTheRuleForStepsCaughtInFlight(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		r.restart()
		done := r.finish(id).expect("completed: handler=completed once=failed retried=completed safe=completed t=completed")
		holds(r.t, done.step("once").Error, "may have taken effect")
		r.expectCalls("once=1 safe=2 retried=2")
		equal(r.t, r.callsOf("retried")[0].StepKey, r.callsOf("retried")[1].StepKey)
	}, graph("t>once.onError>handler t>safe t>retried", "once action:work, config: {takes: 1m}", "handler logic:set",
		"safe action:work, config: {takes: 1m, safe: true}", "retried action:work, retry: {attempts: 1}, config: {takes: 1m}"))
}

func TestAStepThatRunsAgainKeepsItsRenderedConfigAndItsRevision(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		rendered := r.get(id).step("a").Config.Get("output")
		r.setPipelines(graph("t>other", "other logic:return"))
		r.restart()
		r.finish(id).expectResult(rendered.JSON())
	}, graph("t>a>out", `a action:work, config: {safe: true, takes: 1m, output: {id: "{{uuid()}}"}}`, "out logic:return"))
}

func TestFinishedChildStepsAreNotDoneAgain(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.start("{}")
		time.Sleep(90 * time.Second)
		r.restart()
		r.finish(id).expect("completed: a/one=completed a/two=completed a=completed t=completed")
		r.expectCalls("one=1 two=2 a=1")
	}, graph("t>a", "a action:work, config: {safe: true, takes: 1m, parts: [one, two]}"))
}

func TestAGracefulStopFinishesStepsInFlightAndTheNextStartCarriesOn(t *testing.T) {
	inBubble(t, func(r *rig) {
		alone, err := r.StartRun(context.Background(), "p", workspace.RunRequest{})
		r.must(err)
		awaited, err := r.tryStart("p", "{}")
		r.must(err)
		r.Engine.Close(time.Minute)
		equal(r.t, awaited.Wait(context.Background(), 0).Run.Status, "completed")
		r.get(alone.Run.ID.String()).expect("queued: a=completed t=completed")
		_, err = r.tryStart("p", "{}")
		equal(r.t, err, engine.ErrStopping)
		r.boot()
		r.finish(alone.Run.ID.String()).expect("completed: a=completed b=completed t=completed")
		r.expectCalls("a=2 b=2")
	}, graph("t>a>b", "a action:work, config: {takes: 5s}", "b action:work, config: {takes: 5s}"))
}

// randomGraph draws a pipeline whose result does not depend on timing.
type randomGraph struct {
	t            *rapid.T
	nodes, edges []string
}

// grow adds nodes behind the exits, and returns all exits then open.
func (g *randomGraph) grow(exits []string, size, depth int) []string {
	draw := func(n int) int { return rapid.IntRange(0, n-1).Draw(g.t, "choice") }
	for range size {
		id := fmt.Sprint("n", len(g.nodes))
		for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, len(exits)-1), 1, min(2, len(exits)), rapid.ID).Draw(g.t, "from") {
			g.edges = append(g.edges, exits[i]+">"+id)
		}
		add := func(definition string, pins ...string) {
			g.nodes = append(g.nodes, id+" "+definition+[]string{"", "", ", join: all"}[draw(3)])
			for _, pin := range pins {
				exits = append(exits, strings.TrimSuffix(id+"."+pin, "."))
			}
		}
		output := fmt.Sprintf(`takes: %dms, output: {%s: "{{sha256(toJSON(input))[:6]}}"}`, draw(3), id)
		switch kind := draw(10); {
		case kind == 0:
			add(`logic:condition, config: {expression: "len(toJSON(input)) % 2 == 0"}`, "true", "false")
		case kind == 1:
			add(fmt.Sprintf("logic:wait, config: {duration: %dms}", draw(3)), "")
		case kind == 2:
			add("action:work, retry: {attempts: 2, delay: 1ms}, config: {fails: 1, "+output+"}", "")
		case kind == 3:
			g.nodes = append(g.nodes, id+"x action:work, config: {safe: true, fails: 1}")
			g.edges = append(g.edges, exits[0]+">"+id+"x.onError>"+id)
			add("logic:set, config: {keep: true}", "")
		case kind == 4:
			add("action:pipeline_run, config: {pipelineId: child}")
			g.nodes, g.edges = append(g.nodes, id+`r logic:set, config: {values: "{{return_value}}"}`), append(g.edges, id+">"+id+"r")
			exits = append(exits, id+"r")
		case kind == 5:
			add(`logic:state, config: {operation: increment, key: "{{run.step_key}}"}`)
			g.nodes, g.edges = append(g.nodes, id+`r logic:set, config: {values: {count: "{{value}}"}}`), append(g.edges, id+">"+id+"r")
			exits = append(exits, id+"r")
		case kind <= 7 && depth < 2:
			add(fmt.Sprintf("logic:for_each, config: {items: %s, concurrency: %d}", []string{"[1, 2]", "[1]", "[]"}[draw(3)], 1+draw(2)), "done")
			g.grow([]string{id + ".each"}, 1+draw(2), depth+1)
		default:
			add("action:work, config: {safe: true, "+output+"}", "")
		}
	}
	return exits
}

func (g *randomGraph) pipeline() string {
	for _, exit := range g.grow([]string{"t"}, rapid.IntRange(2, 6).Draw(g.t, "size"), 0) {
		g.edges = append(g.edges, exit+">out")
	}
	return graph(strings.Join(g.edges, " "), append(g.nodes, "out logic:return")...)
}

// finishedEffects lists the step keys of the steps that are on disk as ended, in the given runs and later ones.
func (r *rig) finishedEffects(since string) (keys []string) {
	for _, summary := range r.list("") {
		if summary.ID >= since {
			for _, step := range r.get(summary.ID).Steps {
				if step.Status.Ended() {
					keys = append(keys, summary.ID+"/"+step.Key)
				}
			}
		}
	}
	return keys
}

func TestACrashAtAnyCommitChangesNoResultAndRepeatsNoFinishedEffect(t *testing.T) {
	for name, fallback := range map[string]string{"rapid.seed": "1", "rapid.checks": "25"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(fallback)
		}
	}
	tempDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		text := (&randomGraph{t: t}).pipeline()
		dir := tempDir()
		rapid.SyncTest(t, func(t *rapid.T) {
			r := newRig(t, dir, text, "id: child\n"+graph("t>a>out", "a action:work, config: {safe: true, output: {child: 1}}", "out logic:return"))
			r.boot()
			want := r.run("{}")
			equal(t, want.Status, journal.Completed)
			for crashAt, commits := 1, r.disk.commits; crashAt < commits; crashAt++ {
				r.crashAt(crashAt, want, text)
			}
		})
	})
}

func (r *rig) crashAt(commit int, want run, text string) {
	r.disk.failAfter(commit)
	id := r.start("{}")
	select {
	case <-r.disk.failed:
	case <-time.After(time.Minute): // this time, some commits were shared
	}
	finished := r.finishedEffects(id)
	r.crash()
	r.mu.Lock()
	r.calls = nil
	r.mu.Unlock()
	r.boot()
	got := r.finish(id)
	if got.trace() != want.trace() || got.Result.JSON() != want.Result.JSON() {
		r.t.Fatalf("after a crash at commit %d of\n%s\ngot  %s %s %s\nwant %s %s", commit, text, got.trace(), got.Result, got.failure(), want.trace(), want.Result)
	}
	for _, call := range r.calls {
		if key, _, _ := strings.Cut(call.StepKey, "~"); slices.Contains(finished, key) {
			r.t.Fatalf("after a crash at commit %d, %s ran again in\n%s", commit, call.StepKey, text)
		}
	}
}
