package catalog

import (
	"context"
	"fmt"
	"reflect"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// Config is a node's rendered config. Each value has passed its field's Check.
type Config []Setting

// Setting is one key of a Config.
type Setting struct {
	Name  string
	Value value.Value
	// Format says how a field with the body escape was written: as "json",
	// "form" or "xml" text, or as plain "text". It is empty if the field was
	// structured or exactly one template.
	Format string
	// FromData is set when run data, and not the author or a secret, chose the
	// host of a field with the URL escape.
	FromData bool
	// Formula is set in place of Value for a deferred expression.
	Formula Formula
}

// Get returns a setting's value, which is absent if there is none.
func (c Config) Get(name string) value.Value {
	for i := range c {
		if c[i].Name == name {
			return c[i].Value
		}
	}
	return value.Value{}
}

// Value returns the config as one object.
func (c Config) Value() value.Value {
	members := make([]value.Member, 0, len(c))
	for _, setting := range c {
		if setting.Formula == nil {
			members = append(members, value.Member{Name: setting.Name, Value: setting.Value})
		}
	}
	return value.Object(members...)
}

// Formula is the Go type of an expression field that the node evaluates
// itself, with `item` and `index` set. If input is not absent, it stands in
// for the node's input.
type Formula func(input, item value.Value, index int) (value.Value, error)

// DescribeField implements nodespec.Typed.
func (Formula) DescribeField(f *nodespec.Field) { f.Type, f.Deferred = nodespec.Expression, true }

// Body is the Go type of a field that is sent as a request's body.
type Body struct {
	Value  value.Value
	Format string // as in Setting
}

// DescribeField implements nodespec.Typed.
func (Body) DescribeField(f *nodespec.Field) { f.Type, f.Escape = nodespec.JSON, nodespec.EscapeBody }

// URL is the Go type of a field that holds an address to call.
type URL struct {
	Text     string
	FromData bool // as in Setting
}

// DescribeField implements nodespec.Typed.
func (URL) DescribeField(f *nodespec.Field) { f.Type, f.Escape = nodespec.String, nodespec.EscapeURL }

// Define completes a node from its config struct C, whose tags give the form
// and the checks (see nodespec.Fields). Run is nil for a node that never runs.
func Define[C any](node Node, run func(context.Context, *Call, C) (Outcome, error)) *Node {
	node.Fields = nodespec.Fields[C]()
	if node.Defaults.IsZero() {
		var defaults value.Builder
		for _, field := range node.Fields {
			if field.Default != nil && !field.Advanced && field.ShowIf == nil {
				defaults.Set(field.Name, value.MustParse(string(field.Default)))
			}
		}
		node.Defaults = defaults.Value()
	}
	if run != nil {
		fields := node.Fields
		node.Run = func(ctx context.Context, call *Call) (Outcome, error) {
			config, err := Decode[C](fields, call.Config)
			if err != nil {
				return Outcome{}, Permanent(err)
			}
			return run(ctx, call, config)
		}
	}
	return &node
}

// Decode fills the struct that fields were derived from.
func Decode[C any](fields []nodespec.Field, config Config) (C, error) {
	var decoded C
	target := reflect.ValueOf(&decoded).Elem()
	for i := range fields {
		for j := range config {
			if config[j].Name != fields[i].Name {
				continue
			}
			if err := assign(target.Field(i), &config[j]); err != nil {
				return decoded, fmt.Errorf("%s: %w", fields[i].Name, err)
			}
		}
	}
	return decoded, nil
}

// assign spares large values a second parse.
func assign(field reflect.Value, setting *Setting) error {
	switch target := field.Addr().Interface().(type) {
	case *value.Value:
		*target = setting.Value
	case *string:
		*target = setting.Value.Text()
	case *bool:
		*target = setting.Value.IsTrue()
	case *Formula:
		*target = setting.Formula
	case *Body:
		*target = Body{setting.Value, setting.Format}
	case *URL:
		*target = URL{setting.Value.Text(), setting.FromData}
	default:
		return value.Decode(setting.Value, &target)
	}
	return nil
}
