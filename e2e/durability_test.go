package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestEveryAnsweredRequestSurvivesRepeatedKills(t *testing.T) {
	t.Parallel()
	const kills, callers, answersPerLife = 6, 8, 40
	var mu sync.Mutex
	hits, answered := map[string]int{}, map[string]int64{}
	mock := serveLocally(t, func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		hits[r.URL.Path]++
	})
	h := newHome(t).pipeline("p", `
nodes:
  - {id: hook, type: trigger:webhook, config: {path: in, respond: accepted}}
  - {id: read, type: action:http, config: {url: "`+mock+`/read/{{trigger.body}}"}}
  - {id: wait, type: logic:wait, config: {duration: 5ms}}
  - {id: pay, type: action:http, config: {method: POST, url: "`+mock+`/pay/{{trigger.body}}"}}
  - {id: count, type: logic:state, config: {operation: increment, key: runs}}
  - {id: reply, type: logic:return, config: {value: "{{value}}"}}
edges:
  - {from: hook, to: read}
  - {from: read, to: wait}
  - {from: wait, to: pay}
  - {from: pay, to: count}
  - {from: pay, pin: onError, to: count}
  - {from: count, to: reply}`)
	var sent atomic.Int64
	for range kills {
		s, answers := h.start(), make(chan struct{}, callers*answersPerLife)
		var load sync.WaitGroup
		for range callers {
			load.Go(func() {
				for range answersPerLife {
					n := sent.Add(1)
					r, err := s.try("POST /webhook/in", fmt.Sprint(n))
					if err != nil || r.status != 202 {
						return
					}
					mu.Lock()
					answered[r.runID()] = n
					mu.Unlock()
					answers <- struct{}{}
				}
			})
		}
		for range answersPerLife {
			receive(t, answers)
		}
		s.kill()
		load.Wait()
	}

	s, counted, interrupted := h.start(), map[string]bool{}, 0
	for id, n := range answered {
		run := s.await(id, "completed")
		pay := step(run, "pay")
		mu.Lock()
		reads, payments := hits[fmt.Sprint("/read/", n)], hits[fmt.Sprint("/pay/", n)]
		mu.Unlock()
		if strings.Contains(pay.Get("error").Text(), "interrupted") {
			interrupted++
		} else if payments != 1 {
			t.Fatalf("request %d was paid %d times: %s", n, payments, pay)
		}
		if count := run.Get("result").JSON(); payments > 1 || reads == 0 || counted[count] {
			t.Fatalf("request %d: %d payments, %d reads, count %s", n, payments, reads, count)
		}
		counted[run.Get("result").JSON()] = true
	}
	s.until("all runs to end", "", func() bool { return len(s.runs("status=completed")) == len(s.runs("")) })
	last := s.await(s.send("POST /webhook/in", "0").runID(), "completed")
	same(t, last.Get("result"), fmt.Sprint(len(s.runs(""))))
	t.Logf("%d answered requests, of which %d were caught in their POST", len(answered), interrupted)
}

var stopping = regexp.MustCompile("stopping")

func twoCalls(url, between string) string {
	return `
nodes:
  - {id: hook, type: trigger:webhook, config: {path: in, respond: accepted}}
  - {id: a, type: action:http, config: {method: POST, url: "` + url + `/a"}}
  - {id: between, type: ` + between + `}
  - {id: b, type: action:http, config: {method: POST, url: "` + url + `/b/{{input.response.v}}"}}
edges: [{from: hook, to: a}, {from: a, to: between}, {from: between, to: b}]`
}

func expectCall(t *testing.T, m *mock, path string) *request {
	t.Helper()
	r := receive(t, m.requests)
	if r.URL.Path != path {
		t.Fatalf("got a call to %s, want %s", r.URL.Path, path)
	}
	return r
}

func TestAWaitThatEndsWhileTheServerIsDeadGoesOnUnderTheSameID(t *testing.T) {
	t.Parallel()
	m := newMock(t)
	s := newHome(t).pipeline("p", twoCalls(m.url, "logic:wait, config: {duration: 3s}")).start()
	id := s.send("POST /webhook/in", "{}").expect(202).runID()
	expectCall(t, m, "/a").reply(200, `{"v":7}`)
	until, err := time.Parse(time.RFC3339, step(s.await(id, "waiting"), "between").Get("wait").Get("until").Text())
	must(t, err)
	s.kill()
	<-time.After(time.Until(until))
	s = s.start()
	expectCall(t, m, "/b/7").reply(200, "{}")
	s.await(id, "completed")
}

func TestAGracefulStopLetsACallFinish(t *testing.T) {
	t.Parallel()
	m := newMock(t)
	s := newHome(t).pipeline("p", twoCalls(m.url, "logic:set, config: {keep: true}")).start()
	id := s.send("POST /webhook/in", "{}").expect(202).runID()
	held := expectCall(t, m, "/a")
	must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	s.awaitLog(stopping)
	held.reply(200, `{"v":7}`)
	receive(t, s.exited)
	s = s.start()
	expectCall(t, m, "/b/7").reply(200, "{}")
	s.await(id, "completed")
}

func randomText(size int) string {
	data := make([]byte, size)
	rand.Read(data)
	return `"` + base64.StdEncoding.EncodeToString(data)[:size] + `"`
}

func TestPruningFreesDiskWithoutARestart(t *testing.T) {
	t.Parallel()
	s := newHome(t, "EMERALD_KEEP_RUNS=10", "EMERALD_PRUNE_EVERY=1s").pipeline("p", hookPipeline("path: in", "value: 1")).pipeline("waits",
		`{nodes: [{id: start, type: "trigger:manual"}, {id: wait, type: "logic:wait", config: {duration: 30d}}], edges: [{from: start, to: wait}]}`).start()
	waiting := s.startRun("waits", "{}")
	for i := range 200 {
		s.send("POST /webhook/in", randomText(100<<10), "Content-Type", []string{"application/json", "image/png"}[i%2]).expect(200)
	}
	s.until("the data folder to shrink", "", func() bool { return len(s.runs("")) == 11 && len(s.dataFiles()) < 5<<20 })
	s.await(waiting, "waiting")
}
