package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestRunCommand(t *testing.T) {
	t.Parallel()
	h := newHome(t, "EMERALD_SECRET_WORD=hush-hush").plugin("probe", "e2e/testdata/probe")
	h.write(".agents/plugins/unused/plugin.json", `{"id":"unused","name":"Unused","version":"1","executable":"./missing"}`)
	h.write("input.json", "\uFEFF{\"n\": 9007199254740993}\r\n")
	h.write("child.yml", `{nodes: [{id: start, type: "trigger:manual"}, {id: probe, type: "action:plugin/probe/do"},
		{id: reply, type: "logic:return", config: {value: "{{input.input.n}}"}}], edges: [{from: start, to: probe}, {from: probe, to: reply}]}`)
	oneNode := func(node string) string {
		return "nodes:\n- {id: start, type: trigger:manual}\n- {id: a, type: " + node + "}\nedges: [{from: start, to: a}]"
	}
	for _, c := range []struct {
		file, input    string
		code           int
		stdout, stderr string
	}{
		{oneNode("logic:return"), "@input.json", 0, `{"n":9007199254740993}` + "\n", "completed a"},
		{oneNode("logic:wait, config: {duration: 1ms}"), "{}", 0, "null\n", "waiting   a"},
		// The timer falls due while the other branch computes, which no virtual clock can show.
		{`{nodes: [{id: t, type: "trigger:manual"}, {id: wait, type: "logic:wait", config: {duration: 1ms}}, {id: reply, type: "logic:return", config: {value: 1}},
			{id: busy, type: "logic:set", config: {values: {n: "{{sum(map(1..300000, # * 2))}}"}}}],
			edges: [{from: t, to: wait}, {from: wait, to: reply}, {from: t, to: busy}]}`, "{}", 0, "1\n", "completed reply"},
		{oneNode(`logic:fail, config: {message: "no {{secret.word}}"}`), "{}", 1, "", `the run failed: node "a": no [REDACTED]`},
		{oneNode("action:pipeline_run, config: {pipelineId: child}"), `{"n":1}`, 0, "null\n", "completed child > reply"},
		{oneNode("action:pipeline_run, config: {pipelineId: child, wait: false}"), `{"n":1}`, 0, "null\n", "completed child > reply"},
		{hookPipeline("path: x", `value: "{{input.body.n}}"`), `{"n":2}`, 0, "2\n", "completed reply"},
		{oneNode("logic:return"), "{", 2, "", "--input: not valid JSON"},
		{oneNode("logic:retrun"), "{}", 2, "", `p.yaml: line 3: node "a": type: unknown node type "logic:retrun"; did you mean "logic:return"?`},
		{oneNode("logic:approval"), "{}", 2, "", "no approval can reach emerald run"},
		{oneNode("action:plugin/absent/x"), "{}", 2, "", "absent"},
		{`nodes: [{id: start, type: "trigger:manual", config: {inputs: [{name: n, type: integer, required: true}]}}]`, `{"n":"7"}`, 2, "", `the input "n" must be a number`},
	} {
		h.write("p.yaml", c.file)
		stdout, stderr, code := h.run("run", "p.yaml", "--input", c.input)
		if code != c.code || stdout != c.stdout || !strings.Contains(stderr, c.stderr) || strings.Contains(stderr, "unused") {
			t.Errorf("%s\ngot exit %d, %q and:\n%s\nwant exit %d, %q and %q", c.file, code, stdout, stderr, c.code, c.stdout, c.stderr)
		}
	}
	for _, args := range [][]string{{"run"}, {"run", "absent.yaml"}, {"run", "p.yaml", "--nope"}, {"nope"}} {
		if _, stderr, code := h.run(args...); code != 2 || stderr == "" {
			t.Errorf("%s: exit %d, %q", args, code, stderr)
		}
	}
	if _, err := os.Stat(h.dataDir()); err == nil {
		t.Error("emerald run made a data folder")
	}
}

func TestSettingsComeFromFlagsThenVariablesThenTheFile(t *testing.T) {
	t.Parallel()
	h := newHome(t, "EMERALD_PORT=1", "EMERALD_PUBLIC_URL=https://variable.example/flows/")
	h.write(".emerald/config.yaml", "public_url: https://file.example\nmax_body_mb: 1\n")
	s := h.pipeline("p", hookPipeline("path: p", "value: 1")).start()
	contains(t, s.send("GET /pipelines/p", "").expect(200).text, `<base href="/flows/"`)
	s.send("POST /flows/webhook/p", "{}").expect(200)
	s.send("POST /webhook/p", strings.Repeat(" ", 1<<20)+"1").expect(413)

	for setting, want := range map[string]string{"EMERALD_KEEP_FOR=7": "length of time", "EMERALD_MAX_QUEUED=many": "EMERALD_MAX_QUEUED"} {
		_, stderr, code := newHome(t, setting).run("server")
		contains(t, fmt.Sprint(code, " ", stderr), "2 ", want)
	}
	_, stderr, _ := h.run("server", "--port", "0")
	contains(t, stderr, "another Emerald server is using the data folder")
}

func TestExamplesAndThePipelinesInTheDocsAreValid(t *testing.T) {
	t.Parallel()
	h := newHome(t).plugin("hello-http", "examples/plugins/hello-http")
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		must(t, err)
		for i, block := range regexp.MustCompile("(?s)```yaml\n(version: 1\n.*?)```").FindAllSubmatch(text, -1) {
			h.pipeline(fmt.Sprint(filepath.Base(page), i), string(block[1]))
		}
	}
	examples, err := filepath.Abs("../examples/pipelines")
	must(t, err)
	stdout, stderr, code := h.run("validate", "pipelines", examples)
	if code != 0 {
		t.Fatal(stderr)
	}
	contains(t, stdout, "pipelines.md0.yaml: valid", "order-tiers.yaml: valid")
	stdout, _, _ = h.run("run", filepath.Join(examples, "order-tiers.yaml"))
	contains(t, stdout, `{"id":9007199254740993,"total":250,"tier":"priority"}`, `"revenue":370`)
}
