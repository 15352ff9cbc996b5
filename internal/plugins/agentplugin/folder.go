package agentplugin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// folder is an absolute path without links, which other paths must stay within.
type folder string

// join does not clean the path, since ".." after a link is not where it seems to be.
func (f folder) join(relative string) string {
	return string(f) + string(filepath.Separator) + relative
}

var errEscapes = errors.New("it leads outside")

// resolve follows links. A path that does not exist is judged by the part that does.
func (f folder) resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		if parent := filepath.Dir(path); parent != path {
			if _, err := f.resolve(parent); errors.Is(err, errEscapes) {
				return "", err
			}
		}
		return "", errMissing
	}
	if err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(string(f), resolved); err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%w %s", errEscapes, f)
	}
	return resolved, nil
}

var errMissing = errors.New("it does not exist")

func (f folder) resolveDir(path string) (string, error) {
	resolved, err := f.resolve(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return "", errors.New("it is not a folder")
	}
	return resolved, nil
}
