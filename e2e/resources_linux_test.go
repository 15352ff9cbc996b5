package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

func (s *server) peakMemoryMB() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	must(s.t, err)
	kilobytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	must(s.t, err)
	return kilobytes >> 10
}

func TestALargeFileIsStreamedAndAnEndlessOneFailsAlone(t *testing.T) {
	t.Parallel()
	const size = 300 << 20
	block := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(block)
	sums := make(chan string, 2)
	mock := serveLocally(t, func(w http.ResponseWriter, r *http.Request) {
		sum := sha256.New()
		if r.Method == http.MethodPut {
			_, _ = io.Copy(sum, r.Body)
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		for sent := 0; r.Method == http.MethodGet && (sent < size || r.URL.Path == "/endless" && sent < 2*size); sent += len(block) {
			if _, err := io.MultiWriter(sum, w).Write(block); err != nil {
				return
			}
		}
		sums <- fmt.Sprintf("%x", sum.Sum(nil))
	})
	s := newHome(t, "EMERALD_MAX_FILE_MB=301").pipeline("other", hookPipeline("path: other", "value: 1")).pipeline("p", `
nodes:
  - {id: start, type: trigger:manual}
  - {id: download, type: action:http, config: {url: "`+mock+`/{{path}}"}}
  - {id: a, type: logic:set, config: {values: {file: "{{response}}"}}}
  - {id: b, type: logic:wait, config: {duration: 1ms}}
  - {id: c, type: logic:set, config: {keep: true}}
  - {id: upload, type: action:http, config: {method: PUT, url: "`+mock+`", body: "{{file}}"}}
edges: [{from: start, to: download}, {from: download, to: a}, {from: a, to: b}, {from: b, to: c}, {from: c, to: upload}]`).start()
	before := s.peakMemoryMB()
	run := s.await(s.startRun("p", `{"path":"big"}`), "completed")
	if sent, received := receive(t, sums), receive(t, sums); sent != received || step(run, "c").Get("output").Get("file").Get("sha256").Text() != sent {
		t.Fatalf("sent %s, received %s, in %s", sent, received, run)
	}
	endless := s.startRun("p", `{"path":"endless"}`)
	s.send("POST /webhook/other", "{}").expect(200)
	contains(t, s.await(endless, "failed").Get("error").Text(), "EMERALD_MAX_FILE_MB")
	if growth := s.peakMemoryMB() - before; growth >= 100 || len(run.JSON()) > 10<<10 {
		t.Fatalf("memory grew by %d MB, and the record has %d bytes", growth, len(run.JSON()))
	}
}

// limitFileSize makes the server's writes fail as they would on a full disk.
func (s *server) limitFileSize(limit uint64) {
	must(s.t, unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: limit, Max: unix.RLIM_INFINITY}, nil))
}

func TestAFullDiskRefusesNewRunsAndLosesNoAcceptedOne(t *testing.T) {
	t.Parallel()
	m := newMock(t)
	s := newHome(t).pipeline("p", twoCalls(m.url, "logic:set, config: {keep: true}")).start()
	id := s.send("POST /webhook/in", "{}").expect(202).runID()
	held := expectCall(t, m, "/a")
	s.limitFileSize(1)
	contains(t, s.send("POST /webhook/in", "{}").expect(503).text, "could not be written to disk")
	s.send("POST /webhook/in", "bytes", "Content-Type", "image/png").expect(503)
	held.reply(200, `{"v":7}`)
	s.awaitLog(regexp.MustCompile("could not commit a run"))
	if len(m.requests) > 0 {
		t.Fatal("a call began before its start was on disk")
	}
	s.limitFileSize(unix.RLIM_INFINITY)
	expectCall(t, m, "/b/7").reply(200, "{}")
	s.await(id, "completed")
	if runs := s.runs(""); len(runs) != 1 {
		t.Fatalf("the runs are %s", runs)
	}
}
