// Package plugins finds plugins, keeps them running and offers their nodes as
// a catalog. What is particular to a runtime lies in a subpackage, behind the
// interfaces of package driver.
package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
)

// Options configure a Host. Only Dir is required.
type Options struct {
	Dir string
	Log *slog.Logger
	// Mask hides every secret that the server knows.
	Mask func(string) string
	// Only, unless nil, lists the ids of the plugins to start and report.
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
type AgentSettings struct {
	// Paths are the folders of single packages.
	Paths []string `yaml:"paths"`
	// AutoDiscover adds the packages in the plugins folder and in ~/.agents/plugins.
	AutoDiscover  bool `yaml:"auto_discover"`
	SkillsEnabled bool `yaml:"skills_enabled"`
	MCPEnabled    bool `yaml:"mcp_enabled"`
	// DataRoot holds a folder for each package to keep its data in.
	DataRoot string `yaml:"data_root"`
}

// timing holds the host's waits, which tests shorten.
type timing struct {
	load       time.Duration // for plugins to start, in Open and Reload
	start      time.Duration // for one plugin to start
	call       time.Duration // for a call that has no deadline
	validation time.Duration // for ValidateConfig, before a warning stands in
	firstPause time.Duration // pauses between attempts double from this
}

var defaultTiming = timing{
	load: 4 * time.Second, start: 30 * time.Second, call: time.Minute,
	validation: 500 * time.Millisecond, firstPause: 100 * time.Millisecond,
}

// Host is the plugins of one folder. It implements catalog.Catalog.
type Host struct {
	opts    Options
	timing  timing
	ctx     context.Context // ends with Close
	cancel  context.CancelFunc
	workers sync.WaitGroup
	changes chan struct{}

	mu sync.Mutex
	// plugins never loses an entry, so that a node which was handed out works
	// again when its plugin comes back.
	plugins map[string]*plugin
	listed  []found
	subs    subscriptions
}

// Open discovers the plugins and starts them side by side. It waits a few
// seconds at most, or until ctx ends; a slower plugin joins later. The plugins
// run until Close.
func Open(ctx context.Context, opts Options) *Host { return open(ctx, opts, defaultTiming) }

func open(ctx context.Context, opts Options, timing timing) *Host {
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	if opts.Mask == nil {
		opts.Mask = func(text string) string { return text }
	}
	if dir, err := filepath.Abs(opts.Dir); err == nil {
		opts.Dir = dir
	}
	h := &Host{opts: opts, timing: timing, plugins: map[string]*plugin{}, changes: make(chan struct{}, 1)}
	h.ctx, h.cancel = context.WithCancel(context.WithoutCancel(ctx))
	h.Reload(ctx)
	select {
	case <-h.changes: // the caller has yet to look
	default:
	}
	if opts.OnChange != nil {
		h.workers.Go(h.announceChanges)
	}
	return h
}

func (h *Host) announceChanges() {
	for {
		select {
		case <-h.changes:
			h.opts.OnChange()
		case <-h.ctx.Done():
			return
		}
	}
}

// Reload discovers the plugins again and restarts each. A replacement starts
// before the old process stops, and calls in flight finish on the old one. If
// it cannot start, the old one stays. Reload waits as Open does.
func (h *Host) Reload(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, h.timing.load)
	defer cancel()
	for _, tried := range h.rediscover() {
		select {
		case <-tried:
		case <-ctx.Done():
		}
	}
}

// rediscover returns a channel for each plugin, which closes once it has tried to start.
func (h *Host) rediscover() []<-chan struct{} {
	listed := slices.DeleteFunc(discover(h.opts.Dir), func(f found) bool {
		return h.opts.Only != nil && !slices.Contains(h.opts.Only, f.ID)
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return nil
	}
	h.listed = listed
	var tried []<-chan struct{}
	gone := maps.Clone(h.plugins)
	for _, f := range listed {
		if f.err != nil {
			h.opts.Log.Error("plugin not loaded", "plugin", f.ID, "dir", f.Dir, "error", f.err.Error())
			continue
		}
		if h.plugins[f.ID] == nil {
			h.plugins[f.ID] = newPlugin(h, f.ID)
		}
		tried = append(tried, h.plugins[f.ID].load(f.Package))
		delete(gone, f.ID)
	}
	for _, p := range gone {
		p.unload()
	}
	return tried
}

// Close stops every plugin and waits for that. Calls in flight fail.
func (h *Host) Close() {
	h.mu.Lock()
	h.cancel()
	for _, p := range h.plugins {
		p.unload()
	}
	h.mu.Unlock()
	h.workers.Wait()
}

// Dir returns the plugins folder.
func (h *Host) Dir() string { return h.opts.Dir }

// IDOf returns the plugin that a node type belongs to, if it is a plugin's.
func IDOf(nodeType string) (pluginID string, ok bool) {
	pluginID, _, ok = splitType(nodeType)
	return pluginID, ok
}

func splitType(nodeType string) (pluginID, nodeID string, ok bool) {
	kind, rest, _ := strings.Cut(nodeType, ":plugin/")
	pluginID, nodeID, _ = strings.Cut(rest, "/")
	if pluginID == "" || nodeID == "" || !slices.Contains([]catalog.Kind{catalog.Action, catalog.Trigger, catalog.Tool}, catalog.Kind(kind)) {
		return "", "", false
	}
	return pluginID, nodeID, true
}

// Node implements catalog.Catalog. The node that it returns goes on working
// when its plugin is restarted or reloaded.
func (h *Host) Node(nodeType string) (*catalog.Node, error) {
	id, ok := IDOf(nodeType)
	if !ok {
		return nil, catalog.ErrUnknown
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	var reason error
	for _, f := range h.listed {
		if f.ID == id && f.err == nil {
			return h.plugins[id].node(nodeType)
		} else if f.ID == id {
			reason = f.err
		}
	}
	return nil, unavailable(id, cmp.Or(reason, errors.New("it is not installed in "+h.opts.Dir)))
}

func unavailable(id string, reason error) error {
	return &catalog.Unavailable{Reason: fmt.Sprintf("the plugin %s is unavailable: %v", id, reason)}
}

// Nodes implements catalog.Catalog.
func (h *Host) Nodes() []*catalog.Node {
	h.mu.Lock()
	defer h.mu.Unlock()
	var nodes []*catalog.Node
	for _, f := range h.listed {
		if f.err == nil {
			nodes = append(nodes, h.plugins[f.ID].allNodes()...)
		}
	}
	return nodes
}

// nudge leaves a signal in a channel of capacity 1, unless one is waiting.
func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// sleep reports whether the whole time passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// pause is the wait after some failures in a row: none after none, then doubling.
func (t timing) pause(failures int, limit time.Duration) time.Duration {
	if failures == 0 {
		return 0
	}
	return min(t.firstPause<<min(failures-1, 20), limit)
}
