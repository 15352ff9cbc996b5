package plugins

import (
	"context"
	"fmt"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/plugins/mcpclient"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// attachType is the node that gives an agent a whole MCP server.
const attachType = "tool:mcp"

// Both fields are literal, so that no run's data widens what a model may call.
type attachConfig struct {
	Server string   `json:"server" is:"required,literal" lookup:"options" placeholder:"plugin.server" doc:"A server of an installed plugin"`
	Tools  []string `json:"tools" is:"literal" lookup:"options" doc:"The tools to allow, by the server's own names. Empty allows all."`
}

func (h *Host) newAttachNode() *catalog.Node {
	return catalog.Define[attachConfig](catalog.Node{
		Spec: catalog.Spec{
			Type: attachType, Kind: catalog.Tool, Label: "MCP server", Description: "Gives an agent the tools of an MCP server.",
			Icon: "plug", Color: mcpclient.Color, MenuPath: []string{"MCP"}, Pins: []catalog.Pin{}, Hints: []catalog.Hint{},
		},
		Effect:   catalog.Always(catalog.Once),
		Validate: h.validateAttached,
		Lookup:   h.lookUpAttached,
		Tool:     &catalog.Tooling{Define: h.defineAttached, Call: h.callAttached},
	}, nil)
}

// servers lists the MCP servers of all packages.
func (h *Host) servers() []*plugin {
	h.mu.Lock()
	defer h.mu.Unlock()
	var servers []*plugin
	for _, f := range h.listed {
		servers = append(servers, slices.DeleteFunc(h.partsOf(f), func(p *plugin) bool { return p.server == "" })...)
	}
	return servers
}

func (h *Host) server(name string) (*plugin, error) {
	var names []string
	for _, p := range h.servers() {
		if p.name == name {
			return p, nil
		}
		names = append(names, p.name)
	}
	return nil, &catalog.Unavailable{Reason: fmt.Sprintf("no installed plugin has the MCP server %q; the servers are %v", name, names)}
}

// allowed returns the tool nodes that a list lets through, and the names in it that match none.
func allowed(nodes []driver.Node, list value.Value) (tools []driver.Node, missing []string) {
	for _, name := range list.Elements() {
		missing = append(missing, name.Text())
	}
	for _, node := range nodes {
		if node.Spec.Kind == catalog.Tool && (list.Len() == 0 || slices.Contains(missing, node.Tool)) {
			tools = append(tools, node)
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == node.Tool })
		}
	}
	return tools, missing
}

// validateAttached only warns, since a pipeline may be written before its server is there.
func (h *Host) validateAttached(_ context.Context, config value.Value) []catalog.Problem {
	p, err := h.server(config.Get("server").Text())
	if err == nil {
		err = p.failure()
	}
	if err != nil {
		return []catalog.Problem{{Field: "server", Warning: true, Message: err.Error()}}
	}
	if run := p.live(); run != nil {
		if _, missing := allowed(run.Nodes(), config.Get("tools")); len(missing) > 0 {
			return []catalog.Problem{{Field: "tools", Warning: true, Message: lacksTools(p, missing)}}
		}
	}
	return nil
}

func lacksTools(p *plugin, missing []string) string {
	return fmt.Sprintf("the MCP server %s has no tools named %q", p.name, missing)
}

func (h *Host) lookUpAttached(_ context.Context, field string, config value.Value) ([]nodespec.Option, error) {
	options := []nodespec.Option{}
	for _, p := range h.servers() {
		if field == "server" {
			options = append(options, nodespec.Option{Value: p.name, Label: p.name})
		} else if run := p.live(); run != nil && p.name == config.Get("server").Text() {
			tools, _ := allowed(run.Nodes(), value.Value{})
			for _, tool := range tools {
				options = append(options, nodespec.Option{Value: tool.Tool, Label: tool.Spec.Label})
			}
		}
	}
	return options, nil
}

func (h *Host) defineAttached(ctx context.Context, call *catalog.Call, label string) ([]catalog.ToolDefinition, error) {
	p, err := h.server(call.Config.Get("server").Text())
	if err != nil {
		return nil, err
	}
	return invoke(ctx, p, func(ctx context.Context, run *running) ([]catalog.ToolDefinition, error) {
		tools, missing := allowed(run.Nodes(), call.Config.Get("tools"))
		if len(missing) > 0 {
			return nil, catalog.Permanent(&catalog.Unavailable{Reason: lacksTools(p, missing)})
		}
		definitions := make([]catalog.ToolDefinition, len(tools))
		for i, tool := range tools {
			if definitions[i], err = run.DefineTool(ctx, tool.ID, label, withoutConfig(call)); err != nil {
				return nil, err
			}
		}
		return definitions, nil
	})
}

func (h *Host) callAttached(ctx context.Context, call *catalog.Call, name string, args value.Value) (value.Value, error) {
	p, err := h.server(call.Config.Get("server").Text())
	if err != nil {
		return value.Value{}, err
	}
	return invoke(ctx, p, func(ctx context.Context, run *running) (value.Value, error) {
		tools, _ := allowed(run.Nodes(), call.Config.Get("tools"))
		for _, tool := range tools {
			if mcpclient.ToolName(p.id, tool.ID) == name {
				return run.CallTool(ctx, tool.ID, withoutConfig(call), args)
			}
		}
		return value.Value{}, catalog.Permanent(fmt.Errorf("this node offers no tool %q", name))
	})
}

// withoutConfig keeps the node's own settings from being taken for a tool's parameters.
func withoutConfig(call *catalog.Call) *catalog.Call {
	return &catalog.Call{Runtime: call.Runtime, Input: call.Input}
}
