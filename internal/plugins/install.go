package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/plugins/cortex"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
	"github.com/emerald-flow/emerald/internal/value"
)

var gitURL = regexp.MustCompile(`^(https?://|ssh://|file://|git@)`)

// IsURL reports whether a source names a git repository, and not a path.
func IsURL(source string) bool { return gitURL.MatchString(source) }

// staged is a copy of a source that discovery passes over.
type staged struct {
	found
	root string // to remove afterwards
}

func (h *Host) stage(ctx context.Context, source string) (s staged, err error) {
	if err := os.MkdirAll(h.opts.Dir, 0o755); err != nil {
		return s, invalid("the plugins folder cannot be made: %v", err)
	}
	if s.root, err = os.MkdirTemp(h.opts.Dir, ".staged-"); err != nil {
		return s, invalid("the plugins folder cannot be written to: %v", err)
	}
	dir := filepath.Join(s.root, "new")
	if err := h.fetch(ctx, source, dir); err != nil {
		return s, invalid("%v", err)
	}
	s.found = recognise(dir, h.opts.agentOptions())
	if s.err == nil && s.Hash != "" && s.Entry != nil {
		_, _, s.err = s.ReadEntry()
	}
	if s.err != nil {
		return s, invalid("%s holds no plugin that loads: %v", source, s.err)
	}
	return s, nil
}

func (h *Host) fetch(ctx context.Context, source, into string) error {
	if IsURL(source) {
		clone := exec.CommandContext(ctx, "git", "clone", "--quiet", "--depth=1", "--", source, into)
		clone.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
		if output, err := clone.CombinedOutput(); err != nil {
			return fmt.Errorf("a URL must be that of a git repository, and git clone failed: %w\n%s", err, output)
		}
		return os.RemoveAll(filepath.Join(into, ".git"))
	}
	dir := h.opts.absolute(source)
	if name := filepath.Base(dir); name == "manifest.json" || name == "plugin.json" {
		dir = filepath.Dir(dir)
	}
	if f := expectPlugin(dir, h.opts.agentOptions()); f.err != nil {
		return fmt.Errorf("%s holds no plugin that loads: %w", source, f.err)
	}
	if hostio.Within(hostio.Resolve(h.opts.Dir), hostio.Resolve(dir)) {
		return fmt.Errorf("%s holds the plugins folder; run this from outside it, or set EMERALD_PLUGINS_DIR", source)
	}
	return os.CopyFS(into, withoutGit{os.DirFS(dir).(copyable)})
}

type copyable interface {
	fs.ReadDirFS
	fs.ReadLinkFS
}

type withoutGit struct{ copyable }

func (w withoutGit) ReadDir(name string) ([]fs.DirEntry, error) {
	if filepath.Base(name) == ".git" {
		return nil, nil
	}
	return w.copyable.ReadDir(name)
}

// Install copies a plugin from a folder, its manifest or a git URL into the plugins folder, and starts it.
func (h *Host) Install(ctx context.Context, source string) (id string, err error) {
	h.managing.Lock()
	defer h.managing.Unlock()
	s, err := h.stage(ctx, source)
	defer os.RemoveAll(s.root)
	if err != nil {
		return "", err
	}
	target := filepath.Join(h.opts.Dir, folderName(s.ID))
	if other, err := h.find(s.ID); err == nil {
		return "", invalid("the plugin %s is already installed, in %s; update or remove it", s.ID, other.Dir)
	} else if _, err := os.Lstat(target); err == nil {
		return "", invalid("%s is in the way; reload the plugins, or move it", target)
	}
	if err := cmp.Or(h.recordSource(s.ID, source), h.ledger(s.ID).records.Set(startedKey, value.Null)); err != nil {
		return "", err
	}
	if err := os.Rename(s.Dir, target); err != nil {
		return "", err
	}
	h.reload(ctx, s.ID)
	return s.ID, nil
}

func (h *Host) recordSource(id, source string) error {
	decided, err := readRecord[policy](h.ledger(id), policyKey)
	if decided.Source = source; !IsURL(source) {
		decided.Source = h.opts.absolute(source)
	}
	if err != nil {
		return err
	}
	return saveRecord(h.ledger(id), policyKey, decided)
}

// Update replaces a plugin from a source, or the one that it came from. Its
// state and settings stay. If the new version does not start, the old one is put back.
func (h *Host) Update(ctx context.Context, id, source string) error {
	h.managing.Lock()
	defer h.managing.Unlock()
	f, err := h.find(id)
	if err != nil {
		return err
	}
	if source = cmp.Or(source, f.policy.Source); source == "" {
		h.reload(ctx, id) // it is kept by hand, where it is
		return nil
	}
	if err := h.checkOurs(f); err != nil {
		return err
	}
	s, err := h.stage(ctx, source)
	defer os.RemoveAll(s.root)
	if err != nil {
		return err
	} else if s.ID != id {
		return invalid("%s holds the plugin %s, not %s", source, s.ID, id)
	}
	aside, err := h.setAside(f, filepath.Join(s.root, "old"))
	if err != nil {
		return err
	}
	if err = os.Rename(s.Dir, f.Dir); err == nil {
		h.reload(context.WithoutCancel(ctx), id)
		if err = h.startProblem(id); err == nil {
			defer h.refreshPolicy(id)
			return h.recordSource(id, source)
		}
		err = errors.Join(invalid("the new version does not start, so the old one stays: %v", err), os.RemoveAll(f.Dir))
	}
	err = errors.Join(err, os.Rename(aside, f.Dir))
	h.reload(context.WithoutCancel(ctx), id)
	return err
}

func (h *Host) refreshPolicy(id string) {
	decided, err := readRecord[policy](h.ledger(id), policyKey)
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range h.listed {
		if h.listed[i].ID == id && err == nil {
			h.listed[i].policy = decided
		}
	}
}

func (h *Host) startProblem(id string) error {
	p := h.mainPart(id)
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.problem
}

func (h *Host) checkOurs(f found) error {
	if inside, err := filepath.Rel(h.opts.Dir, f.Dir); err != nil || inside == "." || !filepath.IsLocal(inside) {
		return invalid("the plugin %s lies in %s, and not within the plugins folder; change it there, or disable it", f.ID, f.Dir)
	}
	return nil
}

// setAside moves a plugin's folder away. One that was put there by hand may be
// its author's only copy, so that goes to .removed and stays.
func (h *Host) setAside(f found, to string) (string, error) {
	if f.policy.Source == "" {
		to = filepath.Join(h.opts.Dir, ".removed", folderName(f.ID)+time.Now().Format("-20060102-150405.000"))
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return "", err
	}
	return to, os.Rename(f.Dir, to)
}

// Remove stops a plugin, lets it clean up, and deletes its folder, state and settings.
func (h *Host) Remove(ctx context.Context, id string) error {
	h.managing.Lock()
	defer h.managing.Unlock()
	f, err := h.find(id)
	if err == nil {
		err = h.checkOurs(f)
	}
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // half a removal helps nobody
	for _, p := range h.partsByID(id) {
		p.unload()
	}
	h.awaitStopped(ctx, id)
	h.uninstall(ctx, f)
	defer h.reload(ctx, id)
	aside, err := h.setAside(f, filepath.Join(h.opts.Dir, fmt.Sprint(".staged-", time.Now().UnixNano())))
	if err != nil {
		return err
	}
	if f.policy.Source != "" {
		err = os.RemoveAll(aside)
	}
	if h.opts.Store != nil {
		err = errors.Join(err, h.opts.Store.DropPluginData(id))
	}
	l := h.ledger(id)
	for _, t := range []*table{l.state, l.records, l.settings.stored} {
		t.forget()
	}
	return errors.Join(err, os.RemoveAll(h.homeOf(id)))
}

func (h *Host) uninstall(ctx context.Context, f found) {
	ctx, cancel := context.WithTimeout(ctx, h.timing.start)
	defer cancel()
	log := h.logger(f.ID, f.ID)
	for _, part := range recognise(f.Dir, h.opts.agentOptions()).Parts {
		if part.Uninstall == nil {
			continue
		}
		if err := part.Uninstall(ctx, h.envOf(f, log)); err != nil {
			log.Warn("plugin did not clean up", "error", err.Error())
		}
	}
}

// Verification is what a plugin's entry on disk amounts to.
type Verification struct {
	OK       bool     `json:"ok"`
	SHA256   string   `json:"sha256" doc:"Of the entry; empty if the plugin has none"`
	Declared bool     `json:"declared" doc:"The manifest has a hash"`
	Problems []string `json:"problems"`
	Warnings []string `json:"warnings"`
}

// Verify reads a plugin's files again, and runs nothing.
func (h *Host) Verify(id string) (Verification, error) {
	f, err := h.find(id)
	if err != nil {
		return Verification{}, err
	}
	f = expectPlugin(f.Dir, h.opts.agentOptions())
	v := Verification{Declared: f.Hash != ""}
	if f.err == nil && f.Entry != nil {
		var content []byte
		if content, v.SHA256, f.err = f.ReadEntry(); f.format == CortexPrism {
			v.Warnings = cortex.Scan(content)
		}
	}
	if strings.TrimSpace(f.Manifest.Get("signature").Text()) != "" {
		v.Warnings = append(v.Warnings, "its signature is not checked: the format names no key to check it with")
	}
	v.OK, v.Problems = f.err == nil, messages(f.err)
	return v, nil
}
