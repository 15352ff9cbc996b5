package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// PluginChoice is a plugin's setting or policy.
type PluginChoice struct {
	Plugin, Kind, Key string
	Sealed            []byte
}

// PluginChoices reads what the operator has decided about plugins. It takes no
// lock and changes no data, since a server may be using the folder.
func PluginChoices(ctx context.Context, dir string) (choices []PluginChoice, err error) {
	path, err := filepath.Abs(filepath.Join(dir, databaseFile))
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	s := &Store{}
	if s.readers, err = sql.Open("sqlite", addressOf(path)+"&mode=ro"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.readers.Close()) }()
	// A server may be creating the database just now.
	if made, err := one(ctx, s, column[bool], `SELECT count(*) FROM sqlite_schema WHERE name = 'plugin_data'`); err != nil || !made {
		return nil, err
	}
	return all(ctx, s, func(c *PluginChoice) []any { return []any{&c.Plugin, &c.Kind, &c.Key, &c.Sealed} },
		`SELECT plugin, kind, key, sealed FROM plugin_data WHERE kind = 'settings' OR kind = 'records' AND key = 'policy'`)
}
