package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/nodes/data"
	"github.com/emerald-flow/emerald/internal/nodes/flow"
	"github.com/emerald-flow/emerald/internal/nodes/triggers"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
	Cleanup(func())
}

// rig is an engine on real SQLite, inside a synctest bubble: time moves only when all else is still.
type rig struct {
	*workspace.Workspace
	t                tester
	db               *store.Store
	key              *secrets.Key
	disk             *disk
	files            []workspace.File
	slots, maxQueued int

	mu    sync.Mutex
	calls []call
}

// call is one execution of the test's action node.
type call struct {
	catalog.Identity
	at time.Time
}

// inBubble runs a test with a published pipeline for each text. The first is "p".
func inBubble(t *testing.T, test func(*rig), pipelines ...string) {
	t.Parallel()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, dir, pipelines...)
		r.boot()
		test(r)
	})
}

func newRig(t tester, dir string, pipelines ...string) *rig {
	r := &rig{t: t, slots: 100, maxQueued: 100}
	var err error
	r.db, err = store.Open(context.Background(), dir, store.Options{Scratch: true})
	r.must(err)
	r.key, err = secrets.NewKey(secrets.NewKeyText())
	r.must(err)
	t.Cleanup(func() {
		r.crash()
		r.must(r.db.Close())
	})
	r.setPipelines(pipelines...)
	return r
}

func (r *rig) setPipelines(pipelines ...string) {
	r.files = nil
	for _, text := range pipelines {
		source, err := pipeline.Parse([]byte(text))
		r.must(err)
		source.Document.Identify("p")
		r.files = append(r.files, workspace.File{Path: source.Document.ID, Source: source})
	}
}

// boot is a new process on the same store.
func (r *rig) boot() {
	r.t.Helper()
	time.Sleep(time.Millisecond)
	log := slog.New(slog.DiscardHandler)
	nodes := catalog.NewSet(slices.Concat(flow.Nodes(r.db, r.key), data.Nodes(), triggers.Nodes(func() string { return "" }), r.testNodes())...)
	r.disk = &disk{Store: r.db, failAt: -1, failed: make(chan struct{})}
	w := &workspace.Workspace{
		Store: r.db, Key: r.key, Vault: secrets.NewVault(map[string]string{"token": "s3cret-value"}), Catalog: nodes, Log: log,
		Library: &workspace.Library{Store: r.db, Catalog: nodes, Log: log},
	}
	w.Engine = engine.New(engine.Options{
		Store: r.disk, Key: r.key, Vault: w.Vault, Pipelines: w.Library, Observer: workspace.NewFeed(), Log: log,
		LinkURL: func(token string) string { return token }, Slots: r.slots, MaxQueued: r.maxQueued,
	})
	r.Workspace = w
	r.must(w.Open(context.Background(), r.files...))
}

// crash ends the process with nothing more reaching the disk.
func (r *rig) crash() {
	if r.Workspace != nil {
		r.disk.failAfter(0)
		r.Engine.Close(0)
		r.Workspace = nil
		synctest.Wait()
	}
}

func (r *rig) restart() {
	r.crash()
	r.boot()
}

// disk is the store, with commits that can be made to fail.
type disk struct {
	*store.Store
	mu              sync.Mutex
	commits, failAt int
	failed          chan struct{}
	once            sync.Once
}

// failAfter lets n more commits through. A negative n mends the disk.
func (d *disk) failAfter(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failAt = d.commits + n; n < 0 {
		d.failAt = -1
	}
}

func (d *disk) Commit(change *store.Change) error {
	d.mu.Lock()
	fails := d.commits == d.failAt
	if !fails {
		d.commits++
	}
	d.mu.Unlock()
	if fails {
		d.once.Do(func() { close(d.failed) })
		return errors.New("no space left on device")
	}
	return d.Store.Commit(change)
}

type workConfig struct {
	Output     value.Value   `json:"output"`
	Takes      nodespec.Span `json:"takes"`
	Fails      int           `json:"fails" doc:"How many attempts fail."`
	Error      string        `json:"error" default:"it broke"`
	Permanent  bool          `json:"permanent"`
	RetryAfter nodespec.Span `json:"retryAfter"`
	Safe       bool          `json:"safe"`
	Parts      []string      `json:"parts" doc:"Child steps, each of which takes the time."`
}

func (r *rig) testNodes() []*catalog.Node {
	work := func(ctx context.Context, c *catalog.Call, config workConfig) (catalog.Outcome, error) {
		do := func(ctx context.Context, id catalog.Identity) error {
			r.mu.Lock()
			r.calls = append(r.calls, call{id, time.Now()})
			r.mu.Unlock()
			select {
			case <-time.After(config.Takes.Duration()):
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		for _, part := range config.Parts {
			if _, err := c.Child(ctx, part, catalog.Repeatable, func(ctx context.Context) (value.Value, error) {
				return value.String(part), do(ctx, catalog.Identity{Node: part})
			}); err != nil {
				return catalog.Outcome{}, err
			}
		}
		if err := do(ctx, c.Identity()); err != nil {
			return catalog.Outcome{}, err
		}
		if c.Identity().Attempt <= config.Fails {
			return catalog.Outcome{}, &catalog.Failure{Err: errors.New(config.Error), Permanent: config.Permanent, RetryAfter: config.RetryAfter.Duration()}
		}
		return catalog.Done(config.Output)
	}
	effect := func(config catalog.Config) catalog.Effect {
		if config.Get("safe").IsTrue() {
			return catalog.Repeatable
		}
		return catalog.Once
	}
	return []*catalog.Node{
		catalog.Define(catalog.Node{Spec: catalog.Spec{Type: "action:work", Label: "Work"}, Effect: effect}, work),
		catalog.Define(catalog.Node{Spec: catalog.Spec{Type: "action:panic", Label: "Panic"}},
			func(context.Context, *catalog.Call, struct{}) (catalog.Outcome, error) { panic("oh no") }),
	}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) tryStart(id, input string) (*engine.Ticket, error) {
	return r.StartRun(context.Background(), id, workspace.RunRequest{Input: value.MustParse(input), Await: engine.AwaitResult})
}

// start starts "p", and lets it get as far as it can without time passing.
func (r *rig) start(input string) string {
	r.t.Helper()
	ticket, err := r.tryStart("p", input)
	r.must(err)
	synctest.Wait()
	return ticket.Run.ID.String()
}

func (r *rig) get(id string) run {
	r.t.Helper()
	synctest.Wait()
	found, err := r.Run(context.Background(), id, true)
	r.must(err)
	return run{found, r.t}
}

// finish lets time pass until the run has ended.
func (r *rig) finish(id string) run {
	r.t.Helper()
	parsed, _ := journal.ParseRunID(id)
	ticket, err := r.Engine.Follow(context.Background(), parsed, engine.AwaitEnd)
	r.must(err)
	if ticket.Wait(context.Background(), 48*time.Hour) == nil {
		r.t.Fatalf("the run never ended: %s", r.get(id).trace())
	}
	return r.get(id)
}

func (r *rig) run(input string) run {
	r.t.Helper()
	return r.finish(r.start(input))
}

func (r *rig) list(pipeline string) []workspace.RunSummary {
	synctest.Wait()
	runs, _, err := r.Runs(context.Background(), pipeline, "", "", 1000)
	r.must(err)
	slices.Reverse(runs)
	return runs
}

func (r *rig) callsOf(node string) []call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.calls), func(c call) bool { return c.Node != node })
}

// expectCalls checks how often nodes ran, written as "a=1 b=0".
func (r *rig) expectCalls(want string) {
	r.t.Helper()
	var got []string
	for entry := range strings.FieldsSeq(want) {
		node, _, _ := strings.Cut(entry, "=")
		got = append(got, fmt.Sprintf("%s=%d", node, len(r.callsOf(node))))
	}
	equal(r.t, strings.Join(got, " "), want)
}

func (r *rig) answer(token, answer string) error {
	link, err := r.Engine.ParseLink(token)
	r.must(err)
	return r.Engine.Answer(context.Background(), link, value.MustParse(answer))
}

type run struct {
	workspace.Run
	t tester
}

// trace lists the steps and their statuses, by key.
func (r run) trace() string {
	var lines []string
	for _, step := range r.Steps {
		lines = append(lines, step.Key+"="+string(step.Status))
	}
	slices.Sort(lines)
	return string(r.Status) + ": " + strings.Join(lines, " ")
}

func (r run) expect(trace string) run {
	r.t.Helper()
	equal(r.t, r.trace(), trace)
	return r
}

func (r run) expectResult(want string) run {
	r.t.Helper()
	if r.Result.JSON() != value.MustParse(want).JSON() {
		r.t.Fatalf("got  %s\nwant %s\n%s: %s", r.Result, want, r.trace(), r.failure())
	}
	return r
}

func (r run) failure() string {
	if r.Error == nil {
		return ""
	}
	return *r.Error
}

func (r run) step(key string) workspace.Step {
	r.t.Helper()
	i := slices.IndexFunc(r.Steps, func(s workspace.Step) bool { return s.Key == key })
	if i < 0 {
		r.t.Fatalf("no step %s in %s", key, r.trace())
	}
	return r.Steps[i]
}

func equal[T comparable](t tester, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func holds(t tester, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is not in %q", part, text)
	}
}

// graph writes a pipeline with a manual trigger "t". Edges are "a>b" or "a.pin>b", and may be chained.
func graph(edges string, nodes ...string) string {
	var text strings.Builder
	text.WriteString("nodes:\n  - {id: t, type: trigger:manual}\n")
	for _, node := range nodes {
		id, rest, _ := strings.Cut(node, " ")
		fmt.Fprintf(&text, "  - {id: %s, type: %s}\n", id, rest)
	}
	text.WriteString("edges:\n")
	for chain := range strings.FieldsSeq(edges) {
		ends := strings.Split(chain, ">")
		for i := range len(ends) - 1 {
			from, pin, _ := strings.Cut(ends[i], ".")
			to, _, _ := strings.Cut(ends[i+1], ".")
			fmt.Fprintf(&text, "  - {from: %s, pin: %q, to: %s}\n", from, pin, to)
		}
	}
	return text.String()
}
