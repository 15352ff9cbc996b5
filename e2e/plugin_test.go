package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const probePipeline = `
nodes:
  - {id: start, type: trigger:manual}
  - {id: probe, type: action:plugin/probe/do, config: {exit: "{{exit ?? 0}}", get: "{{get ?? ''}}", print: last words}}
  - {id: reply, type: logic:return}
edges: [{from: start, to: probe}, {from: probe, to: reply}]`

func TestAPluginsCrashFailsOneCallAndTheNextGetsANewProcess(t *testing.T) {
	t.Parallel()
	s := newHome(t, "EMERALD_SECRET_A=canary", "UNRELATED=canary").plugin("probe", "e2e/testdata/probe").pipeline("p", probePipeline).start()
	before := s.await(s.startRun("p", "{}"), "completed").Get("result")
	if env := before.Get("env").JSON(); strings.Contains(env, "canary") || strings.Contains(env, adminToken) {
		t.Fatalf("the plugin's environment is %s", env)
	}
	contains(t, s.await(s.startRun("p", `{"exit":3}`), "failed").Get("error").Text(), "3", "last words")
	if after := s.await(s.startRun("p", "{}"), "completed").Get("result"); after.Get("pid").JSON() == before.Get("pid").JSON() {
		t.Fatal("the same process answered")
	}
}

func TestCancelAndKillBothReachAPlugin(t *testing.T) {
	t.Parallel()
	m := newMock(t)
	s := newHome(t).plugin("probe", "e2e/testdata/probe").pipeline("p", probePipeline).start()
	input := fmt.Sprintf(`{"get":%q}`, m.url)
	id := s.startRun("p", input)
	held := receive(t, m.requests)
	s.api("POST /runs/"+id+"/cancel", "").expect(200)
	receive(t, held.Context().Done())
	same(t, step(s.await(id, "cancelled"), "probe").Get("status"), `"cancelled"`)

	id = s.startRun("p", input)
	held = receive(t, m.requests)
	s.kill()
	receive(t, held.Context().Done())
	contains(t, s.start().await(id, "failed").Get("error").Text(), "interrupted", "may have taken effect")
}

func TestAMissingPluginBlocksNeitherSavingNorHistory(t *testing.T) {
	t.Parallel()
	s := newHome(t).plugin("probe", "e2e/testdata/probe").pipeline("p", probePipeline).start()
	id := s.startRun("p", "{}")
	before := s.await(id, "completed")
	s.stop()
	must(t, os.RemoveAll(filepath.Join(s.dir, ".agents")))
	s = s.start()
	same(t, s.await(id, "completed"), before.JSON())
	p := s.api("GET /pipelines/p", "").expect(200).json()
	saved := s.api("PUT /pipelines/p", fmt.Sprintf(`{"document":%s,"version":%s}`, p.Get("document"), p.Get("version"))).expect(200).json()
	contains(t, saved.Get("problems").JSON(), `"severity":"warning"`, `"node":"probe"`)
	contains(t, s.await(s.startRun("p", "{}"), "failed").Get("error").Text(), "probe")
}

func TestEachPluginEventStartsExactlyItsNode(t *testing.T) {
	t.Parallel()
	m := newMock(t)
	s := newHome(t, "EMERALD_SECRET_WORD=hush-hush").plugin("sample-trigger-kit", "examples/plugins/sample-trigger-kit").pipeline("p", `
nodes:
  - {id: rare, type: trigger:plugin/sample-trigger-kit/heartbeat, config: {message: rare, intervalSeconds: 3600}}
  - {id: often, type: trigger:plugin/sample-trigger-kit/heartbeat, config: {message: "{{secret.word}}", intervalSeconds: 0.2}}
  - {id: tell, type: action:http, config: {url: "`+m.url+`/{{input.message}}/{{input.sequence}}"}}
edges: [{from: rare, to: tell}, {from: often, to: tell}]`).start()
	for _, want := range []string{"/hush-hush/1", "/hush-hush/2"} {
		r := receive(t, m.requests)
		if r.reply(200, "{}"); r.URL.Path != want {
			t.Fatalf("got %s, want %s", r.URL.Path, want)
		}
	}
	runs := s.runs("pipeline=p")
	first := s.await(runs[len(runs)-1].Get("id").Text(), "completed")
	same(t, step(first, "rare").Get("status"), `"skipped"`)
	contains(t, step(first, "often").Get("output").JSON(), `"triggered_by":"plugin"`, `"message":"[REDACTED]"`, `"fired_at"`)
}
