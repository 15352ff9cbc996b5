package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
)

func TestFirstStartPrintsAOneTimeLink(t *testing.T) {
	t.Parallel()
	s := newHome(t, "EMERALD_ADMIN_TOKEN=").start()
	token := s.awaitLog(regexp.MustCompile(regexp.QuoteMeta(s.url) + `/setup\?token=(\w+)`))[1]
	setup := func(token, password string) reply {
		return s.send("POST /api/v1/setup", fmt.Sprintf(`{"token":%q,"username":"admin","password":%q}`, token, password))
	}
	s.send("POST /api/v1/session", `{"username":"admin","password":"admin"}`).expect(401)
	setup("", "long enough now").expect(403)
	setup(token, "short").expect(422)
	setCookie := setup(token, "long enough now").expect(200).header.Get("Set-Cookie")
	contains(t, setCookie, "HttpOnly", "SameSite=Lax")
	setup(token, "another password").expect(403)

	cookie, _, _ := strings.Cut(setCookie, ";")
	s.send("POST /api/v1/tokens", `{"name":"ci"}`, "Cookie", cookie, "Origin", "https://other.example").expect(403)
	made := s.send("POST /api/v1/tokens", `{"name":"ci"}`, "Cookie", cookie).expect(201).json()
	bearer := []string{"Authorization", "Bearer " + made.Get("secret").Text()}
	s.send("DELETE /api/v1/session", "", "Cookie", cookie).expect(204)
	s.send("GET /api/v1/pipelines", "", "Cookie", cookie).expect(401)

	s.stop()
	if s = s.start(); strings.Contains(s.log.String(), "/setup") || strings.Contains(s.dataFiles(), made.Get("secret").Text()) {
		t.Fatal("the link was printed again, or the token is stored as it is")
	}
	s.send("POST /api/v1/session", `{"username":"Admin","password":"long enough now"}`).expect(200)
	s.send("DELETE /api/v1/tokens/"+made.Get("id").Text(), "", bearer...).expect(204)
	s.send("GET /api/v1/tokens", "", bearer...).expect(401)
	for range 10 {
		s.send("POST /api/v1/session", `{"username":"admin","password":"a guess"}`).expect(401)
	}
	s.send("POST /api/v1/session", `{"username":"admin","password":"a guess"}`).expect(429)
}

func TestEveryDescribedRouteIsClosedToStrangers(t *testing.T) {
	t.Parallel()
	s := newHome(t).start()
	var open []string
	for path, methods := range s.api("GET /openapi.json", "").expect(200).json().Get("paths").Members() {
		for method := range methods.Members() {
			route := strings.ToUpper(method) + " /api/v1" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")
			if answer := s.send(route, "", "Authorization", "Bearer wrong"); answer.status != 401 {
				open = append(open, method+" "+path)
			} else if answer.header.Get("Content-Type") != "application/problem+json" {
				t.Errorf("%s answered with %v", route, answer.header)
			}
		}
	}
	same(t, value.Strings(open), `["delete /session","get /session","post /session","post /setup"]`)
}

func TestOnlyAValidPublishedRevisionAnswers(t *testing.T) {
	t.Parallel()
	s := newHome(t).pipeline("other", hookPipeline("path: 'taken/:a'", "")).start()
	draft := func(path, reply string, version int) reply {
		return s.api("PUT /pipelines/my-hook", fmt.Sprintf(`{"document":%s,"version":%d}`, s.document(hookPipeline("path: "+path, reply)), version))
	}
	publish := func(version int) reply {
		return s.api("POST /pipelines/my-hook/publish", fmt.Sprintf(`{"version":%d}`, version))
	}
	refused := s.api("POST /pipelines", `{"document":{"name":"My hook","node":[],"edges":[{"from":"a","to":"b"}]}}`).expect(422)
	contains(t, refused.text, `did you mean \"nodes\"`, `there is no node \"a\"`)
	same(t, s.api("POST /pipelines", `{"document":{"name":"My hook"}}`).expect(201).json().Get("id"), `"my-hook"`)
	same(t, s.api("POST /pipelines", `{"document":{"name":"My hook"}}`).expect(201).json().Get("id"), `"my-hook-2"`)

	contains(t, draft("mine", `value: "{{1 +}}"`, 1).expect(200).text, `"node":"reply","field":"value"`)
	contains(t, publish(2).expect(422).text, `"node":"reply","field":"value"`)
	draft("'taken/:b'", "value: 1", 2).expect(200)
	contains(t, publish(3).expect(422).text, `already answered by the node \"hook\" of the pipeline \"other\"`)
	draft("mine", "value: 1", 2).expect(409)
	draft("mine", "value: 1", 3).expect(200)
	s.send("POST /webhook/mine", "{}").expect(404)
	publish(3).expect(409)
	publish(4).expect(200)
	draft("mine", "value: 2", 4).expect(200)
	first := s.send("POST /webhook/mine", "{}").expect(200)
	same(t, first.json(), "1")
	publish(5).expect(200)
	same(t, s.send("POST /webhook/mine", "{}").json(), "2")

	s.api("DELETE /pipelines/my-hook", "").expect(204)
	s.send("POST /webhook/mine", "{}").expect(404)
	contains(t, s.api("GET /runs/"+first.runID()+"/document", "").expect(200).text, `"value":1`)
}

func TestRunsAreListedNewestFirstInPages(t *testing.T) {
	t.Parallel()
	s := newHome(t).pipeline("a", hookPipeline("path: a", `value: "{{body.n}}"`)).pipeline("b", hookPipeline("path: b", "")).start()
	var ids []string
	for _, body := range []string{`{"n":1}`, `{}`, `{"n":3}`} {
		ids = append(ids, s.send("POST /webhook/a", body).runID())
	}
	s.send("POST /webhook/b", "{}")
	page := s.api("GET /runs?pipeline=a&limit=2", "").expect(200).json()
	rest := s.api("GET /runs?pipeline=a&limit=2&cursor="+page.Get("next").Text(), "").expect(200).json()
	same(t, value.Array(page.Get("items").At(0).Get("id"), page.Get("items").At(1).Get("id"), rest.Get("items").At(0).Get("id"), rest.Get("next")),
		fmt.Sprintf("[%q,%q,%q,null]", ids[2], ids[1], ids[0]))
	if failed := s.runs("status=failed"); len(failed) != 1 || failed[0].Get("id").Text() != ids[1] {
		t.Fatalf("the failed runs are %s", failed)
	}
	s.api("GET /runs?status=banana", "").expect(422)
	s.api("GET /runs/nonsense!", "").expect(404)
}

func TestPipelineFilesNeverOverwriteAnUnpublishedDraft(t *testing.T) {
	t.Parallel()
	s := newHome(t).pipeline("p", hookPipeline("path: p", "value: 1")).start()
	s.api("PUT /pipelines/p", `{"version":1,"document":`+s.document(hookPipeline("path: p", "value: edited"))+`}`).expect(200)
	s.stop()
	s = s.pipeline("p", hookPipeline("path: p", "value: 2")).start()
	same(t, s.send("POST /webhook/p", "{}").json(), "2")
	contains(t, s.api("GET /pipelines/p", "").text, "edited", `"published":2`, `"changed":true`)
	s.stop()

	s.pipeline("p", hookPipeline("path: p", "value: 3")).pipeline("broken", "nodes: [{id: a, type: nope}]")
	_, stderr, code := s.run("server", "--port", "0", "--pipelines", "pipelines")
	contains(t, fmt.Sprint(code, " ", stderr), "2 ", `broken.yaml: line 1: node "a": type: unknown node type`)
	s.write("pipelines/broken.yaml", hookPipeline("path: mended", ""))
	contains(t, s.pipeline("p", hookPipeline("path: p", "value: 2")).start().api("GET /pipelines/p", "").text, `"published":2`)
}
