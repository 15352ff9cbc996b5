// Package nodetest runs one node in a test, from its config as an author would write it.
package nodetest

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// Case is what a node is given. Config and Input are JSON, and default to {}.
type Case struct {
	Config, Input string
	Secrets       map[string]string
	Sources       []catalog.Source
	// Files defaults to NewFiles.
	Files catalog.Files
	// Context defaults to the test's.
	Context context.Context
}

// NewFiles returns a file store in a temporary folder.
func NewFiles(t testing.TB, maxSize int64) catalog.Files {
	key, err := secrets.NewKey(secrets.NewKeyText())
	if err != nil {
		t.Fatal(err)
	}
	return store.Files{Dir: t.TempDir(), Cipher: key.Stream, MaxSize: maxSize}
}

// Run validates and renders the config as the engine does, and runs the node.
// An invalid config gives a pipeline.Problems error.
func Run(t testing.TB, node *catalog.Node, c Case) (catalog.Outcome, error) {
	t.Helper()
	start := &catalog.Node{Spec: catalog.Spec{Type: "trigger:start", Label: "Start"}}
	doc := &pipeline.Document{
		ID: "test",
		Nodes: []pipeline.Node{
			{ID: "start", Type: start.Type},
			{ID: "node", Type: node.Type, Config: value.MustParse(cmp.Or(c.Config, "{}"))},
		},
		Edges: []pipeline.Edge{{From: "start", To: "node"}},
	}
	if c.Context == nil {
		c.Context = t.Context()
	}
	if c.Files == nil {
		c.Files = NewFiles(t, 1<<30)
	}
	copied := *node // a Set writes to its nodes, and tests run in parallel
	plan, problems := pipeline.Check(c.Context, doc, catalog.NewSet(start, &copied), func(string) bool { return true })
	if err := problems.Err(); err != nil {
		return catalog.Outcome{}, err
	}
	rt := &runtime{given: c, input: value.MustParse(cmp.Or(c.Input, "{}"))}
	config, err := plan.Task("node").Config.Render(rt)
	if err != nil {
		return catalog.Outcome{}, err
	}
	return node.Run(c.Context, &catalog.Call{Runtime: rt, Config: config, Input: rt.input})
}

// Examples runs the examples of each node.
func Examples(t *testing.T, nodes []*catalog.Node) {
	for _, node := range nodes {
		for _, example := range node.Examples {
			t.Run(node.Type+"/"+example.Title, func(t *testing.T) {
				outcome, err := Run(t, node, Case{Config: example.Config, Input: example.Input})
				if err != nil {
					t.Fatal(err)
				}
				if want := value.MustParse(example.Output); outcome.Output.JSON() != want.JSON() || !slices.Equal(outcome.Pins, example.Pins) {
					t.Fatalf("got %s on %q, want %s on %q", outcome.Output, outcome.Pins, want, example.Pins)
				}
			})
		}
	}
}

// runtime stands in for the engine, as a catalog.Runtime and a templating.Env.
type runtime struct {
	given     Case
	input     value.Value
	concealed []string
}

func (r *runtime) Input() value.Value                 { return r.input }
func (r *runtime) Trigger() value.Value               { return r.input }
func (r *runtime) Output(string) value.Value          { return r.input }
func (r *runtime) Item() (value.Value, int)           { return value.Value{}, 0 }
func (r *runtime) Args() value.Value                  { return value.Value{} }
func (r *runtime) Run() value.Value                   { return value.EmptyObject }
func (r *runtime) CallbackURL(string) (string, error) { return "", nil }
func (r *runtime) Now() time.Time                     { return time.Now() }
func (r *runtime) Files() catalog.Files               { return r.given.Files }
func (r *runtime) Log(string)                         {}
func (r *runtime) Secrets() []string                  { return r.concealed }
func (r *runtime) Conceal(secret string)              { r.concealed = append(r.concealed, secret) }

func (r *runtime) Identity() catalog.Identity {
	return catalog.Identity{Run: "run", Pipeline: "test", Node: "node", StepKey: "run/node", Attempt: 1}
}

func (r *runtime) Sources() []catalog.Source {
	if r.given.Sources == nil {
		return []catalog.Source{{Node: "start", Type: "trigger:manual", Output: r.input}}
	}
	return r.given.Sources
}

func (r *runtime) Secret(name string) (string, bool) {
	secret, ok := r.given.Secrets[name]
	if ok {
		r.Conceal(secret)
	}
	return secret, ok
}

func (r *runtime) Child(ctx context.Context, _ string, _ catalog.Effect, work func(context.Context) (value.Value, error)) (value.Value, error) {
	return work(ctx)
}
