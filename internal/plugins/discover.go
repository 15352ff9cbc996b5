package plugins

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/plugins/agentplugin"
	"github.com/emerald-flow/emerald/internal/plugins/cortex"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/plugins/goplugin"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
	"github.com/emerald-flow/emerald/internal/skills"
	"github.com/emerald-flow/emerald/internal/value"
)

// FindDir returns the plugins folder: the configured one, else the nearest
// .agents/plugins from the working directory upwards, else where that would be
// in the working directory.
func FindDir(configured, workingDir string) string {
	return skills.FindAgentsDir("plugins", configured, workingDir)
}

// Format is a kind of package.
type Format string

// The formats.
const (
	Emerald      Format = "emerald"
	AgentPlugins Format = "agent-plugins"
	CortexPrism  Format = "cortexprism"
	Unknown      Format = "unknown"
)

// found is a folder that is meant as a plugin. With an error it cannot be started.
type found struct {
	driver.Package
	format Format
	err    error
	policy policy
	access hostio.Access
}

func unreadable(dir string, err error) found {
	return found{Package: driver.Package{Dir: dir}, format: Unknown, err: err}
}

// finder follows links, and visits each folder once.
type finder struct {
	agent        agentplugin.Options
	autoDiscover bool
	visited      map[string]bool
}

// discover lists the plugins at the configured paths, in the plugins folder and
// in the user's. Of two with one id, the first counts.
func discover(opts Options) []found {
	f := finder{agent: opts.agentOptions(), autoDiscover: opts.Agent.AutoDiscover, visited: map[string]bool{}}
	var all []found
	for _, path := range opts.Agent.Paths {
		if dir := opts.absolute(path); !isDir(dir) || f.enter(dir) {
			all = append(all, expectPlugin(dir, f.agent))
		}
	}
	all = append(all, f.search(opts.Dir, 0)...)
	if opts.HomeDir != "" && f.autoDiscover {
		home := filepath.Join(opts.HomeDir, ".agents", "plugins")
		entries, _ := os.ReadDir(home) // most users have none
		for _, entry := range entries {
			all = append(all, f.agentPackage(filepath.Join(home, entry.Name()))...)
		}
	}
	settleClashes(all)
	return all
}

func settleClashes(all []found) {
	owners, serverOwners := map[string]string{}, map[string]string{}
	for i := range all {
		f := &all[i]
		f.ID = cmp.Or(f.ID, filepath.Base(f.Dir))
		f.Name = cmp.Or(f.Name, f.ID)
		if owner := owners[f.ID]; f.err == nil && owner != "" {
			f.err = fmt.Errorf("the plugin in %s already has the id %q; remove one, or change its id", owner, f.ID)
		}
		if f.err != nil {
			f.Parts, f.Skills = nil, nil
			continue
		}
		owners[f.ID] = f.Dir
		// Both names may hold dots, so two packages can spell one server.
		f.Parts = slices.DeleteFunc(f.Parts, func(part driver.Part) bool {
			name := partName(f.ID, part)
			owner := serverOwners[name]
			if part.Server == "" {
				return false
			} else if owner == "" {
				serverOwners[name] = f.ID
				return false
			}
			f.Notes = append(f.Notes, fmt.Sprintf("the server %q is skipped: the plugin %s already has one that is known as %s", part.Server, owner, name))
			return true
		})
	}
}

func (f *finder) enter(dir string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || f.visited[resolved] {
		return false
	}
	f.visited[resolved] = true
	return true
}

// search does not look inside a plugin, which may hold manifests as fixtures.
func (f *finder) search(dir string, depth int) []found {
	if !f.enter(dir) {
		return nil
	}
	var all []found
	switch plugin := recognise(dir, f.agent); {
	case errors.Is(plugin.err, errNoManifest):
	case plugin.format == AgentPlugins && !f.autoDiscover:
		return nil
	case plugin.format == AgentPlugins && depth > 1:
		plugin.err = errors.New("an Agent Plugins package must lie directly in the plugins folder; move it there, or add it to paths")
		return []found{plugin}
	case plugin.format == AgentPlugins || depth > 0:
		return []found{plugin}
	default:
		all = append(all, plugin)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return append(all, unreadable(dir, err))
	}
	for _, entry := range entries {
		switch child := filepath.Join(dir, entry.Name()); {
		case !isDir(child):
		case entry.Name()[0] != '.' && entry.Name() != "node_modules":
			all = append(all, f.search(child, depth+1)...)
		case depth == 0 && f.autoDiscover && recognise(child, agentplugin.Options{}).format == AgentPlugins:
			all = append(all, f.agentPackage(child)...)
		}
	}
	if len(all) == 0 && depth == 1 && slices.ContainsFunc(entries, suggestsPlugin) {
		return []found{unreadable(dir, errNoManifest)}
	}
	return all
}

// agentPackage passes over plugins of other formats, but reports a folder that may be meant as this one.
func (f *finder) agentPackage(dir string) []found {
	if !isDir(dir) || !f.enter(dir) {
		return nil
	}
	if plugin := recognise(dir, f.agent); plugin.format == AgentPlugins || plugin.format == Unknown && !errors.Is(plugin.err, errNoManifest) {
		return []found{plugin}
	}
	return nil
}

func suggestsPlugin(entry fs.DirEntry) bool {
	name := strings.ToLower(entry.Name())
	return slices.Contains([]string{"go.mod", "main.go", "bin", "plugins.json", "mcp.json"}, name) || strings.HasPrefix(name, "plugin.")
}

var errNoManifest = errors.New("the folder has no plugin.json; add one with a Go plugin's id and executable, or an Agent Plugins package's $schema and name")

// expectPlugin reads a folder that someone has named as a plugin.
func expectPlugin(dir string, agent agentplugin.Options) found {
	if !isDir(dir) {
		return unreadable(dir, fmt.Errorf("there is no folder %s", dir))
	}
	return recognise(dir, agent)
}

// recognise chooses the runtime for a folder. Several formats share the plugins
// folder, and the first that matches counts.
func recognise(dir string, agent agentplugin.Options) found {
	f := found{format: Unknown}
	manifest, err := driver.ReadManifest(filepath.Join(dir, "plugin.json"))
	other, otherErr := driver.ReadManifest(filepath.Join(dir, "manifest.json"))
	switch {
	case agentplugin.Claims(manifest):
		f.format = AgentPlugins
		f.Package, f.err = agentplugin.Read(dir, manifest, agent)
	case has(manifest, "id", "executable"):
		f.format = Emerald
		f.Package, f.err = goplugin.Read(dir, manifest)
	case has(other, "name", "entryPoint"):
		f.format = CortexPrism
		f.Package, f.err = cortex.Read(dir, other)
	case err == nil:
		f.Package, err = goplugin.Read(dir, manifest) // names what is missing
		f.err = append(driver.Faults(messages(err)), fmt.Sprintf(`if it is an Agent Plugins package, plugin.json needs "$schema": %q`, agentplugin.PluginSchema))
	case !errors.Is(err, fs.ErrNotExist):
		f.err = err
	case otherErr != nil && !errors.Is(otherErr, fs.ErrNotExist):
		f.err = otherErr
	case has(other, "name", "capabilities"):
		f.format, f.ID, f.err = CortexPrism, other.Get("name").Text(), errors.New(`manifest.json has no "entryPoint"`)
	case isDir(filepath.Join(dir, ".claude-plugin")):
		f.err = unsupported("a .claude-plugin package")
	case isDir(filepath.Join(dir, ".codex-plugin")):
		f.err = unsupported("a .codex-plugin package")
	default:
		f.err = errNoManifest
	}
	f.Dir = dir
	return f
}

func unsupported(format string) error {
	return fmt.Errorf("it is %s, which this server does not support", format)
}

func has(object value.Value, keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return object.Get(key).IsZero() })
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
