package driver

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/emerald-flow/emerald/internal/value"
)

const maxManifestSize = 1 << 20

// ReadManifest reads a file that must hold one JSON object.
func ReadManifest(path string) (value.Value, error) {
	name := filepath.Base(path)
	switch info, err := os.Stat(path); {
	case err != nil:
		return value.Value{}, err
	case !info.Mode().IsRegular():
		return value.Value{}, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxManifestSize:
		return value.Value{}, fmt.Errorf("%s is larger than 1 MB", name)
	}
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return value.Value{}, err
	}
	manifest, err := value.Parse(text)
	if err != nil {
		// Parse keeps the words of an error, but not its place.
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](new(jsontext.Value(text)).Format()); ok {
			return manifest, fmt.Errorf("%s, line %d: %w", name, 1+bytes.Count(text[:syntax.ByteOffset], []byte("\n")), err)
		}
		return manifest, fmt.Errorf("%s: %w", name, err)
	}
	if manifest.Kind() != value.KindObject {
		return manifest, fmt.Errorf("%s must hold an object, not %s", name, manifest.Kind())
	}
	return manifest, nil
}
