package code

import (
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/nodes/nodetest"
	"github.com/emerald-flow/emerald/internal/value"
)

func TestExamples(t *testing.T) { nodetest.Examples(t, Nodes()) }

// The cases share one node, so each also shows that the one before left no trace.
func TestScripts(t *testing.T) {
	node := javascript()
	for _, c := range []struct{ script, want string }{
		{"globalThis.left = 1; Object.prototype.x = 1", `{}`},
		{"return [typeof left, ({}).x, typeof fetch, typeof require, typeof process]", `["undefined",null,"undefined","undefined","undefined"]`},
		{"return input", `{"__proto__":{"a":1},"n":2}`},
		{"return {text: '{{input.n}}', gone: undefined, at: new Date(0), n: await Promise.resolve(1e6)}", `{"text":"{{input.n}}","at":"1970-01-01T00:00:00.000Z","n":1000000}`},
		{"interface T { n: number }\nconst t: T = input\nreturn t.n", `2`},
		{"type T = {}\n\nconst t: T = null\nreturn t.n.m", "line 4: TypeError"},
		{"\nthrow new Error('no')", "line 2: Error: no"},
		{"throw {code: 7}", `{"code":7}`},
		{"\nreturn (", "line 2: "},
		{"return {a: [0 / 0]}", "an element of a is NaN"},
		{"return {m: new Map()}", "m is of type Map"},
		{"const a = {}; a.a = a; return a", "refers to itself"},
		{"const f = () => f(); f()", "nested more than"},
		{"await new Promise(() => {})", "can never happen"},
		{"for (;;) {}", "timed out after 500ms"},
		{"const all = []; for (;;) all.push(new ArrayBuffer(1 << 26))", "out of memory"},
		{"return input.n", `2`},
	} {
		timeout := "30"
		if strings.Contains(c.want, "timed out") {
			timeout = "0.5"
		}
		outcome, err := nodetest.Run(t, node, nodetest.Case{
			Config: `{"timeoutSeconds":` + timeout + `,"script":` + value.String(c.script).JSON() + `}`, Input: `{"__proto__":{"a":1},"n":2}`,
		})
		if err == nil && outcome.Output.JSON() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %s, %v\nwant %s", c.script, outcome.Output, err, c.want)
		}
	}
}
