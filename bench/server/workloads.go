package main

import (
	"fmt"
	"net/http"
	"strings"
)

const order = `{"id":7,"n":7,"amount":250,"customer":{"name":"Ada"}}`

type workload struct {
	name string
	load
}

func workloads() []workload {
	const tier = `{"id":7,"tier":"high","name":"Ada"}`
	records, lowest := bigRecords()
	return []workload{
		{"hook3", load{"hook3", order, 32, http.StatusOK, tier}},
		{"hook3-1", load{"hook3", order, 1, http.StatusOK, tier}},
		{"chain50", load{"chain50", order, 8, http.StatusOK, `{"n":57}`}},
		{"fanout8", load{"fanout8", order, 1, http.StatusOK, `{"results":[{"i":1},{"i":2},{"i":3},{"i":4},{"i":5},{"i":6},{"i":7},{"i":8}]}`}},
		{"big", load{"big", records, 1, http.StatusOK, lowest}},
	}
}

// bigRecords returns 10,000 shuffled records of about 1 MB, and the 100 with the lowest scores.
func bigRecords() (body, lowest string) {
	const count, coprime = 10_000, 7919
	shuffled, sorted := make([]string, count), make([]string, count)
	for i := range count {
		score := i * coprime % count
		shuffled[i] = fmt.Sprintf(`{"id":%d,"score":%d,"name":"customer-%05d","email":"customer-%05d@example.test","active":%t}`, i, score, i, i, i%3 == 0)
		sorted[score] = shuffled[i]
	}
	return `{"records":[` + strings.Join(shuffled, ",") + `]}`, "[" + strings.Join(sorted[:100], ",") + "]"
}

// hook writes a pipeline whose trigger is the webhook "in".
func hook(config string, nodes, edges []string) string {
	return fmt.Sprintf("nodes:\n- {id: in, type: trigger:webhook, config: {%s}}\n- %s\nedges:\n- %s\n", config, strings.Join(nodes, "\n- "), strings.Join(edges, "\n- "))
}

func edge(from, pin, to string) string {
	return fmt.Sprintf("{from: %s, pin: %q, to: %s}", from, pin, to)
}

// emeraldPipelines does in Emerald what nodered/flows.json does, and adds the two that scale.go needs.
func emeraldPipelines(mock string) map[string]string {
	const out = `{id: out, type: logic:return}`
	tier := func(id string) string {
		return fmt.Sprintf(`{id: %[1]s, type: logic:set, config: {values: {id: "{{input.body.id}}", tier: %[1]s, name: "{{input.body.customer.name}}"}}}`, id)
	}
	chain, chainEdges := []string{`{id: t1, type: logic:set, config: {values: {n: "{{input.body.n + 1}}"}}}`}, []string{edge("in", "", "t1"), edge("t50", "", "out")}
	for i := 2; i <= 50; i++ {
		chain = append(chain, fmt.Sprintf(`{id: t%d, type: logic:set, config: {values: {n: "{{input.n + 1}}"}}}`, i))
		chainEdges = append(chainEdges, edge(fmt.Sprint("t", i-1), "", fmt.Sprint("t", i)))
	}
	fan := []string{`{id: join, type: logic:aggregate}`, `{id: out, type: logic:return, config: {value: {results: "{{map(input.items, .response)}}"}}}`}
	fanEdges := []string{edge("join", "", "out")}
	for i := 1; i <= 8; i++ {
		id := fmt.Sprint("call", i)
		fan = append(fan, fmt.Sprintf(`{id: %s, type: action:http, config: {url: "http://%s/sleep?ms=100&i=%d"}}`, id, mock, i))
		fanEdges = append(fanEdges, edge("in", "", id), edge(id, "", "join"))
	}
	return map[string]string{
		"hook3": hook("path: hook3",
			[]string{`{id: if, type: logic:condition, config: {expression: input.body.amount > 100}}`, tier("high"), tier("low"), out},
			[]string{edge("in", "", "if"), edge("if", "true", "high"), edge("if", "false", "low"), edge("high", "", "out"), edge("low", "", "out")}),
		"chain50": hook("path: chain50", append(chain, out), chainEdges),
		"fanout8": hook("path: fanout8", fan, fanEdges),
		"big": hook("path: big",
			[]string{`{id: out, type: logic:return, config: {value: "{{take(sortBy(input.body.records, .score), 100)}}"}}`}, []string{edge("in", "", "out")}),
		"loop": hook("path: loop", []string{
			`{id: each, type: logic:for_each, config: {items: "{{input.body.items}}"}}`,
			`{id: double, type: logic:set, config: {values: {n: "{{item.n * 2}}"}}}`,
			`{id: out, type: logic:return, config: {value: "{{sum(input.results, .n)}}"}}`,
		}, []string{edge("in", "", "each"), edge("each", "each", "double"), edge("each", "done", "out")}),
		"waiting": hook("path: waiting, respond: accepted", []string{`{id: wait, type: logic:wait, config: {duration: 30d}}`}, []string{edge("in", "", "wait")}),
	}
}
