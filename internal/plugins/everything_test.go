//go:build unix

package plugins

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// everythingPath finds a file of the protocol's reference server.
func everythingPath(t *testing.T, file string) string {
	path, err := filepath.Abs("../../testdata/mcp/node_modules/@modelcontextprotocol/server-everything/dist/" + file)
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatal("the reference MCP server is missing; run npm ci in testdata/mcp")
	}
	return path
}

// serveEverything binds the server to a free port of loopback, for which it has no option.
func serveEverything(t *testing.T, file string) (origin string) {
	const script = `
		const {Server} = require("node:net"), listen = Server.prototype.listen;
		Server.prototype.listen = function () {
			return listen.call(this, 0, "127.0.0.1", () => process.stdout.write(this.address().port + "\n"));
		};
		console.log = () => {};
		import(process.argv[1]);`
	node := exec.CommandContext(t.Context(), "node", "-e", script, everythingPath(t, file))
	stdout, err := node.StdoutPipe()
	must(t, err)
	must(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() })
	port, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	return "http://127.0.0.1:" + strings.TrimSpace(port)
}

func TestReferenceServerWorksOverEachTransport(t *testing.T) {
	t.Parallel()
	for transport, entry := range map[string]func(*testing.T) string{
		"stdio": func(t *testing.T) string {
			return fmt.Sprintf(`{"type":"stdio","command":"node","args":[%q,"stdio"]}`, everythingPath(t, "index.js"))
		},
		"streamable-http": func(t *testing.T) string {
			return remoteEntry("streamable-http", serveEverything(t, "transports/streamableHttp.js")+"/mcp")
		},
		"sse": func(t *testing.T) string { return remoteEntry("sse", serveEverything(t, "transports/sse.js")+"/sse") },
	} {
		t.Run(transport, func(t *testing.T) {
			r := newRig(t).kit(entry(t)).open()
			same(t, r.problems("kit"), "")
			same(t, r.status("kit").Servers[0].Transport, transport)
			run := func(tool, config string) string {
				output, err := r.written(kit+tool, config, `{"name":"Zoë \"Z\"","n":2}`)
				must(t, err)
				return output.JSON()
			}
			holds(t, run("echo", `{"message":"hi {{input.name}}"}`), `"text":"Echo: hi Zoë \"Z\""`)
			holds(t, run("get-sum", `{"a":"{{input.n}}","b":40}`), "is 42")
			holds(t, run("get-structured-content", `{"location":"Chicago"}`), `"structured":{"temperature":36`)
			holds(t, run("get-tiny-image", `{}`), `"file":{"$file":`, `"type":"image/png"`)
			holds(t, run("get-resource-reference", `{"resourceType":"Blob"}`), `"file":{"$file":`)
			holds(t, r.fail(kit+"get-sum", `{"a":"x"}`), "Invalid arguments")
			tools, err := r.node("tool:mcp").Tool.Define(t.Context(), newCall(`{"server":"kit.main"}`, `{}`), "")
			must(t, err)
			holds(t, tools, "mcp.kit.main_get-sum", `"$schema"`, `"required":["a","b"]`)
		})
	}
}
