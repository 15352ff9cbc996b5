//go:build unix

package plugins

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// evaluator is a plugin whose one tool runs the code that it is given.
const evaluator = `
export const tools = [{
  definition: { name: "do", description: "Runs code", params: [], capabilities: [] },
  async execute(args: { code: string }, ctx: unknown) {
    const result = await (0, eval)("(async (args, ctx) => {" + args.code + "})")(args, ctx);
    return { success: true, output: typeof result === "string" ? result : JSON.stringify(result) };
  },
}];`

const scriptDo = "action:plugin/s/do"

func (r *rig) script(manifest, code string) *rig {
	base := value.MustParse(`{"name":"s","version":"1","entryPoint":"./mod.ts","capabilities":["tools"]}`)
	return r.write("s/manifest.json", value.Merge(base, value.MustParse(manifest)).JSON()).write("s/mod.ts", code)
}

func (r *rig) withStore() *rig {
	db, err := store.Open(r.t.Context(), r.t.TempDir(), store.Options{Scratch: true})
	must(r.t, err)
	r.t.Cleanup(func() { db.Close() })
	r.store = db
	r.key, err = secrets.NewKey(secrets.NewKeyText())
	must(r.t, err)
	return r
}

func code(text string) string {
	return `{"big":9007199254740993,"code":` + value.String(text).JSON() + `}`
}

func (r *rig) eval(text string) string {
	r.t.Helper()
	return r.run(scriptDo, code(text), `{}`).Output.Get("output").Text()
}

func TestScriptsHaveThePlatform(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/slow" {
			<-req.Context().Done()
		}
		body, _ := io.ReadAll(req.Body)
		w.Header().Set("X-Seen", req.Method+" "+req.URL.RawQuery+" "+req.Header.Get("X-Key"))
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	r := newRig(t).script(`{"capabilities":["tools","network:fetch","fs:read","fs:write","shell:run"],"config":{"settings":{"size":3}}}`, evaluator).open()
	for source, want := range map[string]string{
		`return [args.big, typeof args.big]`: `[9007199254740993,"bigint"]`,
		`const u = new URL("../b?x=1#h", "HTTPS://Example.com:443/a/c"); u.searchParams.set("q", "é &"); u.pathname += "/z"; return [u, u.origin, u.searchParams.get("q")]`:                                                     `["https://example.com/b/z?x=1&q=%C3%A9+%26#h","https://example.com","é &"]`,
		`const r = await fetch("URL/?a=1", {method: "put", headers: {"X-Key": "k"}, body: '{"é":1}'}); return [r.status, r.headers.get("x-seen"), await r.json()]`:                                                              `[200,"PUT a=1 k",{"é":1}]`,
		`return fetch("URL/slow", {signal: AbortSignal.timeout(10)}).catch((e) => e instanceof DOMException && e.name)`:                                                                                                         `TimeoutError`,
		`const b = new TextEncoder().encode("aé"), d = new TextDecoder(); return [btoa("ÿa"), atob("/2E="), d.decode(b.subarray(0, 2), {stream: true}), d.decode(b.subarray(2))]`:                                               `["/2E=","ÿa","a","é"]`,
		`return [crypto.randomUUID().length, crypto.getRandomValues(new Uint32Array(8)).some(Boolean), structuredClone({a: [new Date(0)]}), new Blob(["é"]).size]`:                                                              `[36,true,{"a":["1970-01-01T00:00:00.000Z"]},2]`,
		`let n = 0; await new Promise((done) => { const id = setInterval(() => ++n == 3 && done(clearInterval(id)), 1) }); return n`:                                                                                            `3`,
		`await Deno.mkdir("d"); await Deno.writeTextFile("d/f", "é"); return [await Deno.readTextFile("d/f"), Deno.readDirSync("d")[0].name, await Deno.stat("x").catch((e) => e instanceof Deno.errors.NotFound)]`:             `["é","f",true]`,
		`const o = await new Deno.Command("sh", {args: ["-c", "echo $A; exit 3"], env: {A: "b"}}).output(); return [o.code, new TextDecoder().decode(o.stdout)]`:                                                                `[3,"b\n"]`,
		`const c = await Deno.connect({port: +new URL("URL").port}), b = new Uint8Array(12); await c.write(new TextEncoder().encode("GET / HTTP/1.0\r\n\r\n")); await c.read(b); c.close(); return new TextDecoder().decode(b)`: `HTTP/1.0 200`,
		`ctx.state.set("k", {a: [args.big]}); return [ctx.state.get("k"), ctx.state.get("none"), ctx.config.size, ctx.config.get("s"), Deno.env.get("HOME")]`:                                                                   `[{"a":[9007199254740993]},null,3,{"size":3},null]`,
	} {
		same(t, r.eval(strings.ReplaceAll(source, `"URL`, `"`+server.URL)), want)
	}
}

func TestAScriptsFaultFailsThatCallAlone(t *testing.T) {
	r := newRig(t).script(`{}`, evaluator).open()
	for source, want := range map[string]string{
		`throw new RangeError("no")`: "RangeError: no",
		`Deno.exit(3)`:               "it called Deno.exit(3)",
		`const f = () => f(); f()`:   "nested more than",
		`const all = []; for (;;) all.push(new ArrayBuffer(8 << 20))`: "out of memory; the limit is 256 MB",
	} {
		holds(t, r.fail(scriptDo, code(source)), want)
		same(t, r.eval(`return "back"`), "back")
	}
	other := r.begin(t.Context(), scriptDo, code(`console.log("waiting"); while (!ctx.state.get("go")) await new Promise((done) => setTimeout(done, 5)); return "spared"`))
	r.awaitLog("waiting", 1)
	ctx, cancel := context.WithCancel(t.Context())
	looping := r.begin(ctx, scriptDo, code(`ctx.state.set("go", 1); console.log("looping"); for (;;);`))
	r.awaitLog("looping", 1)
	cancel()
	holds(t, next(t, looping).err, "canceled")
	same(t, next(t, other).output.JSON(), `{"output":"spared"}`)
	same(t, r.eval(`return "back"`), "back")
}

func TestAnEndlessLoopHoldsUpNoLaterCall(t *testing.T) {
	r := newRig(t).script(`{}`, evaluator).open()
	ctx, cancel := context.WithCancel(t.Context())
	looping := r.begin(ctx, scriptDo, code(`console.log("looping"); for (;;);`))
	r.awaitLog("looping", 1)
	later := r.begin(t.Context(), scriptDo, code(`ctx.state.set("n", ctx.state.get("n") + 1); return ctx.state.get("n")`))
	same(t, next(t, later).output.JSON(), `{"output":"1"}`)
	cancel()
	holds(t, next(t, looping).err, "canceled")
}

func TestCapabilitiesAreEnforced(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	r := newRig(t).write("~/private/key", "k").write("~/note", "n").script(`{"capabilities":["tools","ui:widget"]}`, evaluator+`
		tools.push({ definition: { name: "greedy", capabilities: ["fs:read"] }, execute() {} });`).open()
	holds(t, r.problems("s"), `"greedy" is rejected: it needs fs:read`, "ui:widget")
	read := func(path string) string { return fmt.Sprintf("return Deno.readTextFile(%q)", r.home+path) }
	fetch := fmt.Sprintf("return (await fetch(%q)).status", server.URL)
	for source, want := range map[string]string{read("/note"): "fs:read", fetch: "network:fetch", `Deno.writeTextFileSync("f", "")`: "fs:write", `new Deno.Command("true").outputSync()`: "shell:run"} {
		holds(t, r.fail(scriptDo, code(source)), "PermissionDenied", want)
	}
	must(t, r.Permit(t.Context(), "s", PermissionChange{Set: map[string]string{"fs:read": "grant", "fs:write": "grant", "network:fetch": "grant"}}))
	lacks(t, r.problems("s"), "greedy")
	same(t, r.eval(read("/note"))+r.eval(fetch), "n404")
	holds(t, r.fail(scriptDo, code(read("/private/key"))), "kept for the server")
	holds(t, r.fail(scriptDo, code(fmt.Sprintf("Deno.writeTextFileSync(%q, '')", r.dir+"/s/manifest.json"))), "kept for the server")
	must(t, r.Permit(t.Context(), "s", PermissionChange{Trust: Trusted}))
	same(t, r.eval(read("/private/key")), "k")
	must(t, r.Permit(t.Context(), "s", PermissionChange{Trust: Untrusted}))
	holds(t, r.fail(scriptDo, code(read("/note"))), "lies outside")
	holds(t, r.fail(scriptDo, code(fetch)), "127.0.0.1")
	must(t, r.Permit(t.Context(), "s", PermissionChange{Trust: Signed, Set: map[string]string{"net:outbound": "deny"}}))
	holds(t, r.fail(scriptDo, code(fetch)), "network:fetch")
}

func TestAScriptThatCannotLoadSaysWhy(t *testing.T) {
	r := newRig(t).write("outside.json", "1")
	for _, c := range [][3]string{
		{`{}`, "\nlet = = 1", "mod.ts, line 2"},
		{`{}`, `import "https://example.invalid/x.ts"`, "remote and Node.js modules are not loaded"},
		{`{}`, `import x from "../outside.json"; console.log(x)`, "lies outside"},
		{`{}`, "import { T } from './gone.ts';\nawait 1;\nexport function onLoad(t: T) {\n throw new Error('no') }", "onLoad threw Error: no (mod.ts, line 4)"},
		{`{"hash":"00"}`, evaluator, "refused: the hash"},
		{fmt.Sprintf(`{"hash":"%x"}`, sha256.Sum256([]byte(evaluator))), evaluator, "{true cortexprism [" + scriptDo},
	} {
		holds(t, r.script(c[0], c[1]).inspect("s"), c[2])
	}
}

func TestAPluginRunsOnlyWhenItIsNeeded(t *testing.T) {
	r := newRig(t).withStore().script(`{}`, evaluator).probe("probe").write("timer/manifest.json", `{"name":"timer","entryPoint":"m.js"}`).
		write("timer/m.js", `export const onLoad = () => setInterval(() => {}, 1e6)`)
	r.timing.unused, r.timing.idle = time.Millisecond, 20*time.Millisecond
	r.open().eval(`ctx.state.set("kept", "yes"); return ""`)
	eventually(t, "both to rest", func() bool { return !r.status("s").Running && !r.status("probe").Running })
	r.Close()

	r.timing.unused, r.timing.idle = patience, patience
	r.open()
	same(t, fmt.Sprint(r.status("s").Running, r.status("probe").Running, r.status("timer").Running), "false false true")
	holds(t, r.status("s").Nodes, scriptDo)
	same(t, r.eval(`return ctx.state.get("kept")`), "yes")
	same(t, alive(r.pid()), true)
	r.Close()

	r.script(`{}`, strings.Replace(evaluator, `"do"`, `"redo"`, 1)).probe("probe", "API=v2").open()
	holds(t, r.status("s").Nodes, "action:plugin/s/redo")
	holds(t, r.problems("probe"), "its APIVersion")
}

func TestTheMCPKindPostsBareRequests(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if body, _ := io.ReadAll(req.Body); strings.Contains(string(body), "bad") {
			fmt.Fprint(w, `{"error":{"code":-32000,"message":"no such method"}}`)
		} else {
			fmt.Fprintf(w, `{"result":%s}`, body)
		}
	}))
	t.Cleanup(server.Close)
	r := newRig(t).script(fmt.Sprintf(`{"name":"@me/s","kind":"mcp","entryPoint":%q}`, server.URL), "").open()
	const node = "action:plugin/@me/s/mcp__me_s"
	same(t, r.run(node, `{"method":"ping"}`, `{}`).Output.Get("output").Text(), `{"jsonrpc":"2.0","id":1,"method":"ping","params":{}}`)
	holds(t, r.fail(node, `{"method":"bad"}`), "no such method")
}

func TestASlowListenerHoldsNobodyUp(t *testing.T) {
	r := newRig(t).script(`{"capabilities":["events:listener"],"events":["run:end"]}`, `
		import { globalEventBus as bus } from "cortex/plugins";
		bus.on("run:status", () => {});
		bus.on("run:end", (event) => { console.log("heard", event); return new Promise(() => {}) });`).open()
	for range 2 * queueLength {
		r.Announce("run:end", func() value.Value { return value.Object(text("said", secret)) })
	}
	r.awaitLog("heard", 1)
	holds(t, r.log.String(), "will not hear run:status", "[masked]")
}

func TestAPolicyThatCannotLoadStillFails(t *testing.T) {
	r := newRig(t).script(`{"capabilities":["middleware:pre"],"hash":"00"}`, `export const middlewarePre = () => ({})`).open()
	_, err := r.Hooks(step{})[0].Run(t.Context(), value.EmptyObject)
	holds(t, err, "refused: the hash")
	must(t, r.Enable(t.Context(), "s", false))
	same(t, len(r.Hooks(step{})), 0)
}

func TestRemovingKeepsAFolderThatWasPutThereByHand(t *testing.T) {
	r := newRig(t).withStore().script(`{}`, evaluator).open()
	r.eval(`ctx.state.set("k", 1); return ""`)
	must(t, r.Remove(t.Context(), "s"))
	kept, _ := filepath.Glob(filepath.Join(r.dir, ".removed", "s-*"))
	same(t, fmt.Sprint(len(kept), len(r.Status())), "1 0")
	_, err := r.Install(t.Context(), kept[0])
	must(t, err)
	same(t, r.eval(`return ctx.state.list()`), "{}")
}
