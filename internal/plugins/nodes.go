package plugins

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
)

// adopt takes the nodes that an instance has described, under the lock.
func (p *plugin) adopt(described []driver.Node) {
	type description struct {
		Spec       catalog.Spec
		Repeatable bool
	}
	nodes, specs := make([]*catalog.Node, len(described)), make([]description, len(described))
	for i, node := range described {
		nodes[i] = p.newNode(node)
		specs[i] = description{nodes[i].Spec, node.Repeatable}
	}
	p.nodes = nodes
	if text, err := value.Of(specs); err != nil || text.JSON() != p.specs {
		p.specs = text.JSON()
		nudge(p.host.changes)
	}
}

func (p *plugin) allNodes() []*catalog.Node {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.nodes
}

func (p *plugin) node(nodeType string) (*catalog.Node, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.specs == "" {
		return nil, unavailable(p.name, p.problem)
	}
	var types []string
	for _, node := range p.nodes {
		if node.Type == nodeType {
			return node, nil
		}
		types = append(types, node.Type)
	}
	return nil, &catalog.Unavailable{Reason: fmt.Sprintf("the plugin %s has no node %s; it has %v", p.name, nodeType, types)}
}

func (p *plugin) newNode(described driver.Node) *catalog.Node {
	id, spec := described.ID, described.Spec
	spec.Type, spec.Plugin = typeOf(p.id, described), p.id
	node := &catalog.Node{Spec: spec, Loose: true, Effect: catalog.Always(catalog.Once)}
	if described.Repeatable {
		node.Effect = catalog.Always(catalog.Repeatable)
	}
	node.Validate = func(ctx context.Context, config value.Value) []catalog.Problem {
		if described.Check != nil {
			return described.Check(config)
		}
		return p.validate(ctx, id, spec.Fields, config)
	}
	switch spec.Kind {
	case catalog.Trigger:
		node.Fire = func(_, input value.Value) (value.Value, error) {
			if input.IsZero() {
				input = value.EmptyObject
			}
			return eventOutput("manual", input), nil
		}
	case catalog.Tool:
		node.Tool = p.tooling(id)
	default:
		node.Run = func(ctx context.Context, call *catalog.Call) (catalog.Outcome, error) {
			p.ledger.settings.conceal(call.Runtime)
			return invoke(ctx, p, func(ctx context.Context, run *running) (catalog.Outcome, error) {
				return p.execute(ctx, run, id, spec.Pins, call)
			})
		}
	}
	return node
}

func (p *plugin) tooling(id string) *catalog.Tooling {
	return &catalog.Tooling{
		Define: func(ctx context.Context, call *catalog.Call, label string) ([]catalog.ToolDefinition, error) {
			return invoke(ctx, p, func(ctx context.Context, run *running) ([]catalog.ToolDefinition, error) {
				tool, err := run.DefineTool(ctx, id, label, call)
				return []catalog.ToolDefinition{tool}, err
			})
		},
		Call: func(ctx context.Context, call *catalog.Call, _ string, args value.Value) (value.Value, error) {
			p.ledger.settings.conceal(call.Runtime)
			return invoke(ctx, p, func(ctx context.Context, run *running) (value.Value, error) {
				return run.CallTool(ctx, id, call, args)
			})
		},
	}
}

func (p *plugin) execute(ctx context.Context, run *running, id string, pins []catalog.Pin, call *catalog.Call) (catalog.Outcome, error) {
	output, err := run.Execute(ctx, id, call)
	if err != nil {
		return catalog.Outcome{}, err
	}
	if output.Kind() == value.KindNull {
		output = value.EmptyObject
	}
	matches := output.Get("matches")
	if len(pins) == 0 {
		if meantToRoute(matches) {
			p.note(run, fmt.Sprintf("node %q returns matches, but declares no Outputs; so it has one pin, and matches is plain data", id))
		}
		return catalog.Done(output)
	}
	taken, err := takenPins(pins, matches)
	if err != nil {
		return catalog.Outcome{}, catalog.Permanent(err)
	}
	return catalog.Done(output, taken...)
}

func meantToRoute(matches value.Value) bool {
	booleans := false
	for _, match := range matches.Members() {
		if booleans = match.Kind() == value.KindBool; !booleans {
			break
		}
	}
	return booleans
}

func takenPins(pins []catalog.Pin, matches value.Value) ([]string, error) {
	var taken, wrong []string
	for _, pin := range pins {
		switch match := matches.Get(pin.ID); {
		case match.IsTrue():
			taken = append(taken, pin.ID)
		case match.IsZero():
			wrong = append(wrong, fmt.Sprintf("matches.%s is missing", pin.ID))
		case match.Kind() != value.KindBool:
			wrong = append(wrong, fmt.Sprintf("matches.%s is %s", pin.ID, match.Kind()))
		}
	}
	if wrong == nil {
		return taken, nil
	}
	if !matches.IsZero() && matches.Kind() != value.KindObject {
		wrong = []string{fmt.Sprintf("matches is %s, not an object", matches.Kind())}
	}
	return nil, errors.New("the plugin's result must hold true or false for each declared output, but " + strings.Join(wrong, " and "))
}
