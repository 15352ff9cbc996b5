package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestProvidersKeepTheirKeysToThemselves(t *testing.T) {
	t.Parallel()
	m := newModel(t, says("OK"))
	s := newHome(t).start()
	form := func(more string) string {
		return `{"type":"openai","base_url":"` + m.url + `","model":"m1"` + more + `}`
	}
	same(t, s.api("POST /providers/main/test", form(`,"api_key":"a-wrong-key"`)).json(),
		`{"ok":false,"error":"the provider main: HTTP 401: incorrect key: Bearer [REDACTED]","models":[]}`)
	s.api("PUT /providers/main", form(`,"api_key":" `+modelKey+`\n"`)).expect(204)
	s.api("PUT /providers/main", form("")).expect(204)
	contains(t, s.api("PUT /providers/main", `{"type":"openai","base_url":"`+newMock(t).url+`"}`).expect(422).text, "enter the key again")
	s.api("PUT /providers/other", `{"type":"custom"}`).expect(422)
	s.kill()
	s = s.start()
	same(t, s.api("GET /providers", "").json().Get("items"),
		`[{"name":"main","type":"openai","base_url":"`+m.url+`/v1","model":"m1","has_key":true,"default":true,"source":"stored"}]`)
	same(t, s.api("POST /providers/main/test", "").json(), `{"ok":true,"models":["m1","m2"]}`)
	contains(t, m.requests()[0].JSON(), `"max_completion_tokens":16`)
	same(t, s.api("GET /providers/main/models", "").json(), `{"items":["m1","m2"]}`)
	contains(t, s.api("POST /node-lookup", `{"type":"llm:agent","field":"model","config":{}}`).text, `"value":"m2"`)
	s.api("DELETE /providers/main", "").expect(204)
	s.api("DELETE /providers/main", "").expect(404)
}

func TestAnthropicGetsItsThinkingBackAfterARestart(t *testing.T) {
	t.Parallel()
	block := func(index int, start string, parts ...string) []string {
		events := []string{fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start)}
		for _, part := range parts {
			events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, part))
		}
		return events
	}
	events := []string{`{"type":"message_start","message":{"usage":{"input_tokens":7,"cache_read_input_tokens":3,"output_tokens":1}}}`, `{"type":"ping"}`}
	events = append(events, block(0, `{"type":"thinking","thinking":""}`, `{"type":"signature_delta","signature":"S1"}`)...)
	events = append(events, block(1, `{"type":"text","text":""}`)...)
	events = append(events, block(2, `{"type":"tool_use","id":"u1","name":"get_weather","input":{}}`,
		`{"type":"input_json_delta","partial_json":"{\"ci"}`, `{"type":"input_json_delta","partial_json":"ty\":\"Oslo\"}"}`)...)
	events = append(events, block(3, `{"type":"tool_use","id":"u2","name":"get_weather","input":{}}`)...)
	events = append(events, `{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":5}}`, `{"type":"message_stop"}`)
	reached := make(chan struct{}, 1)
	m := newModel(t, refuses(529, "overloaded"), streams(events...), hangs(reached),
		plainly(`{"content":[{"type":"text","text":"Mild."}],"stop_reason":"end_turn","usage":{"input_tokens":20,"output_tokens":2}}`))
	s := newHome(t, "ANTHROPIC_API_KEY=other", "ANTHROPIC_AUTH_TOKEN=other").
		pipeline("p", agentWith("providerId: claude, prompt: Go, system: Be brief., temperature: 0", weather(t))).start()
	s.api("PUT /providers/claude", `{"type":"anthropic","base_url":"`+m.url+`/v1/","model":"m1","api_key":"`+modelKey+`"}`).expect(204)
	id := s.startRun("p", "{}")
	receive(t, reached)
	s.kill()
	run := s.start().await(id, "completed")
	same(t, step(run, "agent").Get("output").Get("usage"), `{"prompt_tokens":30,"completion_tokens":7,"total_tokens":37}`)
	last := m.requests()[3]
	same(t, last.Get("messages").At(1).Get("content"), `[{"type":"thinking","thinking":"","signature":"S1"},
		{"type":"tool_use","id":"u1","name":"get_weather","input":{"city":"Oslo"}},{"type":"tool_use","id":"u2","name":"get_weather","input":{}}]`)
	if contains(t, last.JSON(), `"temperature":0,`, `"system":"Be brief."`, `"is_error":true`); strings.Contains(run.JSON(), modelKey) {
		t.Fatal("the key shows")
	}
}
