package store

import "context"

// PluginData returns one kind of a plugin's sealed values, by key.
func (s *Store) PluginData(ctx context.Context, plugin, kind string) (map[string][]byte, error) {
	type entry struct {
		key    string
		sealed []byte
	}
	entries, err := all(ctx, s, func(e *entry) []any { return []any{&e.key, &e.sealed} },
		`SELECT key, sealed FROM plugin_data WHERE plugin = ? AND kind = ?`, plugin, kind)
	data := make(map[string][]byte, len(entries))
	for _, e := range entries {
		data[e.key] = e.sealed
	}
	return data, err
}

// SavePluginData adds or replaces a value, or removes it if that is nil.
func (s *Store) SavePluginData(plugin, kind, key string, sealed []byte) error {
	if sealed == nil {
		return s.exec(`DELETE FROM plugin_data WHERE plugin = ? AND kind = ? AND key = ?`, plugin, kind, key)
	}
	return s.exec(`INSERT OR REPLACE INTO plugin_data VALUES (?, ?, ?, ?)`, plugin, kind, key, sealed)
}

// DropPluginData removes all that is kept for a plugin.
func (s *Store) DropPluginData(plugin string) error {
	return s.exec(`DELETE FROM plugin_data WHERE plugin = ?`, plugin)
}
