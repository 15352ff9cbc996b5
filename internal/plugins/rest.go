package plugins

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
)

// descriptionFormat changes when a description of an earlier version would be misread.
const descriptionFormat = 1

// remembered is a plugin's description, which holds while its key and files are the same.
type remembered struct {
	Key         string      `json:"key"`
	Files       []fileMark  `json:"files"`
	Description value.Value `json:"description"`
	Notes       []string    `json:"notes"`
}

// fileMark knows a file by its hash. The stamp spares reading one that has not been touched.
type fileMark struct {
	Path   string `json:"path"`
	Stamp  string `json:"stamp"`
	SHA256 string `json:"sha256"`
}

func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode())
}

func hashOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (m fileMark) changed() bool {
	stamp := stampOf(m.Path)
	_, mode, _ := strings.Cut(stamp, " -")
	return stamp != m.Stamp && (!strings.HasSuffix(m.Stamp, mode) || hashOf(m.Path) != m.SHA256)
}

// descriptionKeyOf covers all but the files that a plugin's nodes may depend on.
func (p *plugin) descriptionKeyOf(f found) string {
	settings, _ := p.ledger.settings.All() // admit has read them
	entry, _ := f.Entry()                  // without one, no key matches
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, descriptionFormat, entry, f.Manifest, f.access, settings)))
}

// recall adopts the nodes that the part had last time, if nothing has changed.
func (p *plugin) recall(ctx context.Context, f found, part driver.Part) bool {
	if part.Recall == nil {
		return false
	}
	known, err := readRecord[remembered](p.ledger, descriptionKey)
	if err != nil || known.Key != p.descriptionKeyOf(f) || slices.ContainsFunc(known.Files, fileMark.changed) {
		return false
	}
	nodes, err := part.Recall(known.Description)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil && ctx.Err() == nil {
		p.adopt(nodes)
		p.leftOut = known.Notes
	}
	return err == nil
}

// remember keeps the description of an instance that need not run at start-up.
func (p *plugin) remember(ctx context.Context, f found, run *running) {
	describer, ok := run.Instance.(driver.Describer)
	if !ok || p.host.opts.Store == nil || p.host.opts.Only != nil {
		return
	}
	description, files := describer.Description()
	known, _ := readRecord[remembered](p.ledger, descriptionKey) // only to spare hashing
	marks := known.Files
	known = remembered{Key: p.descriptionKeyOf(f), Description: description, Notes: notesOf(run.Instance)}
	for _, path := range slices.Sorted(slices.Values(files)) {
		mark := fileMark{Path: path, Stamp: stampOf(path)}
		if at := slices.IndexFunc(marks, func(m fileMark) bool { return m.Path == path && m.Stamp == mark.Stamp }); at >= 0 {
			mark = marks[at]
		} else {
			mark.SHA256 = hashOf(path)
		}
		known.Files = append(known.Files, mark)
	}
	if p.resident(ctx, describer) || run.Outdated() {
		known = remembered{}
	}
	if ctx.Err() == nil {
		p.keep(saveRecord(p.ledger, descriptionKey, known))
	}
}

// keep reports a record that could not be saved, which costs only a start later on.
func (p *plugin) keep(err error) {
	if err != nil {
		p.log.Error("plugin record not saved", "error", err.Error())
	}
}

func notesOf(instance driver.Instance) []string {
	if noter, ok := instance.(driver.Noter); ok {
		return noter.Notes()
	}
	return nil
}

func (p *plugin) resident(ctx context.Context, describer driver.Describer) bool {
	ctx, cancel := context.WithTimeout(ctx, p.host.timing.validation)
	defer cancel()
	return describer.Resident(ctx)
}

// rest stops an instance that has nothing to do, and reports whether it did.
func (p *plugin) rest(ctx context.Context, run *running) bool {
	describer, ok := run.Instance.(driver.Describer)
	calls := p.calls.Load()
	if !ok || p.subscribed() || p.resident(ctx, describer) {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// After a failed reload, this process is all that is left of a version that works.
	if ctx.Err() != nil || p.problem != nil || p.busy.Load() > 0 || p.calls.Load() != calls {
		return false
	}
	p.fallAsleep()
	return true
}

// fallAsleep needs the lock.
func (p *plugin) fallAsleep() {
	select {
	case <-p.wake:
	default:
	}
	p.set(nil, Ready, nil)
}

func (p *plugin) asleep() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state == Ready && p.current == nil
}

func (p *plugin) subscribed() bool { return len(p.host.subscriptions().byPlugin[p.id]) > 0 }

// awaitNeed gives false when ctx ends.
func (p *plugin) awaitNeed(ctx context.Context) bool {
	select {
	case <-p.wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
