package plugins

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	keptLines   = 500
	maxLineSize = 4 << 10
)

// PluginLogLine is something that a plugin has said, or the host about it.
type PluginLogLine struct {
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time"`
	Level   string    `json:"level" enum:"debug,info,warn,error"`
	Message string    `json:"message"`
}

// logRing is a slog.Handler that keeps the latest lines, masked.
type logRing struct {
	mask func(string) string

	mu    sync.Mutex
	lines []PluginLogLine
	last  int
}

func (*logRing) Enabled(context.Context, slog.Level) bool { return true }
func (r *logRing) WithAttrs([]slog.Attr) slog.Handler     { return r }
func (r *logRing) WithGroup(string) slog.Handler          { return r }

func (r *logRing) Handle(_ context.Context, record slog.Record) error {
	parts := []string{record.Message}
	for attr := range record.Attrs {
		if attr.Key == "error" || attr.Key == "problem" {
			parts = append(parts, attr.Value.String())
		}
	}
	message := r.mask(strings.Join(parts, ": "))
	if strings.HasPrefix(message, `{"@level":`) && record.Level < slog.LevelInfo {
		return nil // go-plugin, about itself
	}
	if len(message) > maxLineSize {
		message = strings.ToValidUTF8(message[:maxLineSize], "") + "…"
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last++
	r.lines = append(r.lines[max(0, len(r.lines)-keptLines+1):], PluginLogLine{r.last, record.Time, strings.ToLower(record.Level.String()), message})
	return nil
}

func (h *Host) logger(id, name string) *slog.Logger {
	return slog.New(slog.NewMultiHandler(h.opts.Log.Handler(), &h.ledger(id).log)).With("plugin", name)
}

// Logs returns a plugin's latest lines after a sequence number, oldest first.
func (h *Host) Logs(id string, after int) ([]PluginLogLine, error) {
	if _, err := h.find(id); err != nil {
		return nil, err
	}
	r := &h.ledger(id).log
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.lines), func(line PluginLogLine) bool { return line.Seq <= after }), nil
}
