//go:build unix

package plugins

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

const examples = "../../examples/plugins/"

func withExample(t *testing.T, name string) *rig {
	manifest, err := os.ReadFile(examples + name + "/plugin.json")
	must(t, err)
	return newRig(t).write(name+"/plugin.json", string(manifest)).link(name+"/bin/"+name, built(t, name)).open()
}

// mirror answers with what it was asked, and the status in the query.
func mirror(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if status, err := strconv.Atoi(request.URL.Query().Get("status")); err == nil {
			w.WriteHeader(status)
		}
		body, _ := io.ReadAll(request.Body)
		fmt.Fprintf(w, `[9007199254740993, %q]`, fmt.Sprint(request.Method, " ", request.RequestURI, " ", request.Header.Get("Authorization"), string(body)))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestHelloHTTPBranchesOnTheStatus(t *testing.T) {
	r, url := withExample(t, "hello-http"), mirror(t)
	const fetch = "action:plugin/hello-http/fetch_json"
	outcome := r.run(fetch, `{"url":"`+url+`/a","bearerToken":"t0ken"}`, `{}`)
	same(t, outcome.Pins, "[success]")
	same(t, outcome.Output, `{"body":[9007199254740993,"GET /a Bearer t0ken"],"matches":{"error":false,"success":true},`+
		`"source":"hello-http","status":"200 OK","status_code":200}`)
	same(t, r.run(fetch, `{"url":"`+url+`/?status=404","method":"POST"}`, `{}`).Pins, "[error]")
	node := r.node(fetch)
	same(t, node.Validate(t.Context(), node.Defaults), "[{url url is required false}]")
}

func TestRequestKitSendsAndLooksUp(t *testing.T) {
	r, url := withExample(t, "sample-request-kit"), mirror(t)
	for status, pin := range map[int]string{201: "[success]", 404: "[client_error]", 503: "[server_error]"} {
		outcome := r.run("action:plugin/sample-request-kit/send_request",
			fmt.Sprintf(`{"url":"%s/?status=%d","method":"PUT","headers":{"Authorization":"key:"},"body":"hi"}`, url, status), `{}`)
		same(t, outcome.Pins, pin)
		same(t, outcome.Output.Get("body").At(1).Text(), fmt.Sprintf("PUT /?status=%d key:hi", status))
	}
	tool, call := r.node("tool:plugin/sample-request-kit/lookup_tool").Tool, newCall(`{"baseUrl":"`+url+`/api","bearerToken":"t"}`, `{}`)
	definition, err := tool.Define(t.Context(), call, "the shop")
	must(t, err)
	same(t, []any{definition[0].Name, definition[0].Description}, "[look_up Reads a resource from the shop.]")
	result, err := tool.Call(t.Context(), call, "look_up", value.MustParse(`{"path":"/orders/a b?c"}`))
	must(t, err)
	same(t, result.Get("body").At(1).Text(), "GET /api/orders/a%20b%3Fc Bearer t")
	_, err = tool.Call(t.Context(), call, "look_up", value.MustParse(`{"path":"../admin"}`))
	holds(t, err, `must not hold ".."`)
}

func TestTriggerKitCounts(t *testing.T) {
	r := withExample(t, "sample-trigger-kit")
	const heartbeat = "trigger:plugin/sample-trigger-kit/heartbeat"
	holds(t, r.node(heartbeat).Validate(t.Context(), value.MustParse(`{"intervalSeconds":0}`)), "must be from")
	events := r.subscribe(Subscription{ID: "s", NodeType: heartbeat, Config: value.MustParse(`{"message":"hi","intervalSeconds":0.02}`)})
	for sequence := 1; sequence <= 3; sequence++ {
		event := next(t, events)
		same(t, []any{event.Get("message"), event.Get("sequence")}, []any{`"hi"`, sequence})
		_, err := time.Parse(time.RFC3339, event.Get("fired_at").Text())
		must(t, err)
	}
}

func TestTutorialShowsTheExampleAsItIs(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		must(t, err)
		return string(text)
	}
	tutorial := read("../../docs/plugin-tutorial.md")
	first := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(tutorial)[1]
	}
	same(t, first("json"), read(examples+"hello-http/plugin.json"))
	same(t, first("go"), read(examples+"hello-http/main.go"))
}
