package store

import (
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/value"
)

// FilesDir is the folder that holds the files of a run and its relatives.
func (s *Store) FilesDir(owner journal.RunID) string {
	return filepath.Join(s.dir, "files", owner.String())
}

// Files is one such folder. It implements catalog.Files.
type Files struct {
	Dir string
	// Cipher encrypts a file, since a response may hold a secret.
	Cipher  func(fileID string) cipher.Stream
	MaxSize int64
}

// ErrFileTooLarge is wrapped by Save when the content passes MaxSize.
var ErrFileTooLarge = errors.New("the file is too large")

// Save returns once the file is synced, so that no journal names a file that is lost.
func (f Files) Save(name, mediaType string, content io.Reader) (value.File, error) {
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return value.File{}, fmt.Errorf("store a file: %w", err)
	}
	handle := value.File{ID: rand.Text(), Name: name, Type: mediaType}
	path := filepath.Join(f.Dir, handle.ID)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return value.File{}, fmt.Errorf("store a file: %w", err)
	}
	sum := sha256.New()
	// A reader encrypts in place, where a writer would copy each block.
	handle.Size, err = io.Copy(file, cipher.StreamReader{S: f.Cipher(handle.ID), R: io.TeeReader(io.LimitReader(content, f.MaxSize+1), sum)})
	if handle.Size > f.MaxSize {
		err = fmt.Errorf("%w: the limit is %d MB (EMERALD_MAX_FILE_MB)", ErrFileTooLarge, f.MaxSize>>20)
	}
	if err == nil {
		err = errors.Join(file.Sync(), syncDirs(f.Dir, filepath.Dir(f.Dir)))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return value.File{}, errors.Join(err, os.Remove(path))
	}
	handle.SHA256 = hex.EncodeToString(sum.Sum(nil))
	return handle, nil
}

func syncDirs(dirs ...string) error {
	if runtime.GOOS == "windows" {
		return nil // which cannot sync a folder, and journals its entries itself
	}
	for _, dir := range dirs {
		folder, err := os.Open(dir)
		if err != nil {
			return err
		}
		if err := errors.Join(folder.Sync(), folder.Close()); err != nil {
			return err
		}
	}
	return nil
}

var fileID = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// Open reads a file back.
func (f Files) Open(handle value.File) (io.ReadCloser, int64, error) {
	notOurs := fmt.Errorf("the file %q was %w among this run's files", handle.Name, ErrNotFound)
	if !fileID.MatchString(handle.ID) {
		return nil, 0, notOurs
	}
	file, err := os.Open(filepath.Join(f.Dir, handle.ID))
	if errors.Is(err, os.ErrNotExist) {
		return nil, 0, notOurs
	} else if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{cipher.StreamReader{S: f.Cipher(handle.ID), R: file}, file}, info.Size(), nil
}

// Discard removes the folder, for a request that was refused after its uploads were saved.
func (f Files) Discard() error { return os.RemoveAll(f.Dir) }
