package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
)

func answering(text string) string {
	return fmt.Sprintf(`
nodes:
  - {id: hook, type: trigger:webhook, config: {path: a}, pinned: {headers: {Authorization: Bearer canary-1}}}
  - {id: reply, type: logic:return, config: {value: %q}}
edges: [{from: hook, to: reply}]`, text)
}

func (h *home) contentOf(name string) string {
	text, err := os.ReadFile(filepath.Join(h.dir, name))
	must(h.t, err)
	return string(text)
}

func TestAFolderMovesBetweenDataFoldersWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	set := h.command("secrets", "set", "token")
	set.Stdin = strings.NewReader("canary-2\r\n")
	must(t, set.Run())
	contains(t, h.succeeds("secrets", "list"), "token", "stored")
	h.write("in/a.yaml", answering(`{{secret.token == "canary" + "-2"}}`))
	h.write("in/b.yaml", `
nodes:
  - {id: start, type: trigger:manual}
  - {id: ask, type: llm:prompt, config: {prompt: Hello, providerId: nobody}}
  - {id: sub, type: action:pipeline_run, config: {pipelineId: absent}}
edges: [{from: start, to: ask}, {from: ask, to: sub}]`)
	h.write("broken.yaml", "nodes:\n  - {id: x, type: no:such}")
	h.write("clash.yaml", answering("x"))
	contains(t, h.fails(2, "apply", "in", "broken.yaml"), "broken.yaml: line 2")
	h.fails(2, "apply", "in", "clash.yaml")
	contains(t, h.succeeds("apply", "in", "--dry-run"), "a would be created", "+id: a")
	contains(t, h.fails(1, "export", "a"), `"a"`)
	h.succeeds("apply", "in")
	h.succeeds("export", "--out", "out")
	if text := h.contentOf("out/a.yaml"); strings.Contains(text, "canary-") {
		t.Fatalf("the export holds a secret:\n%s", text)
	}
	contains(t, h.succeeds("apply", "out"), "a is unchanged", "b is unchanged")

	fresh := newHome(t)
	contains(t, fresh.fails(0, "apply", filepath.Join(h.dir, "out")), `no secret "token"`, `no provider "nobody"`, `no published pipeline "absent"`)
	if again := fresh.succeeds("export", "a"); again != h.contentOf("out/a.yaml") {
		t.Fatalf("the round trip gave:\n%s", again)
	}

	s := h.start()
	same(t, s.send("POST /webhook/a", "{}").expect(200).json(), "true")
	h.succeeds("secrets", "delete", "token")
	same(t, value.MustParse(h.succeeds("secrets", "list", "--json")), `{"items":[]}`)
	s.stop()
	contains(t, h.succeeds("runs", "list"), "completed")
	run := value.MustParse(h.succeeds("runs", "list", "--json")).Get("items").At(0).Get("id").Text()
	contains(t, h.succeeds("runs", "show", run), "reply", "true")
	contains(t, h.fails(1, "runs", "cancel", run), "running server")
}

func TestApplyKeepsEditsMadeOnTheServer(t *testing.T) {
	t.Parallel()
	s := newHome(t).start()
	contains(t, newHome(t).fails(1, "runs", "list", "--server", s.url), "EMERALD_TOKEN")
	h := newHome(t, "EMERALD_SERVER="+s.url, "EMERALD_TOKEN="+adminToken)
	apply := func(text string, code int, flags ...string) {
		t.Helper()
		h.fails(code, append([]string{"apply", h.write("a.yaml", text)}, flags...)...)
	}
	answers := func(want string) {
		t.Helper()
		same(t, s.send("POST /webhook/a", "{}").expect(200).json(), value.String(want).JSON())
	}
	edit := func(text string) string {
		version := s.api("GET /pipelines/a", "").json().Get("version")
		return s.api("PUT /pipelines/a", `{"version":`+version.JSON()+`,"document":`+s.document(answering(text))+`}`).expect(200).json().Get("version").JSON()
	}
	apply(answering("one"), 0)
	apply(answering("two"), 0)
	answers("two")

	version := edit("edited")
	apply(answering("three"), 1)
	s.api("POST /pipelines/a/publish", `{"version":`+version+`}`).expect(200)
	apply(answering("three"), 1)
	apply(answering("three"), 1, "--dry-run")
	contains(t, h.succeeds("apply", "a.yaml", "--dry-run", "--force"), "-      value: edited", "+      value: three")
	answers("edited")

	fetched := h.succeeds("export", "a")
	apply(strings.Replace(fetched, "edited", "four", 1), 0)
	answers("four")
	edit("edited again")
	apply(fetched, 1)
	apply(fetched, 0, "--force")
	answers("edited")
}

func TestRunsAreCancelledAndResumedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := newHome(t).pipeline("p", `
nodes: [{id: start, type: trigger:manual}, {id: pause, type: logic:wait, config: {duration: 1h}}]
edges: [{from: start, to: pause}]`).start()
	id := s.startRun("p", "{}")
	s.await(id, "waiting")
	contains(t, s.succeeds("runs", "list", "--status", "waiting"), id)
	contains(t, s.succeeds("runs", "cancel", id), "is cancelled")
	contains(t, s.fails(1, "runs", "cancel", id), "already ended")
	resumed := value.MustParse(s.succeeds("runs", "resume", id, "--json")).Get("id").Text()
	same(t, s.await(resumed, "waiting").Get("source"), value.String(id).JSON())
	s.fails(2, "runs", "list", "--status", "asleep")
	s.fails(2, "runs", "lsit")
}
