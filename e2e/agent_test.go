package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const cityTool = `type: tool:http, label: Get Weather, config: {url: "%s/?city={{args.city}}", arguments: [{name: city, required: true}]}`

func weather(t *testing.T) string {
	return fmt.Sprintf(cityTool, serveLocally(t, func(w http.ResponseWriter, req *http.Request) {
		plainly(`{"city":`+value.String(req.URL.Query().Get("city")).JSON()+`,"id":9007199254740993}`)(w, req)
	}))
}

func TestAgentRunsToolsInParallelAndSendsEveryParameter(t *testing.T) {
	t.Parallel()
	desk := newMock(t)
	m := newModel(t, callsTools("get_weather", `{"city":"Oslo"}`, "get_weather", `{"city":"{{secret.token}}&x"}`),
		deltas("stop", `{"content":"Both "}`, `{"content":"mild."}`))
	s := m.home(t, "EMERALD_SECRET_TOKEN=never-named", "OPENAI_API_KEY=other", "OPENAI_BASE_URL="+desk.url).pipeline("p", agentWith(
		`prompt: "Weather {{input.when}}?", system: Be brief., temperature: 0, max_tokens: 200, parameters: {seed: 9007199254740993}`,
		fmt.Sprintf(cityTool, desk.url))).start()
	events := s.watch("p", "")
	defer events.close()
	id := s.startRun("p", `{"when":"today"}`)
	for _, r := range []*request{receive(t, desk.requests), receive(t, desk.requests)} {
		r.reply(200, `{"city":`+value.String(r.URL.Query().Get("city")).JSON()+`,"id":9007199254740993}`)
	}
	contains(t, events.collect(events.first, "run completed"), "t0 running", "t0 completed")
	contains(t, events.seen, `"type":"token"`, "Both ")

	agent := step(s.await(id, "completed"), "agent")
	output, asked := agent.Get("output"), m.requests()
	same(t, output.Get("content"), `"Both mild."`)
	same(t, output.Get("usage"), `{"prompt_tokens":20,"completion_tokens":10,"total_tokens":30}`)
	same(t, output.Get("toolResults").At(1).Get("result").Get("response"), `{"city":"{{secret.token}}&x","id":9007199254740993}`)
	same(t, agent.Get("rounds").At(0).Get("note").Get("calls").At(0), `{"id":"c1","name":"get_weather","arguments":{"city":"Oslo"},"node":"t0","pass":0}`)
	contains(t, asked[0].JSON(), `"temperature":0,`, `"max_tokens":200`, `"seed":9007199254740993`, `{"role":"system","content":"Be brief."},{"role":"user","content":"Weather today?"}`)
	contains(t, toolResults(asked[1])[0], `{"city":"Oslo","id":9007199254740993}`)
}

func TestStreamedCallsAreNeverGluedTogether(t *testing.T) {
	t.Parallel()
	call := func(fields string) string { return `{"tool_calls":[{` + fields + `}]}` }
	whole := func(head, arguments string) string {
		return call(head + `"function":{"name":"get_weather","arguments":` + arguments + `}`)
	}
	oslo, rome := `"{\"city\":\"Oslo\"}"`, `"{\"city\":\"Rome\"}"`
	turns := []said{
		deltas("tool_calls", whole(`"index":0,"id":"a",`, `"{\"ci"`), whole(`"index":1,"id":"b",`, `"{\"city\":"`),
			call(`"index":0,"function":{"arguments":"ty\":\"Oslo\"}"}`), call(`"index":1,"function":{"arguments":"\"Rome\"}"}`)),
		deltas("stop", whole(`"index":0,"id":"a",`, oslo), whole(`"index":0,"id":"b",`, rome)),
		deltas("stop", whole(``, `{"city":"Oslo"}`), whole(``, `{"city":"Rome"}`)),
		deltas("stop", whole(`"index":0,"id":"a",`, oslo), whole(`"index":1,"id":"a",`, rome)),
		plainly(`{"choices":[{"message":{"tool_calls":[{"function":{"name":"get_weather","arguments":` + oslo + `}},{"function":{"name":"get_weather","arguments":` + rome + `}}]}}]}`),
	}
	m := newModel(t, append(turns, says("Done."))...)
	results := m.home(t).pipeline("p", agentWith("prompt: Go", weather(t))).start().agentOutput("{}").Get("toolResults")
	for i := range 2 * len(turns) {
		same(t, results.At(i).Get("result").Get("response").Get("city"), []string{`"Oslo"`, `"Rome"`}[i%2])
	}
	same(t, value.Int(results.Len()), fmt.Sprint(2*len(turns)))
}

func TestACrashRepeatsNoTurnAndKeepsItsReasoning(t *testing.T) {
	t.Parallel()
	reached, desk := make(chan struct{}, 1), newMock(t)
	m := newModel(t, deltas("tool_calls", `{"reasoning_content":"R","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"S3"}]}`,
		`{"tool_calls":[{"id":"c1","function":{"name":"get_weather","arguments":"{\"city\":\"Oslo\"}"},"extra_content":{"google":{"thought_signature":"S2"}}}]}`),
		hangs(reached), says("Done."))
	s := m.home(t).pipeline("p", agentWith("prompt: Go", fmt.Sprintf(cityTool, desk.url))).start()
	id := s.startRun("p", "{}")
	receive(t, desk.requests).reply(200, `{"temp":21}`)
	receive(t, reached)
	s.kill()
	s.start().await(id, "completed")
	asked := m.requests()
	if len(asked) != 3 || len(desk.requests) != 0 {
		t.Fatalf("%d model requests and %d further tool calls", len(asked), len(desk.requests))
	}
	same(t, asked[2], asked[1].JSON())
	same(t, asked[2].Get("messages").At(1), `{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function",
		"function":{"name":"get_weather","arguments":"{\"city\":\"Oslo\"}"},"extra_content":{"google":{"thought_signature":"S2"}}}],
		"reasoning_details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"S3"}],"reasoning_content":"R"}`)
}

func TestAResumedAgentGoesOnAfterItsLastTurn(t *testing.T) {
	t.Parallel()
	desk := newMock(t)
	m := newModel(t, callsTools("get_weather", `{"city":"Oslo"}`), refuses(400, "over quota"), says("Done."))
	s := m.home(t).pipeline("p", agentWith("prompt: Go", fmt.Sprintf(cityTool, desk.url))).start()
	id := s.startRun("p", "{}")
	receive(t, desk.requests).reply(200, `{"temp":21}`)
	s.await(id, "failed")
	s.await(s.api("POST /runs/"+id+"/resume", "").expect(201).json().Get("id").Text(), "completed")
	asked := m.requests()
	if len(asked) != 3 || len(desk.requests) != 0 {
		t.Fatalf("%d model requests and %d further tool calls", len(asked), len(desk.requests))
	}
	same(t, asked[2], asked[1].JSON())
}

func TestAToolsTroubleGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	const secret = `s3"cr/et+9x`
	echo := serveLocally(t, func(w http.ResponseWriter, req *http.Request) {
		w.WriteHeader(map[bool]int{true: 500, false: 200}[req.URL.Path == "/fail"])
		fmt.Fprint(w, req.Header.Get("X-Key"), " ", req.URL.RawQuery, " ", strings.Repeat("x", map[bool]int{true: 400 << 10}[req.URL.Path == "/big"]))
	})
	m := newModel(t, callsTools("no.such", `{}`, "get_weather", `{"city":`, "get_weather", `{"city":7}`, "get_weather", `{"city":"Oslo","url":"x"}`,
		"slow", ``, "echo", `{"path":"fail"}`, "echo", `{"path":"ok"}`, "echo", `{"path":"big"}`), says("Sorry."))
	s := m.home(t, "EMERALD_SECRET_KEY="+secret).pipeline("p", agentWith(`prompt: "Use {{secret.key}}"`, weather(t),
		`type: tool:http, label: Slow, timeout: 50ms, config: {url: "`+newMock(t).url+`"}`,
		`type: tool:http, config: {toolName: echo, url: "`+echo+`/{{args.path}}?k={{secret.key}}", headers: {X-Key: "{{secret.key}}"}, arguments: [{name: path}]}`)).start()
	run := s.await(s.startRun("p", "{}"), "completed")
	asked := m.requests()[1]
	for i, want := range []string{"there is no tool", "not one valid JSON object", "want string", "'url' not allowed", "timed out after 50ms", "500", "[REDACTED] k=[REDACTED]", "cut off"} {
		contains(t, toolResults(asked)[i], want)
	}
	if text := asked.JSON() + run.JSON() + s.log.String(); strings.Contains(text, "et+9x") || strings.Contains(text, "et%2B9x") {
		t.Fatal("the secret shows")
	}
}

func TestAToolWaitsForApprovalAcrossARestart(t *testing.T) {
	t.Parallel()
	m := newModel(t, callsTools("get_weather", `{"city":"Oslo"}`, "get_weather", `{"city":"Rome"}`, "t1", "{}"), says("Done."))
	// The run waits only once the second tool has timed out, which is longer than the first may take.
	s := m.home(t).pipeline("p", agentWith("prompt: Go", strings.Replace(weather(t), "config: {", "timeout: 2s, config: {requireApproval: true, ", 1),
		`type: tool:http, timeout: 2100ms, config: {url: "`+newMock(t).url+`"}`)).start()
	id := s.startRun("p", "{}")
	s.await(id, "waiting")
	s.kill()
	s = s.start()
	for _, approval := range s.api("GET /approvals", "").json().Get("items").Elements() {
		same(t, approval.Get("title"), `"Let the agent call get_weather?"`)
		s.api("POST /approvals/"+approval.Get("id").Text(), fmt.Sprintf(`{"approved":%t,"comment":"Not Rome"}`, strings.Contains(approval.Get("message").Text(), "Oslo"))).expect(204)
	}
	s.await(id, "completed")
	results := toolResults(m.requests()[1])
	contains(t, results[0], `"city":"Oslo"`)
	contains(t, results[1], "rejected", "Not Rome")
}

func TestBadAnswersAndLimitsFailTheNodeByName(t *testing.T) {
	t.Parallel()
	const schema = `outputSchema: {type: object, required: [n], properties: {n: {type: integer}}}`
	for want, c := range map[string]struct {
		config   string
		answer   said
		requests int
	}{
		"maxTurns: ":            {"maxTurns: 3", callsTools("none", "{}"), 3},
		"maxTotalTokens: 30":    {"maxTotalTokens: 20", callsTools("none", "{}"), 2},
		"max_tokens: ":          {"max_tokens: 5", deltas("length", `{"content":"Once"}`), 1},
		"outputSchema: ":        {schema, says(`{"n":"one"}`), 2},
		"answer is empty":       {"", deltas("stop"), 2},
		"too large":             {"", says(strings.Repeat("x", 5<<20)), 1},
		"is not valid JSON":     {"", streams(`{"choices":[`), 1},
		"check the base URL":    {"", plainly("<html>"), 1},
		"broke off":             {"maxRetries: 0", streams(`{"choices":[{"delta":{"content":"Half"}}]}`), 1},
		"broke off: overloaded": {"maxRetries: 1", streams(`{"error":{"message":"overloaded"}}`), 2},
		"HTTP 503: busy":        {"maxRetries: 2", refuses(503, "busy"), 3},
		"400: bad [REDACTED]":   {"", refuses(400, "bad "+modelKey), 1},
		"refused: No":           {"", deltas("stop", `{"refusal":"No"}`), 1},
	} {
		m := newModel(t, c.answer)
		h := m.home(t)
		_, stderr, code := h.run("run", h.write("p.yaml", agentWith("prompt: Go, "+c.config)))
		if contains(t, stderr, want); code != 1 || len(m.requests()) != c.requests {
			t.Errorf("%s: exit %d after %d requests", want, code, len(m.requests()))
		}
	}
}

func TestPromptBacksOffAndRepairsItsAnswer(t *testing.T) {
	t.Parallel()
	m := newModel(t, refuses(429, "slow down"), refuses(500, "oops"), says(`{"n":1.5}`), says("```json\n{\"n\": 9007199254740993}\n```"))
	yaml := strings.Replace(agentWith(`prompt: Count, outputSchema: {type: object, properties: {n: {type: integer}}}`), "llm:agent", "llm:prompt", 1)
	same(t, m.home(t).pipeline("p", yaml).start().agentOutput("{}").Get("structured"), `{"n":9007199254740993}`)
	contains(t, m.requests()[3].Get("messages").At(3).Get("content").Text(), "/n", "want integer")
}

func TestMemoryKeepsCallsWithTheirResults(t *testing.T) {
	t.Parallel()
	var script []said
	for range 6 {
		script = append(script, callsTools("get_weather", `{"city":"Oslo"}`, "get_weather", `{"city":"Rome"}`), says("Mild."), says("Again."))
	}
	m := newModel(t, script...)
	yaml := agentWith(`prompt: "{{input.message}}", memoryKey: "{{input.conversation}}", memoryWindow: "{{input.conversation}}"`, weather(t))
	s := m.home(t).pipeline("p", strings.Replace(yaml, "trigger:manual", "trigger:chat", 1)).start()
	for i, want := range []int{1, 3, 3, 3, 6, 6} {
		for range 2 {
			s.agentOutput(fmt.Sprintf(`{"message":"Weather?","conversation":"%d"}`, i+1))
		}
		if asked := m.requests(); asked[3*i].Get("messages").Len() != 1 || asked[3*i+2].Get("messages").Len() != want {
			t.Errorf("a window of %d gave %s", i+1, asked[3*i+2].Get("messages"))
		}
	}
	s.api("POST /pipelines/p/runs", `{"input":{}}`).expect(422)
}

func TestAgentUsesPluginsSubPipelinesSkillsAndMCPServers(t *testing.T) {
	t.Parallel()
	shop := serveLocally(t, func(w http.ResponseWriter, req *http.Request) { plainly(`{"path":"`+req.URL.Path+`"}`)(w, req) })
	m := newModel(t,
		callsTools("look_up", `{"path":"orders/17"}`, "double", `{"n":21}`, "load_skill", `{"name":"tidy"}`, "read_skill_file", `{"name":"tidy","file":"more.md"}`,
			"mcp_kit_main_toggle-simulated-logging", `{}`),
		callsTools("mcp_kit_main_toggle-simulated-logging", `{}`), says("Done."))
	h := m.home(t).plugin("sample-request-kit", "examples/plugins/sample-request-kit").pipeline("p", agentWith("prompt: Go, enableSkills: true",
		`type: "tool:plugin/sample-request-kit/lookup_tool", config: {baseUrl: "`+shop+`", purpose: "Reads {{input.shop}}"}`,
		`type: tool:pipeline_run, config: {toolName: double, pipelineId: sub, arguments: [{name: n, type: integer}]}`,
		`type: tool:mcp, config: {server: kit.main}`,
	)).pipeline("sub", `{nodes: [{id: a, type: trigger:manual}, {id: b, type: logic:return, config: {value: "{{input.n + input.arguments.n}}"}}], edges: [{from: a, to: b}]}`)
	h.write(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up.\n---\nSweep first.")
	h.write(".agents/skills/tidy/more.md", "Then mop.")
	h.write(".agents/plugins/kit/plugin.json", `{"$schema":"https://agent-plugins.org/schemas/1.0.0/plugin.schema.json","name":"kit"}`)
	h.write(".agents/plugins/kit/mcp.json", fmt.Sprintf(`{"$schema":"https://agent-plugins.org/schemas/1.0.0/mcp.schema.json",
		"mcpServers":{"main":{"type":"stdio","command":"node","args":[%q,"stdio"]}}}`, mcpFixture(t, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")))
	if _, stderr, code := h.run("run", "pipelines/p.yaml", "--input", `{"shop":"the shop"}`); code != 0 {
		t.Fatal(stderr)
	}
	asked := m.requests()
	contains(t, asked[0].JSON(), "Reads the shop", "tidy: Tidies up.")
	// The second toggle stops what the first started only if they share a session.
	for i, want := range []string{"/orders/17", `"return_value":42`, "Sweep first.", "Then mop.", "Started", "Stopped"} {
		contains(t, toolResults(asked[2])[i], want)
	}
}

func TestPipelineToolsWriteDraftsOnly(t *testing.T) {
	t.Parallel()
	m := newModel(t, callsTools("create", `{"name":"Made","nodes":[{"id":"a","type":"trigger:manual"}]}`),
		callsTools("update", `{"pipelineId":"p","nodes":[],"edges":[]}`, "delete", `{"pipelineId":"p"}`, "list", `{"pipelineName":"made","includeDefinition":true}`),
		callsTools("delete", `{"pipelineName":"Made"}`), says("Done."))
	var tools []string
	for _, verb := range []string{"create", "update", "delete", "list"} {
		tools = append(tools, "type: tool:pipeline_"+verb+", label: "+verb)
	}
	s := m.home(t).pipeline("p", agentWith("prompt: Go", tools...)).start()
	results := s.agentOutput("{}").Get("toolResults")
	for i, want := range []string{`"status":"draft"`, "has no trigger", "only a person can delete", `"count":1`, `"status":"deleted"`} {
		contains(t, results.At(i).JSON(), want)
	}
	s.api("GET /pipelines/made", "").expect(404)
	same(t, s.agentOutput("{}").Get("content"), `"Done."`)
}

func TestPluginActionsAreToolsToo(t *testing.T) {
	t.Parallel()
	shop := serveLocally(t, func(w http.ResponseWriter, req *http.Request) { plainly(`{"path":"`+req.URL.Path+`"}`)(w, req) })
	m := newModel(t, callsTools("send", `{"id":17}`, "t1", `{}`), says("Done."))
	s := m.home(t).plugin("sample-request-kit", "examples/plugins/sample-request-kit").plugin("original", "internal/plugins/testdata/original").
		pipeline("p", agentWith("prompt: Go",
			`type: "tool:plugin/sample-request-kit/send_request", config: {toolName: send, url: "`+shop+`/orders/{{args.id}}", arguments: [{name: id, type: integer}]}`,
			`type: "tool:plugin/original/panic", config: {any: 1}`)).start()
	results := s.agentOutput("{}").Get("toolResults")
	contains(t, results.At(0).Get("result").JSON(), "/orders/17")
	contains(t, results.At(1).Get("error").Text(), "plugin")
}

func TestEachToolIsReachedUnderItsAdaptedName(t *testing.T) {
	t.Parallel()
	names := []string{"files.read", "files_read", "My Tool", "http:request", strings.Repeat("long", 20)}
	tools := mcp.NewServer(&mcp.Implementation{Name: "odd"}, nil)
	for _, name := range names {
		tools.AddTool(&mcp.Tool{Name: name, Description: name, InputSchema: json.RawMessage(`{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object",
			"additionalProperties":false,"properties":{"to":{"$ref":"#/$defs/to"}},"required":["to"],"$defs":{"to":{"type":"string"}}}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name}}}, nil
			})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil)
	var m *model
	callsAll := func(w http.ResponseWriter, req *http.Request) {
		var calls []string
		for _, tool := range m.requests()[0].Get("tools").Elements() {
			calls = append(calls, tool.Get("function").Get("name").Text(), `{"to":"x"}`)
		}
		callsTools(calls...)(w, req)
	}
	reached := make(chan struct{}, 1)
	m = newModel(t, append(slices.Repeat([]said{callsAll, says("Done."), callsAll, hangs(reached)}, 10), says("Done."))...)
	h := m.home(t).pipeline("p", agentWith("prompt: Go", `type: tool:mcp, config: {server: kit.main}`))
	h.write(".agents/plugins/kit/plugin.json", `{"$schema":"https://agent-plugins.org/schemas/1.0.0/plugin.schema.json","name":"kit"}`)
	h.write(".agents/plugins/kit/mcp.json", `{"$schema":"https://agent-plugins.org/schemas/1.0.0/mcp.schema.json",
		"mcpServers":{"main":{"type":"streamable-http","url":"`+serveLocally(t, handler.ServeHTTP)+`"}}}`)
	s := h.start()
	for range 10 {
		results, offered := s.agentOutput("{}").Get("toolResults"), m.requests()[0].Get("tools")
		for i := range names {
			function := offered.At(i).Get("function")
			same(t, function.Get("parameters").Get("required"), `["to"]`)
			same(t, results.At(i).Get("result").Get("result"), function.Get("description").JSON())
		}
		id := s.startRun("p", "{}")
		receive(t, reached)
		s.api("POST /runs/"+id+"/cancel", "").expect(200)
		s.await(id, "cancelled")
	}
	if open := slices.Collect(tools.Sessions()); len(open) != 1 {
		t.Fatalf("%d sessions are open after 20 runs, not the one that runs share", len(open))
	}
}
