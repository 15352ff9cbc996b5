package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

const (
	maxTools = 2000
	listTime = 30 * time.Second
	// listPause keeps a server that announces changes without end from being asked without end.
	listPause = 100 * time.Millisecond
)

// tool is one entry of a server's list.
type tool struct {
	name, description string
	schema            value.Value // as the server gave it
	parameters        value.Value // the same, with a reference at its top followed
	fields            []nodespec.Field
	repeatable        bool
}

type toolList struct {
	byNode map[string]*tool
	nodes  []driver.Node
}

func (c *session) Nodes() []driver.Node { return c.tools.Load().nodes }

func (c *session) listTools(ctx context.Context) error {
	list := &toolList{byNode: map[string]*tool{}}
	offers := c.client.InitializeResult().Capabilities
	cursor := ""
	for pages, more := 0, offers != nil && offers.Tools != nil; more; pages++ {
		recorded, x := withExchange(ctx)
		checked, err := c.client.ListTools(recorded, &mcp.ListToolsParams{Cursor: cursor})
		response, _ := x.finish()
		page, unreadable := resultOf(response)
		if err = cmp.Or(err, unreadable); err != nil {
			return fmt.Errorf("list its tools: %w", err)
		}
		valid := map[string]bool{}
		for _, tool := range checked.Tools {
			valid[tool.Name] = tool.Name != ""
		}
		for _, entry := range page.Get("tools").Elements() {
			if valid[entry.Get("name").Text()] {
				list.add(c.server, entry)
			}
		}
		if len(list.byNode) > maxTools || pages > maxTools {
			return fmt.Errorf("its list of tools is longer than the limit of %d", maxTools)
		}
		cursor, more = checked.NextCursor, checked.NextCursor != ""
	}
	c.tools.Store(list)
	return nil
}

// followToolList ends a session whose list cannot be had, so that a new one takes over.
func (c *session) followToolList() {
	for c.life.Err() == nil {
		select {
		case <-c.stale:
		case <-c.life.Done():
			return
		}
		ctx, cancel := context.WithTimeout(c.life, listTime)
		if err := c.listTools(ctx); err != nil {
			c.end(err)
		}
		cancel()
		nudge(c.changed)
		time.Sleep(listPause)
	}
}

func (l *toolList) add(server *Server, entry value.Value) {
	annotations := entry.Get("annotations")
	t := &tool{
		name: entry.Get("name").Text(), description: entry.Get("description").Text(), schema: entry.Get("inputSchema"),
		repeatable: annotations.Get("readOnlyHint").IsTrue() || annotations.Get("idempotentHint").IsTrue(),
	}
	id := server.Name + "_" + t.name
	if l.byNode[id] != nil {
		return
	}
	if t.schema.Kind() != value.KindObject {
		t.schema = value.MustParse(`{"type":"object","properties":{}}`)
	}
	t.parameters, _ = simplify(t.schema, t.schema)
	t.fields = fieldsOf(t.schema, t.parameters)
	l.byNode[id] = t

	action := catalog.Spec{
		Kind: catalog.Action, Label: cmp.Or(entry.Get("title").Text(), annotations.Get("title").Text(), t.name),
		Description: t.description, Icon: "plug", Color: Color, MenuPath: []string{"MCP", server.Plugin + "." + server.Name},
		Fields: t.fields, Defaults: value.EmptyObject, Pins: []catalog.Pin{}, Hints: hintsOf(entry.Get("outputSchema")),
	}
	twin := action
	twin.Kind, twin.Fields, twin.Hints = catalog.Tool, slices.Clone(t.fields), []catalog.Hint{}
	for i := range twin.Fields {
		field := &twin.Fields[i]
		field.Required, field.Default, field.Placeholder = false, nil, "Filled by the model"
	}
	for _, spec := range []catalog.Spec{action, twin} {
		l.nodes = append(l.nodes, driver.Node{ID: id, Spec: spec, Tool: t.name, Repeatable: t.repeatable, Check: t.check})
	}
}

// Color is that of every MCP node.
const Color = "#0d9488"

// check refuses a key that the server would refuse, or drop without a word.
func (t *tool) check(config value.Value) []catalog.Problem {
	var problems []catalog.Problem
	properties := t.parameters.Get("properties")
	for key := range config.Members() {
		if properties.Get(key).IsZero() && !takesOtherKeys(t.parameters) {
			problems = append(problems, catalog.Problem{
				Field: key, Message: fmt.Sprintf("the tool has no parameter %q; it has %v", key, properties.Names()),
			})
		}
	}
	return problems
}

func (c *session) tool(node string) (*tool, error) {
	if t := c.tools.Load().byNode[node]; t != nil {
		return t, nil
	}
	return nil, errors.New("the server no longer has the tool " + node)
}

// ToolName is the name under which an agent knows a tool node.
func ToolName(plugin, node string) string { return "mcp." + plugin + "." + node }

// DefineTool hides the parameters that the node's config sets.
func (c *session) DefineTool(_ context.Context, node, _ string, call *catalog.Call) (catalog.ToolDefinition, error) {
	t, err := c.tool(node)
	if err != nil {
		return catalog.ToolDefinition{}, err
	}
	definition := catalog.ToolDefinition{
		Name: ToolName(c.server.Plugin, node), Description: t.description, Parameters: t.schema, Repeatable: t.repeatable,
	}
	if len(call.Config) > 0 {
		definition.Parameters = withoutParameters(t.parameters, call.Config.Value())
	}
	return definition, nil
}
