package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/templating"
	"github.com/emerald-flow/emerald/internal/value"
)

// Config is a node's compiled config.
type Config struct {
	// Written is the config as the author wrote it, always an object.
	Written value.Value

	fixed     catalog.Config // the constants, and room for the rest
	templated []templated
	uses      []use
	valid     bool
}

type templated struct {
	index    int
	render   renderFunc
	deferred bool
}

// use is what one template names, and where it stands.
type use struct {
	templating.Refs
	at place
}

func compileConfig(at place, def *catalog.Node, node *Node) *Config {
	c := &Config{Written: cmp.Or(node.Config, value.EmptyObject)}
	if node.Disabled {
		return c // it never runs, so what is unfinished in it harms nothing
	}
	before := len(*at.problems)
	compiler := fieldCompiler{loose: def.Loose, initial: def.Defaults}
	fields := def.Fields
	if def.Escape != nil {
		fields = slices.Clone(fields)
		for i := range fields {
			fields[i].Escape = cmp.Or(def.Escape(fields[i].Name, c.Written), fields[i].Escape)
		}
	}
	for _, field := range compiler.object(at, fields, c.Written) {
		if field.render != nil {
			c.templated = append(c.templated, templated{len(c.fixed), field.render, field.deferred})
		}
		c.fixed = append(c.fixed, field.Setting)
	}
	c.uses = compiler.uses
	c.valid = (*at.problems)[before:].Err() == nil
	return c
}

// Render evaluates the templates. The result must not be changed.
func (c *Config) Render(env templating.Env) (catalog.Config, error) {
	return c.Restore(env, value.Value{})
}

// Restore is Render, but takes the fields that an earlier Rendered holds from there.
func (c *Config) Restore(env templating.Env, rendered value.Value) (catalog.Config, error) {
	if c.IsConstant() {
		return c.fixed, nil
	}
	config := slices.Clone(c.fixed)
	for _, t := range c.templated {
		setting := &config[t.index]
		if t.deferred {
			setting.Formula = formula(env, setting.Name, t.render)
		} else if setting.Value = rendered.Get(setting.Name); setting.Value.IsZero() {
			var err error
			if setting.Value, err = t.render(env); err != nil {
				return nil, fmt.Errorf("%s: %w", setting.Name, err)
			}
		}
	}
	return config, nil
}

// RenderAvailable leaves out the fields that cannot be rendered yet, such as those that read a tool's args.
func (c *Config) RenderAvailable(env templating.Env) catalog.Config {
	config := slices.Clone(c.fixed)
	for _, t := range c.templated {
		if v, err := t.render(env); err == nil && !t.deferred {
			config[t.index].Value = v
		}
	}
	return withValues(config)
}

func withValues(config catalog.Config) catalog.Config {
	return slices.DeleteFunc(config, func(s catalog.Setting) bool { return s.Value.IsZero() })
}

// IsConstant reports whether the config holds no template.
func (c *Config) IsConstant() bool { return len(c.templated) == 0 }

// Constants returns the settings that hold no template.
func (c *Config) Constants() catalog.Config { return withValues(slices.Clone(c.fixed)) }

// Rendered returns just the fields that templates filled, for the run's record.
func (c *Config) Rendered(config catalog.Config) value.Value {
	var members []value.Member
	for _, t := range c.templated {
		if !t.deferred && config != nil {
			members = append(members, value.Member{Name: config[t.index].Name, Value: config[t.index].Value})
		}
	}
	if members == nil {
		return value.Value{}
	}
	return value.Object(members...)
}

func formula(env templating.Env, name string, render renderFunc) catalog.Formula {
	return func(input, item value.Value, index int) (value.Value, error) {
		v, err := render(&itemEnv{env, input, item, index})
		if err != nil {
			err = catalog.Permanent(fmt.Errorf("%s: %w", name, err))
		}
		return v, err
	}
}

type itemEnv struct {
	templating.Env
	input, item value.Value
	index       int
}

func (e *itemEnv) Item() (value.Value, int) { return e.item, e.index }

func (e *itemEnv) Input() value.Value {
	if e.input.IsZero() {
		return e.Env.Input()
	}
	return e.input
}

// Preview renders what is being typed into one field of a node.
func Preview(def *catalog.Node, field string, written value.Value, env templating.Env) (value.Value, error) {
	var problems Problems
	compiler := fieldCompiler{loose: def.Loose}
	compiled := compiler.field(place{problems: &problems}, fieldAt(def.Fields, field), written)
	if err := problems.Err(); err != nil || compiled.render == nil {
		return compiled.Value, err
	}
	return compiled.render(env)
}
