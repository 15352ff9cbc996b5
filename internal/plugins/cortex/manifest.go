// Package cortex is the runtime for CortexPrism plugins, of the kinds esm,
// wasm and mcp. Each tool becomes an action node and a tool node.
package cortex

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
)

// callTime suits the published plugins that poll, and is WASM's limit.
const callTime = 120 * time.Second

type manifest struct {
	driver.Declaration
	name, dir, entryPoint string
}

var validName = regexp.MustCompile(`^(@[\w][\w.-]*/)?[\w][\w.-]*$`)

// Read makes a package of a folder's manifest.json. With an error it still
// returns what it could read, so that the plugin can be named.
func Read(dir string, document value.Value) (driver.Package, error) {
	m := &manifest{name: document.Get("name").Text(), dir: dir, entryPoint: document.Get("entryPoint").Text()}
	var faults driver.Faults
	m.Declaration, faults = driver.Declare("manifest.json", document)
	if !slices.Contains(m.Capabilities, driver.Tools) {
		m.Capabilities = append(m.Capabilities, driver.Tools) // to export tools is to declare them
	}
	if !validName.MatchString(m.name) {
		faults = append(faults, fmt.Sprintf("manifest.json: the name %q must be like my-plugin or @author/my-plugin", m.name))
	}
	var part driver.Part
	offered := []string{driver.Tools, driver.Panels, "config:schema"}
	switch kind := cmp.Or(document.Get("kind").Text(), "esm"); kind {
	case "esm":
		m.Entry, offered = m.locate, driver.ExtensionPoints
		part = driver.Part{Start: m.startScript, Recall: m.recall, Uninstall: m.uninstall}
	case "wasm":
		m.Entry, m.Commands, m.Events = m.locate, nil, nil
		part = driver.Part{Start: m.startWASM, Recall: m.recall}
	case "mcp":
		m.Commands, m.Events = nil, nil
		part = driver.Part{Start: m.startRemote}
		if address, err := url.Parse(m.entryPoint); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			faults = append(faults, "manifest.json: the entryPoint of the kind mcp must be an http or https URL")
		}
	default:
		faults = append(faults, fmt.Sprintf("manifest.json: the kind must be esm, wasm or mcp, not %q", kind))
	}
	part.CallTime = callTime
	pkg := driver.Package{
		ID: m.name, Name: m.name, Version: document.Get("version").Text(), Description: document.Get("description").Text(),
		Dir: dir, Parts: []driver.Part{part}, Declaration: m.Declaration, Notes: m.Unoffered(offered...),
	}
	if document.Get("ui").Get("widgets").Len() > 0 {
		pkg.Notes = append(pkg.Notes, "its ui.widgets are not shown: this server does not offer them")
	}
	if document.Get("config").Get("providers").Len() > 0 {
		pkg.Notes = append(pkg.Notes, "its config.providers are not used: this server does not offer them")
	}
	if faults != nil {
		return pkg, faults
	}
	return pkg, nil
}

var remoteEntry = regexp.MustCompile(`^(https?|jsr|npm):`)

// locate finds the entry's file, with links followed.
func (m *manifest) locate() (string, error) {
	if remoteEntry.MatchString(m.entryPoint) {
		return "", driver.Faults{fmt.Sprintf("its entryPoint %s is remote, and remote code is not loaded; put the file in the plugin's folder", m.entryPoint)}
	}
	path := filepath.FromSlash(strings.TrimPrefix(m.entryPoint, "file://"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.dir, path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return "", driver.Faults{fmt.Sprintf("there is no file at its entryPoint %s; build it, or correct manifest.json", m.entryPoint)}
	}
	return resolved, nil
}

var suspicious = regexp.MustCompile(`\beval\(|child_process|process\.env|rm -rf /|(curl|wget)[^\n]*\|[^\n]*sh\b`)

// Scan names what deserves a look in an entry. It proves nothing, so it refuses nothing.
func Scan(content []byte) (warnings []string) {
	if bytes.HasPrefix(content, []byte("\x00asm")) {
		return nil // a module is scanned whenever it loads
	}
	for _, match := range suspicious.FindAll(content, 20) {
		warnings = append(warnings, fmt.Sprintf("its entry contains %.80q", match))
	}
	return warnings
}
