//go:build unix

package plugins

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestRunsShareOneSessionAndLeaveNone(t *testing.T) {
	overEach(t, "stdio streamable-http sse", func(t *testing.T, r *rig, s *site) {
		r.text(kit+"set", `{"n":5}`)
		for i := range 20 {
			if i%3 == 0 {
				ctx, cancel := context.WithCancel(t.Context())
				held := r.begin(ctx, kit+"do", `{"do":"hold"}`)
				// Over HTTP, a cancellation that overtook its call would be lost.
				eventually(t, "the call to arrive", func() bool { return r.text(kit+"do", `{"do":"count"}`) == strconv.Itoa(i/3+1) })
				cancel()
				same(t, errors.Is(next(t, held).err, context.Canceled), true)
			}
			same(t, r.text(kit+"get", `{}`), "5")
		}
		if s == nil {
			pids := pidsIn(r.run(kit+"do", `{"do":"spawn"}`, `{}`).Output.Get("structured"))
			r.Close()
			awaitGone(t, pids...)
			return
		}
		same(t, s.sessions(), 1)
		r.Close()
		eventually(t, "the end of the session", func() bool { return s.sessions() == 0 })
	})
}

func TestCrashedServerFailsItsCallAndComesBack(t *testing.T) {
	r := newRig(t).kit(stdioEntry("chatty")).open()
	pids := pidsIn(r.run(kit+"do", `{"do":"spawn"}`, `{}`).Output.Get("structured"))
	holds(t, r.fail(kit+"do", `{"do":"exit"}`), "exit status 3", "last words")
	lacks(t, r.text(kit+"do", `{}`), fmt.Sprint(pids[0]))
	awaitGone(t, pids...)
	holds(t, r.log.String(), "the key is [masked]", "[info] starting", "plugin=kit.main")
	lacks(t, r.log.String(), "cr/et")
}

func TestOversizedAnswerFailsWithItsCause(t *testing.T) {
	r := newRig(t).kit(stdioEntry("")).open()
	holds(t, r.fail(kit+"do", `{"do":"flood"}`), "larger than 64 MB")
	same(t, r.text(kit+"echo", `{}`), `{}`)
}

func TestTimeoutReplacesOnlyAServerThatHasStoppedAnswering(t *testing.T) {
	r := newRig(t).kit(stdioEntry("")).open()
	timeOut := func(config string) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, err := r.try(ctx, kit+"do", config)
		same(t, errors.Is(err, context.DeadlineExceeded), true)
	}
	pids := pidsIn(r.run(kit+"do", `{"do":"spawn"}`, `{}`).Output.Get("structured"))
	timeOut(`{"do":"hold"}`)
	same(t, r.text(kit+"do", `{}`), pids[0])
	timeOut(`{"do":"freeze"}`)
	timeOut(fmt.Sprintf(`{"more than a pipe holds":%q}`, strings.Repeat("x", 1<<18)))
	awaitGone(t, pids...)
	lacks(t, r.text(kit+"do", `{}`), fmt.Sprint(pids[0]))
}

func TestServerThatWillNotStopIsSignalledAndKilled(t *testing.T) {
	r := newRig(t).kit(stdioEntry("stubborn")).open()
	pids := pidsIn(r.run(kit+"do", `{"do":"spawn"}`, `{}`).Output.Get("structured"))
	r.Close()
	holds(t, r.log.String(), "ignoring terminated")
	same(t, []bool{alive(pids[0]), alive(pids[1])}, "[false false]")
}

func TestCallReachesARemoteServerThatHasForgottenTheSession(t *testing.T) {
	overEach(t, "streamable-http sse", func(t *testing.T, r *rig, s *site) {
		r.text(kit+"set", `{"n":5}`)
		s.restart()
		same(t, r.text(kit+"get", `{}`), "<nil>")
		same(t, s.sessions(), 1)
	})
}

func TestCallThatMayHaveRunIsNotSentAgain(t *testing.T) {
	overEach(t, "streamable-http sse", func(t *testing.T, r *rig, s *site) {
		working := *s.handler.Load()
		var broken http.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			s.handler.Store(&working)
			w.WriteHeader(http.StatusBadGateway)
		})
		s.handler.Store(&broken)
		holds(t, r.fail(kit+"set", `{"n":5}`), "Bad Gateway")
		same(t, r.text(kit+"get", `{}`), "<nil>")
	})
}

func TestFailedServerCostsOnlyItself(t *testing.T) {
	r := newRig(t)
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	t.Cleanup(locked.Close)
	r.timing.firstPause = patience
	r.pack("kit", "kit", `"dies":`+stdioEntry("dies")+`,"unbuilt":{"type":"stdio","command":"./bin/x"},"absent":{"type":"stdio","command":"no-such-program"},`+
		`"locked":`+remoteEntry("streamable-http", locked.URL)+`,"old":`+remoteEntry("sse", locked.URL)+`,"main":`+newSite(t, "json").entry())
	r.write("kit/skills/a/SKILL.md", skillText("a", "A")).open()
	status := r.status("kit")
	same(t, []any{status.State, status.Skills, status.Servers}, "[ready [a] [{dies stdio failed 0} {unbuilt stdio failed 0} {absent stdio failed 0} "+
		"{locked streamable-http failed 0} {old sse failed 0} {main streamable-http ready 6}]]")
	holds(t, r.problems("kit"), "server dies: the server's process ended (exit status 2)\nstderr:\nno licence",
		`"./bin/x": it does not exist`, `"no-such-program": executable file not found`, `sending "initialize": Unauthorized`, "server old: connect: failed to connect: Unauthorized")
	holds(t, r.fail("action:plugin/kit/dies_x", `{}`), "kit.dies is unavailable", "no licence")
	holds(t, r.fail("action:plugin/kit/other_x", `{}`), "has no MCP server for")
	same(t, r.text(kit+"echo", `{}`), `{}`)
}

func TestRemoteServerJoinsWhenItComesUp(t *testing.T) {
	r := newRig(t)
	s := newSite(t, "streamable-http")
	var down http.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s.handler.Store(&down)
	r.kit(remoteEntry("streamable-http", s.URL+"/?key=private")).open().awaitLog("retry_in=80ms", 1)
	holds(t, r.fail(kit+"echo", `{}`), "kit.main is unavailable", s.URL)
	lacks(t, r.log.String(), "private")
	s.restart()
	next(t, r.changes)
	same(t, r.text(kit+"echo", `{}`), `{}`)
}

func TestSilentServersAreGivenUpOn(t *testing.T) {
	r := newRig(t)
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		<-request.Context().Done()
	}))
	t.Cleanup(silent.Close)
	r.timing.start, r.timing.firstPause = 100*time.Millisecond, patience
	r.pack("kit", "kit", `"a":`+stdioEntry("mute")+`,"b":`+remoteEntry("sse", silent.URL)+`,"c":`+remoteEntry("streamable-http", silent.URL)).open()
	same(t, strings.Count(r.problems("kit"), "not ready within 100ms"), 3)
}

func TestHeadersStayWithTheirOrigin(t *testing.T) {
	overEach(t, "streamable-http sse", func(t *testing.T, r *rig, s *site) {
		holds(t, &s.requests, "X-Tenant:[${PLUGIN_ROOT}]", "Content-Type:[application/json]")
		lacks(t, &s.requests, "forged")

		// The first site now hands every request on to one on another port.
		other := newSite(t, s.kind)
		t.Cleanup(r.Close)
		var forward http.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			http.Redirect(w, request, other.URL+request.URL.RequestURI(), http.StatusTemporaryRedirect)
		})
		s.handler.Store(&forward)
		r.Reload(t.Context())
		same(t, r.text(kit+"echo", `{}`), `{}`)
		holds(t, &other.requests, "POST")
		lacks(t, &other.requests, "X-Tenant")
	})
}

func TestHeadersDoNotFollowAnEndpointEventElsewhere(t *testing.T) {
	r := newRig(t)
	other := newSite(t, "sse")
	pointer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
		w.(http.Flusher).Flush()
		<-request.Context().Done()
	}))
	t.Cleanup(pointer.Close)
	r.kit(remoteEntry("sse", pointer.URL)).open()
	holds(t, &other.requests, "POST")
	lacks(t, &other.requests, "X-Tenant")
}
