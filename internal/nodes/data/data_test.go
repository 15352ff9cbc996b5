package data

import (
	"fmt"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/nodes/nodetest"
	"github.com/emerald-flow/emerald/internal/value"
)

func TestExamples(t *testing.T) { nodetest.Examples(t, Nodes()) }

// check wants, for each config and list of items, the output's items, or a part of the error after "!".
func check(t *testing.T, node *catalog.Node, cases [][3]string) {
	t.Helper()
	for _, c := range cases {
		outcome, err := nodetest.Run(t, node, nodetest.Case{Config: c[0], Input: `{"items":` + c[1] + `}`})
		got := outcome.Output.Get("items").JSON()
		if part, fails := strings.CutPrefix(c[2], "!"); fails && (err == nil || !strings.Contains(err.Error(), part)) || !fails && got != c[2] {
			t.Errorf("%s on %s\n got %s, %v\nwant %s", c[0], c[1], got, err, c[2])
		}
	}
}

func TestPaths(t *testing.T) {
	check(t, limitNode(), [][3]string{
		{`{"inputPath":"items[1][\"a.b\"]","outputPath":"","maxItems":1}`, `[0,{"a.b":[1,2],"k":1.0}]`, `[0,{"a.b":[1],"k":1.0}]`},
		{`{"inputPath":"items.l","outputPath":"items.x.y","maxItems":"{{items.n}}"}`, `{"l":[1],"n":0}`, `{"l":[1],"n":0,"x":{"y":[]}}`},
		{`{"inputPath":"nope?"}`, `1`, `[]`},
		{`{"inputPath":"items.nope"}`, `{"a":1}`, `!input.items.nope does not exist: input.items has the keys a`},
		{`{"inputPath":"items[2]"}`, `[1]`, `!input.items[2] does not exist: the list's length is 1`},
		{`{}`, `null`, `!input.items is null, not a list`},
		{`{"outputPath":"items.x"}`, `[1]`, `!cannot store the result at input.items.x: input.items is a list`},
		{`{"inputPath":"a..b"}`, `[]`, `!is not a path`},
		{`{"maxItems":-1}`, `[]`, `!at least 0`},
	})
}

func TestSort(t *testing.T) {
	check(t, sortNode(), [][3]string{
		{`{}`, `[9007199254740993,9007199254740992,1e2,-0.50]`, `[-0.50,1e2,9007199254740992,9007199254740993]`},
		{`{"fieldPath":"k","direction":"desc"}`, `[{"k":1,"a":1},{"k":2},{"k":1.0,"a":0}]`, `[{"k":2},{"k":1,"a":1},{"k":1.0,"a":0}]`},
		{`{}`, `["10","9","007"]`, `["007","9","10"]`},
		{`{"valueType":"string"}`, `["10",9,"007"]`, `["007","10",9]`},
		{`{}`, `["b","10","a"]`, `["10","a","b"]`},
		{`{}`, `["2026-01-01T00:00:00.5Z","2026-01-01","2026-01-01T01:00:00+02:00"]`, `["2026-01-01T01:00:00+02:00","2026-01-01","2026-01-01T00:00:00.5Z"]`},
		{`{"fieldPath":"k?"}`, `[{},{"k":2},{"k":1}]`, `[{"k":1},{"k":2},{}]`},
		{`{}`, `[]`, `[]`},
		{`{"fieldPath":"k"}`, `[{"k":1},{"j":2}]`, `!input.items[1].k does not exist: input.items[1] has the keys j`},
		{`{}`, `[2,"n/a",10]`, `!input.items[1] is a string, which cannot be read as a number`},
		{`{"valueType":"datetime"}`, `["01/02/2026"]`, `!cannot be read as a date`},
		{`{}`, `[{"a":1}]`, `!is an object`},
	})
}

func TestRemoveDuplicates(t *testing.T) {
	check(t, removeDuplicatesNode(), [][3]string{
		{`{}`, `[1,1.0,"1","\u0031",{"a":1,"b":2},{"b":2,"a":1},9007199254740993,9007199254740992]`, `[1,"1",{"a":1,"b":2},9007199254740993,9007199254740992]`},
		{`{"strategy":"whole_item","fieldPath":"unused"}`, `[1,1]`, `[1]`},
		{`{"strategy":"field"}`, `[]`, `!fieldPath is required`},
		{`{"strategy":"field","fieldPath":"id"}`, `[{"id":1},{}]`, `!input.items[1].id does not exist`},
	})
}

func TestFilterAndMap(t *testing.T) {
	check(t, filterNode(), [][3]string{
		{`{"expression":"index != 1"}`, `[1.0,2,3]`, `[1.0,3]`},
		{`{"expression":"item"}`, `[true,1]`, `!input.items[1]: expression: must give true or false, not a number`},
		{`{"expression":"item.a > 1"}`, `[{"a":2},{"b":2}]`, `!input.items[1]: expression: item.a does not exist`},
	})
	check(t, mapNode(), [][3]string{
		{`{"expression":{"id":"{{item}}"}}`, `[9007199254740993]`, `[{"id":9007199254740993}]`},
		{`{"expression":"input"}`, "[" + strings.Repeat("1234567,", 10000) + "1]", `!the results pass 512 MB`},
	})
}

func TestSummarize(t *testing.T) {
	const all = `{"outputPath":"","metrics":[{"op":"count"},{"op":"sum"},{"op":"avg"},{"op":"min"},{"op":"max"}]}`
	metrics := func(items, count int, rest string) string {
		return fmt.Sprintf(`{"count":%d,"metrics":{"count":%d,%s}}`, items, count, rest)
	}
	check(t, summarizeNode(), [][3]string{
		{all, `[19.99,null,"0.01",-1e1]`, metrics(4, 3, `"sum":10,"avg":3.3333333333333335,"min":-1e1,"max":19.99`)},
		{all, `[9223372036854775807,9223372036854775806]`, metrics(2, 2, `"sum":18446744073709551613,"avg":9223372036854775806.5,"min":9223372036854775806,"max":9223372036854775807`)},
		{all, `[]`, metrics(0, 0, `"sum":0,"avg":null,"min":null,"max":null`)},
		{all, `[1,"x"]`, `!input.items[1] is a string, which cannot be read as a number`},
		{all, `[1e-999999999999]`, `!up to 400 digits`},
		{`{"outputPath":"","groupByPath":"g?","metrics":[{"op":"sum","fieldPath":"n"}]}`, `[{"n":1},{"n":2,"g":null}]`,
			`{"count":2,"groups":[{"key":null,"count":2,"metrics":{"sum_n":3}}],"byGroup":{"null":{"key":null,"count":2,"metrics":{"sum_n":3}}}}`},
		{`{"groupByPath":"g"}`, `[{"g":1},{"g":"1"}]`, `!differ only in their type`},
		{`{"metrics":[{"op":"sum"},{"name":"sum"}]}`, `[]`, `!two metrics are named sum`},
		{`{"metrics":[{"fieldPath":"a["}]}`, `[]`, `!is not a path`},
	})
}

var branches = []catalog.Source{
	{Node: "start", Pin: "true", Output: value.MustParse(`{"o":{"a":1,"l":[1]},"p":{"x":1},"count":7}`)},
	{Node: "b", Output: value.MustParse(`{"o":{"l":[2],"b":1.0},"p":null}`)},
	{Node: "c", Output: value.MustParse(`{"p":{"y":2}}`)},
}

func TestMergeFollowsEdgeOrder(t *testing.T) {
	for mode, want := range map[string]string{
		"shallow": `{"o":{"l":[2],"b":1.0},"p":{"y":2},"count":7}`,
		"deep":    `{"o":{"a":1,"l":[2],"b":1.0},"p":{"y":2},"count":7}`,
	} {
		outcome, err := nodetest.Run(t, mergeNode(), nodetest.Case{Config: `{"mode":"` + mode + `"}`, Sources: branches})
		if got := outcome.Output; got.Get("merged").JSON() != want || got.Get("count").JSON() != "3" || got.Get("p").JSON() != `{"y":2}` {
			t.Errorf("%s: %s, %v", mode, got, err)
		}
	}
}

func TestAggregateKeepsBranchesApart(t *testing.T) {
	outcome, err := nodetest.Run(t, aggregateNode(), nodetest.Case{Sources: branches})
	got := outcome.Output
	if strings.Join(got.Get("byNodeId").Names(), " ") != "start b c" || got.Get("entries").At(0).Get("sourceHandle").Text() != "true" {
		t.Errorf("%s, %v", got, err)
	}
	_, err = nodetest.Run(t, aggregateNode(), nodetest.Case{Config: `{"idOverrides":{"start":"b"}}`, Sources: branches})
	if err == nil || !strings.Contains(err.Error(), "both be listed as b") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkLists includes parsing the input, which "parse" measures alone.
func BenchmarkLists(b *testing.B) {
	for _, count := range []int{10_000, 1_000_000} {
		rows := make([]string, count)
		for i := range rows {
			n := i * 7919 % count
			rows[i] = fmt.Sprintf(`{"id":%d,"name":"customer %d","region":"r%d","total":%d.%02d,"note":"%s"}`, n, n, n%20, n%997, n%100, strings.Repeat("x", 25))
		}
		input := `{"items":[` + strings.Join(rows, ",") + `]}`
		for _, c := range []struct {
			name   string
			node   *catalog.Node
			config string
		}{
			{"parse", setNode(), `{}`},
			{"limit", limitNode(), `{}`},
			{"filter", filterNode(), `{"expression":"item.total > 500"}`},
			{"map", mapNode(), `{"expression":"{id: item.id + 1, name: upper(item.name)}"}`},
			{"sort", sortNode(), `{"fieldPath":"total"}`},
			{"sortText", sortNode(), `{"fieldPath":"name"}`},
			{"dedupeField", removeDuplicatesNode(), `{"strategy":"field","fieldPath":"id"}`},
			{"dedupeWhole", removeDuplicatesNode(), `{}`},
			{"summarize", summarizeNode(), `{"groupByPath":"region","metrics":[{"op":"sum","fieldPath":"total"}]}`},
		} {
			b.Run(fmt.Sprint(c.name, "/", count), func(b *testing.B) {
				for b.Loop() {
					if _, err := nodetest.Run(b, c.node, nodetest.Case{Config: c.config, Input: input}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
