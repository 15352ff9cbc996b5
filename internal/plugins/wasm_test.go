//go:build unix

package plugins

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func (r *rig) assemble(source string, flags ...string) *rig {
	r.t.Helper()
	r.script(`{"kind":"wasm","entryPoint":"p.wasm"}`, "")
	flags = append(flags, source, "--outFile", filepath.Join(r.dir, "s/p.wasm"))
	if output, err := exec.Command("../../testdata/wasm/node_modules/.bin/asc", flags...).CombinedOutput(); err != nil {
		r.t.Fatalf("%v; has npm ci been run in testdata/wasm?\n%s", err, output)
	}
	return r
}

func TestAModuleHasEveryHostFunctionAndOutlivesItsTraps(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { fmt.Fprint(w, req.Method) }))
	t.Cleanup(server.Close)
	r := newRig(t).assemble("testdata/wasm/probe.ts", "--importMemory").open()
	call := func(tool string) string {
		return r.run("action:plugin/s/"+tool, `{"a":"é"}`, `{}`).Output.Get("output").Text()
	}
	holds(t, r.problems("s"), "env.abort")
	same(t, call("misc"), "true true 0 0")
	holds(t, r.fail("action:plugin/s/fail", `{}`), "true true")
	call("set")
	holds(t, r.fail("action:plugin/s/grow", `{}`), "trapped, with 31 MB of memory in use")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := r.try(ctx, "action:plugin/s/loop", `{}`)
	holds(t, err, "deadline")
	same(t, call("get"), `{"a":"é"}`)

	holds(t, call("http"), "400 ")
	r.script(fmt.Sprintf(`{"kind":"wasm","entryPoint":"p.wasm","config":{"settings":{"http":%q}}}`, server.URL), "").Reload(t.Context())
	holds(t, call("http"), "403 ")
	must(t, r.Permit(t.Context(), "s", PermissionChange{Set: map[string]string{"net:outbound": "grant"}}))
	same(t, call("http"), "200 GET")
}

func TestTheWASMExampleCountsWords(t *testing.T) {
	r := newRig(t).assemble("../../examples/plugins/word-count/assembly/index.ts", "--use", "abort=").open()
	same(t, r.run("action:plugin/s/count_words", `{"text":" one \"two\"\nthrée "}`, `{}`).Output.JSON(), `{"output":"3"}`)
	holds(t, r.log.String(), "ready to count")
}

func TestModulesAreScanned(t *testing.T) {
	const header = "\x00asm\x01\x00\x00\x00"
	r := newRig(t).script(`{"kind":"wasm","entryPoint":"p.wasm"}`, "")
	for module, want := range map[string]string{
		"text":                              "not a WebAssembly module",
		"\x00asm\x02\x00\x00\x00":           "binary version 1",
		header + "\x05\x04\x01\x00\x81\x20": "4097 pages",
		header + "\x05\x03\x01\x00\x01" + "\x07\x0a\x01\x06memory\x02\x00":                                  "does not export plugin_get_abi_version",
		header + "\x01\x04\x01\x60\x00\x00" + "\x02\x24\x01\x16wasi_snapshot_preview1\x09proc_exit\x00\x00": "blocked, since it imports wasi_snapshot_preview1.proc_exit",
	} {
		holds(t, r.write("s/p.wasm", module).inspect("s"), want)
	}
}
