package tools

import (
	"context"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

func hasField(node *catalog.Node, name string) bool {
	return slices.ContainsFunc(node.Fields, func(f nodespec.Field) bool { return f.Name == name })
}

// extend copies a node and adds fields around its own, which its own code never
// sees. A field that it already has stays its own.
func extend(inner *catalog.Node, before, after []nodespec.Field) *catalog.Node {
	var added hidden
	lacking := func(fields []nodespec.Field) (kept []nodespec.Field) {
		for _, f := range fields {
			if !hasField(inner, f.Name) {
				kept, added = append(kept, f), append(added, f.Name)
			}
		}
		return kept
	}
	node := *inner
	node.Fields = slices.Concat(lacking(before), inner.Fields, lacking(after))
	node.Run = func(ctx context.Context, call *catalog.Call) (catalog.Outcome, error) {
		return inner.Run(ctx, added.fromCall(call))
	}
	if inner.Tool != nil {
		node.Tool = &catalog.Tooling{Define: func(ctx context.Context, call *catalog.Call, label string) ([]catalog.ToolDefinition, error) {
			return inner.Tool.Define(ctx, added.fromCall(call), label)
		}}
	}
	if inner.Effect != nil {
		node.Effect = func(config catalog.Config) catalog.Effect { return inner.Effect(added.fromConfig(config)) }
	}
	if inner.Validate != nil {
		node.Validate = func(ctx context.Context, written value.Value) []catalog.Problem {
			return inner.Validate(ctx, added.fromWritten(written))
		}
	}
	if inner.Lookup != nil {
		node.Lookup = func(ctx context.Context, field string, written value.Value) ([]nodespec.Option, error) {
			return inner.Lookup(ctx, field, added.fromWritten(written))
		}
	}
	if inner.Escape != nil {
		node.Escape = func(field string, written value.Value) nodespec.Escape {
			if slices.Contains(added, field) {
				return ""
			}
			return inner.Escape(field, added.fromWritten(written))
		}
	}
	return &node
}

// hidden names the config keys that a wrapped node does not get.
type hidden []string

func (h hidden) fromConfig(config catalog.Config) catalog.Config {
	return slices.DeleteFunc(slices.Clone(config), func(s catalog.Setting) bool { return slices.Contains(h, s.Name) })
}

func (h hidden) fromCall(call *catalog.Call) *catalog.Call {
	inner := *call
	inner.Config = h.fromConfig(call.Config)
	return &inner
}

func (h hidden) fromWritten(written value.Value) value.Value {
	var members []value.Member
	for name, v := range written.Members() {
		if !slices.Contains(h, name) {
			members = append(members, member(name, v))
		}
	}
	return value.Object(members...)
}

func member(name string, v value.Value) value.Member { return value.Member{Name: name, Value: v} }
