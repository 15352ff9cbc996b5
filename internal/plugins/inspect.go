package plugins

import (
	"context"
	"fmt"

	"github.com/emerald-flow/emerald/internal/plugins/agentplugin"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
)

// Report is what one plugin's folder offers. No list in it is nil.
type Report struct {
	// OK says that the plugin loads, if perhaps without the parts that Diagnostics name.
	OK          bool     `json:"ok"`
	Format      Format   `json:"format"`
	Nodes       []string `json:"nodes"`
	Skills      []string `json:"skills"`
	MCPServers  []string `json:"mcp_servers"`
	Diagnostics []string `json:"diagnostics"`
}

// Inspect reads the plugin in dir. It runs a Go plugin to hear its nodes, but no MCP server.
func Inspect(ctx context.Context, dir string) Report {
	opts := Options{Dir: dir}.withDefaults()
	f := expectPlugin(opts.Dir, agentplugin.Options{Skills: true, MCP: true})
	report := Report{Format: f.format, Nodes: []string{}, Skills: skillNames(f), MCPServers: []string{}}
	for _, part := range f.Parts {
		if part.Server != "" {
			report.MCPServers = append(report.MCPServers, part.Server)
		} else if f.err == nil {
			report.Nodes, f.err = describe(ctx, f.ID, part, driver.NewLog(opts.Log, opts.Mask))
		}
	}
	report.OK, report.Diagnostics = f.err == nil, append(messages(f.err), f.Notes...)
	return report
}

func describe(ctx context.Context, id string, part driver.Part, log *driver.Log) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, defaultTiming.start, notReady(defaultTiming.start))
	defer cancel()
	types := []string{}
	instance, err := part.Start(ctx, log)
	if err != nil {
		return types, err
	}
	defer instance.Stop()
	for _, node := range instance.Nodes() {
		types = append(types, typeOf(id, node))
	}
	return types, nil
}

func typeOf(pluginID string, node driver.Node) string {
	return fmt.Sprintf("%s:plugin/%s/%s", node.Spec.Kind, pluginID, node.ID)
}
