package plugins

import (
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/egress"
	"github.com/emerald-flow/emerald/internal/plugins/agentplugin"
	"github.com/emerald-flow/emerald/internal/secrets"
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

	// Store keeps state, settings and decisions, sealed with Key. Without it they last as long as the Host.
	Store Store
	Key   *secrets.Key
	// Hide tells Mask of a secret setting, under a name that no template can write.
	Hide func(name, secret string)
	// DataDir holds a folder for each plugin's files. Private lists the paths that only trusted plugins reach.
	DataDir string
	Private []string
	// Egress sends scripts' requests.
	Egress *egress.Client
	// Asleep starts no plugin until it is needed.
	Asleep bool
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
	if o.Hide == nil {
		o.Hide = func(string, string) {}
	}
	if o.Egress == nil {
		o.Egress, _ = egress.New(egress.Options{}) // only a wrong option fails
	}
	o.Dir, o.Private = o.absolute(o.Dir), slices.Clone(o.Private)
	for i, path := range o.Private {
		o.Private[i] = o.absolute(path)
	}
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
