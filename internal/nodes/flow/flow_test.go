package flow_test

import (
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/nodes/flow"
	"github.com/emerald-flow/emerald/internal/nodes/nodetest"
)

// What these nodes do over time is tested through the engine.
func TestExamples(t *testing.T) { nodetest.Examples(t, flow.Nodes(nil, nil)) }

func TestConfigsThatCannotWorkAreRefused(t *testing.T) {
	nodes := catalog.NewSet(flow.Nodes(nil, nil)...)
	for _, c := range []struct{ node, config, want string }{
		{"logic:wait", `{}`, "give a duration"},
		{"logic:wait", `{"duration":5}`, "must be a length of time"},
		{"logic:wait", `{"duration":"1s","until":"2030-01-01T00:00:00Z"}`, "not both"},
		{"logic:wait", `{"until":"2030-01-01 09:00"}`, "with its offset"},
		{"logic:switch", `{"conditions":[]}`, "at least one"},
		{"logic:switch", `{"conditions":[{"id":"default","expression":"true"}]}`, `already a pin "default"`},
		{"logic:state", `{"key":"k","value":5}`, "value: counts only when operation is set or"},
		{"logic:state", `{"key":"{{nil}}"}`, "key: is required, but its template gave nothing"},
		{"logic:return", `{"status":42}`, "at least 200"},
	} {
		node, _ := nodes.Node(c.node)
		if _, err := nodetest.Run(t, node, nodetest.Case{Config: c.config}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %q", c.node, c.config, err, c.want)
		}
	}
}
