package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

func open(t *testing.T, dir string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), dir, store.Options{})
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRun(id journal.RunID, status journal.Status) *store.Change {
	change := &store.Change{Run: store.Run{ID: id, Pipeline: "p", Status: status}, Chunk: []byte("events")}
	if status.Ended() {
		change.Run.EndedAt = id.CreatedAt() + 1
	}
	return change
}

func TestOneBadChangeDoesNotFailItsBatchAndAKeyAdmitsOneRun(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "odd ?#% name"))
	must(t, s.Commit(newRun(1, journal.Completed)))
	changes, errs := make([]*store.Change, 60), make([]error, 60)
	var commits sync.WaitGroup
	for i := range changes {
		changes[i] = newRun(journal.RunID(i+2), journal.Completed)
		switch i % 3 {
		case 1:
			changes[i].Run.ID = 1
		case 2:
			changes[i].Key = "the same"
		}
		commits.Go(func() { errs[i] = s.Commit(changes[i]) })
	}
	commits.Wait()
	for i, err := range errs {
		if (err != nil) != (i%3 == 1) {
			t.Errorf("change %d: %v", i, err)
		}
	}
	runs, err := s.Runs(t.Context(), store.RunFilter{Limit: 100})
	must(t, err)
	stats, err := s.Stats(t.Context(), "p", 0)
	must(t, err)
	if len(runs) != 22 || stats[0].Completed != 22 {
		t.Fatalf("%d runs are stored and %d counted, want 22", len(runs), stats[0].Completed)
	}
}

func TestAFolderInUseOrOfANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	if _, err := store.Open(t.Context(), dir, store.Options{}); err == nil || !strings.Contains(err.Error(), "another Emerald server") {
		t.Fatalf("a second open gave %v", err)
	}
	must(t, s.Close())
	db, err := sql.Open("sqlite", filepath.Join(dir, "emerald.db"))
	must(t, err)
	_, err = db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`)
	must(t, errors.Join(err, db.Close()))
	if _, err := store.Open(t.Context(), dir, store.Options{}); err == nil || !strings.Contains(err.Error(), "format 999") {
		t.Fatalf("a newer format gave %v", err)
	}
}

func filesOf(t *testing.T, s *store.Store, owner journal.RunID) store.Files {
	key, err := secrets.NewKey(strings.Repeat("k", 32))
	must(t, err)
	return store.Files{Dir: s.FilesDir(owner), Cipher: key.Stream, MaxSize: 10}
}

func TestPruningByAgeSparesUnfinishedRunsAndSharedFiles(t *testing.T) {
	s := open(t, t.TempDir())
	old, recent := journal.FirstIDAt(journal.Now().Add(-48*time.Hour)), journal.FirstIDAt(journal.Now())
	longRun, resumed := newRun(old+3, journal.Completed), newRun(recent, journal.Failed)
	longRun.Run.EndedAt, resumed.Run.Family = journal.Now(), old+1
	for _, change := range []*store.Change{newRun(old, journal.Completed), newRun(old+1, journal.Failed), newRun(old+2, journal.Waiting), longRun, resumed} {
		must(t, s.Commit(change))
	}
	for _, owner := range []journal.RunID{old, old + 1, old + 9, recent + 9} {
		_, err := filesOf(t, s, owner).Save("a", "", strings.NewReader("bytes"))
		must(t, err)
	}
	_, err := s.Prune(t.Context(), store.Retention{Age: 24 * time.Hour})
	must(t, errors.Join(err, s.RemoveOrphans(t.Context())))

	runs, err := s.Runs(t.Context(), store.RunFilter{Limit: 10})
	must(t, err)
	var left []journal.RunID
	for _, run := range runs {
		left = append(left, run.ID)
	}
	folders, _ := filepath.Glob(filepath.Join(s.FilesDir(0), "*"))
	if got, want := fmt.Sprint(left, folders), fmt.Sprint([]journal.RunID{recent, old + 3, old + 2}, []string{s.FilesDir(old + 1), s.FilesDir(recent + 9)}); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func TestPruningByCountSparesARunThatHasJustEnded(t *testing.T) {
	s := open(t, t.TempDir())
	for at := range journal.Time(5) {
		change := newRun(journal.FirstIDAt(10*at+10), journal.Completed)
		if at == 0 {
			change.Run.EndedAt = journal.Now()
		}
		must(t, s.Commit(change))
	}
	removed, err := s.Prune(t.Context(), store.Retention{Runs: 2})
	must(t, err)
	if _, err := s.Run(t.Context(), journal.FirstIDAt(10)); err != nil || removed != 2 {
		t.Fatalf("%d runs were removed; the long one: %v", removed, err)
	}
}

func TestFilesAreEncryptedBoundedAndOpenOnlyForTheirOwner(t *testing.T) {
	s := open(t, t.TempDir())
	files := filesOf(t, s, 1)
	file, err := files.Save("a.txt", "text/plain", strings.NewReader("plain text"))
	must(t, err)
	content, size, err := files.Open(file)
	must(t, err)
	defer content.Close()
	read, _ := io.ReadAll(content)
	onDisk, _ := os.ReadFile(filepath.Join(files.Dir, file.ID))
	if string(read) != "plain text" || size != 10 || len(onDisk) != 10 || bytes.Equal(onDisk, read) {
		t.Fatalf("read %q of %d bytes, stored as %q", read, size, onDisk)
	}
	for _, forged := range []value.File{file, {ID: "../1/" + file.ID}} {
		if _, _, err := filesOf(t, s, 2).Open(forged); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("another run opened %s: %v", forged.ID, err)
		}
	}
	_, err = files.Save("big", "", strings.NewReader("eleven char"))
	if left, _ := os.ReadDir(files.Dir); !errors.Is(err, store.ErrFileTooLarge) || len(left) != 1 {
		t.Fatalf("a file over the limit gave %v, and left %d files", err, len(left))
	}
}
