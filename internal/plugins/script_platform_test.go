//go:build unix

package plugins

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAURLKeepsTheEscapesOfItsPath(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { fmt.Fprint(w, req.RequestURI) }))
	t.Cleanup(server.Close)
	r := newRig(t).script(`{"capabilities":["network:fetch"]}`, evaluator).open()
	for path, want := range map[string]string{
		"/a%2Fb/c d": "/a%2Fb/c%20d", "/..%2Fb/é€": "/..%2Fb/%C3%A9%E2%82%AC", "/100%?q=1%": "/100%25?q=1%", "/a(b)/[c]:@": "/a(b)/[c]:@",
	} {
		same(t, r.eval(fmt.Sprintf(`return (await fetch(%q)).text()`, server.URL+path)), want)
	}
	same(t, r.eval(`return [new URL("x y", "http://[::1]:1/a%2Fb é/"), new URL("mailto:a@b.c")]`), `["http://[::1]:1/a%2Fb%20%C3%A9/x%20y","mailto:a@b.c"]`)
}

func TestFetchAndItsClassesBehaveAsOnTheWeb(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, file, err := req.FormFile("f")
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprintln(w, req.FormValue("a"), file.Filename, file.Size, req.Header.Get("X-Key"))
	}))
	t.Cleanup(server.Close)
	r := newRig(t).script(`{"capabilities":["network:fetch"]}`, evaluator).open()
	for source, want := range map[string]string{
		`const body = new FormData(); body.set("a", "é"); body.set("f", new Blob(["xy"]), "n.txt"); body.set("f", body.get("f"));
		return (await fetch(url, {method: "POST", body, headers: {"X-Key": "k\n"}})).text()`: "é n.txt 2 k\n",
		`return fetch(url).catch((e) => e instanceof TypeError)`:          "true",
		`return [...new Headers([["b", "1"], ["A", " 2 "], ["b", "3"]])]`: `[["a","2"],["b","1, 3"]]`,
		`return String(new URLSearchParams({a: "😀".slice(0, 1)}))`:        "a=%EF%BF%BD",
	} {
		same(t, r.eval(fmt.Sprintf("const url = %q; %s", server.URL, source)), want)
	}
}

func TestDenoCallsHeedTheirOptions(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	r := newRig(t).script(`{"capabilities":["network:fetch","fs:write","shell:run"]}`, evaluator).open()
	prelude := fmt.Sprintf(`const port = +new URL(%q).port, caCerts = [%q], text = (bytes) => new TextDecoder().decode(bytes);
		const ask = async (c) => { await c.handshake(); await c.write(new TextEncoder().encode("GET / HTTP/1.0\r\n\r\n"));
			const b = new Uint8Array(12); await c.read(b); c.close(); return text(b) };`,
		server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for source, want := range map[string]string{
		`return ask(await Deno.connectTls({port, caCerts}))`:                                                                                             "HTTP/1.0 404",
		`return ask(await Deno.startTls(await Deno.connect({port}), {caCerts}))`:                                                                         "HTTP/1.0 404",
		`return Deno.writeTextFile("none", "x", {create: false}).catch((e) => e.name)`:                                                                   "NotFound",
		`return text(new Deno.Command("env", {clearEnv: true, env: {A: "b"}}).outputSync().stdout)`:                                                      "A=b\n",
		`Deno.writeTextFileSync("key", "x", {mode: 0o600}); return text(new Deno.Command("ls", {args: ["-l", "key"]}).outputSync().stdout).slice(0, 10)`: "-rw-------",
	} {
		same(t, r.eval(prelude+source), want)
	}
	holds(t, r.fail(scriptDo, code(prelude+`await Deno.connectTls({port})`)), "certificate")
}

func TestSettingsMayBeListedDirectlyUnderUI(t *testing.T) {
	r := newRig(t).script(`{"ui":[{"fields":[{"name":"size","type":"number","default":7},{"name":"pin","type":"secret"}]}]}`, evaluator).open()
	same(t, r.eval(`return ctx.config.get()`), `{"size":7}`)
	form, err := r.Settings("s")
	if must(t, err); len(form.Fields) != 2 || !form.Fields[1].Secret {
		t.Fatalf("the form is %+v", form.Fields)
	}
}
