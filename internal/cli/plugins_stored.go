package cli

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// storedChoice is a plugin's setting or policy, still sealed.
type storedChoice struct {
	plugin, kind, key string
	sealed            []byte
}

// storedChoices reads what the operator has decided about plugins. It takes no
// lock and changes no data, since a server may be using the folder.
func storedChoices(ctx context.Context, dataDir string) (choices []storedChoice, err error) {
	path, err := filepath.Abs(filepath.Join(dataDir, "emerald.db"))
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&_pragma=busy_timeout(10000)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var made bool // a server may be creating the database just now
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE name = 'plugin_data'`).Scan(&made); err != nil || !made {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, `SELECT plugin, kind, key, sealed FROM plugin_data WHERE kind = 'settings' OR kind = 'records' AND key = 'policy'`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var c storedChoice
		if err := rows.Scan(&c.plugin, &c.kind, &c.key, &c.sealed); err != nil {
			return nil, err
		}
		choices = append(choices, c)
	}
	return choices, rows.Err()
}
