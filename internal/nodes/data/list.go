package data

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

// list is the list that a node works on.
type list struct {
	items []value.Value
	at    path
}

func (l list) itemName(i int) string { return fmt.Sprintf("%s[%d]", l.at.after("input"), i) }

// column is one field of each item of a list.
type column struct {
	values []value.Value
	of     list
	field  path
}

// column reads a field of each item: the items themselves, if it is blank.
func (l list) column(fieldPath string) (column, error) {
	field, err := parsePath(fieldPath)
	if err != nil || len(field.steps) == 0 {
		return column{l.items, l, field}, err
	}
	c := column{make([]value.Value, len(l.items)), l, field}
	for i, item := range l.items {
		if c.values[i], err = field.read(item, func() string { return l.itemName(i) }); err != nil {
			return c, fmt.Errorf("%w; end the path with ? if it may be missing", err)
		}
	}
	return c, nil
}

func (c column) refuse(i int, wanted string) error {
	return fmt.Errorf("%s is %s, which cannot be read as %s", c.field.after(c.of.itemName(i)), c.values[i].Kind(), wanted)
}

// listNode completes a node whose config has inputPath and outputPath: it
// outputs its input, with what change makes of the list stored in it.
func listNode[C any](node catalog.Node, change func(context.Context, list, C) (value.Value, error)) *catalog.Node {
	node.Color, node.MenuPath, node.Validate = listColor, []string{"Lists"}, validatePaths
	if node.Hints == nil {
		node.Hints = []catalog.Hint{{Expression: "input.items", Label: "Items", Description: "The result, at the default output path"}}
	}
	return catalog.Define(node, func(ctx context.Context, call *catalog.Call, config C) (catalog.Outcome, error) {
		output, err := changeList(call, func(l list) (value.Value, error) { return change(ctx, l, config) })
		if err != nil {
			return catalog.Outcome{}, catalog.Permanent(err)
		}
		return catalog.Done(output)
	})
}

func changeList(call *catalog.Call, change func(list) (value.Value, error)) (value.Value, error) {
	written := func(field string) string { return strings.TrimSpace(call.Config.Get(field).Text()) }
	inputPath := cmp.Or(written("inputPath"), "items")
	from, err := parsePath(inputPath)
	if err != nil {
		return value.Value{}, err
	}
	to, err := parsePath(cmp.Or(written("outputPath"), inputPath))
	if err != nil {
		return value.Value{}, err
	}
	found, err := from.read(call.Input, func() string { return "input" })
	if err != nil {
		return value.Value{}, err
	}
	if found.Kind() != value.KindArray && (!from.optional || found.Kind() != value.KindNull) {
		return value.Value{}, fmt.Errorf("%s is %s, not a list", from.after("input"), found.Kind())
	}
	result, err := change(list{found.List(), from})
	if err != nil {
		return value.Value{}, err
	}
	return to.write(call.Input, 0, result)
}

func validatePaths(ctx context.Context, config value.Value) []catalog.Problem {
	var problems []catalog.Problem
	for name, v := range config.Members() {
		if strings.HasSuffix(name, "Path") && !strings.Contains(v.Text(), "{{") && !strings.Contains(v.Text(), "<<") {
			if _, err := parsePath(v.Text()); err != nil {
				problems = append(problems, catalog.Problem{Field: name, Message: err.Error()})
			}
		}
		for i, entry := range v.Elements() {
			for _, problem := range validatePaths(ctx, entry) {
				problem.Field = fmt.Sprintf("%s[%d].%s", name, i, problem.Field)
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// evaluate runs a formula on each item in turn.
func (l list) evaluate(ctx context.Context, formula catalog.Formula, use func(item, result value.Value) error) error {
	for i, item := range l.items {
		if err := ctx.Err(); err != nil {
			return err
		}
		result, err := formula(value.Value{}, item, i)
		if err == nil {
			err = use(item, result)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", l.itemName(i), err)
		}
	}
	return nil
}

// identity is the same text for exactly those values that are equal. It
// spares the commonest ones a canonical form.
func identity(v value.Value) string {
	if v.Kind() == value.KindString {
		if text := v.JSON(); !strings.Contains(text, `\`) {
			return text
		}
		return `"` + v.Text() + `"`
	}
	return v.Key()
}
