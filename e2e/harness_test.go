package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

const (
	adminToken = "the-admin-token-of-the-tests"
	patience   = 60 * time.Second
)

// binDir holds the binary and the plugins, each built once.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "emerald-e2e-"); err != nil {
		panic(err)
	}
	code := m.Run()
	os.RemoveAll(binDir)
	os.Exit(code)
}

var builds sync.Map

// build compiles a package of this module, such as "cmd/emerald", and returns the program's path.
func build(t testing.TB, pkg string) string {
	t.Helper()
	path := filepath.Join(binDir, filepath.Base(pkg))
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() ([]byte, error) {
		cmd := exec.Command("go", "build", "-o", path, "../"+pkg)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		return cmd.CombinedOutput()
	}))
	if out, err := once.(func() ([]byte, error))(); err != nil {
		t.Fatalf("build %s: %v\n%s", pkg, err, out)
	}
	return path
}

// home is a working directory with a data folder, pipelines and plugins, which outlives any one server.
type home struct {
	t   *testing.T
	dir string
	env []string
}

func newHome(t *testing.T, env ...string) *home {
	h := &home{t: t, dir: t.TempDir()}
	h.env = append([]string{"HOME=" + h.dir, "PATH=" + os.Getenv("PATH"), "EMERALD_ADMIN_TOKEN=" + adminToken}, env...)
	h.write("pipelines/.keep", "")
	return h
}

func (h *home) dataDir() string { return filepath.Join(h.dir, ".emerald") }

func (h *home) write(name, content string) string {
	path := filepath.Join(h.dir, name)
	must(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(h.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// pipeline adds a file that the server publishes at its start.
func (h *home) pipeline(id, yaml string) *home {
	h.write("pipelines/"+id+".yaml", yaml)
	return h
}

// plugin installs the program that a package builds.
func (h *home) plugin(id, pkg string) *home {
	h.write(".agents/plugins/"+id+"/plugin.json", fmt.Sprintf(`{"id":%q,"name":%q,"version":"1","executable":%q}`, id, id, build(h.t, pkg)))
	return h
}

func (h *home) command(args ...string) *exec.Cmd {
	cmd := exec.Command(build(h.t, "cmd/emerald"), args...)
	cmd.Dir, cmd.Env = h.dir, h.env
	return cmd
}

// run runs a command to its end.
func (h *home) run(args ...string) (stdout, stderr string, code int) {
	var out, errs bytes.Buffer
	cmd := h.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	must(h.t, cmd.Start())
	defer time.AfterFunc(2*patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the exit code is returned
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// server is a running `emerald server`.
type server struct {
	*home
	url    string
	cmd    *exec.Cmd
	log    *output
	exited chan struct{}
	client *http.Client
}

var ready = regexp.MustCompile(`Emerald is ready at (\S+)\n`)

func (h *home) start() *server {
	h.t.Helper()
	s := &server{
		home: h, cmd: h.command("server", "--port", "0", "--pipelines", "pipelines"),
		log: &output{changed: make(chan struct{})}, exited: make(chan struct{}),
		client: &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
	}
	s.cmd.Stderr = s.log
	must(h.t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait()
		close(s.exited)
	}()
	h.t.Cleanup(func() {
		if s.kill(); h.t.Failed() {
			h.t.Logf("the server's log:\n%.8000s", s.log)
		}
	})
	s.url = s.awaitLog(ready)[1]
	return s
}

// kill is kill -9.
func (s *server) kill() {
	_ = s.cmd.Process.Kill()
	<-s.exited
	s.client.CloseIdleConnections()
}

// stop asks for a graceful stop, and waits for it.
func (s *server) stop() {
	must(s.t, s.cmd.Process.Signal(syscall.SIGTERM))
	receive(s.t, s.exited)
	if code := s.cmd.ProcessState.ExitCode(); code != 0 {
		s.t.Fatalf("the server exited with %d", code)
	}
}

type output struct {
	mu      sync.Mutex
	text    strings.Builder
	changed chan struct{}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	close(o.changed)
	o.changed = make(chan struct{})
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (s *server) awaitLog(pattern *regexp.Regexp) []string {
	s.t.Helper()
	for deadline := time.After(patience); ; {
		s.log.mu.Lock()
		text, changed := s.log.text.String(), s.log.changed
		s.log.mu.Unlock()
		if match := pattern.FindStringSubmatch(text); match != nil {
			return match
		}
		select {
		case <-changed:
		case <-s.exited:
			if !pattern.MatchString(s.log.String()) {
				s.t.Fatalf("the server exited without logging %s", pattern)
			}
		case <-deadline:
			s.t.Fatalf("the server never logged %s", pattern)
		}
	}
}

// reply is an HTTP response, read whole.
type reply struct {
	t      *testing.T
	status int
	header http.Header
	text   string
}

func (r reply) json() value.Value {
	r.t.Helper()
	v, err := value.Parse([]byte(r.text))
	if err != nil {
		r.t.Fatalf("%d %.500q: %v", r.status, r.text, err)
	}
	return v
}

func (r reply) expect(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got %d, want %d: %.2000s", r.status, status, r.text)
	}
	return r
}

func (r reply) runID() string { return r.header.Get("X-Emerald-Run-Id") }

// try sends "METHOD /path" or "METHOD url" with no credentials. Headers are names and values in turn.
func (s *server) try(route, body string, headers ...string) (reply, error) {
	method, address, _ := strings.Cut(route, " ")
	if address[0] == '/' {
		address = s.url + address
	}
	req, err := http.NewRequest(method, address, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	res, err := s.client.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	return reply{s.t, res.StatusCode, res.Header, string(text)}, err
}

func (s *server) send(route, body string, headers ...string) reply {
	s.t.Helper()
	r, err := s.try(route, body, headers...)
	must(s.t, err)
	return r
}

// api calls a route below /api/v1 as the admin.
func (s *server) api(route, body string) reply {
	s.t.Helper()
	return s.send(strings.Replace(route, " /", " /api/v1/", 1), body, "Authorization", "Bearer "+adminToken)
}

// document turns YAML into the JSON that the API takes.
func (s *server) document(yaml string) string {
	s.t.Helper()
	return s.api("POST /documents/parse", `{"text":`+value.String(yaml).JSON()+`}`).expect(200).json().Get("document").JSON()
}

// startRun starts a run of the published revision and returns its id.
func (s *server) startRun(pipeline, input string) string {
	s.t.Helper()
	return s.api("POST /pipelines/"+pipeline+"/runs", `{"input":`+input+`}`).expect(201).json().Get("id").Text()
}

// until looks again at each event from the server, and returns once check holds.
func (s *server) until(what, pipeline string, check func() bool) {
	s.t.Helper()
	events := s.watch(pipeline, "")
	defer events.close()
	for deadline := time.Now().Add(patience); !check(); events.next() {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// await returns a run once it has the status. It fails if the run ends otherwise.
func (s *server) await(id, status string) value.Value {
	s.t.Helper()
	var run value.Value
	s.until("the run to be "+status, "", func() bool {
		run = s.api("GET /runs/"+id, "").expect(200).json()
		if got := run.Get("status").Text(); got != status && !run.Get("ended_at").IsZero() {
			s.t.Fatalf("the run is %s, not %s: %.3000s", got, status, run)
		}
		return run.Get("status").Text() == status
	})
	return run
}

func (s *server) runs(query string) []value.Value {
	s.t.Helper()
	return s.api("GET /runs?limit=1000&"+query, "").expect(200).json().Get("items").List()
}

// step finds a run's first step of a node.
func step(run value.Value, node string) value.Value {
	for _, s := range run.Get("steps").Elements() {
		if s.Get("node").Text() == node {
			return s
		}
	}
	return value.Value{}
}

// mock is a loopback server that hands each request to the test.
type mock struct {
	url      string
	requests chan *request
}

type request struct {
	*http.Request
	body   string
	answer chan func(http.ResponseWriter)
}

// reply lets the request end.
func (r *request) reply(status int, body string) {
	r.answer <- func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// newMock holds each request until the test replies to it.
func newMock(t *testing.T) *mock {
	m := &mock{requests: make(chan *request, 100)}
	m.url = serveLocally(t, func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r := &request{req, string(body), make(chan func(http.ResponseWriter), 1)}
		m.requests <- r
		select {
		case answer := <-r.answer:
			answer(w)
		case <-req.Context().Done():
		case <-t.Context().Done():
		}
	})
	return m
}

func serveLocally(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	select {
	case v := <-from:
		return v
	case <-ctx.Done():
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same compares JSON to the letter, but for white space.
func same(t *testing.T, got value.Value, want string) {
	t.Helper()
	if want = value.MustParse(want).JSON(); got.JSON() != want {
		t.Fatalf("got  %.3000s\nwant %s", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%.3000s", part, text)
		}
	}
}
