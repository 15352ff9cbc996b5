package plugins

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/plugins/goplugin"
	"github.com/emerald-flow/emerald/internal/value"
)

// FindDir returns the plugins folder: the configured one, else the nearest
// .agents/plugins from the working directory upwards, else where that would be
// in the working directory.
func FindDir(configured, workingDir string) string {
	if filepath.IsAbs(configured) {
		return filepath.Clean(configured)
	}
	if configured != "" {
		return filepath.Join(workingDir, configured)
	}
	for dir := workingDir; ; dir = filepath.Dir(dir) {
		if candidate := filepath.Join(dir, ".agents", "plugins"); isDir(candidate) {
			return candidate
		}
		if dir == filepath.Dir(dir) {
			return filepath.Join(workingDir, ".agents", "plugins")
		}
	}
}

// found is a folder that is meant as a plugin. With an error it cannot be started.
type found struct {
	driver.Package
	err error
}

// discover lists the plugins under root, in the order of their paths. Of two
// with one id, the first counts.
func discover(root string) []found {
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	all := search(root, 0, map[string]bool{})
	owners := map[string]string{}
	for i := range all {
		f := &all[i]
		f.ID = cmp.Or(f.ID, filepath.Base(f.Dir))
		f.Name = cmp.Or(f.Name, f.ID)
		if owner := owners[f.ID]; f.err == nil && owner != "" {
			f.err = fmt.Errorf("the plugin in %s already has the id %q; remove one, or change its id", owner, f.ID)
		} else if f.err == nil {
			owners[f.ID] = f.Dir
		}
	}
	return all
}

// search follows links, and visits each folder once. It does not look inside a
// plugin, which may hold manifests as fixtures.
func search(dir string, depth int, visited map[string]bool) []found {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || visited[resolved] {
		return nil
	}
	visited[resolved] = true
	var all []found
	if pkg, err := recognise(dir); !errors.Is(err, errNoManifest) {
		pkg.Dir = dir
		if all = append(all, found{pkg, err}); depth > 0 {
			return all
		}
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return append(all, found{driver.Package{Dir: dir}, err})
	}
	for _, entry := range entries {
		name := entry.Name()
		if child := filepath.Join(dir, name); name[0] != '.' && name != "node_modules" && isDir(child) {
			all = append(all, search(child, depth+1, visited)...)
		}
	}
	if len(all) == 0 && depth == 1 && slices.ContainsFunc(entries, suggestsPlugin) {
		return []found{{driver.Package{Dir: dir}, errors.New("the folder has no plugin.json; add one with the plugin's id and executable")}}
	}
	return all
}

func suggestsPlugin(entry fs.DirEntry) bool {
	name := strings.ToLower(entry.Name())
	return name == "go.mod" || name == "main.go" || name == "bin" || strings.HasPrefix(name, "plugin.") || name == "plugins.json"
}

var errNoManifest = errors.New("no manifest")

// recognise chooses the runtime for a folder. Several formats share the plugins
// folder, and the first that matches counts.
func recognise(dir string) (driver.Package, error) {
	manifest, err := readManifest(filepath.Join(dir, "plugin.json"))
	if strings.HasPrefix(manifest.Get("$schema").Text(), "https://agent-plugins.org/schemas/") {
		return unsupported(manifest, "an Agent Plugins package")
	}
	if has(manifest, "id", "executable") {
		return goplugin.Read(dir, manifest)
	}
	if other, _ := readManifest(filepath.Join(dir, "manifest.json")); has(other, "name", "entryPoint") {
		return unsupported(other, "a CortexPrism plugin")
	}
	if err == nil {
		return goplugin.Read(dir, manifest) // names what is missing
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return driver.Package{}, err
	}
	for _, folder := range []string{".claude-plugin", ".codex-plugin"} {
		if isDir(filepath.Join(dir, folder)) {
			return unsupported(value.Value{}, "a "+folder+" package")
		}
	}
	return driver.Package{}, errNoManifest
}

func unsupported(manifest value.Value, format string) (driver.Package, error) {
	return driver.Package{ID: manifest.Get("name").Text(), Version: manifest.Get("version").Text()},
		fmt.Errorf("it is %s, which this server does not support", format)
}

func readManifest(path string) (value.Value, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return value.Value{}, err
	}
	name := filepath.Base(path)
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

func has(object value.Value, keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return object.Get(key).IsZero() })
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
