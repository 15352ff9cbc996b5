package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
)

func fromOriginal(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/original/" + name + ".json")
	must(t, err)
	return string(text)
}

func recorded(t *testing.T, name string) value.Value {
	return value.MustParse(fromOriginal(t, name+".result"))
}

// exported gives an export that calls a mock like the one that it was recorded with.
func exported(t *testing.T, name string) string {
	answers := map[string]string{
		"/users/1": `{"id":1,"name":"Ada","tier":"gold"}`, "/users/2": `{"id":2,"name":"Bob","tier":"free"}`,
		"/weather": `{"city":"Oslo","temp":21}`,
		"/orders":  recorded(t, "order-report").At(0).Get("node_outputs").Get("orders").Get("response").JSON(),
	}
	return strings.ReplaceAll(fromOriginal(t, name), "http://127.0.0.1:18102", serveLocally(t, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch answer, known := answers[req.URL.Path]; {
		case known:
			_, _ = io.WriteString(w, answer)
		case req.URL.Path == "/drop":
			panic(http.ErrAbortHandler)
		case req.URL.Path == "/echo":
			body, _ := io.ReadAll(req.Body)
			fmt.Fprintf(w, `{"raw":%q}`, body)
		default:
			w.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(w, `{"error":"no such user"}`)
		}
	}))
}

func equal(t *testing.T, got, want value.Value) {
	t.Helper()
	if got.IsZero() != want.IsZero() || !value.Equal(got, want) {
		t.Fatalf("got  %.3000s\nwant %.3000s", got, want)
	}
}

// succeeds runs a command that must exit with 0, and returns its stdout.
func (h *home) succeeds(args ...string) string {
	h.t.Helper()
	stdout, stderr, code := h.run(args...)
	if code != 0 {
		h.t.Fatalf("%v exited with %d:\n%s%s", args, code, stdout, stderr)
	}
	return stdout
}

// fails runs a command that must exit with the code, and returns its stderr.
func (h *home) fails(want int, args ...string) string {
	h.t.Helper()
	stdout, stderr, code := h.run(args...)
	if code != want {
		h.t.Fatalf("%v exited with %d, not %d:\n%s%s", args, code, want, stdout, stderr)
	}
	return stderr
}

func TestTheOriginalsExportsGiveTheirRecordedResults(t *testing.T) {
	t.Parallel()
	m := newModel(t, callsTools("get_weather", `{}`, "say_hello", `{}`), says("Used 2 tools."))
	h := m.home(t, "EMERALD_SECRET_API_TOKEN=a-token").plugin("hello-http", "examples/plugins/hello-http")
	for _, name := range []string{"order-report", "agent-two-tools", "plugin-tutorial", "webhook-branch-reply"} {
		h.write("old/"+name+".json", exported(t, name))
	}
	h.succeeds("validate", "old")
	equal(t, value.MustParse(h.succeeds("run", "old/order-report.json")), recorded(t, "order-report").At(0).Get("response").Get("return_value"))
	h.succeeds("import", "old", "--out", "pipelines")
	contains(t, h.fails(2, "import", "old", "--out", "pipelines"), "exists")
	s := h.start()

	agent, want := s.await(s.startRun("agent-two-tools", "{}"), "completed"), recorded(t, "agent-two-tools").At(0)
	equal(t, agent.Get("result"), want.Get("response").Get("return_value"))
	for i, key := range []string{"response", "stdout"} {
		equal(t, step(agent, "agent").Get("output").Get("toolResults").At(i).Get("result").Get(key),
			want.Get("node_outputs").Get("agent").Get("toolResults").At(i).Get("result").Get(key))
	}

	const fetch = "action:plugin/hello-http/fetch_json-1798896991451"
	equal(t, step(s.await(s.startRun("plugin-tutorial", "{}"), "completed"), fetch).Get("output"),
		recorded(t, "plugin-tutorial").At(0).Get("node_outputs").Get(fetch))

	for i, call := range recorded(t, "webhook-branch-reply").Elements() {
		answer := s.send("POST /webhook/tier", call.Get("request").Get("body").JSON()).expect(200)
		for _, key := range []string{"status", "nodes_run", "returned", "return_value"} {
			equal(t, answer.json().Get(key), call.Get("response").Get(key))
		}
		if i == 0 {
			same(t, step(s.await(answer.runID(), "completed"), "notify").Get("output").Get("response").Get("raw"), `"{\"vip\":\"Ada\"}"`)
		}
	}

	parsed := s.api("POST /documents/parse", `{"text":`+value.String("\ufeff"+fromOriginal(t, "agent-two-tools")).JSON()+`}`).expect(200).json()
	same(t, parsed.Get("document").Get("name"), `"Agent with two tools"`)
	contains(t, parsed.Get("problems").JSON(), `"node":"w"`, "no longer override")
}

// oldExport takes edges such as "t>c c:true>r", and nodes as "id type config". The trigger t is added.
func oldExport(edges string, nodes ...string) string {
	var links []string
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		from, pin, _ := strings.Cut(from, ":")
		links = append(links, fmt.Sprintf(`{"source":%q,"sourceHandle":%q,"target":%q}`, from, pin, to))
	}
	written := []string{`{"id":"t","data":{"type":"trigger:manual","config":{}}}`}
	for _, node := range nodes {
		parts := strings.SplitN(node, " ", 3)
		written = append(written, fmt.Sprintf(`{"id":%q,"data":{"type":%q,"config":%s}}`, parts[0], parts[1], parts[2]))
	}
	return fmt.Sprintf(`{"version":"v1","kind":"emerald-template","name":"Old one","definition":{"nodes":[%s],"edges":[%s]}}`,
		strings.Join(written, ","), strings.Join(links, ","))
}

func TestTranslatedPipelinesKeepTheOriginalsRules(t *testing.T) {
	t.Parallel()
	returns := func(text string) string { return `r logic:return {"value":` + value.String(text).JSON() + `}` }
	when := func(text string) string { return `c logic:condition {"expression":` + value.String(text).JSON() + `}` }
	const broken = `b action:http {"url":"{{input.absent}}","errorPolicy":"continue"}`
	for name, c := range map[string]struct{ export, want string }{
		"nested inputs and the context": {oldExport("t>c c:true>r", when("n > 1"),
			returns(`[{{input.input.n}},{{input.input.input.n}},"{{n}}",{{result}},"{{input.a-b}}","<<input.n>>"]`)), `[5,5,"5",true,"x","<<input.n>>"]`},
		"a missing key is nil":          {oldExport("t>c c:true>r", when(`input.absent == 1 || absent != "x"`), returns("yes")), `"yes"`},
		"a missing key is not ordered":  {oldExport("t>c c:false>r", when(`input.absent > 1`), returns("no")), `"no"`},
		"a missing parent is false":     {oldExport("t>c c:false>r", when(`input.absent.x != 1`), returns("no")), `"no"`},
		"a template in a condition":     {oldExport("t>c c>r", when(`"{{input.a-b}}" == "x" && {{n}} > 1 && all(rows, # > 0)`), returns("{{input.result}}")), `true`},
		"a join needs every edge":       {oldExport("t>c c:true>r t>r", when("n > 9"), returns("ran")), `null`},
		"a list behind a condition":     {oldExport("t>c c:true>l l>r", when("true"), `l logic:limit {"inputPath":"input.rows","maxItems":1}`, returns("{{items}}")), `[3]`},
		"an aggregate of a condition":   {oldExport("t>c c:true>a a>r", when("true"), `a logic:aggregate {}`, returns("[{{byNodeId.c.result}},{{byNodeId.c.input.n}}]")), `[true,5]`},
		"a failure continues to a join": {oldExport("t>b t>c b>r c:true>r", broken, when("true"), returns("[{{failed}},\"{{$('b').errorNodeId}}\"]")), `[true,"b"]`},
		"a failure at a branch's end":   {oldExport("t>b t>r", broken, returns("7")), `7`},
		"a blank return":                {oldExport("t>r", returns("")), `{"n":5,"a-b":"x","rows":[3,4],"triggered_by":"manual","input":{"n":5,"a-b":"x","rows":[3,4]}}`},
		"a switch's matches": {oldExport("t>s s:condition-1>r", `s logic:switch {"conditions":[{"id":"condition-1","label":"Big","expression":"n > 1"}]}`,
			returns("[{{matches.condition-1}},{{matchedCount}},{{defaultMatched}}]")), `[true,1,false]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			same(t, value.MustParse(h.succeeds("run", h.write("old.json", c.export), "--input", `{"n":5,"a-b":"x","rows":[3,4]}`)), c.want)
		})
	}
}

func TestABundleBecomesFilesAndAnUnknownNodeStays(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("bundle.json", `{"version":"v1","kind":"emerald-template-bundle","templates":[`+
		oldExport("t>l", `l action:lua {"script":"return 1"}`)+","+oldExport("")+`]}`)
	contains(t, h.fails(2, "run", "bundle.json"), "bundle of 2")
	contains(t, h.fails(0, "import", "bundle.json"), `node "l"`, "placeholder")
	h.succeeds("validate", "old-one-2.yaml")
	contains(t, h.fails(2, "validate", "old-one.yaml"), "action:lua")
	kept, err := os.ReadFile(h.dir + "/old-one.yaml")
	must(t, err)
	contains(t, string(kept), "script: return 1")
}
