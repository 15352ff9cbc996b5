package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
)

func mcpFixture(t *testing.T, name string) string {
	path, err := filepath.Abs("../testdata/mcp/" + name)
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatal("run npm ci in testdata/mcp: ", err)
	}
	return path
}

const offeredPipeline = `
description: Adds one.
nodes:
  - {id: start, type: trigger:manual, config: {mcpTool: true, inputs: [{name: n, type: integer, required: true, description: A count}]}}
  - {id: reply, type: logic:return, config: {value: {sum: "{{input.n + 1}}", key: "{{secret.key}}"}}}
edges: [{from: start, to: reply}]`

func TestOfficialClientCallsPipelinesAndEditsDrafts(t *testing.T) {
	t.Parallel()
	s := newHome(t, "EMERALD_SECRET_KEY=the-secret").pipeline("add.one", offeredPipeline).
		pipeline("private", `nodes: [{id: start, type: trigger:manual}]`).
		pipeline("broken", `{nodes: [{id: a, type: trigger:manual, config: {mcpTool: true, toolName: fails}}, {id: b, type: logic:return, config: {value: "{{input.nope}}"}}], edges: [{from: a, to: b}]}`).start()
	draft := value.String("id: made\n" + offeredPipeline).JSON()
	steps := [][2]string{
		{`["add_one",{"n":41}]`, `"structuredContent":{"sum":42,"key":"[REDACTED]"}`},
		{`["add_one",{"n":"x"}]`, `want integer"}],"isError":true`},
		{`["fails",{}]`, `"isError":true`},
		{`["emerald_list_nodes",{}]`, `"type":"tool:http"`},
		{`["emerald_list_nodes",{"types":["llm:agent"]}]`, `"name":"maxTurns"`},
		{`["emerald_validate_pipeline",{"document":"nodes:\n  - {id: a, type: trigger:manuel}"}]`, `"line":2`},
		{`["emerald_save_draft",{"document":` + draft + `}]`, `"id":"made","version":1`},
		{`["emerald_save_draft",{"document":` + draft + `}]`, `already a pipeline`},
		{`["emerald_save_draft",{"version":1,"document":` + strings.Replace(draft, "+ 1", "+ 2", 1) + `}]`, `"version":2`},
		{`["emerald_run_pipeline",{"id":"made","input":{"n":1}}]`, `"result":{"sum":3,`},
		{`["emerald_run_pipeline",{"id":"made","published":true}]`, `no published pipeline`},
	}
	var calls []string
	for _, step := range steps {
		calls = append(calls, step[0])
	}
	out, err := exec.CommandContext(t.Context(), "node", "testdata/mcp-client.mjs", mcpFixture(t, "package.json"), s.url+"/mcp", adminToken, "["+strings.Join(calls, ",")+"]").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	seen := value.MustParse(string(out))
	for i, step := range steps {
		contains(t, seen.Get("results").At(i).JSON(), step[1])
	}
	if contains(t, seen.Get("tools").JSON(), `"description":"Adds one."`, `"required":["n"]`); strings.Contains(seen.Get("tools").JSON(), "private") {
		t.Fatal("a pipeline that did not opt in is a tool")
	}

	const call, accept = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add_one","arguments":{"n":9007199254740992}}}`, "application/json, text/event-stream"
	contains(t, s.send("POST /mcp", call, "Accept", accept, "Authorization", "Bearer "+adminToken).expect(200).text, `{"sum":9007199254740993,`)
	s.send("POST /mcp", call, "Accept", accept).expect(401)
	s.send("POST /mcp", call, "Accept", accept, "Cookie", "emerald_session="+adminToken).expect(401)
}
