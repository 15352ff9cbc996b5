// Package agentplugin reads packages of Agent Plugins 1.0.0: a manifest, skills
// and MCP servers. Reading one starts nothing and writes nothing.
package agentplugin

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/skills"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	schemaBase = "https://agent-plugins.org/schemas/"
	// PluginSchema is the $schema of the one version that is supported.
	PluginSchema = schemaBase + "1.0.0/plugin.schema.json"
	mcpSchema    = schemaBase + "1.0.0/mcp.schema.json"

	maxName = 64
)

// Options say which components are loaded, and what servers get.
type Options struct {
	Skills, MCP bool
	// DataRoot is the absolute folder under which each package keeps its data.
	DataRoot string
	HTTP     *http.Client
}

// Claims reports whether a plugin.json is meant as this format, in any version.
func Claims(manifest value.Value) bool {
	return strings.HasPrefix(manifest.Get("$schema").Text(), schemaBase)
}

// Read makes a package of a folder. An error rejects all of it; a fault that
// costs one component is among the package's notes.
func Read(dir string, manifest value.Value, opts Options) (driver.Package, error) {
	name := manifest.Get("name").Text()
	pkg := driver.Package{ID: name, Name: name, Version: manifest.Get("version").Text(), Description: manifest.Get("description").Text()}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return pkg, err
	}
	root := folder(resolved)
	if _, err := root.resolve(root.join("plugin.json")); err != nil {
		return driver.Package{}, fmt.Errorf("plugin.json: %w", err)
	}
	if pkg.Notes, err = checkManifest(manifest); err != nil {
		return pkg, err
	}
	if opts.Skills {
		var notes []string
		pkg.Skills, notes = readSkills(root, name)
		pkg.Notes = append(pkg.Notes, notes...)
	}
	if opts.MCP {
		var notes []string
		pkg.Parts, notes = readServers(installation{name, root, opts})
		pkg.Notes = append(pkg.Notes, notes...)
	}
	return pkg, nil
}

var validName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)

func checkManifest(manifest value.Value) (notes []string, err error) {
	if schema := manifest.Get("$schema"); schema.Text() != PluginSchema {
		return nil, fmt.Errorf("plugin.json: the $schema %s is not supported; this server reads %s", schema, PluginSchema)
	}
	var c checker
	for key, v := range manifest.Members() {
		switch key {
		case "$schema", "name", "version", "description", "homepage", "repository", "license":
			c.text(key, v)
		case "keywords":
			c.texts(key, v)
		case "author":
			c.textMap(key, v)
			c.closed(key, v, "name", "email", "url")
		case "extensions":
			if v.Kind() != value.KindObject {
				notes = append(notes, fmt.Sprintf("plugin.json: extensions is ignored, since it is %s and not an object", v.Kind()))
			}
		default:
			notes = append(notes, fmt.Sprintf("plugin.json: the unknown field %q is ignored", key))
		}
	}
	switch name := manifest.Get("name"); {
	case name.IsZero():
		c.fault(`"name" is missing`)
	case name.Kind() != value.KindString:
	case len(name.Text()) > maxName || !validName.MatchString(name.Text()) || strings.Contains(name.Text(), "--") || strings.Contains(name.Text(), ".."):
		c.fault(`the name %s must be 1 to %d of a-z, 0-9, "-" and ".", begin and end with a letter or digit, and hold no "--" or ".."`, name, maxName)
	}
	if c.faults == nil {
		return notes, nil
	}
	for i, fault := range c.faults {
		c.faults[i] = "plugin.json: " + fault
	}
	return notes, c.faults
}

func readSkills(root folder, plugin string) ([]skills.Skill, []string) {
	dir := root.join("skills")
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if _, err := root.resolveDir(dir); err != nil {
		return nil, []string{fmt.Sprintf("skills is not loaded: %v", err)}
	}
	return skills.Scan(dir, "plugin/"+plugin, root.resolve)
}

// checker collects what is wrong with the types in a document. An absent value passes.
type checker struct{ faults driver.Faults }

func (c *checker) fault(format string, args ...any) {
	c.faults = append(c.faults, fmt.Sprintf(format, args...))
}

func (c *checker) expect(key string, v value.Value, want value.Kind) {
	if !v.IsZero() && v.Kind() != want {
		c.fault("%s must be %s, not %s", key, want, v.Kind())
	}
}

func (c *checker) text(key string, v value.Value) string {
	c.expect(key, v, value.KindString)
	return v.Text()
}

func (c *checker) texts(key string, v value.Value) []string {
	c.expect(key, v, value.KindArray)
	var texts []string
	for i, element := range v.Elements() {
		texts = append(texts, c.text(fmt.Sprintf("%s[%d]", key, i), element))
	}
	return texts
}

func (c *checker) textMap(key string, v value.Value) {
	c.expect(key, v, value.KindObject)
	for name, member := range v.Members() {
		c.text(key+"."+name, member)
	}
}

func (c *checker) closed(what string, v value.Value, keys ...string) {
	for key := range v.Members() {
		if !slices.Contains(keys, key) {
			c.fault("%s may not have the field %q, only %s", what, key, strings.Join(keys, ", "))
		}
	}
}
