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
