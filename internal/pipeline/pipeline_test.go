package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/nodes/data"
	"github.com/emerald-flow/emerald/internal/nodes/flow"
	"github.com/emerald-flow/emerald/internal/nodes/triggers"
	"github.com/emerald-flow/emerald/internal/nodes/web"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
	"pgregory.net/rapid"
)

var nodes = catalog.NewSet(slices.Concat(triggers.Nodes(nil), flow.Nodes(nil, nil), data.Nodes(), web.Nodes(nil))...)

func problemsOf(text string) string {
	source, err := pipeline.Parse([]byte(text))
	if err != nil {
		return err.Error()
	}
	_, problems := pipeline.Check(context.Background(), source.Document, nodes, func(name string) bool { return name == "known" })
	return source.Locate(problems).Error()
}

func TestEveryProblemIsListedByLineNodeAndField(t *testing.T) {
	got := problemsOf(`name: Broken
nodes:
  - {id: start, type: trigger:manual}
  - id: call
    type: action:http
    retyr: {attempts: 2}
    timeout: 10
    config:
      methd: POST
      headers:
        A: "{{input.}}"
        B: <<inptu.x>> {{secret.unknown}}
  - {id: odd, type: logic:condxtion}
  - {id: if, type: logic:condition, config: {expression: "$('gone').ok"}}
edges:
  - {from: start, to: call}
  - {from: call, to: odd}
  - {from: odd, to: if}
  - {from: if, to: stxrt}
  - {from: if, pin: yes, to: call}
`)
	want := []string{
		`line 4: node "call": the edges form a cycle: call -> odd -> if -> call`,
		`line 6: node "call": retyr: unknown key "retyr"; did you mean "retry"?`,
		`line 7: node "call": timeout: must be a length of time`,
		`line 8: node "call": url: url is required`,
		`line 9: node "call": methd: unknown key "methd"; did you mean "method"?`,
		`line 11: node "call": headers.A: `,
		`line 12: warning: node "call": headers.B: `,
		`line 13: node "odd": type: unknown node type "logic:condxtion"; did you mean "logic:condition"?`,
		`line 14: node "if": expression: there is no node "gone"`,
		`line 19: to: there is no node "stxrt"; did you mean "start"?`,
		`line 20: node "if": pin: this node has no pin "yes"; its pins are true, false and onError`,
	}
	lines := strings.Split(got, "\n")
	for i := range max(len(want), len(lines)) {
		if i >= len(want) || i >= len(lines) || !strings.HasPrefix(lines[i], want[i]) {
			t.Fatalf("problem %d differs:\n%s", i+1, got)
		}
	}
}

func TestAPluginDecidesWhetherAFieldWithAnInitialValueMayBeLeftOut(t *testing.T) {
	plugin := catalog.NewSet(&catalog.Node{Loose: true, Spec: catalog.Spec{
		Type: "trigger:plugin/p/n", Label: "N", Defaults: value.MustParse(`{"method":"GET","url":""}`),
		Fields: []nodespec.Field{{Name: "method", Type: nodespec.String, Required: true}, {Name: "url", Type: nodespec.String, Required: true}},
	}})
	_, problems := pipeline.Compile(parse(t, "nodes: [{id: n, type: trigger:plugin/p/n}]"), plugin)
	if got, want := problems.Error(), `node "n": url: url is required`; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestGraphRules(t *testing.T) {
	const loop = `{id: loop, type: logic:for_each, config: {items: [1]}}`
	set := func(id, template string) string {
		return fmt.Sprintf(`{id: %s, type: logic:set, config: {values: {v: %q}}}`, id, template)
	}
	for _, c := range []struct {
		nodes       []string
		edges, want string
	}{
		{[]string{set("a", ""), set("a", "")}, "t>a", "another node has this id"},
		{[]string{set("a", "")}, "t>a a>t", "a trigger takes no input"},
		{[]string{set("a", "")}, "t.x>a", `no pin "x"; leave the pin out`},
		{[]string{set("a", "")}, "", "never runs"},
		{[]string{loop, set("a", "")}, "t>loop loop>a", "must name a pin: each, done or onError"},
		{[]string{loop, set("a", "")}, "t>loop loop.each>a t>a", `crosses the border of the loop "loop"`},
		{[]string{loop, set("a", ""), set("b", "")}, "t>loop loop.each>a a>b loop.done>b", `crosses the border of the loop "loop"`},
		{[]string{loop, `{id: a, type: logic:return}`}, "t>loop loop.each>a", "a return cannot stand inside the loop"},
		{[]string{loop, set("a", ""), set("b", "{{$('a').v}}")}, "t>loop loop.each>a loop.done>b", "cannot be named from outside"},
		{[]string{loop, set("a", "{{$('loop').v}}")}, "t>loop loop.each>a", "no output until its passes have ended"},
		{[]string{loop, set("a", "{{$('b').v}}"), set("b", "")}, "t>loop loop.each>a loop.done>b", "cannot have run before this node"},
		{[]string{set("a", "{{$('b').v}}"), set("b", "")}, "t>a a>b", `values: $('b') cannot have run before this node, as that makes a cycle: a -> b -> a`},
		{[]string{set("a", "{{$('a').v}}")}, "t>a", "its own output"},
		{[]string{set("a", "{{run.callback_url('t')}}")}, "t>a", "has no link"},
		{[]string{set("a", "{{secret.other}}")}, "t>a", `warning: node "a": values: there is no secret "other"`},
		{[]string{`{id: if, type: logic:condition, config: {expression: x}}`, set("a", "{{$('b').v}}"), set("b", "")}, "t>if if.true>a if.false>b", "on another branch"},
		{[]string{`{id: a, type: logic:for_each, config: {items: input.items}}`}, "t>a", "such as {{input.items}}"},
		{[]string{`{id: c, type: trigger:cron, config: {schedule: banana}}`}, "", `schedule: "banana" is not a schedule`},
	} {
		var edges []string
		for edge := range strings.FieldsSeq(c.edges) {
			from, to, _ := strings.Cut(edge, ">")
			from, pin, _ := strings.Cut(from, ".")
			edges = append(edges, fmt.Sprintf("{from: %s, pin: %q, to: %s}", from, pin, to))
		}
		got := problemsOf(fmt.Sprintf("nodes: [{id: t, type: trigger:manual}, %s]\nedges: [%s]", strings.Join(c.nodes, ", "), strings.Join(edges, ", ")))
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %s:\ngot  %s\nwant %s", c.nodes, c.edges, got, c.want)
		}
	}
}

const clean = `name: Größe
nodes:
  - id: hook
    type: trigger:webhook
    config: {path: orders}
  - id: set
    type: logic:set
    config:
      values:
        id: 9007199254740993
        zip: 01234
        phone: +4930123
        price: 1.10
        huge: 1e400
        day: 2030-01-31
        country: NO
        from: <<input.body.id>>
        text: |
          two
          lines
edges:
  - {from: hook, pin: null, to: set}
`

func parse(t interface{ Fatal(...any) }, text string) *pipeline.Document {
	source, err := pipeline.Parse([]byte(text))
	if err == nil {
		err = source.Problems.Err()
	}
	if err != nil {
		t.Fatal(err)
	}
	return source.Document
}

func TestYAMLValuesKeepTheirSpelling(t *testing.T) {
	want := `{"id":9007199254740993,"zip":"01234","phone":"+4930123","price":1.10,"huge":1e400,"day":"2030-01-31","country":"NO","from":"<<input.body.id>>","text":"two\nlines\n"}`
	if got := parse(t, clean).Node("set").Config.Get("values").JSON(); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	want := parse(t, clean).Value().JSON()
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\uFEFF" + clean, "UTF-16": string(wide),
		"document markers": "---\n" + clean + "...\n---\n", "JSON": "\uFEFF" + want,
		"anchors": strings.Replace(clean, "config: {path: orders}", "config: {<<: &base {path: other}, path: orders}", 1),
	} {
		if got := parse(t, text).Value().JSON(); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	bomb := []byte("a0: &a0 [x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 12; i++ {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for text, want := range map[string]string{
		"":                            "empty",
		"version:\u00a01\nid: a":      "line 1 has a no-break space",
		"```yaml\nid: a\n```":         "Markdown fence on line 1",
		"a: {v: <<max(input.n, 5)>>}": "cuts a << >> template at its comma",
		"- 1":                         "not a list",
		"nodes:\n\t- id: a":           "line 2 is indented with a tab",
		"name: a\nid: {{input.x}}":    "line 2: YAML reads {{ }} as an object",
		"name: a\nid: {{input.x}}/y":  "on line 2 in quotes",
		"name: a\nname: b":            `line 2: the key "name" stands twice`,
		`{"name": "a", "name": "b"}`:  "stands twice",
		"name: a\n---\nname: b":       "line 2: a second document",
		"name: !input.ok":             "starts with ! in quotes",
		"name: a\nid: ! input.ok":     "line 2: YAML reads ! as a tag",
		"version: 2":                  "reads version 1, not 2",
		"a: &a [*a]":                  "aliases expanded",
		string(bomb):                  "aliases expanded",
	} {
		if got := problemsOf(text); !strings.Contains(got, want) {
			t.Errorf("%.40q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestYAMLRoundTripChangesNothing(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"", " ", "\n", "\t", "\r", "null", "~", "true", "01", "1e3", "1e400", "<<", "- a", "#", ": ", "é", "!", "{{x}}", "\u2028", "\x00", "a"})
	text := rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(tricky, 1, 4).Draw(t, "parts"), "") })
	rapid.Check(t, func(t *rapid.T) {
		doc := parse(t, clean)
		doc.Nodes[1].Config = doc.Nodes[1].Config.With(value.Member{Name: text.Draw(t, "key"), Value: value.Array(
			value.String(text.Draw(t, "value")), value.Null, value.EmptyObject, value.Array(), value.False)})
		doc.Edges[0].Pin = text.Draw(t, "pin")
		written, err := doc.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if got := parse(t, string(written)).Value(); got.JSON() != doc.Value().JSON() {
			t.Fatalf("%s\ngot  %s\nwant %s", written, got, doc.Value())
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add(clean)
	f.Add(`{"nodes":[{"id":"l","type":"logic:repeat","config":{"until":"$('l')"}},{"type":"logic:switch","config":{"conditions":[1,{}]}}],"edges":[{"from":"l","pin":"each","to":"l"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		source, err := pipeline.Parse([]byte(text))
		if err != nil {
			return
		}
		plan, problems := pipeline.Check(t.Context(), source.Document, nodes, func(string) bool { return true })
		if (plan == nil) != (problems.Err() != nil) {
			t.Fatalf("the plan is %v, with %v", plan, source.Locate(problems))
		}
		again, _ := pipeline.Decode(source.Document.Value())
		if !value.Equal(again.Value(), source.Document.Value()) {
			t.Fatalf("stored as %s, read back as %s", source.Document.Value(), again.Value())
		}
	})
}
