package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCommandsOnATemporaryStoreKeepTheOperatorsChoices(t *testing.T) {
	t.Parallel()
	h := newHome(t).script(".agents/plugins/kit", `"capabilities":["fs:write"]`, `export const tools = [{ definition: { name: "note" }, execute(_, ctx) {
		Deno.writeTextFileSync("note", "x");
		const output = [ctx.config.get("city"), ctx.config.get("token")?.length, ctx.config.get("token")].join(" ");
		ctx.config.set("city", "Bergen");
		return { success: true, output } } }]`)
	file := h.write("p.yaml", "version: 1\n"+onePluginNode("kit/note"))
	h.succeed("config", "set", "plugins.kit.city", "Oslo")
	h.succeed("config", "set", "plugins.kit.token", "12345-hush")
	same(t, reply{t: t, text: h.succeed("plugins", "call", "kit", "note")}.json().Get("output"), `"Oslo 10 [REDACTED]"`)
	contains(t, h.succeed("config", "get", "plugins.kit.city"), "Oslo")

	s := h.start()
	h.succeed("plugins", "permissions", "kit", "--set", "fs:write=deny")
	h.refuse("needs the capability fs:write", "run", file)
	h.succeed("plugins", "disable", "kit")
	s.kill()
	h.refuse("it is disabled", "run", file)
	must(t, os.Remove(filepath.Join(h.dataDir(), "key")))
	h.refuse("read the plugin's records", "run", file)
}

func TestAPolicyHoldsWithNoServerAndALoopingOneBlocks(t *testing.T) {
	t.Parallel()
	m := newModel(t, callsTools("get_weather", `{"city":"Oslo"}`, "get_weather", `{"city":"loop"}`, "get_weather", `{"city":"Rome"}`), says("Mild."))
	h := m.home(t).script(".agents/plugins/rule", `"capabilities":["middleware:pre","events:listener"],"events":["tool:post-execute"]`, `
		import { globalEventBus } from "cortex/plugins";
		let barred;
		export function onLoad(ctx) {
			barred = ctx.config.get("city");
			globalEventBus.on("tool:post-execute", (event) => console.log("heard " + event.toolName));
		}
		export function middlewarePre({ stage, toolCall }) {
			if (stage !== "pre-tool") return {};
			while (toolCall.args.city === "loop");
			return toolCall.args.city === barred ? { abort: { reason: "policy", message: "Not there." } } : {};
		}`)
	h.succeed("config", "set", "plugins.rule.city", "Oslo")
	_, stderr, code := h.run("run", h.write("p.yaml", "version: 1\n"+agentWith(`prompt: Go`, weather(t))))
	if code != 0 {
		t.Fatalf("the run exited with %d:\n%s", code, stderr)
	}
	for i, want := range []string{"Not there.", "blocked, since a hook of the plugin rule failed", `"Rome"`} {
		contains(t, toolResults(m.requests()[1])[i], want)
	}
	contains(t, stderr, "heard get_weather")
}
