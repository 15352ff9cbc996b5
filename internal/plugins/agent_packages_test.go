//go:build unix

package plugins

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
)

func (r *rig) inspect(dir string) Report { return Inspect(r.t.Context(), filepath.Join(r.dir, dir)) }

func (r *rig) skills() (all []string) {
	for _, skill := range r.Skills().List() {
		all = append(all, skill.Name+"="+skill.Description)
	}
	return all
}

func TestManifestDecidesWhetherAPackageLoads(t *testing.T) {
	r := newRig(t).kit(`{"type":"stdio","command":"x"}`).write("kit/skills/a/SKILL.md", skillText("a", "A"))
	check := func(fields string, loads bool, want string) {
		t.Helper()
		report := r.write("kit/plugin.json", "{"+fields+"}").inspect("kit")
		same(t, []any{fields, report.OK, len(report.Skills) == 1, len(report.MCPServers) == 1, len(report.Diagnostics) == 0}, []any{fields, loads, loads, loads, want == ""})
		holds(t, report.Diagnostics, want)
	}
	for fields, note := range map[string]string{
		`"name":"a"`: "", `"name":"acme.tools-2","version":"any","homepage":"?","keywords":[],"author":{"url":"?"}`: "",
		`"name":"a","extensions":{"com.example":7}`: "", `"name":"a","extensions":[]`: "extensions is ignored",
		`"name":"a","id":"x","executable":"x"`: `unknown field "executable"`, `"name":"a","skills":"./other"`: `unknown field "skills"`,
	} {
		check(pluginSchema+","+fields, true, note)
	}
	for fields, fault := range map[string]string{
		`"version":"1"`: `"name" is missing`, `"name":7`: "name must be a string", `"name":"a","version":1`: "version must be a string",
		`"name":"a","license":null`: "not null", `"name":"a","keywords":["a",1]`: "keywords[1]", `"name":"a","author":"Me"`: "author must be an object",
		`"name":"a","author":{"age":"3"}`: `"age"`, `"name":"a","author":{"name":3}`: "author.name", `"name":"a","name":"b"`: "duplicate",
	} {
		check(pluginSchema+","+fields, false, fault)
	}
	for _, name := range []string{"", "My", "-a", "a.", "a--b", "a..b", "a_b", "a/b", "a\n", strings.Repeat("a", 65)} {
		check(fmt.Sprintf(`%s,"name":%q`, pluginSchema, name), false, "the name")
	}
	check(strings.Replace(pluginSchema, "1.0.0", "2.0.0", 1)+`,"name":"a"`, false, "is not supported")
	check(`"name":"a"`, false, `needs "$schema"`)
}

func TestBadServerEntryIsSkippedAlone(t *testing.T) {
	r := newRig(t).write("outside/x", "").link("kit/out", "../outside")
	check := func(entry, fault string) {
		t.Helper()
		report := r.pack("kit", "kit", `"good":{"type":"stdio","command":"x"},"tried":`+entry).inspect("kit")
		same(t, []any{entry, report.OK, report.MCPServers[0], len(report.MCPServers) == 2}, []any{entry, true, "good", fault == ""})
		holds(t, report.Diagnostics, fault)
	}
	for fields, fault := range map[string]string{
		`"./bin/my x"`: "", `"x","args":["../../etc"],"env":{"A":"/abs"}`: "", `"x","cwd":"./"`: "", `"x","cwd":"${PLUGIN_DATA}/a/../b"`: "", `"x","cwd":"${PLUGIN_ROOT}"`: "",
		`""`: "no command", `"npx -y x"`: "arguments go in args", `"/bin/sh"`: "bare name", `"bin/x"`: "bare name", `"${PLUGIN_ROOT}/x"`: "bare name",
		`"./../outside/x"`: "leads outside", `"./../nowhere/x"`: "leads outside", `"./out/x"`: "leads outside", `"./out/unbuilt"`: "leads outside",
		`"x","cwd":"."`: "must begin", `"x","cwd":"/tmp"`: "must begin", `"x","cwd":"${PLUGIN_ROOT}x"`: "must begin", `"x","cwd":"./out"`: "leads outside",
		`"x","cwd":"${PLUGIN_ROOT}/.."`: "leads outside", `"x","cwd":"${PLUGIN_DATA}/../other"`: "leads outside",
		`"x","env":{"PLUGIN_DATA":"a"}`: "may not set", `"x","env":{"PLUGIN_ROOT":"a"}`: "may not set", `"x","env":{"N":1}`: "env.N", `"x","args":"-v"`: "args must be",
		`"x","url":"https://a.example"`: `the field "url"`,
	} {
		check(`{"type":"stdio","command":`+fields+`}`, fault)
	}
	// Inspecting makes no connection, so these addresses are only text.
	for fields, fault := range map[string]string{
		`"https://a.example/mcp?x=1"`: "", `"http://localhost:1"`: "", `"http://127.0.0.2"`: "", `"http://[::1]:1"`: "",
		`"http://a.example"`: "must use https", `"http://localhost.example"`: "must use https", `"/mcp"`: "whole address", `"ws://localhost"`: "whole address",
		`"https://u@a.example"`: "no user", `"https://a.example/#"`: "fragment", `"https://a.example","headers":{"A":"1","a":"2"}`: "twice",
		`"https://a.example","headers":{"A B":"1"}`: "does not allow", `"https://a.example","headers":{"A":"1\n2"}`: "does not allow", `"https://a.example","env":{}`: `the field "env"`,
	} {
		check(`{"type":"sse","url":`+fields+`}`, fault)
	}
	check(`{"type":"http","url":"https://a.example"}`, "its type must be")
	check(`{"command":"x"}`, "its type must be")
	check(`[]`, "must be an object")
}

func TestBadComponentLeavesTheOthers(t *testing.T) {
	r := newRig(t).write("outside/a/SKILL.md", skillText("a", "A")).pack("outside", "outside", `"s":{"type":"stdio","command":"x"}`)
	for i, c := range []struct{ path, content, link, want string }{
		{"mcp.json", "{", "", "true [a b] [] [no MCP server is loaded: mcp.json, line 1"},
		{"mcp.json", `{"mcpServers":{}}`, "", "true [a b] [] [no MCP server is loaded: mcp.json must have the $schema"},
		{"mcp.json", `{` + mcpSchema + `,"mcpServers":{},"x":1}`, "", `true [a b] [] [no MCP server is loaded: mcp.json may not have the field "x"`},
		{"mcp.json", `{` + mcpSchema + `}`, "", "true [a b] [] [no MCP server is loaded: mcp.json must have an object"},
		{"mcp.json", `{` + mcpSchema + `,"mcpServers":{}}`, "", "true [a b] [] []"},
		{"mcp.json", "", "skills", "true [a b] [] [no MCP server is loaded: mcp.json is not a regular file"},
		{"mcp.json", "", "../outside/mcp.json", "true [a b] [] [no MCP server is loaded: mcp.json: it leads outside"},
		{"skills", "a file", "", "true [] [s] [skills is not loaded: it is not a folder"},
		{"skills", "", "../outside", "true [] [s] [skills is not loaded: it leads outside"},
		{"skills/a", "", "../../outside/a", "true [b] [s] [skills/a/SKILL.md is skipped: it leads outside"},
		{"skills/a/SKILL.md", "", "../../../outside/a/SKILL.md", "true [b] [s] [skills/a/SKILL.md is skipped: it leads outside"},
		{"skills/a/SKILL.md", "", "../../shared.md", "true [a b] [s] []"},
		{"skills/a/SKILL.md", "No frontmatter", "", "true [b] [s] [skills/a/SKILL.md is skipped"},
		{"skills/group/c/SKILL.md", skillText("c", "C"), "", "true [a b] [s] []"},
		{"plugin.json", "", "../outside/plugin.json", "false [] [] [plugin.json: it leads outside"},
	} {
		dir := fmt.Sprint(i)
		r.pack(dir, "kit", `"s":{"type":"stdio","command":"x"}`).write(dir+"/shared.md", skillText("a", "A")).
			write(dir+"/skills/a/SKILL.md", skillText("a", "A")).write(dir+"/skills/b/SKILL.md", skillText("b", "B")).remove(dir + "/" + c.path)
		if c.link != "" {
			r.link(dir+"/"+c.path, c.link)
		} else {
			r.write(dir+"/"+c.path, c.content)
		}
		report := r.inspect(dir)
		holds(t, fmt.Sprint(report.OK, report.Skills, report.MCPServers, report.Diagnostics), c.want)
	}
}

func TestPackagesAndSkillsAreFoundInOrder(t *testing.T) {
	r := newRig(t).probe("probe")
	install := func(dir, name, skill string) {
		r.pack(dir, name, "").write(dir+"/skills/"+skill+"/SKILL.md", skillText(skill, dir))
	}
	install("~/chosen", "one", "a")
	install("b", "one", "b")
	install("c", "two", "c")
	install("c/fixtures/x", "fixture", "x")
	install("team/deep", "nested", "n")
	install("~/.agents/plugins/a", "two", "d")
	install("~/.agents/plugins/b", "three", "e")
	install("~/.agents/plugins/c", "four", "f")
	r.link("~/.agents/plugins/again", filepath.Join(r.dir, "c")).probe("~/.agents/plugins/go")
	r.write(".skills/e/SKILL.md", skillText("e", "workspace")).write("~/.agents/skills/e/SKILL.md", skillText("e", "user")).write("~/.agents/skills/f/SKILL.md", skillText("f", "user"))
	r.agent.Paths = []string{"~/chosen", "../" + filepath.Base(r.home) + "/chosen", "lost"}
	states := func() (all []string) {
		for _, status := range r.Status() {
			all = append(all, status.ID+":"+string(status.State))
		}
		return all
	}
	r.open()
	same(t, states(), "[one:ready lost:failed one:failed two:ready probe:ready nested:failed two:failed three:ready four:ready]")
	same(t, r.skills(), "[a=~/chosen c=c e=workspace f=user]")
	holds(t, r.log.String(), "already has the id", "there is no folder", "must lie directly", "the skill f is hidden")
	r.Close()

	r.agent.AutoDiscover = false
	r.open()
	same(t, states(), "[one:ready lost:failed probe:ready]")
}

func TestSkillsAndServersAreSwitchedOffSeparately(t *testing.T) {
	r := newRig(t)
	s := newSite(t, "json")
	r.kit(s.entry()).write("kit/skills/a/SKILL.md", skillText("a", "A"))
	r.agent.MCPEnabled = false
	same(t, []any{r.open().skills(), r.status("kit").Servers, &s.requests}, "[[a=A] [] ]")
	holds(t, r.fail(kit+"echo", `{}`), "mcp_enabled is off")
	r.Close()
	r.agent.MCPEnabled, r.agent.SkillsEnabled = true, false
	same(t, []any{r.open().skills(), r.text(kit+"echo", `{}`)}, "[[] {}]")
}

func TestOnlyTheNeededServerStarts(t *testing.T) {
	r := newRig(t)
	unused := newSite(t, "json")
	r.pack("kit", "kit", `"main":`+newSite(t, "json").entry()+`,"unused":`+unused.entry()).
		pack("other", "other", `"unused":`+unused.entry()).write("other/skills/a/SKILL.md", skillText("a", "A"))
	name, _ := Needs("tool:mcp", value.MustParse(`{"server":"kit.main"}`))
	r.only = []string{name}
	same(t, []any{r.open().text(kit+"echo", `{}`), r.skills(), len(r.Status())}, "[{} [a=A] 1]")
	same(t, r.inspect("other").MCPServers, "[unused]")
	same(t, &unused.requests, "")
}

func TestStdioServerGetsItsFoldersAndNothingOfOurs(t *testing.T) {
	r := newRig(t)
	// The root's own name must not be expanded in turn.
	root := filepath.Join(r.home, "${PLUGIN_DATA}")
	r.pack(root, "kit", fmt.Sprintf(`"main":{"type":"stdio","command":"env","args":[%q,"${PLUGIN_ROOT}/a b","${HOME} $PLUGIN_ROOT"],"cwd":"${PLUGIN_DATA}/work",`+
		`"env":{"TEST_ROLE":"mcp","GORACE":"atexit_sleep_ms=0","HOME":"${PLUGIN_DATA}","${PLUGIN_ROOT}":"key"}}`, self)).link("kit", root).open()
	root, err := filepath.EvalSymlinks(root)
	must(t, err)
	data := filepath.Join(filepath.Dir(root), "data", "kit")
	told := r.run(kit+"do", `{"do":"tell"}`, `{}`).Output.Get("structured")
	same(t, told.Get("args"), value.Strings([]string{root + "/a b", "${HOME} $PLUGIN_ROOT"}))
	same(t, told.Get("cwd").Text(), data+"/work")
	holds(t, told.Get("env"), `"PLUGIN_ROOT=`+root+`"`, `"PLUGIN_DATA=`+data+`"`, `"HOME=`+data+`"`, `"${PLUGIN_ROOT}=key"`, `"PATH=`)
	same(t, os.Getenv("PWD") != "", true)
	lacks(t, told.Get("env"), `"PWD=`)
}

func TestExamplePackageKeepsItsNotesAcrossAnUpdate(t *testing.T) {
	r := newRig(t)
	install := func(dir string) {
		must(t, os.CopyFS(filepath.Join(r.dir, dir), os.DirFS("../../examples/plugins/notebook")))
		r.remove(dir + "/bin")
		must(t, os.Mkdir(filepath.Join(r.dir, dir, "bin"), 0o755))
		must(t, os.Link(built(t, "notebook"), filepath.Join(r.dir, dir, "bin/notebook")))
	}
	install("v1")
	same(t, r.inspect("v1"), "{true agent-plugins [] [keep-notes] [notes] []}")
	r.open().text("action:plugin/notebook/notes_add", `{"text":"Order 7 is late"}`)
	r.remove("v1")
	install("v2")
	r.Reload(t.Context())
	same(t, r.run("action:plugin/notebook/notes_search", `{"contains":"order"}`, `{}`).Output.Get("structured"), `{"notes":["Order 7 is late"]}`)
	content, err := r.Skills().Load("keep-notes")
	same(t, []any{content.Files, err}, "[[references/style.md] <nil>]")
}

func TestInspectDescribesEveryFormat(t *testing.T) {
	r := newRig(t).probe("probe").probe("future", "API=v2").write("cortex/manifest.json", `{"name":"c","entryPoint":"mod.ts"}`).
		write("claude/.claude-plugin/plugin.json", "{}").write("empty/x", "")
	for dir, want := range map[string]string{
		"probe": "{true emerald [" + do + " ", "future": `{false emerald [] [] [] [its APIVersion is "v2"`, "cortex": "{false cortexprism ",
		"claude": "a .claude-plugin package", "empty": "{false unknown [] [] [] [the folder has no plugin.json", "lost": "there is no folder",
	} {
		holds(t, r.inspect(dir), want)
	}
}
