package data

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

type summarizeConfig struct {
	InputPath   string   `json:"inputPath" default:"items" doc:"Where the list is in the input, such as response.orders."`
	OutputPath  string   `json:"outputPath" default:"summary" doc:"Where the result is stored; blank replaces the list."`
	GroupByPath string   `json:"groupByPath" label:"Group by" placeholder:"region" doc:"A field within each item. Groups come in the order of their first items."`
	Metrics     []metric `json:"metrics" doc:"What to compute. Null values are left out, and sums are exact."`
}

type metric struct {
	Name      string `json:"name" placeholder:"revenue" doc:"The result's key; blank gives one such as sum_total."`
	Op        string `json:"op" label:"Operation" options:"count=Count,sum=Sum,avg=Average,min=Least,max=Greatest" default:"count"`
	FieldPath string `json:"fieldPath" placeholder:"total" doc:"The field within each item; blank takes the item itself. End it with ? if it may be missing."`
}

func summarizeNode() *catalog.Node {
	return listNode(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:summarize", Label: "Summarize", Icon: "sigma",
			Description: "Counts, adds and averages the items of a list, as a whole or in groups.",
			Hints: []catalog.Hint{
				{Expression: "input.summary.count", Label: "Number of items"},
				{Expression: "input.summary.metrics", Label: "Metrics", Description: "Without groups"},
				{Expression: "input.summary.groups", Label: "Groups", Description: "Each with key, count and metrics"},
				{Expression: "input.summary.byGroup", Label: "Groups by key"},
			},
		},
		Examples: []catalog.Example{{
			Title:  "A total",
			Config: `{"metrics": [{"name": "total", "op": "sum"}]}`,
			Input:  `{"items": [0.1, 0.2]}`,
			Output: `{"items": [0.1, 0.2], "summary": {"count": 2, "metrics": {"total": 0.3}}}`,
		}, {
			Title:  "Revenue by region",
			Config: `{"outputPath": "", "groupByPath": "region", "metrics": [{"name": "revenue", "op": "sum", "fieldPath": "total"}]}`,
			Input:  `{"items": [{"region": "eu", "total": 50}, {"region": "eu", "total": 30}]}`,
			Output: `{"items": {"count": 2, "groups": [{"key": "eu", "count": 2, "metrics": {"revenue": 80}}],
				"byGroup": {"eu": {"key": "eu", "count": 2, "metrics": {"revenue": 80}}}}}`,
		}},
	}, summarize)
}

// measure is a metric with the values that it reads.
type measure struct {
	name, op string
	column
}

// group is the positions of the items that share a key.
type group struct {
	key   value.Value
	items []int
}

func summarize(_ context.Context, l list, config summarizeConfig) (value.Value, error) {
	measures, err := l.measures(config.Metrics)
	if err != nil {
		return value.Value{}, err
	}
	if strings.TrimSpace(config.GroupByPath) == "" {
		all := group{items: make([]int, len(l.items))}
		for i := range all.items {
			all.items[i] = i
		}
		return all.summary(measures)
	}
	keys, err := l.column(config.GroupByPath)
	if err != nil {
		return value.Value{}, err
	}
	var summaries []value.Value
	var byGroup value.Builder
	for _, g := range groupsOf(keys.values) {
		summary, err := g.summary(measures)
		if err != nil {
			return value.Value{}, err
		}
		name := g.key.Text()
		if g.key.Kind() == value.KindNull {
			name = "null"
		}
		if other := byGroup.Get(name); !other.IsZero() {
			return value.Value{}, fmt.Errorf("the group keys %s and %s differ only in their type; give them one with a map node", other.Get("key"), g.key)
		}
		byGroup.Set(name, summary)
		summaries = append(summaries, summary)
	}
	return value.Object(
		value.Member{Name: "count", Value: value.Int(len(l.items))},
		value.Member{Name: "groups", Value: value.Array(summaries...)},
		value.Member{Name: "byGroup", Value: byGroup.Value()},
	), nil
}

func (l list) measures(metrics []metric) ([]measure, error) {
	var measures []measure
	for _, m := range metrics {
		c, err := l.column(m.FieldPath)
		if err != nil {
			return nil, err
		}
		name := cmp.Or(strings.TrimSpace(m.Name), strings.ReplaceAll(c.field.after(m.Op), ".", "_"))
		if slices.ContainsFunc(measures, func(other measure) bool { return other.name == name }) {
			return nil, fmt.Errorf("two metrics are named %s", name)
		}
		measures = append(measures, measure{name, m.Op, c})
	}
	return measures, nil
}

func groupsOf(keys []value.Value) []*group {
	var groups []*group
	known := map[string]*group{}
	for i, key := range keys {
		id := identity(key)
		g := known[id]
		if g == nil {
			g = &group{key: key}
			known[id], groups = g, append(groups, g)
		}
		g.items = append(g.items, i)
	}
	return groups
}

func (g group) summary(measures []measure) (value.Value, error) {
	var summary, metrics value.Builder
	for _, m := range measures {
		result, err := m.over(g.items)
		if err != nil {
			return value.Value{}, err
		}
		metrics.Set(m.name, result)
	}
	if !g.key.IsZero() {
		summary.Set("key", g.key)
	}
	summary.Set("count", value.Int(len(g.items)))
	summary.Set("metrics", metrics.Value())
	return summary.Value(), nil
}

func (m measure) over(items []int) (value.Value, error) {
	var sum total
	count, best := 0, value.Null
	for _, i := range items {
		if m.values[i].Kind() == value.KindNull {
			continue
		}
		if count++; m.op == "count" {
			continue
		}
		n, ok := numberIn(m.values[i])
		switch {
		case !ok:
			return value.Value{}, m.refuse(i, "a number")
		case m.op == "sum" || m.op == "avg":
			if !sum.add(n) {
				return value.Value{}, m.refuse(i, fmt.Sprintf("one of up to %d digits, the limit", longestNumber))
			}
		case count == 1, m.op == "min" && value.CompareNumbers(n, best) < 0, m.op == "max" && value.CompareNumbers(n, best) > 0:
			best = n
		}
	}
	switch {
	case m.op == "count":
		return value.Int(count), nil
	case m.op == "sum":
		return sum.over(1), nil
	case m.op == "avg" && count > 0:
		return sum.over(count), nil
	}
	return best, nil
}
