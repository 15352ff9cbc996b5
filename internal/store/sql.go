package store

import (
	"context"
	"database/sql"
	"errors"
)

// fields lists where a row's columns go in a T.
type fields[T any] func(*T) []any

func column[T any](into *T) []any { return []any{into} }

// querier is the readers, or the writer inside its transaction.
type querier interface {
	prepare(ctx context.Context, query string) (*sql.Stmt, error)
}

func (s *Store) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement, ok := s.queries.Load(query); ok {
		return statement.(*sql.Stmt), nil
	}
	statement, err := s.readers.PrepareContext(ctx, query)
	if err == nil {
		s.queries.Store(query, statement)
	}
	return statement, err
}

func all[T any](ctx context.Context, q querier, into fields[T], query string, args ...any) ([]T, error) {
	statement, err := q.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := []T{}
	for rows.Next() {
		var row T
		if err := rows.Scan(into(&row)...); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

func one[T any](ctx context.Context, q querier, into fields[T], query string, args ...any) (T, error) {
	found, err := all(ctx, q, into, query, args...)
	if len(found) == 0 {
		var none T
		if err == nil {
			err = ErrNotFound
		}
		return none, err
	}
	return found[0], err
}

// writer is the one connection that writes. Within a transaction it keeps its
// first error and then does nothing, so that a run of statements reads plainly.
// No request's context reaches it: a caller who leaves must not undo a commit.
type writer struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	err        error
}

func newWriter(ctx context.Context, db *sql.DB) (*writer, error) {
	conn, err := db.Conn(ctx)
	return &writer{db: db, conn: conn, statements: map[string]*sql.Stmt{}}, err
}

func (w *writer) close() error {
	var errs []error
	for _, statement := range w.statements {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, w.conn.Close(), w.db.Close())...)
}

func (w *writer) prepare(ctx context.Context, query string) (statement *sql.Stmt, err error) {
	if statement = w.statements[query]; statement == nil {
		if statement, err = w.conn.PrepareContext(ctx, query); err == nil {
			w.statements[query] = statement
		}
	}
	return statement, err
}

// exec returns the number of rows changed.
func (w *writer) exec(query string, args ...any) (changed int64) {
	if w.err != nil {
		return 0
	}
	var statement *sql.Stmt
	var result sql.Result
	if statement, w.err = w.prepare(context.Background(), query); w.err != nil {
		return 0
	}
	if result, w.err = statement.Exec(args...); w.err != nil {
		return 0
	}
	changed, w.err = result.RowsAffected()
	return changed
}

// rows queries within the writer's transaction.
func rows[T any](w *writer, into fields[T], query string, args ...any) (found []T) {
	if w.err == nil {
		found, w.err = all(context.Background(), w, into, query, args...)
	}
	return found
}

// row is rows for a query with one result, which is zero if there is none.
func row[T any](w *writer, into fields[T], query string, args ...any) (first T) {
	if found := rows(w, into, query, args...); len(found) > 0 {
		return found[0]
	}
	return first
}

// write runs work in one transaction, which is synced when it returns.
func (s *Store) write(work func(w *writer) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	w := s.writer
	w.err = nil
	w.exec(`BEGIN IMMEDIATE`)
	err := work(w)
	if err == nil {
		w.exec(`COMMIT`)
	}
	if w.err != nil {
		err = w.err // it explains whatever work made of the missing rows
	}
	if err != nil {
		// This fails only where SQLite has already rolled back, as on a full disk.
		w.err = nil
		w.exec(`ROLLBACK`)
	}
	return err
}

func (s *Store) exec(query string, args ...any) error {
	return s.write(func(w *writer) error {
		w.exec(query, args...)
		return nil
	})
}

// change is exec for a statement that must find its row.
func (s *Store) change(missing error, query string, args ...any) error {
	return s.write(func(w *writer) error {
		if w.exec(query, args...) == 0 {
			return missing
		}
		return nil
	})
}
