// Package plugins finds plugins, keeps them running and offers their nodes as
// a catalog. What is particular to a runtime lies in a subpackage, behind the
// interfaces of package driver.
package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
)

// timing holds the host's waits, which tests shorten.
type timing struct {
	load       time.Duration // for plugins to start, in Open and Reload
	start      time.Duration // for one plugin to start
	call       time.Duration // for a call that has no deadline
	validation time.Duration // for ValidateConfig, before a warning stands in
	firstPause time.Duration // pauses between attempts double from this
	unused     time.Duration // before a process that was never called is stopped
	idle       time.Duration // the same, after a call
}

var defaultTiming = timing{
	load: 4 * time.Second, start: 30 * time.Second, call: time.Minute,
	validation: 500 * time.Millisecond, firstPause: 100 * time.Millisecond,
	unused: 10 * time.Second, idle: 5 * time.Minute,
}

// Host is the installed plugins. It implements catalog.Catalog.
type Host struct {
	opts     Options
	timing   timing
	ctx      context.Context // ends with Close
	cancel   context.CancelFunc
	workers  sync.WaitGroup
	changes  chan struct{}
	attach   *catalog.Node
	shelf    shelf
	ledgers  sync.Map // by plugin id
	audience atomic.Pointer[audience]
	// managing orders installs, reloads and the operator's decisions.
	managing sync.Mutex

	mu sync.Mutex
	// plugins never loses an entry, so that a node which was handed out works
	// again when its plugin comes back.
	plugins map[partKey]*plugin
	listed  []found
	subs    subscriptions
}

// agentType needs the plugins that have hooks.
const agentType = "llm:agent"

type partKey struct{ plugin, server string }

// Open discovers the plugins and starts them side by side. It waits a few
// seconds at most, or until ctx ends; a slower plugin joins later. The plugins
// run until Close.
func Open(ctx context.Context, opts Options) *Host { return open(ctx, opts, defaultTiming) }

func open(ctx context.Context, opts Options, timing timing) *Host {
	if opts.Only != nil {
		timing.load = max(timing.load, timing.start)
	}
	h := &Host{opts: opts.withDefaults(), timing: timing, plugins: map[partKey]*plugin{}, changes: make(chan struct{}, 1)}
	h.attach = h.newAttachNode()
	h.ctx, h.cancel = context.WithCancel(context.WithoutCancel(ctx))
	awaitAll(ctx, h.timing.load, h.rediscover("", true))
	h.announceStatus("up")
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
	h.managing.Lock()
	defer h.managing.Unlock()
	awaitAll(ctx, h.timing.load, h.rediscover("", false))
}

// reload is Reload for one plugin, and waits as long as a start may take.
func (h *Host) reload(ctx context.Context, id string) {
	awaitAll(ctx, h.timing.start+time.Second, h.rediscover(id, false))
}

func awaitAll(ctx context.Context, limit time.Duration, attempts []<-chan struct{}) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for _, tried := range attempts {
		select {
		case <-tried:
		case <-ctx.Done():
		}
	}
}

// rediscover loads the plugin with an id, or all. It returns a channel for each
// part, which closes once that has tried to start. At the opening, a part that can wait for a call does.
func (h *Host) rediscover(id string, opening bool) []<-chan struct{} {
	concerned := func(f found) bool { return id == "" || f.ID == id }
	listed := slices.DeleteFunc(discover(h.opts), func(f found) bool { return !concerned(f) })
	for i := range listed {
		h.admit(&listed[i])
	}
	h.mu.Lock()
	listed = append(slices.DeleteFunc(slices.Clone(h.listed), concerned), listed...)
	h.mu.Unlock()
	if id != "" {
		slices.SortStableFunc(listed, func(a, b found) int { return strings.Compare(a.Dir, b.Dir) })
	}
	h.shelf.stock(listed)
	if h.opts.Only != nil {
		listed = only(listed, h.opts.Only)
	} else {
		h.Skills() // logs their problems
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return nil
	}
	h.listed = listed
	defer h.gatherAudience()
	var tried []<-chan struct{}
	gone := maps.Clone(h.plugins)
	for _, f := range listed {
		if concerned(f) {
			h.logProblems(f)
		}
		for _, part := range f.Parts {
			key := partKey{f.ID, part.Server}
			if h.plugins[key] == nil {
				h.plugins[key] = newPlugin(h, f.ID, part)
			}
			if delete(gone, key); concerned(f) {
				tried = append(tried, h.plugins[key].load(f, part, opening))
			}
		}
	}
	for _, p := range gone {
		p.unload()
	}
	return tried
}

func (h *Host) logProblems(f found) {
	switch log := h.logger(f.ID, f.ID); {
	case f.policy.Disabled:
	case f.err != nil:
		log.Error("plugin not loaded", "dir", f.Dir, "error", f.err.Error())
	default:
		for _, note := range f.Notes {
			log.Warn("plugin needs attention", "problem", note)
		}
	}
}

// find prefers the plugin that is in use to others with its id.
func (h *Host) find(id string) (found, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	first := slices.IndexFunc(h.listed, func(f found) bool { return f.ID == id })
	if first < 0 {
		return found{}, notFound("there is no plugin %q in %s", id, h.opts.Dir)
	}
	return h.listed[max(first, slices.IndexFunc(h.listed, func(f found) bool { return f.ID == id && f.err == nil }))], nil
}

// mainPart is nil for a plugin that is not loaded, or has only servers.
func (h *Host) mainPart(id string) *plugin {
	if f, err := h.find(id); err != nil || f.err != nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.plugins[partKey{plugin: id}]
}

func (h *Host) partsByID(id string) (parts []*plugin) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for key, p := range h.plugins {
		if key.plugin == id {
			parts = append(parts, p)
		}
	}
	return parts
}

// awaitStopped waits for a plugin's old processes, which first finish their calls.
func (h *Host) awaitStopped(ctx context.Context, id string) {
	var ends []<-chan struct{}
	for _, p := range h.partsByID(id) {
		p.mu.Lock()
		ends = append(ends, p.stopping...)
		p.mu.Unlock()
	}
	awaitAll(ctx, h.timing.start, ends)
}

func only(listed []found, needs []string) []found {
	var kept []found
	for _, f := range listed {
		needed := slices.Contains(needs, f.ID) || slices.Contains(needs, agentType) && f.access.Has(driver.PreHook, driver.PostHook)
		f.Parts = slices.DeleteFunc(f.Parts, func(part driver.Part) bool {
			return !needed && !slices.Contains(needs, partName(f.ID, part))
		})
		if len(f.Parts) > 0 || needed {
			kept = append(kept, f)
		}
	}
	return kept
}

// partName is the plugin's id, or <plugin>.<server>.
func partName(id string, part driver.Part) string {
	if part.Server == "" {
		return id
	}
	return id + "." + part.Server
}

// partsOf returns a package's supervised parts, under the lock.
func (h *Host) partsOf(f found) []*plugin {
	parts := make([]*plugin, len(f.Parts))
	for i, part := range f.Parts {
		parts[i] = h.plugins[partKey{f.ID, part.Server}]
	}
	return parts
}

// Close stops every plugin and waits for that. Calls in flight fail.
func (h *Host) Close() {
	h.announceStatus("down")
	h.drainEvents()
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

// Needs returns what must run for a node to work, as an entry of Options.Only.
func Needs(nodeType string, config value.Value) (name string, ok bool) {
	switch nodeType {
	case agentType:
		return agentType, true
	case attachType:
		return config.Get("server").Text(), true
	}
	return IDOf(nodeType)
}

func splitType(nodeType string) (pluginID, nodeID string, ok bool) {
	kind, rest, _ := strings.Cut(nodeType, ":plugin/")
	pluginID, nodeID, _ = strings.Cut(rest, "/")
	if name, tool, scoped := strings.Cut(nodeID, "/"); scoped && strings.HasPrefix(pluginID, "@") {
		pluginID, nodeID = pluginID+"/"+name, tool
	}
	if pluginID == "" || nodeID == "" || !slices.Contains([]catalog.Kind{catalog.Action, catalog.Trigger, catalog.Tool}, catalog.Kind(kind)) {
		return "", "", false
	}
	return pluginID, nodeID, true
}

// Node implements catalog.Catalog. The node that it returns goes on working
// when its plugin is restarted or reloaded.
func (h *Host) Node(nodeType string) (*catalog.Node, error) {
	if nodeType == attachType {
		return h.attach, nil
	}
	id, nodeID, ok := splitType(nodeType)
	if !ok {
		return nil, catalog.ErrUnknown
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	var reason error
	for _, f := range h.listed {
		if f.ID == id && f.err == nil {
			return h.nodeOf(f, nodeType, nodeID)
		} else if f.ID == id {
			reason = f.err
		}
	}
	return nil, unavailable(id, cmp.Or(reason, errors.New("it is not installed in "+h.opts.Dir)))
}

func (h *Host) nodeOf(f found, nodeType, nodeID string) (*catalog.Node, error) {
	var failure error
	for _, p := range h.partsOf(f) {
		if p.server != "" && !strings.HasPrefix(nodeID, p.server+"_") {
			continue
		}
		node, err := p.node(nodeType)
		if err == nil {
			return node, nil
		}
		failure = err
	}
	switch {
	case failure != nil:
		return nil, failure
	case !h.opts.Agent.MCPEnabled:
		return nil, unavailable(f.ID, errors.New("the setting mcp_enabled is off"))
	}
	reason := fmt.Sprintf("the plugin %s has no MCP server for the node %s", f.ID, nodeType)
	return nil, &catalog.Unavailable{Reason: strings.Join(append([]string{reason}, f.Notes...), "; ")}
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
		distinct, _ := distinctNodes(h.partsOf(f))
		nodes = append(nodes, distinct...)
	}
	return append(nodes, h.attach)
}

// distinctNodes sets aside each node whose type an earlier server has taken, as
// the tool b_c of the server a does with the tool c of a_b.
func distinctNodes(parts []*plugin) (nodes []*catalog.Node, hidden []string) {
	taken := map[string]bool{}
	for _, p := range parts {
		for _, node := range p.allNodes() {
			if taken[node.Type] {
				hidden = append(hidden, fmt.Sprintf("server %s: an earlier server has the node %s; rename one of them", p.server, node.Type))
				continue
			}
			taken[node.Type], nodes = true, append(nodes, node)
		}
	}
	return nodes, hidden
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
