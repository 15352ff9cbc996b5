// Package goplugin is the runtime for Go plugins: programs that serve
// pluginapi through hashicorp/go-plugin, with this SDK or the original one.
package goplugin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
)

type manifest struct {
	id, dir, executable string
	args, env           []string
	declared            driver.Declaration
}

var validID = regexp.MustCompile(`^[^/\s]+$`)

// Read makes a package of a folder's plugin.json. With an error it still
// returns what it could read, so that the plugin can be named.
func Read(dir string, document value.Value) (driver.Package, error) {
	var faults driver.Faults
	text := func(key string, v value.Value) string {
		if kind := v.Kind(); kind != value.KindString && kind != value.KindNull {
			faults = append(faults, fmt.Sprintf("plugin.json: %s must be a string in quotes, not %s", key, kind))
		}
		return v.Text()
	}
	field := func(key string) string { return strings.TrimSpace(text(key, document.Get(key))) }
	container := func(key string, want value.Kind) value.Value {
		v := document.Get(key)
		if v.Kind() != want && v.Kind() != value.KindNull {
			faults = append(faults, fmt.Sprintf("plugin.json: %s must be %s, not %s", key, want, v.Kind()))
		}
		return v
	}

	m := &manifest{dir: dir, id: field("id"), executable: field("executable")}
	pkg := driver.Package{
		ID: m.id, Name: cmp.Or(field("name"), m.id), Version: field("version"), Description: field("description"),
		Dir: dir, Parts: []driver.Part{{Start: m.start, Recall: m.nodesOf}},
	}
	for _, arg := range container("args", value.KindArray).Elements() {
		m.args = append(m.args, text("each of args", arg))
	}
	for name, v := range container("env", value.KindObject).Members() {
		m.env = append(m.env, name+"="+text("env."+name, v))
	}
	var wrong driver.Faults
	m.declared, wrong = driver.Declare("plugin.json", document)
	m.declared.Entry = func() (string, error) {
		path, _, err := m.locate()
		return path, err
	}
	pkg.Declaration, faults = m.declared, append(faults, wrong...)
	pkg.Notes = append(confinementNotes(m.declared), m.declared.Unoffered("ui:panel", "tools", "config:schema")...)
	pkg.Events, pkg.Commands = nil, nil
	if m.id == "" {
		faults = append(faults, `plugin.json has no "id"`)
	} else if !validID.MatchString(m.id) {
		faults = append(faults, fmt.Sprintf("plugin.json: the id %q must hold no slash or space", m.id))
	}
	if m.executable == "" {
		faults = append(faults, `plugin.json has no "executable"`)
	}
	if faults != nil {
		return pkg, faults
	}
	return pkg, nil
}

// locate finds the program. One manifest serves every system, so ".exe" and
// the direction of slashes do not matter.
func (m *manifest) locate() (string, fs.FileInfo, error) {
	written := strings.ReplaceAll(m.executable, `\`, "/")
	path := filepath.Clean(written)
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.dir, path)
	}
	candidates := spellings(path)
	if !strings.Contains(written, "/") {
		if found, err := exec.LookPath(written); err == nil {
			candidates = append(candidates, found)
		}
	}
	problem := ""
	for _, candidate := range candidates {
		switch info, err := os.Stat(candidate); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			problem = fmt.Sprintf("cannot read the executable: %v", err)
		case info.IsDir():
			problem = fmt.Sprintf(`the executable %s is a folder; correct "executable" in plugin.json`, candidate)
		case runtime.GOOS != "windows" && info.Mode()&0o111 == 0:
			problem = fmt.Sprintf("the executable %s may not be run; allow it with chmod +x", candidate)
		default:
			return candidate, info, nil
		}
	}
	return "", nil, driver.Faults{cmp.Or(problem, m.explainMissing(candidates[0]))}
}

// spellings gives a path with and without ".exe", this system's form first.
func spellings(path string) []string {
	bare := strings.TrimSuffix(path, ".exe")
	if runtime.GOOS == "windows" {
		return []string{bare + ".exe", bare}
	}
	return []string{bare, bare + ".exe"}
}

// explainMissing tells a wrong path from a program that was never built.
func (m *manifest) explainMissing(path string) string {
	for _, folder := range []string{"bin", "."} {
		for _, name := range []string{filepath.Base(path), m.id} {
			for _, other := range spellings(filepath.Join(folder, name)) {
				if info, err := os.Stat(filepath.Join(m.dir, other)); err == nil && !info.IsDir() {
					return fmt.Sprintf(`plugin.json names the executable %s, but the program is at ./%s; correct "executable"`,
						m.executable, filepath.ToSlash(other))
				}
			}
		}
	}
	return fmt.Sprintf("the executable %s does not exist; build it with: go build -o %s .", m.executable, path)
}
