// Package nodetest runs one node in a test, from its config as an author would write it.
package nodetest

import (
	"cmp"
	"context"
	"slices"
	"testing"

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
	input := value.MustParse(cmp.Or(c.Input, "{}"))
	data := &pipeline.Data{In: input, Fired: input, Lookup: func(name string) (string, bool) {
		secret, ok := c.Secrets[name]
		return secret, ok
	}}
	config, err := plan.Task("node").Config.Render(data)
	if err != nil {
		return catalog.Outcome{}, err
	}
	return node.Run(c.Context, &catalog.Call{Runtime: &runtime{data, c}, Config: config, Input: input})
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

// runtime stands in for the engine.
type runtime struct {
	*pipeline.Data
	given Case
}

func (r *runtime) Files() catalog.Files { return r.given.Files }
func (r *runtime) Log(string)           {}
func (r *runtime) Secrets() []string    { return r.Concealed }

func (r *runtime) Stream(string)                 {}
func (r *runtime) Tools() []catalog.AttachedTool { return nil }
func (r *runtime) ToolCall() catalog.ToolCall    { return catalog.ToolCall{} }

func (r *runtime) Identity() catalog.Identity {
	return catalog.Identity{Run: "run", Pipeline: "test", Node: "node", StepKey: "run/node", Attempt: 1}
}

func (r *runtime) Sources() []catalog.Source {
	if r.given.Sources == nil {
		return []catalog.Source{{Node: "start", Type: "trigger:manual", Output: r.In}}
	}
	return r.given.Sources
}

func (r *runtime) Child(ctx context.Context, _ string, _ catalog.Effect, work func(context.Context) (value.Value, error)) (value.Value, error) {
	return work(ctx)
}
