package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/templating"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

const (
	maxAttempts       = 100
	maxNodeID         = 200
	defaultRetryDelay = time.Second
)

// Compile turns a document into a plan, doing no I/O. The plan is nil if any
// problem is an error.
func Compile(doc *Document, nodes catalog.Catalog) (*Plan, Problems) {
	c := compile(doc, nodes)
	return c.result()
}

// Check is Compile, plus what only an author needs to hear: each node's own
// validation, which may ask a plugin, and secrets that do not exist.
func Check(ctx context.Context, doc *Document, nodes catalog.Catalog, hasSecret func(name string) bool) (*Plan, Problems) {
	c := compile(doc, nodes)
	for _, t := range c.tasks {
		if t.Disabled {
			continue
		}
		for _, use := range t.Config.uses {
			for _, name := range use.Secrets {
				if !hasSecret(name) {
					use.at.warn("there is no secret %q; add it under Settings > Security > Secrets", name)
				}
			}
		}
		if t.Def.Validate != nil && t.Config.valid {
			for _, problem := range t.Def.Validate(ctx, t.Config.Written) {
				at := t.at.config()
				if problem.Field != "" {
					at = at.key(problem.Field)
				}
				at.report(problem.Warning, problem.Message)
			}
		}
	}
	return c.result()
}

type compiler struct {
	plan     *Plan
	nodes    catalog.Catalog
	root     place
	problems Problems
	tasks    []*Task // in document order, tools and visuals included
	byID     map[string]*Task
}

func compile(doc *Document, nodes catalog.Catalog) *compiler {
	c := &compiler{nodes: nodes, byID: map[string]*Task{}}
	c.root = place{problems: &c.problems}
	c.plan = &Plan{Document: doc, Root: &Graph{}, byID: map[string]*Task{}}
	c.settings(doc)
	for i := range doc.Nodes {
		c.addNode(&doc.Nodes[i], c.root.node(i, doc.Nodes[i].ID))
	}
	if len(c.plan.Triggers) == 0 {
		c.root.key("nodes").fail("the pipeline has no trigger, so nothing can start it; add one, such as trigger:manual")
	}
	c.connect(doc.Edges)
	return c
}

func (c *compiler) result() (*Plan, Problems) {
	if c.problems.Err() != nil {
		return nil, c.problems
	}
	return c.plan, c.problems
}

func (c *compiler) settings(doc *Document) {
	c.plan.Timeout = span(c.root.key("timeout"), doc.Timeout)
	if doc.Concurrency == nil {
		return
	}
	at := c.root.key("concurrency")
	if c.plan.Limit = doc.Concurrency.Limit; c.plan.Limit < 1 {
		at.key("limit").fail("must be at least 1")
	}
	key, problems := templating.Compile(value.String(doc.Concurrency.Key), templating.Options{Text: true})
	at.key("key").reportAll(problems)
	if c.plan.LimitKey = key; key != nil {
		if refs := key.Refs(); len(refs.Nodes)+len(refs.Callbacks) > 0 || refs.Item || refs.Args {
			at.key("key").fail("can read only the trigger's output, since no node has run yet")
		}
	}
}

func (c *compiler) addNode(node *Node, at place) {
	switch {
	case node.ID == "":
		at.key("id").fail("every node needs an id")
	case len(node.ID) > maxNodeID:
		at.key("id").fail("is longer than %d characters", maxNodeID)
	case c.byID[node.ID] != nil:
		at.key("id").fail("another node has this id")
	}
	t := &Task{Node: node, at: at, Attempts: 1, JoinAll: node.Join == "all"}
	t.Def = c.definition(node, at)
	t.Config = compileConfig(at.config(), t.Def, node)
	t.Pins = pinsOf(t)
	t.Timeout = span(at.key("timeout"), node.Timeout)
	if !slices.Contains([]string{"", "any", "all"}, node.Join) {
		at.key("join").fail("must be any or all, not %q", node.Join)
	}
	if retry := node.Retry; retry != nil {
		if t.Attempts = retry.Attempts; t.Attempts < 1 || t.Attempts > maxAttempts {
			at.key("retry").key("attempts").fail("must be from 1 to %d, the first attempt included", maxAttempts)
		}
		t.RetryDelay = span(at.key("retry").key("delay"), cmp.Or(retry.Delay, defaultRetryDelay.String()))
	}
	c.tasks = append(c.tasks, t)
	if c.byID[node.ID] != nil {
		return
	}
	c.byID[node.ID] = t
	if t.Def.Kind == catalog.Trigger {
		c.plan.Triggers = append(c.plan.Triggers, t)
	}
	if t.Def.Kind != catalog.Tool && t.Def.Kind != catalog.Visual {
		c.plan.byID[node.ID] = t
		c.plan.Tasks = append(c.plan.Tasks, t)
	}
}

// definition finds a node's type. Where there is none, a stand-in lets the rest
// of the document be checked, and fails if a run reaches it.
func (c *compiler) definition(node *Node, at place) *catalog.Node {
	def, err := c.nodes.Node(node.Type)
	if err == nil {
		return def
	}
	at = at.key("type")
	if _, unavailable := errors.AsType[*catalog.Unavailable](err); unavailable {
		at.at.Unavailable = true
		at.warn("%v", err)
	} else if node.Type == "" {
		at.fail("every node needs a type, such as action:http")
	} else {
		var types []string
		for _, known := range c.nodes.Nodes() {
			types = append(types, known.Type)
		}
		at.fail("unknown node type %q%s", node.Type, suggest(node.Type, types))
	}
	return &catalog.Node{
		Spec:  catalog.Spec{Type: node.Type, Kind: catalog.KindOf(node.Type), Label: node.Type},
		Loose: true,
		Run: func(context.Context, *catalog.Call) (catalog.Outcome, error) {
			return catalog.Outcome{}, err
		},
		Missing: true,
	}
}

func pinsOf(t *Task) []catalog.Pin {
	var pins []catalog.Pin
	if t.Def.PinsFrom != "" {
		for i, item := range t.Config.Written.Get(t.Def.PinsFrom).Elements() {
			id := item.Get("id").Text()
			if id == catalog.ErrorPin || hasPin(pins, id) || hasPin(t.Def.Pins, id) {
				t.at.config().key(t.Def.PinsFrom).within(fmt.Sprintf("[%d].id", i)).fail("there is already a pin %q", id)
			}
			pins = append(pins, catalog.Pin{ID: id, Label: cmp.Or(item.Get("label").Text(), id)})
		}
	}
	return append(pins, t.Def.Pins...)
}

func hasPin(pins []catalog.Pin, id string) bool {
	return slices.ContainsFunc(pins, func(pin catalog.Pin) bool { return pin.ID == id })
}

func span(at place, text string) time.Duration {
	if text == "" {
		return 0
	}
	length, err := nodespec.ParseSpan(text)
	if err != nil {
		at.fail("%v", err)
	}
	return length.Duration()
}
