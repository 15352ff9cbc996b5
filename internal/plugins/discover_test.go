//go:build unix

package plugins

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/emerald-flow/emerald/internal/catalog"
)

func TestPluginsFolderIsFoundInOrder(t *testing.T) {
	r := newRig(t)
	deep := filepath.Join(r.dir, "a/b/c")
	r.write(".agents/plugins/x", "").write("a/.agents/plugins/x", "").write("a/b/.agents/plugins", "a file")
	same(t, FindDir("/opt/plugins", deep), "/opt/plugins")
	same(t, FindDir("../mine", deep), filepath.Join(r.dir, "a/b/mine"))
	same(t, FindDir("", deep), filepath.Join(r.dir, "a/.agents/plugins"))
	same(t, FindDir("", "/no/such/place"), "/no/such/place/.agents/plugins")
}

func TestPluginIDIsReadFromANodeType(t *testing.T) {
	for nodeType, want := range map[string]string{
		"action:plugin/a-b/c": "a-b", "tool:plugin/a/b/c": "a", "trigger:plugin/a/b": "a",
		"action:http": "", "logic:plugin/a/b": "", "action:plugin/a": "", "action:plugin//b": "",
	} {
		id, ok := IDOf(nodeType)
		same(t, []any{id, ok}, []any{want, want != ""})
	}
}

func TestDiscoverySearchesFoldersButNotPlugins(t *testing.T) {
	r := newRig(t)
	manifest := func(id string) string { return `{"id":"` + id + `","executable":"x"}` }
	elsewhere := t.TempDir()
	must(t, os.WriteFile(filepath.Join(elsewhere, "plugin.json"), []byte(manifest("linked")), 0o644))
	r.write("a/plugin.json", manifest("first")).write("a/fixtures/plugin.json", manifest("fixture")).
		write("team/deep/b/plugin.json", manifest("nested")).write(".old/plugin.json", manifest("hidden")).
		write("data/notes.txt", "").write("marketplace.json", "{}").link("link", elsewhere).link("team/loop", r.dir)
	var ids []string
	for _, f := range discover(Options{Dir: r.dir}) {
		must(t, f.err)
		ids = append(ids, f.ID)
	}
	same(t, ids, "[first linked nested]")
	same(t, len(discover(Options{Dir: filepath.Join(r.dir, "absent")})), 0)
}

func TestManifestReadsTheSameHoweverItWasSaved(t *testing.T) {
	r := newRig(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(probeManifest("utf16", self))
	must(t, err)
	r.write("utf16/plugin.json", utf16).
		write("notepad/plugin.json", "\uFEFF"+strings.ReplaceAll(probeManifest("notepad", `.\bin\x.exe`), "\n", "\r\n")).link("notepad/bin/x", self).
		write("reverse/plugin.json", probeManifest("reverse", "./bin/x")).link("reverse/bin/x.exe", self).open()
	for _, id := range []string{"utf16", "notepad", "reverse"} {
		same(t, []any{r.status(id).State, r.problems(id)}, []any{Ready, ""})
	}
}

func TestEachFaultHasItsOwnMessageAndHarmsNoOtherPlugin(t *testing.T) {
	r := newRig(t).probe("probe")
	runs := func(id, executable string) *rig { return r.write(id+"/plugin.json", probeManifest(id, executable)) }
	r.write("no-manifest/go.mod", "")
	r.write("syntax/plugin.json", "{\n\"id\": \"syntax\"\n\"executable\": \"x\"}")
	r.write("incomplete/plugin.json", `{"name":"Incomplete"}`)
	r.write("types/plugin.json", `{"id":"types","executable":"x","args":"-v","env":{"PORT":80}}`)
	r.write("agent/plugin.json", `{"$schema":"https://agent-plugins.org/schemas/1.0.0/plugin.schema.json","id":"x","executable":"x"}`)
	r.write("cortex/manifest.json", `{"name":"cortex","entryPoint":"mod.ts"}`)
	r.write("twin/plugin.json", probeManifest("probe", self))
	runs("unbuilt", "./bin/unbuilt")
	runs("misplaced", "./misplaced").link("misplaced/bin/misplaced", self)
	runs("folder", "./bin").write("folder/bin/x", "")
	runs("forbidden", "./x").write("forbidden/x", "")
	runs("foreign", "./x").write("foreign/x", "MZ, for Windows")
	must(t, os.Chmod(filepath.Join(r.dir, "foreign/x"), 0o755))
	r.probe("renamed", "ID=other").probe("future", "API=v2").probe("doubled", "EXTRA_NODE=do")
	r.timing.firstPause = patience
	r.open()

	for id, message := range map[string]string{
		"no-manifest": "the folder has no plugin.json",
		"syntax":      "plugin.json, line 3: not valid JSON",
		"incomplete":  "plugin.json has no \"id\"\nplugin.json has no \"executable\"",
		"types":       "args must be a list, not a string\nplugin.json: env.PORT must be a string",
		"agent":       `"name" is missing`,
		"cortex":      "no file at its entryPoint mod.ts",
		"unbuilt":     "./bin/unbuilt does not exist; build it",
		"misplaced":   "the program is at ./bin/misplaced",
		"folder":      "is a folder",
		"forbidden":   "chmod +x",
		"foreign":     "exec format error",
		"renamed":     `PluginInfo.ID is "other", but plugin.json has the id "renamed"`,
		"future":      `APIVersion is "v2", but this server speaks "v1"`,
		"doubled":     `duplicate nodes with the ID "do"`,
	} {
		status := r.status(id)
		same(t, []any{id, status.State, status.Nodes != nil}, []any{id, Failed, true})
		holds(t, r.problems(id), message)
		first, _, _ := strings.Cut(message, "\n")
		holds(t, strings.ReplaceAll(r.log.String(), `\"`, `"`), first)
		_, err := r.Node("action:plugin/" + id + "/do")
		unavailable, ok := errors.AsType[*catalog.Unavailable](err)
		same(t, ok, true)
		holds(t, unavailable, first)
	}
	holds(t, r.Status(), `already has the id "probe"`)
	same(t, r.status("probe").Nodes, "["+do+" action:plugin/probe/branch tool:plugin/probe/tool "+watch+"]")
	same(t, len(r.Nodes()), 5) // with tool:mcp
	r.pid()

	_, err := r.Node("action:plugin/absent/do")
	holds(t, err, "not installed in "+r.Dir())
	_, err = r.Node("tool:plugin/probe/do")
	holds(t, err, "has no node tool:plugin/probe/do")
	_, err = r.Node("action:http")
	same(t, errors.Is(err, catalog.ErrUnknown), true)
}

func TestRebuiltPluginAsksForAReload(t *testing.T) {
	r := newRig(t)
	build := func(comment string) {
		r.write("probe/run", "#!/bin/sh\nexec '"+self+"' # "+comment)
		must(t, os.Chmod(filepath.Join(r.dir, "probe/run"), 0o755))
	}
	build("first")
	r.write("probe/plugin.json", probeManifest("probe", "run")).open().awaitState("probe", Ready)
	same(t, r.problems("probe"), "")
	build("the second")
	holds(t, r.problems("probe"), "has changed since it started; reload")
	holds(t, r.log.String(), "has changed since it started")
	r.Reload(t.Context())
	same(t, r.problems("probe"), "")
}

func TestOnlyTheNamedPluginsStart(t *testing.T) {
	r := newRig(t).probe("probe").probe("other").write("broken/plugin.json", "{")
	r.only = []string{"probe"}
	same(t, len(r.open().Status()), 1)
	r.pid()
	r.Close()
	lacks(t, r.log.String(), "other", "broken")
}
