package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
)

const modelKey = "sk-the-key-of-the-mock"

// model is a loopback provider of both dialects. It refuses what their
// documentation refuses, and answers the rest from a script.
type model struct {
	url string
	mu  sync.Mutex
	// asked holds the requests that were accepted.
	asked []value.Value
}

// said writes one response.
type said func(http.ResponseWriter, *http.Request)

// newModel answers each request with the next entry, and from then on with the last.
func newModel(t *testing.T, script ...said) *model {
	m := &model{}
	m.url = serveLocally(t, func(w http.ResponseWriter, req *http.Request) {
		if key := req.Header.Get("Authorization"); key != "Bearer "+modelKey {
			refuses(401, "incorrect key: "+key)(w, req)
			return
		} else if req.URL.Path == "/v1/models" {
			plainly(`{"data":[{"id":"m2"},{"id":"m1"}]}`)(w, req)
			return
		}
		text, _ := io.ReadAll(req.Body)
		body, err := value.Parse(text)
		if check := map[string]func(value.Value) error{"/v1/chat/completions": checkOpenAI, "/v1/messages": checkAnthropic}[req.URL.Path]; check == nil {
			err = errors.New("no such route")
		} else if req.URL.Path == "/v1/messages" && req.Header.Get("Anthropic-Version") == "" {
			err = errors.New("anthropic-version is required")
		} else if err == nil {
			err = check(body)
		}
		if err != nil {
			t.Errorf("the model refused a request: %v\n%.3000s", err, text)
			refuses(400, err.Error())(w, req)
			return
		}
		m.mu.Lock()
		next := script[min(len(m.asked), len(script)-1)]
		m.asked = append(m.asked, body)
		m.mu.Unlock()
		next(w, req)
	})
	return m
}

func (m *model) requests() []value.Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.asked)
}

func (m *model) home(t *testing.T, env ...string) *home {
	return newHome(t, append(env, "EMERALD_LLM_BASE_URL="+m.url+"/v1", "EMERALD_LLM_MODEL=m1", "EMERALD_LLM_API_KEY="+modelKey)...)
}

var modelToolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func checkTools(tools []value.Value, schemaKey string, refused ...string) error {
	var names []string
	for _, tool := range tools {
		name, schema := tool.Get("name").Text(), tool.Get(schemaKey)
		if !modelToolName.MatchString(name) || slices.Contains(names, name) || schema.Get("type").Text() != "object" {
			return fmt.Errorf("the tool %q is invalid", name)
		}
		for _, key := range refused {
			if strings.Contains(schema.JSON(), `"`+key+`"`) {
				return fmt.Errorf("the tool %q has %s", name, key)
			}
		}
		names = append(names, name)
	}
	return nil
}

func checkOpenAI(body value.Value) error {
	var open []string
	for _, m := range body.Get("messages").Elements() {
		if m.Get("role").Text() == "tool" {
			i := slices.Index(open, m.Get("tool_call_id").Text())
			if i < 0 || m.Get("content").Kind() != value.KindString {
				return errors.New("a tool message must answer a call, with text")
			}
			open = slices.Delete(open, i, i+1)
			continue
		} else if len(open) > 0 || m.Get("content").Text() == "" && m.Get("tool_calls").Len() == 0 {
			return errors.New("a call has no result, or a message is empty")
		}
		for _, call := range m.Get("tool_calls").Elements() {
			id, function := call.Get("id").Text(), call.Get("function")
			_, err := value.Parse([]byte(function.Get("arguments").Text()))
			if err != nil || id == "" || slices.Contains(open, id) || function.Get("arguments").Kind() != value.KindString || !modelToolName.MatchString(function.Get("name").Text()) {
				return fmt.Errorf("the call %s is invalid", call)
			}
			open = append(open, id)
		}
	}
	if len(open) > 0 || body.Get("model").Text() == "" || body.Get("tools").JSON() == "[]" {
		return errors.New("a call has no result, the model is missing, or the tools are empty")
	}
	var tools []value.Value
	for _, tool := range body.Get("tools").Elements() {
		tools = append(tools, tool.Get("function"))
	}
	return checkTools(tools, "parameters", "$schema", "$ref", "$defs", "additionalProperties")
}

func checkAnthropic(body value.Value) error {
	var open []string
	for i, m := range body.Get("messages").Elements() {
		if m.Get("role").Text() != []string{"user", "assistant"}[i%2] || m.Get("content").Len() == 0 {
			return errors.New("roles must alternate, and no message may be empty")
		}
		for _, block := range m.Get("content").Elements() {
			switch kind := block.Get("type").Text(); {
			case kind == "tool_result" && slices.Contains(open, block.Get("tool_use_id").Text()):
				open = slices.DeleteFunc(open, func(id string) bool { return id == block.Get("tool_use_id").Text() })
			case kind == "tool_use" && block.Get("input").Kind() == value.KindObject && modelToolName.MatchString(block.Get("id").Text()):
				open = append(open, block.Get("id").Text())
			case kind == "text" && strings.TrimSpace(block.Get("text").Text()) != "" && (i%2 == 1 || len(open) == 0):
			case kind == "thinking" && block.Get("signature").Text() != "" && block.Get("thinking").Kind() == value.KindString:
			default:
				return fmt.Errorf("the block %s is invalid here", block)
			}
		}
		if i%2 == 0 && len(open) > 0 {
			return errors.New("a tool_use has no tool_result")
		}
	}
	if body.Get("max_tokens").IsZero() || !body.Get("stream_options").IsZero() {
		return errors.New("max_tokens is required, and extra inputs are not permitted")
	}
	return checkTools(body.Get("tools").List(), "input_schema")
}

func refuses(status int, message string) said {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, message)
	}
}

func plainly(body string) said {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}

func streams(events ...string) said {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
	}
}

// deltas streams a turn of Chat Completions that uses 15 tokens.
func deltas(finish string, parts ...string) said {
	var events []string
	for _, part := range parts {
		events = append(events, `{"choices":[{"index":0,"delta":`+part+`}]}`)
	}
	return streams(append(events, `{"choices":[{"index":0,"delta":{},"finish_reason":"`+finish+`"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}`, "[DONE]")...)
}

func says(text string) said { return deltas("stop", `{"content":`+value.String(text).JSON()+`}`) }

// callsTools takes names and arguments in turn.
func callsTools(calls ...string) said {
	var parts []string
	for i := 0; i < len(calls); i += 2 {
		parts = append(parts, fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":"c%d","function":{"name":%q,"arguments":%s}}]}`, i/2, i/2+1, calls[i], value.String(calls[i+1])))
	}
	return deltas("tool_calls", parts...)
}

// hangs reports that it was reached, and never answers.
func hangs(reached chan<- struct{}) said {
	return func(_ http.ResponseWriter, req *http.Request) {
		reached <- struct{}{}
		<-req.Context().Done()
	}
}

// toolResults lists what a request shows the model of its tools.
func toolResults(request value.Value) (results []string) {
	for _, m := range request.Get("messages").Elements() {
		if m.Get("role").Text() == "tool" {
			results = append(results, m.Get("content").Text())
		}
	}
	return results
}

// agentWith is a pipeline of one agent, with tools whose ids are t0, t1 and so on.
func agentWith(config string, tools ...string) string {
	nodes, edges := "", ""
	for i, tool := range tools {
		nodes += fmt.Sprintf("  - {id: t%d, %s}\n", i, tool)
		edges += fmt.Sprintf("  - {from: agent, pin: tool, to: t%d}\n", i)
	}
	return "nodes:\n  - {id: start, type: trigger:manual}\n  - {id: agent, type: llm:agent, config: {" + config + "}}\n" + nodes +
		"edges:\n  - {from: start, to: agent}\n" + edges
}

// agentOutput runs the pipeline p to its end.
func (s *server) agentOutput(input string) value.Value {
	s.t.Helper()
	return step(s.await(s.startRun("p", input), "completed"), "agent").Get("output")
}
