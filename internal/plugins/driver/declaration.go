package driver

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// The capabilities that let a plugin extend the server.
const (
	Tools    = "tools"
	Commands = "cli:commands"
	Panels   = "ui:panel"
	Listener = "events:listener"
	PreHook  = "middleware:pre"
	PostHook = "middleware:post"
)

var (
	// Permissions are the capabilities that allow I/O.
	Permissions = slices.Concat(hostio.Read, hostio.Write, hostio.Network, hostio.Shell, []string{"db:read", "db:write"})
	// ExtensionPoints are the others that this server offers.
	ExtensionPoints = []string{Tools, Commands, Panels, Listener, PreHook, PostHook, "config:schema"}
)

// Declaration is what a manifest says in the keys that the formats share.
type Declaration struct {
	// Manifest is the whole document.
	Manifest value.Value
	// Capabilities is nil if the manifest does not have the key.
	Capabilities, Events []string
	Settings             []nodespec.Field
	Panels               []Panel
	Commands             []Command
	// Entry finds the file that Hash, unless empty, is the SHA-256 of.
	Entry func() (string, error)
	Hash  string
}

// Panel is a page of the plugin's own.
type Panel struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Icon  string `json:"icon"`
	Path  string `json:"-"` // within the package, with slashes
}

// Command is something that the plugin adds to the command line.
type Command struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Args        []Parameter `json:"args"`
	Options     []Parameter `json:"options"`
}

// Parameter is an argument or an option of a Command.
type Parameter struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
	Flag        string `json:"flag"`
}

// Declare reads the shared keys of the manifest in a file.
func Declare(file string, manifest value.Value) (d Declaration, faults Faults) {
	list := func(key string, v value.Value) []value.Value {
		if v.Kind() != value.KindArray && v.Kind() != value.KindNull {
			faults = append(faults, fmt.Sprintf("%s: %s must be a list, not %s", file, key, v.Kind()))
		}
		return v.List()
	}
	ui := manifest.Get("ui")
	d = Declaration{Manifest: manifest, Hash: strings.TrimPrefix(strings.ToLower(manifest.Get("hash").Text()), "sha256:")}
	if manifest.Get("capabilities").Kind() == value.KindArray {
		d.Capabilities = []string{}
	}
	for _, capability := range list("capabilities", manifest.Get("capabilities")) {
		d.Capabilities = append(d.Capabilities, capability.Text())
	}
	for _, event := range list("events", manifest.Get("events")) {
		d.Events = append(d.Events, event.Text())
	}
	for _, entry := range list("ui.panels", ui.Get("panels")) {
		id, path := entry.Get("id").Text(), filepath.Clean(entry.Get("htmlPath").Text())
		if id == "" || path == "." || !filepath.IsLocal(path) {
			faults = append(faults, fmt.Sprintf("%s: the panel %q needs an id, and an htmlPath within the plugin's folder", file, id))
		}
		d.Panels = append(d.Panels, Panel{id, cmp.Or(entry.Get("title").Text(), id), entry.Get("icon").Text(), filepath.ToSlash(path)})
	}
	for _, entry := range list("cliCommands", manifest.Get("cliCommands")) {
		var command Command
		if err := value.Decode(entry, &command); err != nil {
			faults = append(faults, fmt.Sprintf("%s: cliCommands: %v", file, err))
		}
		d.Commands = append(d.Commands, command)
	}
	// Some published plugins have the sections as ui itself, and name in place of key.
	for _, section := range slices.Concat(list("ui.settings", ui.Get("settings")), ui.List()) {
		for _, field := range section.Get("fields").Elements() {
			d.addSetting(cmp.Or(field.Get("key"), field.Get("name")).Text(), field, manifest)
		}
	}
	for key, schema := range manifest.Get("config").Get("properties").Members() {
		d.addSetting(key, schema, manifest)
	}
	for key, preset := range manifest.Get("config").Get("settings").Members() {
		kind := map[value.Kind]string{value.KindString: "text", value.KindNumber: "number", value.KindBool: "boolean"}[preset.Kind()]
		d.addSetting(key, value.Object(value.Member{Name: "type", Value: value.String(cmp.Or(kind, "json"))}), manifest)
	}
	return d, faults
}

var settingTypes = map[string]nodespec.Type{
	"": nodespec.String, "text": nodespec.String, "string": nodespec.String, "secret": nodespec.String, "password": nodespec.String,
	"number": nodespec.Number, "integer": nodespec.Integer, "boolean": nodespec.Boolean, "select": nodespec.Select,
}

func (d *Declaration) addSetting(key string, source, manifest value.Value) {
	if key == "" || slices.ContainsFunc(d.Settings, func(f nodespec.Field) bool { return f.Name == key }) {
		return
	}
	kind := source.Get("type").Text()
	field := nodespec.Field{
		Name: key, Label: cmp.Or(source.Get("label").Text(), source.Get("title").Text(), key), Description: source.Get("description").Text(),
		Type: cmp.Or(settingTypes[kind], nodespec.JSON), Required: source.Get("required").IsTrue(), Literal: true,
	}
	for _, option := range slices.Concat(source.Get("options").List(), source.Get("enum").List()) {
		text := cmp.Or(option.Get("value"), option).Text()
		if field.Type.IsText() {
			field.Type, field.Options = nodespec.Select, append(field.Options, nodespec.Option{Value: text, Label: cmp.Or(option.Get("label").Text(), text)})
		}
	}
	// Only the form's own types say outright that a text is no secret.
	field.Secret = kind == "secret" || kind == "password" || source.Get("secret").IsTrue() || source.Get("key").IsZero() && InferContext(field).Secret
	if preset := cmp.Or(source.Get("defaultValue"), source.Get("default"), manifest.Get("config").Get("settings").Get(key)); preset.Kind() != value.KindNull {
		field.Default = []byte(preset.JSON())
	}
	d.Settings = append(d.Settings, field)
}

// Unoffered names each declared capability that is neither a permission nor one of these.
func (d Declaration) Unoffered(offered ...string) (notes []string) {
	for _, capability := range d.Capabilities {
		if !slices.Contains(offered, capability) && !slices.Contains(Permissions, capability) {
			notes = append(notes, fmt.Sprintf("it declares %s, which this server does not offer to it", capability))
		}
	}
	return notes
}

// ReadEntry returns the entry's content and its SHA-256, unless that is not the declared one.
func (d Declaration) ReadEntry() (content []byte, sum string, err error) {
	path, err := d.Entry()
	if err != nil {
		return nil, "", err
	}
	if content, err = os.ReadFile(path); err != nil {
		return nil, "", Faults{fmt.Sprintf("its entry cannot be read: %v", err)}
	}
	sum, err = d.CheckHash(content)
	return content, sum, err
}

// CheckHash returns the SHA-256 of the entry's content, and an error if that is not the declared one.
func (d Declaration) CheckHash(content []byte) (string, error) {
	digest := sha256.Sum256(content)
	sum := hex.EncodeToString(digest[:])
	if d.Hash != "" && d.Hash != sum {
		return sum, Faults{fmt.Sprintf("it is refused: the hash of its entry is %s, but its manifest says %s", sum, d.Hash)}
	}
	return sum, nil
}
