// Package store keeps everything on disk: one SQLite database, and a folder of
// files. It stores sealed data as it is given, and knows no key.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// Errors that callers tell apart.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("changed by someone else")
	ErrClosed   = errors.New("the store is closed")
)

const (
	databaseFile = "emerald.db"
	maxReaders   = 4
)

// Store is an open data folder.
type Store struct {
	dir     string
	lock    *flock.Flock
	readers *sql.DB
	queries sync.Map // SQL text to *sql.Stmt

	writing sync.Mutex // guards writer
	writer  *writer
	commits commitQueue
}

// Options says how to open a store.
type Options struct {
	// Scratch skips syncing, for a store that is thrown away after one use.
	Scratch bool
}

// Open creates or upgrades the database in dir. Only one process may have it open.
func Open(ctx context.Context, dir string, options Options) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	s := &Store{dir: dir, lock: lockOf(dir)}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another Emerald server is using the data folder %s; stop it, or set EMERALD_DATA_DIR to another folder", dir)
	}
	if err := s.connect(ctx, options); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database in %s: %w", dir, err), s.lock.Unlock())
	}
	s.commits.start(s)
	return s, nil
}

func lockOf(dir string) *flock.Flock { return flock.New(filepath.Join(dir, "lock")) }

// InUse reports whether a process has the data folder open.
func InUse(dir string) bool {
	lock := lockOf(dir)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (s *Store) connect(ctx context.Context, options Options) error {
	path := filepath.Join(s.dir, databaseFile)
	// SQLite gives its side files the mode of this one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	address := addressOf(path)
	synchronous := "FULL"
	if options.Scratch {
		synchronous = "OFF"
	}
	db, err := sql.Open("sqlite", address)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	// The order matters: auto_vacuum must be set before anything is written.
	_, err = db.ExecContext(ctx, `PRAGMA synchronous=`+synchronous+`; PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL;
		PRAGMA fullfsync=ON; PRAGMA journal_size_limit=8388608; PRAGMA temp_store=MEMORY`)
	if err == nil {
		err = migrate(ctx, db)
	}
	if err == nil {
		s.writer, err = newWriter(ctx, db)
	}
	if err != nil {
		return errors.Join(err, db.Close())
	}
	s.readers, err = sql.Open("sqlite", address+"&_pragma=query_only(1)")
	s.readers.SetMaxOpenConns(maxReaders)
	s.readers.SetMaxIdleConns(maxReaders)
	return err
}

func addressOf(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String() + "?_pragma=busy_timeout(10000)"
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil || stored == known {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d, and this version of Emerald reads up to %d; use a newer one", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close waits for commits under way, and releases the folder.
func (s *Store) Close() error {
	s.commits.stop()
	s.writing.Lock()
	defer s.writing.Unlock()
	return errors.Join(s.readers.Close(), s.writer.close(), s.lock.Unlock())
}

// Setting returns a stored setting.
func (s *Store) Setting(ctx context.Context, name string) ([]byte, error) {
	return one(ctx, s, column[[]byte], `SELECT value FROM settings WHERE name = ?`, name)
}

// SaveSetting adds or replaces a setting.
func (s *Store) SaveSetting(name string, value []byte) error {
	return s.exec(`INSERT OR REPLACE INTO settings VALUES (?, ?)`, name, value)
}
