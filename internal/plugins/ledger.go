package plugins

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/emerald-flow/emerald/internal/value"
)

// Store keeps what belongs to plugins, as it is given.
type Store interface {
	PluginData(ctx context.Context, plugin, kind string) (map[string][]byte, error)
	// SavePluginData removes the key if the data is nil.
	SavePluginData(plugin, kind, key string, data []byte) error
	DropPluginData(plugin string) error
}

const (
	maxKey       = 1 << 10
	maxTableSize = 16 << 20
)

// table is one kind of a plugin's data. It is read once, and written through, sealed.
type table struct {
	opts         *Options
	plugin, kind string

	mu     sync.Mutex
	values map[string]value.Value // nil until it has been read
	size   int
}

func (t *table) label(key string) string {
	return fmt.Sprintf("plugin %q %s %s", t.plugin, t.kind, key)
}

func (t *table) read() error {
	if t.values != nil {
		return nil
	}
	values, size := map[string]value.Value{}, 0
	if t.opts.Store != nil {
		stored, err := t.opts.Store.PluginData(context.Background(), t.plugin, t.kind)
		if err != nil {
			return fmt.Errorf("read the plugin's %s: %w", t.kind, err)
		}
		for key, sealed := range stored {
			text, err := t.opts.Key.Open(sealed, t.label(key))
			if err != nil {
				return fmt.Errorf("read the plugin's %s: %w", t.kind, err)
			}
			values[key], size = value.Trusted(string(text)), size+len(key)+len(text)
		}
	}
	t.values, t.size = values, size
	return nil
}

func (t *table) Get(key string) (value.Value, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.read()
	return t.values[key], err
}

func (t *table) All() (value.Value, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.read()
	var members []value.Member
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		members = append(members, value.Member{Name: key, Value: t.values[key]})
	}
	return value.Object(members...), err
}

func sizeOf(key string, v value.Value) int {
	if v.Kind() == value.KindNull {
		return 0
	}
	return len(key) + len(v.JSON())
}

func (t *table) Set(key string, v value.Value) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.read(); err != nil || t.values[key].JSON() == v.JSON() {
		return err
	}
	size := t.size - sizeOf(key, t.values[key]) + sizeOf(key, v)
	if key == "" || len(key) > maxKey {
		return invalid("a key must have from 1 to %d bytes", maxKey)
	} else if size > maxTableSize {
		return invalid("a plugin's %s may hold %d MB in all", t.kind, maxTableSize>>20)
	}
	removed := v.Kind() == value.KindNull
	if t.opts.Store != nil {
		var sealed []byte
		if !removed {
			sealed = t.opts.Key.Seal([]byte(v.JSON()), t.label(key))
		}
		if err := t.opts.Store.SavePluginData(t.plugin, t.kind, key, sealed); err != nil {
			return fmt.Errorf("save the plugin's %s: %w", t.kind, err)
		}
	}
	if t.size, t.values[key] = size, v; removed {
		delete(t.values, key)
	}
	return nil
}

func (t *table) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.values = nil
}

// The keys of a ledger's records.
const (
	policyKey      = "policy"
	startedKey     = "started"
	descriptionKey = "description"
)

// ledger is what the host keeps under a plugin's id, across versions and restarts.
type ledger struct {
	state, records *table
	settings       *settings
	log            logRing
}

func (h *Host) ledger(id string) *ledger {
	if known, ok := h.ledgers.Load(id); ok {
		return known.(*ledger)
	}
	newTable := func(kind string) *table { return &table{opts: &h.opts, plugin: id, kind: kind} }
	known, _ := h.ledgers.LoadOrStore(id, &ledger{
		state: newTable("state"), records: newTable("records"), settings: &settings{stored: newTable("settings")}, log: logRing{mask: h.opts.Mask},
	})
	return known.(*ledger)
}

func readRecord[T any](l *ledger, key string) (record T, err error) {
	stored, err := l.records.Get(key)
	if err == nil && !stored.IsZero() {
		err = value.Decode(stored, &record)
	}
	return record, err
}

func saveRecord[T any](l *ledger, key string, record T) error {
	encoded, err := value.Of(record)
	if err != nil {
		return err
	}
	return l.records.Set(key, encoded)
}

// Errors that callers tell apart.
var (
	ErrNotFound = errors.New("no such plugin")
	ErrInvalid  = errors.New("invalid request")
)

type requestError struct {
	kind    error
	message string
}

func (e *requestError) Error() string { return e.message }
func (e *requestError) Unwrap() error { return e.kind }

func invalid(format string, args ...any) error {
	return &requestError{ErrInvalid, fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &requestError{ErrNotFound, fmt.Sprintf(format, args...)}
}
