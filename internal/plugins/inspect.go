package plugins

import (
	"context"
	"fmt"
	"os"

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

// Inspect reads the plugin in dir. It runs a plugin to hear its nodes, with
// state and files that are thrown away, but starts no MCP server.
func Inspect(ctx context.Context, dir string) Report {
	h := &Host{opts: Options{Dir: dir}.withDefaults()}
	h.audience.Store(&audience{})
	if scratch, err := os.MkdirTemp("", "emerald-"); err == nil {
		h.opts.DataDir = scratch
		defer os.RemoveAll(scratch)
	}
	f := expectPlugin(h.opts.Dir, agentplugin.Options{Skills: true, MCP: true})
	report := Report{Format: f.format, Nodes: []string{}, Skills: skillNames(f), MCPServers: []string{}}
	h.admit(&f)
	for _, part := range f.Parts {
		if part.Server != "" {
			report.MCPServers = append(report.MCPServers, part.Server)
		} else {
			report.Nodes, f.err = h.describe(ctx, &f, part)
		}
	}
	report.OK, report.Diagnostics = f.err == nil, append(messages(f.err), f.Notes...)
	return report
}

func (h *Host) describe(ctx context.Context, f *found, part driver.Part) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, defaultTiming.start, notReady(defaultTiming.start))
	defer cancel()
	types, env := []string{}, h.envOf(*f, h.opts.Log)
	env.Fresh = true
	instance, err := part.Start(ctx, env)
	if err != nil {
		return types, err
	}
	defer instance.Stop()
	for _, node := range instance.Nodes() {
		types = append(types, typeOf(f.ID, node))
	}
	f.Notes = append(f.Notes, notesOf(instance)...)
	return types, nil
}

func typeOf(pluginID string, node driver.Node) string {
	return fmt.Sprintf("%s:plugin/%s/%s", node.Spec.Kind, pluginID, node.ID)
}
