// Package scaffold makes a new plugin from one of the examples.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	examples "github.com/emerald-flow/emerald/examples/plugins"
)

const module = "github.com/emerald-flow/emerald"

var starters = map[string]struct{ example, test string }{
	"go": {"greeter", "go test"}, "ts": {"hello-ts", "sh test.sh"}, "wasm": {"word-count", "npm install && sh test.sh"},
}

var validName = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

// Write makes the folder, whose last part names the plugin, and returns the command that tests it.
func Write(dir, kind, sdk string) (test string, err error) {
	starter, known := starters[kind]
	name := filepath.Base(dir)
	if !known {
		return "", fmt.Errorf("the kind must be go, ts or wasm, not %q", kind)
	} else if !validName.MatchString(name) {
		return "", fmt.Errorf("the name must be in lower case, like my-plugin, not %q", name)
	} else if _, err := os.Lstat(dir); err == nil {
		return "", fmt.Errorf("%s exists already", dir)
	}
	files := map[string]string{".gitignore": "bin/\nnode_modules/\n"}
	if kind == "go" {
		if files["go.mod"], files["go.sum"], err = goModule(name, sdk); err != nil {
			return "", err
		}
	}
	err = fs.WalkDir(examples.Starters, starter.example, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := examples.Starters.ReadFile(path)
		files[strings.TrimPrefix(path, starter.example+"/")] = strings.ReplaceAll(string(content), starter.example, name)
		return err
	})
	for path, content := range files {
		path = filepath.Join(dir, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	return starter.test, err
}

// goModule takes the checkout's versions and sums, so that the plugin builds with what that has downloaded.
func goModule(name, sdk string) (mod, sum string, err error) {
	starts := []string{sdk}
	if sdk == "" {
		_, source, _, _ := runtime.Caller(0)
		starts = []string{".", source}
	}
	for _, start := range starts {
		for dir, _ := filepath.Abs(start); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			text, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // most folders have none
			if first, rest, _ := strings.Cut(string(text), "\n"); strings.TrimSpace(first) == "module "+module {
				sums, err := os.ReadFile(filepath.Join(dir, "go.sum"))
				return fmt.Sprintf("module %s\n%s\nrequire %s v0.0.0\n\nreplace %s => %q\n", name, rest, module, module, dir), string(sums), err
			}
		}
	}
	return "", "", errors.New("a Go plugin is built against a checkout of Emerald; name one with --sdk")
}
