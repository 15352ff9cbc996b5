package e2e

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
)

func TestValuesComeOutAsTheyWentIn(t *testing.T) {
	t.Parallel()
	const sent = `{"id":9007199254740993,"n":1000000,"s":"true","zip":"01234"}`
	m := newMock(t)
	s := newHome(t).plugin("probe", "e2e/testdata/probe").pipeline("p", `
nodes:
  - {id: hook, type: trigger:webhook, config: {path: in, respond: accepted}}
  - {id: set, type: logic:set, config: {values: "{{input.body}}"}}
  - {id: wait, type: logic:wait, config: {callback: true}}
  - {id: plugin, type: action:plugin/probe/do, config: {id: "<<input.id>>"}}
  - id: send
    type: action:http
    config:
      method: POST
      url: `+m.url+`/u/{{input.config.id}}/<<input.input.n>>
      body: {id: "{{input.input.id}}", n: "{{input.input.n}}", s: "{{input.input.s}}", zip: "{{input.input.zip}}"}
edges: [{from: hook, to: set}, {from: set, to: wait}, {from: wait, to: plugin}, {from: plugin, to: send}]`).start()
	id := s.send("POST /webhook/in", sent).expect(202).runID()
	s.kill()
	s = s.start()
	s.send("POST "+step(s.await(id, "waiting"), "wait").Get("wait").Get("url").Text(), "").expect(200)
	received := receive(t, m.requests)
	if received.reply(200, sent); received.URL.Path != "/u/9007199254740993/1000000" || received.body != sent {
		t.Fatalf("the mock got %s %s", received.URL, received.body)
	}
	same(t, step(s.await(id, "completed"), "send").Get("output").Get("response"), sent)
}

func TestTemplatesKeepAJSONBodyValid(t *testing.T) {
	t.Parallel()
	m := newMock(t)
	s := newHome(t).pipeline("p", `
nodes:
  - {id: start, type: trigger:manual}
  - {id: fields, type: action:http, config: {method: POST, url: "`+m.url+`", body: {msg: "Hi {{t}}", list: "{{l}}"}}}
  - {id: text, type: action:http, config: {method: POST, url: "`+m.url+`", body: '{"msg":"Hi <<input.t>>","list":{{l}}}'}}
edges: [{from: start, to: fields}, {from: start, to: text}]`).start()
	s.startRun("p", `{"t":"a \"b\"\nC:\\x {{y}}","l":["a","b"]}`)
	for range 2 {
		same(t, value.MustParse(receive(t, m.requests).body), `{"msg":"Hi a \"b\"\nC:\\x {{y}}","list":["a","b"]}`)
	}
}

// dataFiles returns all that is in the data folder.
func (h *home) dataFiles() string {
	var all strings.Builder
	must(h.t, filepath.WalkDir(h.dataDir(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path) // a prune may have removed it
			all.Write(content)
		}
		return nil
	}))
	return all.String()
}

func TestASecretReachesItsServerAndShowsNowhereElse(t *testing.T) {
	t.Parallel()
	const secret = `s3"cr/et+9x`
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	m := newMock(t)
	s := newHome(t).plugin("probe", "e2e/testdata/probe").pipeline("p", `
nodes:
  - {id: hook, type: trigger:webhook, config: {path: in, respond: summary}}
  - {id: print, type: action:plugin/probe/do, config: {print: "{{secret.key}} {{upper(secret.key)}} {{input.headers.Authorization}} end"}}
  - id: call
    type: action:http
    config:
      url: `+m.url+`/?key=<<secret.key>>
      headers: {X-Key: "{{secret.key}}", X-Encoded: "{{toBase64(secret.key)}}"}
edges: [{from: hook, to: print}, {from: print, to: call}]`).start()
	s.api("PUT /secrets/key", `{"value":`+value.String(secret).JSON()+`}`).expect(204)
	events := s.watch("p", "")
	defer events.close()
	go func() {
		r := <-m.requests
		if r.FormValue("key") != secret || r.Header.Get("X-Key") != secret || r.Header.Get("X-Encoded") != encoded {
			t.Errorf("the mock got %s %v", r.URL, r.Header)
		}
		r.reply(500, value.Strings([]string{r.URL.String(), secret, encoded}).JSON())
	}()
	answer := s.send("POST /webhook/in", "{}", "Authorization", "Bearer callers-canary").expect(200)
	contains(t, answer.text, `"status":"failed"`, "500", "[REDACTED]")
	events.collect(events.first, "run failed")
	s.awaitLog(regexp.MustCompile(`probe says \[REDACTED\] \[REDACTED\] Bearer \[REDACTED\] end`))
	// Old runs stay masked whatever becomes of the secret.
	s.api("DELETE /secrets/key", "").expect(204)
	s.kill()
	log := s.log.String()
	s = s.start()
	run := s.api("GET /runs/"+answer.runID(), "").expect(200).text
	contains(t, run, `"X-Key":"[REDACTED]"`, `"Authorization":"Bearer [REDACTED]"`)
	for place, text := range map[string]string{
		"the reply": answer.text, "the run": run, "the list": s.api("GET /runs", "").text,
		"the stream": events.seen, "the log": log, "the data files": s.dataFiles(),
	} {
		for _, form := range []string{secret, url.QueryEscape(secret), `s3\"cr`, "cr/et", "CR/ET", encoded, "callers-canary"} {
			if strings.Contains(text, form) {
				t.Errorf("%s holds %s", place, form)
			}
		}
	}
}

func TestSecretsAreSealedAndNeverReturned(t *testing.T) {
	t.Parallel()
	s := newHome(t, "EMERALD_SECRET_FROM_ENV=canary-env").start()
	s.api("PUT /secrets/stored", `{"value":"canary-stored"}`).expect(204)
	s.api("PUT /secrets/from_env", `{"value":"x"}`).expect(409)
	s.api("PUT /secrets/bad-name", `{"value":"x"}`).expect(422)
	document := s.document(`{id: p, nodes: [{id: hook, type: "trigger:webhook", config: {path: x},
		pinned: {headers: {Authorization: Bearer canary-pinned}, body: canary-stored}}]}`)
	shown := s.api("GET /secrets", "").text + s.api("PUT /secrets/x", `{"value":["canary-refused"]}`).expect(422).text +
		s.api("POST /pipelines", `{"document":`+document+`}`).expect(201).text +
		s.api("POST /documents/format", `{"document":`+document+`}`).expect(200).text +
		s.api("POST /preview", `{"document":`+document+`,"node":"hook","field":"token","value":"{{secret.stored[:6]}}{{secret.from_env}}"}`).expect(200).text
	contains(t, shown, `{"name":"from_env","source":"environment"}`, `"name":"stored","source":"stored"`)
	if all := shown + s.dataFiles(); strings.Contains(all, "canary") {
		t.Fatalf("a value shows: %s", regexp.MustCompile(`.{0,80}canary.{0,20}`).FindString(all))
	}
}

func TestAWrongOrMissingKeyStopsTheStartAndChangesNothing(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.start().stop()
	keyFile := filepath.Join(h.dataDir(), "key")
	if info, err := os.Stat(keyFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key file: %v, %v", info, err)
	}
	must(t, os.Rename(keyFile, keyFile+".saved"))
	for extra, want := range map[string]string{"": "its key is missing", strings.Repeat("k", 32): "is not the one"} {
		wrong := &home{t: t, dir: h.dir, env: append([]string{"EMERALD_ENCRYPTION_KEY=" + extra}, h.env...)}
		_, stderr, code := wrong.run("server", "--port", "0")
		contains(t, fmt.Sprint(code, stderr), "1", want)
	}
	must(t, os.Link(keyFile+".saved", keyFile)) // fails if a new key was written
	h.start()
}
