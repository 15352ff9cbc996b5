package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/gorilla/websocket"
)

// stream is an open event stream.
type stream struct {
	t    *testing.T
	conn *websocket.Conn
	// first is the message that came on connecting; seq is the latest's number, and seen all their text.
	first     value.Value
	seq, seen string
}

func (s *server) dial(query string, header http.Header) (*websocket.Conn, int) {
	conn, res, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(s.url, "http")+"/api/v1/events?"+query, header)
	if res == nil {
		s.t.Fatal(err)
	}
	res.Body.Close()
	return conn, res.StatusCode
}

func (s *server) watch(pipeline, after string) *stream {
	s.t.Helper()
	conn, status := s.dial("pipeline="+pipeline+"&after="+after, http.Header{"Authorization": {"Bearer " + adminToken}})
	if conn == nil {
		s.t.Fatalf("the event stream answered %d", status)
	}
	events := &stream{t: s.t, conn: conn}
	events.first = events.next()
	return events
}

func (s *stream) close() { s.conn.Close() }

func (s *stream) next() value.Value {
	s.t.Helper()
	must(s.t, s.conn.SetReadDeadline(time.Now().Add(patience)))
	_, text, err := s.conn.ReadMessage()
	must(s.t, err)
	batch := value.MustParse(string(text))
	s.seq, s.seen = batch.Get("seq").Text(), s.seen+string(text)
	return batch
}

// collect lists events as "node status" or "run status", up to and including the batch that holds last.
func (s *stream) collect(batch value.Value, last string) string {
	s.t.Helper()
	var lines []string
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); batch = s.next() {
		for _, event := range batch.Get("events").Elements() {
			if step := event.Get("step"); !step.IsZero() {
				lines = append(lines, step.Get("node").Text()+" "+step.Get("status").Text())
			} else if run := event.Get("run"); !run.IsZero() {
				lines = append(lines, "run "+run.Get("status").Text())
			}
		}
		if text := strings.Join(lines, ", "); strings.Contains(text, last) {
			return text
		}
	}
	s.t.Fatalf("%q never came, after %q", last, lines)
	return ""
}

func TestStreamResumesWithoutAGap(t *testing.T) {
	t.Parallel()
	m := newMock(t)
	s := newHome(t).pipeline("p", `
nodes:
  - {id: start, type: trigger:manual}
  - {id: fetch, type: action:http, config: {url: "`+m.url+`"}}
  - {id: reply, type: logic:return}
edges: [{from: start, to: fetch}, {from: fetch, to: reply}]`).start()
	events := s.watch("p", "")
	id := s.startRun("p", "{}")
	if got, want := events.collect(events.first, "fetch running"), "run running, start completed, fetch running"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	events.close()

	receive(t, m.requests).reply(200, "{}")
	s.await(id, "completed")
	resumed := s.watch("p", events.seq)
	defer resumed.close()
	if got, want := resumed.collect(resumed.first, "run completed"), "fetch completed, reply completed, run completed"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}

	s.kill()
	afterRestart := s.start().watch("p", resumed.seq)
	defer afterRestart.close()
	same(t, afterRestart.first.Get("reset"), "true")
}

func TestStreamRefusesStrangersAndOtherOrigins(t *testing.T) {
	t.Parallel()
	s := newHome(t, "EMERALD_PUBLIC_URL=https://flows.example/emerald").start()
	for origin, want := range map[string]int{"https://flows.example": 101, s.url: 101, "https://other.example": 403} {
		conn, status := s.dial("", http.Header{"Authorization": {"Bearer " + adminToken}, "Origin": {origin}})
		if status != want {
			t.Errorf("%s got %d, want %d", origin, status, want)
		} else if conn != nil {
			conn.Close()
		}
	}
	if _, status := s.dial("", nil); status != 401 {
		t.Errorf("no credentials got %d", status)
	}
	contains(t, s.log.String(), "origin=https://other.example expected=https://flows.example")
}
