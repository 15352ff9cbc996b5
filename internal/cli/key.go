package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
)

const keyCheck = "key check"

// openKey returns the key that the store was made with. A new store gets the
// configured key, or else a generated one. A wrong or missing key changes nothing.
func openKey(ctx context.Context, s *settings, db *store.Store) (*secrets.Key, error) {
	check, err := db.Setting(ctx, keyCheck)
	isNew := errors.Is(err, store.ErrNotFound)
	if err != nil && !isNew {
		return nil, err
	}
	text, source := s.EncryptionKey, "EMERALD_ENCRYPTION_KEY"
	if text == "" {
		source = filepath.Join(s.DataDir, "key")
		if text, err = keyFile(source, isNew); err != nil {
			return nil, err
		}
	}
	key, err := secrets.NewKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if isNew {
		return key, db.SaveSetting(keyCheck, key.Seal(nil, keyCheck))
	}
	if _, err := key.Open(check, keyCheck); err != nil {
		return nil, fmt.Errorf("the key in %s is not the one that the data in %s is encrypted with", source, s.DataDir)
	}
	return key, nil
}

func keyFile(path string, mayCreate bool) (string, error) {
	stored, err := os.ReadFile(path)
	if text := strings.TrimSpace(string(stored)); text != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if !mayCreate {
		return "", fmt.Errorf("the data is encrypted, but its key is missing: restore %s, or set EMERALD_ENCRYPTION_KEY", path)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	text := secrets.NewKeyText()
	_, err = file.WriteString(text + "\n")
	return text, errors.Join(err, file.Sync(), file.Close())
}
