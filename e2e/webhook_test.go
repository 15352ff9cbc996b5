package e2e

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func hookPipeline(config, reply string) string {
	return `{nodes: [{id: hook, type: "trigger:webhook", config: {` + config + `}}, {id: reply, type: "logic:return", config: {` + reply + `}}],
		edges: [{from: hook, to: reply}]}`
}

func TestWebhookReadsEachKindOfRequest(t *testing.T) {
	t.Parallel()
	s := newHome(t, "EMERALD_MAX_BODY_MB=1").
		pipeline("any", hookPipeline(`path: "/orders/:id/{part}", method: any`, `value: ["{{params}}", "{{query}}", "{{body}}"]`)).
		pipeline("exact", hookPipeline("path: orders/new/line", "value: literal")).start()
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json; charset=utf-8", "\uFEFF{ \"a\": 1.0 }", `{"a":1.0}`},
		{"application/x-www-form-urlencoded", "z=1&a=x+y&z=%C3%A9", `{"z":["1","é"],"a":"x y"}`},
		{"application/x-www-form-urlencoded", `{"sent":"by curl -d"}`, `{"sent":"by curl -d"}`},
		{"text/plain; charset=iso-8859-1", " caf\xe9\n", `"café"`},
		{"application/json", "", `null`},
	} {
		got := s.send("PUT /webhook/orders/a%2Fb/7/?t=1&t=2&q=", c.body, "Content-Type", c.contentType).expect(200).json()
		same(t, got, `[{"id":"a/b","part":"7"},{"t":["1","2"],"q":""},`+c.want+`]`)
	}
	same(t, s.send("POST /webhook/orders/new/line", "{}").json(), `"literal"`)
	const echoed = `{"total":11234,"note":"latest"}`
	short := s.send("PUT /webhook/orders/1/2", echoed, "X-Api-Key", "test", "Authorization", "Bearer 1234")
	same(t, short.json().At(2), echoed)
	contains(t, s.api("GET /runs/"+short.runID(), "").text, `"Authorization":"[REDACTED]"`, `"X-Api-Key":"[REDACTED]"`)
	before := len(s.runs(""))
	contains(t, s.send("POST /webhook/orders/1/2", `{"a":`).expect(400).text, "not valid JSON")
	contains(t, s.send("POST /webhook/orders/1/2", `"`+strings.Repeat("x", 1<<20)+`"`).expect(413).text, "EMERALD_MAX_BODY_MB")
	s.send("POST /webhook/orders/1/2?a=%zz", "{}").expect(400)
	s.send("POST /webhook/orders/1", "{}").expect(404)
	if after := len(s.runs("")); after != before {
		t.Fatalf("refused requests made %d runs", after-before)
	}
}

func TestWebhookChecksItsCallerBeforeARunExists(t *testing.T) {
	t.Parallel()
	s := newHome(t, "EMERALD_SECRET_SIGNING=k", "EMERALD_SECRET_TOKEN=open-sesame", "EMERALD_SECRET_EMPTY=").
		pipeline("signed", hookPipeline(`path: signed, hmacSecret: "{{secret.signing}}"`, `value: "{{body}}"`)).
		pipeline("token", hookPipeline(`path: token, token: "<<secret.token>>"`, `value: "{{query}}"`)).
		pipeline("empty", hookPipeline(`path: empty, token: "{{secret.empty}}"`, "")).
		pipeline("unset", hookPipeline(`path: unset, token: "{{secret.unset}}"`, "")).start()
	const (
		text, textSum     = `{"b": 1.0,  "a":"x"}`, "bd52660e30e92b6df72fcda0b8d8dc333314dd21e4107e43e734b6ced78348ca"
		binary, binarySum = "\xff\xfe\x00\x80", "b882f906c4bb4f007c1278e550a4e3a46bf0fe123b15e7288f03e9dfa4b703e9"
	)
	signBinary := []string{"X-Signature", "sha256=" + binarySum, "Content-Type", "application/octet-stream"}
	s.send("POST /webhook/signed", text+" ", "X-Signature", textSum).expect(401)
	s.send("POST /webhook/signed", `{"a":`, "X-Signature", textSum).expect(401)
	s.send("POST /webhook/signed", "\xff\xfe\x00\x81", signBinary...).expect(401)
	s.send("POST /webhook/signed", text).expect(401)
	s.send("POST /webhook/token?token=wrong", "").expect(401)
	s.send("POST /webhook/empty?token=", "").expect(401)
	s.send("POST /webhook/unset", "").expect(500)
	if got := s.send("GET /webhook/token", "").expect(405).header.Get("Allow"); got != "POST" {
		t.Errorf("Allow is %q", got)
	}
	if uploads, _ := os.ReadDir(filepath.Join(s.dataDir(), "files")); len(s.runs("")) > 0 || len(uploads) > 0 {
		t.Fatal("a refused request left a run or a file")
	}

	same(t, s.send("POST /webhook/signed", text, "X-Signature", textSum).expect(200).json(), `{"b":1.0,"a":"x"}`)
	if got := s.send("POST /webhook/signed", binary, signBinary...).expect(200).text; got != binary {
		t.Fatalf("the bytes came back as %q", got)
	}
	s.send("POST /webhook/token", "", "X-Emerald-Webhook-Token", "open-sesame").expect(200)
	s.send("POST /webhook/token", "", "Authorization", "Bearer open-sesame").expect(200)
	same(t, s.send("POST /webhook/token?token=open-sesame", "").expect(200).json(), `{"token":"[REDACTED]"}`)
}

func TestMultipartKeepsNamesOrderAndBytes(t *testing.T) {
	t.Parallel()
	s := newHome(t).pipeline("p", hookPipeline("path: upload", `value: "{{body}}"`)).start()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(t, form.WriteField("note", "hi"))
	for _, file := range [][3]string{{"front", "é.png", "\x89\x50\x00\xff"}, {"docs", "a.txt", "a"}, {"docs", "b.txt", "b"}} {
		part, err := form.CreateFormFile(file[0], file[1])
		must(t, err)
		fmt.Fprint(part, file[2])
	}
	s.send("POST /webhook/upload", body.String(), "Content-Type", form.FormDataContentType()).expect(400)
	must(t, form.Close())
	answer := s.send("POST /webhook/upload", body.String(), "Content-Type", form.FormDataContentType()).expect(200)
	got := answer.json()
	front, docs := got.Get("front"), got.Get("docs")
	summary := fmt.Sprint(got.Names(), got.Get("note"), front.Get("name"), docs.At(0).Get("name"), docs.At(1).Get("name"))
	if want := `[note front docs] "hi" "é.png" "a.txt" "b.txt"`; summary != want {
		t.Fatalf("got %s, want %s", summary, want)
	}
	file := "/files/" + front.Get("$file").Text()
	if content := s.api("GET /runs/"+answer.runID()+file, "").expect(200).text; content != "\x89\x50\x00\xff" {
		t.Fatalf("the file holds %q", content)
	}
	// In another run, the same handle is only data.
	replayed := s.send("POST /webhook/upload", front.JSON()).expect(200)
	same(t, replayed.json(), front.JSON())
	s.api("GET /runs/"+replayed.runID()+file, "").expect(404)
}

func TestWebhookAnswers(t *testing.T) {
	t.Parallel()
	failing := `{nodes: [{id: hook, type: "trigger:webhook", config: {path: %s, respond: %s}}, {id: bad, type: "logic:fail", config: {message: internals}}],
		edges: [{from: hook, to: bad}]}`
	s := newHome(t).
		pipeline("none", `{nodes: [{id: hook, type: "trigger:webhook", config: {path: none}}]}`).
		pipeline("fails", fmt.Sprintf(failing, "fails", "result")).
		pipeline("summary", fmt.Sprintf(failing, "summary", "summary")).
		pipeline("slow", `{nodes: [{id: hook, type: "trigger:webhook", config: {path: slow, respondWithin: 10ms}},
			{id: wait, type: "logic:wait", config: {duration: 1h}}], edges: [{from: hook, to: wait}]}`).
		pipeline("page", hookPipeline("path: page", `status: 201, value: "<h1>{{body.name}}</h1>", headers: {Content-Type: text/html, Set-Cookie: emerald_session=x}`)).start()
	same(t, s.send("POST /webhook/none", "{}").expect(200).json(), "null")
	failed := s.send("POST /webhook/fails", "{}").expect(500)
	if strings.Contains(failed.text, "internals") || failed.json().Get("run_id").Text() != failed.runID() {
		t.Fatalf("a failed run answered %s", failed.text)
	}
	contains(t, s.send("POST /webhook/summary", "{}").expect(200).text, `"status":"failed"`, `"nodes_run":2`, "internals", `"execution_id"`)
	s.await(s.send("POST /webhook/slow", "{}").expect(202).runID(), "waiting")

	page := s.send("POST /webhook/page", `{"name":"<script>"}`, "Cookie", "a=1; emerald_session=mine").expect(201)
	if page.text != "<h1>&lt;script&gt;</h1>" || page.header.Get("Set-Cookie") != "" || !strings.HasPrefix(page.header.Get("Content-Security-Policy"), "sandbox") {
		t.Fatalf("the page is %q, with %v", page.text, page.header)
	}
}

func TestARepeatedKeyGetsTheFirstRunsAnswer(t *testing.T) {
	t.Parallel()
	s := newHome(t).
		pipeline("header", hookPipeline("path: header", `value: "{{body}}"`)).
		pipeline("field", hookPipeline("path: field, idempotencyKey: input.body.event", `value: "{{body.n}}"`)).start()
	first := s.send("POST /webhook/header", "1", "Idempotency-Key", "a").expect(200)
	s.send("POST /webhook/field", `{"event":7,"n":1}`).expect(200)
	s.kill()
	s = s.start()
	if again := s.send("POST /webhook/header", "2", "Idempotency-Key", "a").expect(200); again.text != "1" || again.runID() != first.runID() {
		t.Fatalf("the repeat got %s from run %s", again.text, again.runID())
	}
	same(t, s.send("POST /webhook/header", "3", "Idempotency-Key", "a", "Authorization", "Bearer someone-else").json(), "3")
	same(t, s.send("POST /webhook/field", `{"event":7,"n":2}`).json(), "1")
	same(t, s.send("POST /webhook/field", `{"event":8,"n":3}`).json(), "3")
	s.send("POST /webhook/field", `{}`).expect(400)
	if runs := len(s.runs("")); runs != 4 {
		t.Fatalf("%d runs, want 4", runs)
	}
}

func TestAFullQueueAnswers429(t *testing.T) {
	t.Parallel()
	m := newMock(t)
	s := newHome(t, "EMERALD_MAX_RUNNING=1", "EMERALD_MAX_QUEUED=1").pipeline("p", `
nodes: [{id: hook, type: "trigger:webhook", config: {path: in, respond: accepted}}, {id: call, type: "action:http", config: {url: "`+m.url+`"}}]
edges: [{from: hook, to: call}]`).start()
	s.send("POST /webhook/in", "{}").expect(202)
	queued := s.send("POST /webhook/in", "{}").expect(202).runID()
	s.await(queued, "queued")
	contains(t, s.send("POST /webhook/in", "{}").expect(429).text, "EMERALD_MAX_QUEUED")
	receive(t, m.requests).reply(200, "{}")
	receive(t, m.requests).reply(200, "{}")
	s.await(queued, "completed")
}

func TestAnApprovalLinkChangesNothingUntilItsButtonIsPressed(t *testing.T) {
	t.Parallel()
	s := newHome(t).pipeline("p", `
nodes:
  - {id: start, type: trigger:manual}
  - {id: ask, type: logic:approval, config: {title: "Pay {{who}}?"}}
  - {id: reply, type: logic:return, config: {value: "{{answer.comment}}"}}
edges: [{from: start, to: ask}, {from: ask, pin: approved, to: reply}]`).start()
	id := s.startRun("p", `{"who":"<b>"}`)
	link := step(s.await(id, "waiting"), "ask").Get("wait").Get("url").Text()
	contains(t, s.send("GET "+link+"?approved=true", "", "Accept", "text/html").expect(200).text, "Pay &lt;b&gt;?", "<button")
	s.send("POST "+link, "{}").expect(422)
	s.send("POST "+link+"x", `{"approved":true}`).expect(404)
	s.await(id, "waiting")
	asForm := []string{"Content-Type", "application/x-www-form-urlencoded", "Accept", "text/html"}
	contains(t, s.send("POST "+link, "comment=fine&approved=true", asForm...).expect(200).text, "Approved")
	same(t, s.await(id, "completed").Get("result"), `"fine"`)
	s.send("POST "+link, "approved=false", asForm...).expect(410)
}
