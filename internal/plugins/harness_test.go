//go:build unix

package plugins

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	patience = 30 * time.Second
	do       = "action:plugin/probe/do"
	secret   = `s3"cr/et+9x`
	pemKey   = "-----BEGIN KEY-----\nbGluZSBvbmU\nbGluZSB0d28\n-----END KEY-----"
)

var (
	self   string
	binDir string
)

func TestMain(m *testing.M) {
	switch os.Getenv("TEST_ROLE") {
	case "probe":
		serveProbe()
		return
	case "mcp":
		serveMCP()
		return
	case "server":
		serveUntilKilled()
	}
	var err error
	if self, err = os.Executable(); err != nil {
		panic(err)
	}
	if binDir, err = os.MkdirTemp("", "plugin-tests"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var buildAll = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binDir+"/", "./testdata/original", "../../examples/plugins/...").CombinedOutput()
})

// built returns the path of a plugin that is a program of its own.
func built(t testing.TB, name string) string {
	t.Helper()
	if output, err := buildAll(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(binDir, name)
}

// rig is a plugins folder, and a host for it once it is open.
type rig struct {
	*Host
	t       testing.TB
	dir     string
	timing  timing
	only    []string
	home    string
	agent   AgentSettings
	log     logBuffer
	changes chan struct{}
	store   Store
	key     *secrets.Key
}

func newRig(t testing.TB) *rig {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	r := &rig{t: t, dir: t.TempDir(), timing: defaultTiming, changes: make(chan struct{}, 100)}
	r.home = t.TempDir()
	r.agent = AgentSettings{AutoDiscover: true, SkillsEnabled: true, MCPEnabled: true, DataRoot: "~/data"}
	r.timing.load, r.timing.validation, r.timing.firstPause = patience, patience, 10*time.Millisecond
	return r
}

// withProbe is the usual rig: open, with one probe.
func withProbe(t testing.TB) *rig { return newRig(t).probe("probe").open() }

func (r *rig) open() *rig {
	r.Host = open(r.t.Context(), Options{
		Dir: r.dir, Only: r.only, Log: slog.New(slog.NewTextHandler(&r.log, nil)),
		WorkingDir: r.dir, HomeDir: r.home, SkillsDir: filepath.Join(r.dir, ".skills"), Agent: r.agent,
		Store: r.store, Key: r.key, DataDir: "~/private/plugin-data", Private: []string{"~/private"},
		Mask:     strings.NewReplacer(secret, "[masked]", pemKey, "[masked]").Replace,
		OnChange: func() { r.changes <- struct{}{} },
	}, r.timing)
	r.t.Cleanup(func() {
		r.Close()
		lacks(r.t, r.log.String(), "DATA RACE")
		if r.t.Failed() {
			r.t.Logf("%.6000s", r.log.String())
		}
	})
	return r
}

func (r *rig) write(path, content string) *rig {
	r.t.Helper()
	path = Options{WorkingDir: r.dir, HomeDir: r.home}.absolute(path)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(r.t, os.WriteFile(path, []byte(content), 0o644))
	return r
}

func (r *rig) link(path, target string) *rig {
	r.t.Helper()
	path = Options{WorkingDir: r.dir, HomeDir: r.home}.absolute(path)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(r.t, os.Symlink(target, path))
	return r
}

func (r *rig) remove(path string) { must(r.t, os.RemoveAll(filepath.Join(r.dir, path))) }

// probe installs the probe under an id, with variables such as "API=v2".
func (r *rig) probe(id string, variables ...string) *rig {
	return r.write(id+"/plugin.json", probeManifest(id, self, variables...))
}

func probeManifest(id, executable string, variables ...string) string {
	env := map[string]string{}
	for _, variable := range append([]string{"TEST_ROLE=probe", "GORACE=atexit_sleep_ms=0", "ID=" + id}, variables...) {
		name, text, _ := strings.Cut(variable, "=")
		env[name] = text
	}
	text, _ := json.MarshalIndent(map[string]any{"id": id, "executable": executable, "args": []string{"one", "two words"}, "env": env}, "", "  ")
	return string(text)
}

func (r *rig) original() *rig {
	return r.write("original/plugin.json", fmt.Sprintf(`{"id":"original","executable":%q}`, built(r.t, "original")))
}

func (r *rig) node(nodeType string) *catalog.Node {
	r.t.Helper()
	node, err := r.Node(nodeType)
	must(r.t, err)
	return node
}

type step struct{ catalog.Runtime }

func (step) Identity() catalog.Identity { return catalog.Identity{Node: "step-1"} }

func newCall(config, input string) *catalog.Call {
	call := &catalog.Call{Runtime: step{}, Input: value.MustParse(input)}
	for name, v := range value.MustParse(config).Members() {
		call.Config = append(call.Config, catalog.Setting{Name: name, Value: v})
	}
	return call
}

func (r *rig) try(ctx context.Context, nodeType, config string) (value.Value, error) {
	node, err := r.Node(nodeType)
	if err != nil {
		return value.Value{}, err
	}
	outcome, err := node.Run(ctx, newCall(config, `{}`))
	return outcome.Output, err
}

func (r *rig) run(nodeType, config, input string) catalog.Outcome {
	r.t.Helper()
	outcome, err := r.node(nodeType).Run(r.t.Context(), newCall(config, input))
	must(r.t, err)
	return outcome
}

func (r *rig) fail(nodeType, config string) error {
	r.t.Helper()
	output, err := r.try(r.t.Context(), nodeType, config)
	if err == nil {
		r.t.Fatalf("%s succeeded with %s", config, output)
	}
	return err
}

type answer struct {
	output value.Value
	err    error
}

func (r *rig) begin(ctx context.Context, nodeType, config string) <-chan answer {
	done := make(chan answer, 1)
	go func() {
		output, err := r.try(ctx, nodeType, config)
		done <- answer{output, err}
	}()
	return done
}

func (r *rig) pid() int {
	r.t.Helper()
	return number(r.run(do, `{}`, `{}`).Output.Get("pid"))
}

func (r *rig) status(id string) Status {
	r.t.Helper()
	for _, status := range r.Status() {
		if status.ID == id {
			return status
		}
	}
	r.t.Fatalf("no plugin %s in %+v", id, r.Status())
	return Status{}
}

func (r *rig) problems(id string) string { return strings.Join(r.status(id).Problems, "\n") }

func (r *rig) awaitLog(text string, times int) {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("%d × %q in the log", times, text), func() bool { return strings.Count(r.log.String(), text) >= times })
}

func (r *rig) awaitState(id string, state State) {
	r.t.Helper()
	eventually(r.t, id+" "+string(state), func() bool { return r.status(id).State == state })
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(text)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// eventually waits for something that another process does.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func next[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("gave up waiting on a channel")
		panic("unreachable")
	}
}

func number(v value.Value) int {
	n, _ := v.Int64()
	return int(n)
}

func pidsIn(output value.Value) (pids []int) {
	for _, pid := range output.Get("pids").Elements() {
		pids = append(pids, number(pid))
	}
	return pids
}

func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func awaitGone(t testing.TB, pids ...int) {
	t.Helper()
	if len(pids) == 0 {
		t.Fatal("no process to wait for")
	}
	for _, pid := range pids {
		eventually(t, fmt.Sprint("the end of process ", pid), func() bool { return !alive(pid) })
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same compares as printed.
func same(t testing.TB, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %.3000s\nwant %.3000s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func holds(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("no %.200q in: %.3000s", part, fmt.Sprint(got))
		}
	}
}

func lacks(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is in: %.3000s", part, fmt.Sprint(got))
		}
	}
}
