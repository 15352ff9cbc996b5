package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
)

// succeed runs a command that must work, and returns what it printed.
func (h *home) succeed(args ...string) string {
	h.t.Helper()
	stdout, stderr, code := h.run(args...)
	if code != 0 {
		h.t.Fatalf("%v exited with %d:\n%s%s", args, code, stdout, stderr)
	}
	return stdout
}

func (h *home) refuse(want string, args ...string) {
	h.t.Helper()
	if _, stderr, code := h.run(args...); code == 0 || !strings.Contains(stderr, want) {
		h.t.Fatalf("%v exited with %d, and without %q:\n%s", args, code, want, stderr)
	}
}

func (h *home) script(dir, manifest, code string) *home {
	h.write(dir+"/manifest.json", fmt.Sprintf(`{"name":%q,"entryPoint":"mod.ts",%s}`, filepath.Base(dir), manifest))
	h.write(dir+"/mod.ts", code)
	return h
}

func onePluginNode(node string) string {
	return "nodes:\n  - {id: start, type: trigger:manual}\n  - {id: call, type: 'action:plugin/" + node + "'}\nedges:\n  - {from: start, to: call}\n"
}

func (s *server) pluginLog(id string) string {
	return s.api("GET /plugins/"+id+"/logs", "").expect(200).text
}

func TestPluginsAreManagedWithoutARestart(t *testing.T) {
	t.Parallel()
	desk := newMock(t)
	version := func(n int) string {
		return fmt.Sprintf(`const say = (hook) => (...args) => args.at(-1).logger.info("<" + hook + "%d>");
			export const onInstall = say("install"), onLoad = say("load"), onActivate = say("activate"), onConfigChange = say("config"),
				onDeactivate = say("deactivate"), onUnload = say("unload"), onUninstall = say("uninstall");
			export const tools = [{ definition: { name: "ask" }, async execute(_, ctx) {
				await fetch(%q); return { success: true, output: "%[1]d " + ctx.config.get("token") } } }];`, n, desk.url)
	}
	const manifest = `"capabilities":["tools","network:fetch"],"ui":{"settings":[{"fields":[{"key":"token","type":"secret"},{"key":"size","type":"number"}]}]}`
	s := newHome(t).script("src/life", manifest, version(1)).pipeline("p", onePluginNode("life/ask")).start()
	contains(t, s.succeed("plugins", "install", "src/life"), "life is ready", "network:fetch")
	s.refuse("already installed", "plugins", "install", "src/life/manifest.json")
	s.succeed("config", "set", "plugins.life.token", "12345-hush")
	s.refuse("size must be a number", "config", "set", "plugins.life.size", "big")
	same(t, s.api("GET /plugins/life/settings", "").json().Get("secrets_set"), `["token"]`)

	inFlight := s.startRun("p", "{}")
	held := receive(t, desk.requests)
	s.script("src/life", manifest, version(2)).succeed("plugins", "update", "life")
	held.reply(200, "")
	output := step(s.await(inFlight, "completed"), "call").Get("output").Get("output").Text()
	s.awaitLog(regexp.MustCompile("<unload1>"))
	if seen := output + s.api("GET /plugins/life/settings", "").text; output[0] != '1' || strings.Contains(seen, "hush") || strings.Contains(output, "null") {
		t.Fatalf("the old version's answer and the settings are %s", seen)
	}
	contains(t, s.succeed("plugins", "disable", "life"), "life is disabled")
	contains(t, s.await(s.startRun("p", "{}"), "failed").Get("error").Text(), "it is disabled")
	s.succeed("plugins", "enable", "life")
	contains(t, s.pluginLog("life"), "<activate2>")
	s.succeed("plugins", "remove", "life")
	s.awaitLog(regexp.MustCompile("<uninstall2>"))
	same(t, value.String(strings.Join(regexp.MustCompile(`<\w+\d>`).FindAllString(s.log.String(), -1), "")), `"<install1><load1><activate1><config1>`+
		`<load2><activate2><deactivate1><unload1><deactivate2><unload2><load2><activate2><deactivate2><unload2><uninstall2>"`)
	s.api("GET /plugins/life", "").expect(404)
	s.send("GET /api/v1/plugins", "", "X-Emerald-Control", "guess").expect(401)
}

func TestPluginsAreManagedWithNoServer(t *testing.T) {
	t.Parallel()
	const tool = `export const tools = [{ definition: { name: "get" }, execute: (_, ctx) => ({ success: true, output: ctx.config.get("a.b") }) }]`
	h := newHome(t).pipeline("p", onePluginNode("@me/kit/get"))
	h.write("src/manifest.json", `{"name":"@me/kit","entryPoint":"mod.ts","capabilities":["tools","shell:run"]}`)
	h.write("src/mod.ts", tool)
	h.succeed("plugins", "install", "src")
	h.succeed("config", "set", "plugins.@me/kit.a.b", "-9007199254740993")
	contains(t, h.succeed("plugins", "permissions", "@me/kit", "--set", "shell:run=deny"), "Effective  tools\n")
	contains(t, h.succeed("plugins", "verify", "@me/kit"), "declares no hash")
	h.write("src/mod.ts", "let = =")
	h.refuse("the old one stays", "plugins", "update", "--all")
	contains(t, h.succeed("plugins", "list"), "@me/kit", "ready")
	s := h.start()
	same(t, step(s.await(s.startRun("p", "{}"), "completed"), "call").Get("output"), `{"output":"-9007199254740993"}`)
	s.kill()
	contains(t, h.succeed("config", "get", "plugins.@me/kit.a.b"), "-9007199254740993")
}

func TestHooksSeeEveryStageAndABrokenOneBlocks(t *testing.T) {
	t.Parallel()
	m := newModel(t, callsTools("get_weather", `{"city":"Oslo"}`, "get_weather", `{"city":"payroll"}`, "get_weather", `{"city":"crash"}`), says("Mild."))
	const events = `"session:start","agent:turn-start","llm:pre-call","llm:post-call","tool:pre-execute","tool:post-execute","agent:turn-end","session:end","step:end","run:end","daemon:status","config:change"`
	h := m.home(t).pipeline("p", agentWith(`prompt: "{{input.say}}"`, weather(t))).script(".agents/plugins/audit", `"capabilities":["middleware:pre","events:listener"],"events":[`+events+`]`, `
		import { globalEventBus } from "cortex/plugins";
		export const onLoad = () => [`+events+`].forEach((type) => globalEventBus.on(type, (e) => console.log("heard " + e.type)));
		export const onConfigChange = () => {};
		export function middlewarePre(c) {
			if (c.input === "stop") return { abort: { reason: "r", message: "Not today." } };
			c.setState({ seen: [...c.state.seen ?? [], c.stage] });
			if (c.stage === "pre-tool" && c.toolCall.args.city === "crash") throw new Error("broken");
			if (c.stage === "post-output") return { sideEffects: [{ type: "log", payload: c.state.seen.join(" ") }] };
			if (c.stage === "pre-llm") return { injectMessages: [{ role: "system", content: "Be kind." }] };
			return { modifyInput: c.input + "!", modifyLLMResponse: c.currentLLMResponse + "?", modifyOutput: "[" + c.output + "]" };
		}`)
	example, _ := filepath.Abs("../examples/plugins/gatekeeper")
	s := h.start()
	s.succeed("plugins", "install", example)
	output := s.agentOutput(`{"say":"Go"}`)
	same(t, output.Get("content"), `"[Mild.?]"`)
	contains(t, output.Get("hooks").JSON(), `{"plugin":"gatekeeper","stage":"pre-tool","type":"abort"`, "pre-assess post-assess pre-llm pre-reason post-reason pre-tool pre-tool post-tool "+
		"pre-reason post-reason post-llm pre-output pre-reflect post-reflect post-output")
	asked := m.requests()[1]
	contains(t, asked.JSON(), `"content":"Go!"`, "Be kind.")
	for i, want := range []string{`"Oslo"`, "Tools may not be used for payroll.", "blocked, since a hook of the plugin audit failed"} {
		contains(t, toolResults(asked)[i], want)
	}
	same(t, s.agentOutput(`{"say":"stop"}`).Get("content"), `"Not today."`)
	s.succeed("config", "set", "plugins.audit.x", "1")
	for event := range strings.SplitSeq(strings.ReplaceAll(events, `"`, ""), ",") {
		s.awaitLog(regexp.MustCompile("heard " + event))
	}
	s.awaitLog(regexp.MustCompile(`(?s)p completed.*p completed`))
	contains(t, s.succeed("plugins", "run", "gatekeeper", "tally", "--reset"), "2 runs have ended")
	contains(t, s.succeed("plugins", "run", "gatekeeper", "tally"), "0 runs have ended")
}

func TestAPanelReachesOnlyItsOwnConfig(t *testing.T) {
	t.Parallel()
	example, _ := filepath.Abs("../examples/plugins/gatekeeper")
	s := newHome(t).start()
	s.succeed("plugins", "install", example)
	address := s.api("POST /plugins/gatekeeper/panels/rule", "").expect(200).json().Get("url").Text()
	page := s.send("GET "+address, "").expect(200)
	contains(t, page.text+page.header.Get("Content-Security-Policy"), "<!doctype html><meta", "window.Cortex", "sandbox allow-scripts")
	root := strings.TrimSuffix(address, "files/panel.html")
	same(t, s.send("PUT "+root+"config", `{"other":1}`).expect(200).json(), `{"forbidden":"payroll","other":1}`)
	s.send("GET "+root+"files/mod.ts", "").expect(404)
	s.send("GET "+root+"logs", "").expect(404)
	s.send("GET "+strings.Replace(root, ".", ".1", 1)+"config", "").expect(403)
	s.succeed("plugins", "disable", "gatekeeper")
	s.send("GET "+root+"config", "").expect(403)
}

func TestGoPluginsUseTheHostWithinTheirCapabilities(t *testing.T) {
	t.Parallel()
	h := newHome(t).pipeline("p", onePluginNode("services/token"))
	install := func(capabilities string) {
		h.write(".agents/plugins/services/plugin.json", fmt.Sprintf(`{"id":"services","executable":%q,"capabilities":[%s]}`, build(t, "internal/plugins/testdata/services"), capabilities))
	}
	install("")
	s := h.start()
	s.succeed("config", "set", "plugins.services.token", "hush-hush")
	output := step(s.await(s.startRun("p", "{}"), "completed"), "call").Get("output").JSON() + s.pluginLog("services")
	if contains(t, output, `"content":"bytes","size":5`, `"level":"warn","message":"using`); strings.Contains(output, "hush") {
		t.Fatalf("a secret setting shows in %s", output)
	}
	contains(t, h.succeed("plugins", "call", "services", "say", "--args", `{"text":"hi"}`), `"hi"`)
	problems := s.api("GET /plugins/services", "").json().Get("problems")
	if strings.Contains(problems.JSON(), "its capabilities are not enforced") {
		t.Skipf("this system cannot confine: %s", problems)
	}
	same(t, problems, "[]")
	address := strings.TrimPrefix(serveLocally(t, http.NotFound), "http://")
	reach := func(file string) value.Value {
		return value.MustParse(h.succeed("plugins", "call", "services", "reach", "--params", fmt.Sprintf(`{"file":%q,"address":%q}`, file, address)))
	}
	note := h.write("note", "n")
	same(t, reach(note), `{"dial":false,"own":true,"read":false,"run":false}`)
	install(`"fs:read","network:fetch","shell:run"`)
	same(t, reach(note), `{"dial":true,"own":true,"read":true,"run":true}`)
	same(t, reach(filepath.Join(h.dataDir(), "key")).Get("read"), "false")
}

func TestNewPluginsPassTheirOwnTests(t *testing.T) {
	t.Parallel()
	tools, _ := filepath.Abs("../testdata/wasm/node_modules/.bin")
	for kind, test := range map[string]string{"go": "go test", "ts": "sh test.sh", "wasm": "sh test.sh"} {
		h := newHome(t)
		h.succeed("plugins", "new", "my-kit", "--kind", kind)
		cmd := exec.Command("sh", "-c", test)
		cmd.Dir = filepath.Join(h.dir, "my-kit")
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "EMERALD_DATA_DIR="+h.dataDir(), "PATH="+strings.Join([]string{binDir, tools, os.Getenv("PATH")}, ":"))
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", kind, err, output)
		}
	}
}

func TestDevLoadsEachSaveIntoTheServer(t *testing.T) {
	t.Parallel()
	s := newHome(t).script("src/live", `"version":"1"`, `console.log("first")`).start()
	dev := s.command("plugins", "dev", "src/live")
	must(t, dev.Start())
	t.Cleanup(func() {
		_ = dev.Process.Kill()
		_ = dev.Wait()
	})
	s.awaitLog(regexp.MustCompile("msg=first"))
	s.write("src/live/mod.ts", `console.log("second")`)
	s.awaitLog(regexp.MustCompile("msg=second"))
}
