package plugins

import (
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/emerald-flow/emerald/internal/plugins/agentplugin"
)

// Options configure a Host. Only Dir is required.
type Options struct {
	Dir string
	Log *slog.Logger
	// Mask hides every secret that the server knows.
	Mask func(string) string
	// Only, unless nil, lists what to start and report, as Needs names it. Open
	// then waits for those as long as a start may take.
	Only []string
	// OnChange is called, never twice at once, when the node types or their
	// specs have changed after Open. It may read the Host.
	OnChange func()

	// WorkingDir is what relative paths start from. HomeDir, unless empty, holds
	// the user's own .agents folder.
	WorkingDir, HomeDir string
	// SkillsDir holds the workspace's skills.
	SkillsDir string
	// HTTP reaches remote MCP servers.
	HTTP  *http.Client
	Agent AgentSettings
}

// AgentSettings say where Agent Plugins packages are, and what of them is used.
// Paths may be relative, or begin with ~.
type AgentSettings struct {
	// Paths are the folders of single packages.
	Paths []string `yaml:"paths"`
	// AutoDiscover adds the packages in the plugins folder and in ~/.agents/plugins.
	AutoDiscover  bool `yaml:"auto_discover"`
	SkillsEnabled bool `yaml:"skills_enabled"`
	MCPEnabled    bool `yaml:"mcp_enabled"`
	// DataRoot holds a folder for each package to keep its data in. Without it,
	// no stdio server starts.
	DataRoot string `yaml:"data_root"`
}

func (o Options) withDefaults() Options {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	if o.Mask == nil {
		o.Mask = func(text string) string { return text }
	}
	o.Dir = o.absolute(o.Dir)
	return o
}

func (o Options) absolute(path string) string {
	if first, rest, _ := strings.Cut(filepath.ToSlash(path), "/"); first == "~" && o.HomeDir != "" {
		path = filepath.Join(o.HomeDir, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(o.WorkingDir, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

func (o Options) agentOptions() agentplugin.Options {
	agent := agentplugin.Options{Skills: o.Agent.SkillsEnabled, MCP: o.Agent.MCPEnabled, HTTP: o.HTTP}
	if o.Agent.DataRoot != "" {
		agent.DataRoot = o.absolute(o.Agent.DataRoot)
	}
	return agent
}
