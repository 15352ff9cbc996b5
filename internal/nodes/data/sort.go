package data

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/templating"
	"github.com/emerald-flow/emerald/internal/value"
)

type sortConfig struct {
	InputPath  string `json:"inputPath" default:"items" doc:"Where the list is in the input, such as response.orders."`
	OutputPath string `json:"outputPath" default:"items" doc:"Where the result is stored; blank replaces the list."`
	FieldPath  string `json:"fieldPath" label:"Sort by" placeholder:"total" doc:"The field within each item; blank sorts the items themselves. End it with ? if it may be missing."`
	Direction  string `json:"direction" options:"asc=Ascending,desc=Descending" default:"asc" doc:"Null comes last either way."`
	ValueType  string `json:"valueType" label:"Compare as" options:"auto=Automatic,string=Text,number=Numbers,datetime=Dates" default:"auto" doc:"Automatic takes numbers if all values read as such, else dates if all do, else text by code point."`
}

func sortNode() *catalog.Node {
	return listNode(catalog.Node{
		Spec: catalog.Spec{Type: "logic:sort", Label: "Sort", Icon: "arrow-down-up", Description: "Orders a list. Equal items keep their order."},
		Examples: []catalog.Example{{
			Title:  "Largest first",
			Config: `{"fieldPath": "total", "direction": "desc"}`,
			Input:  `{"items": [{"total": 9}, {"total": null}, {"total": 10.50}]}`,
			Output: `{"items": [{"total": 10.50}, {"total": 9}, {"total": null}]}`,
		}},
	}, sortList)
}

// sortKey orders by rank, and among equal ranks by a closer look at the item.
type sortKey struct {
	rank float64
	item int
}

// ordering is one way to compare values.
type ordering struct {
	name string
	// read gives a value's rank, and the text that settles a tie.
	read   func(value.Value) (rank float64, text string, ok bool)
	settle func(a, b string) int
}

var orderings = map[string]ordering{
	"number": {"a number", func(v value.Value) (float64, string, bool) {
		n, ok := numberIn(v)
		return nearest(n), n.JSON(), ok
	}, func(a, b string) int { return value.CompareNumbers(value.Trusted(a), value.Trusted(b)) }},
	"datetime": {"a date", func(v value.Value) (float64, string, bool) {
		if v.Kind() == value.KindNumber { // seconds since 1970
			return nearest(v), "", true
		}
		t, ok := templating.ParseDate(v.Text(), time.UTC)
		return float64(t.Unix()), t.Format(".000000000"), ok
	}, strings.Compare},
	"string": {"text", func(v value.Value) (float64, string, bool) {
		return 0, v.Text(), v.Kind() < value.KindArray
	}, strings.Compare},
}

func sortList(_ context.Context, l list, config sortConfig) (value.Value, error) {
	c, err := l.column(config.FieldPath)
	if err != nil {
		return value.Value{}, err
	}
	candidates := []string{config.ValueType}
	if config.ValueType == "auto" {
		candidates = []string{"number"}
		// A stray word among numbers must not turn them all into text.
		if !slices.ContainsFunc(c.values, func(v value.Value) bool { return v.Kind() == value.KindNumber }) {
			candidates = append(candidates, "datetime", "string")
		}
	}
	var sorted value.Value
	for _, name := range candidates {
		if sorted, err = orderings[name].sort(c, config.Direction == "desc"); err == nil {
			break
		}
	}
	return sorted, err
}

func (o ordering) sort(c column, descending bool) (value.Value, error) {
	keys, texts := make([]sortKey, 0, len(c.values)), make([]string, len(c.values))
	var nulls []value.Value
	for i, v := range c.values {
		if v.Kind() == value.KindNull {
			nulls = append(nulls, c.of.items[i])
			continue
		}
		rank, text, ok := o.read(v)
		if !ok {
			return value.Value{}, c.refuse(i, o.name)
		}
		keys, texts[i] = append(keys, sortKey{rank, i}), text
	}
	direction := 1
	if descending {
		direction = -1
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		order := cmp.Compare(a.rank, b.rank)
		if order == 0 && texts[a.item] != texts[b.item] {
			order = o.settle(texts[a.item], texts[b.item])
		}
		return cmp.Or(order*direction, a.item-b.item)
	})
	sorted := make([]value.Value, len(keys), len(c.values))
	for i, key := range keys {
		sorted[i] = c.of.items[key.item]
	}
	return value.Array(append(sorted, nulls...)...), nil
}
