//go:build unix

package plugins

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/nodes/nodetest"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	pluginSchema = `"$schema":"https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"`
	mcpSchema    = `"$schema":"https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"`
	kit          = "action:plugin/kit/main_"

	orderSchema = `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{` +
		`"tenant":{"type":"string","description":"Whose"},"id":{"type":"integer","maximum":9007199254740993},` +
		`"size":{"$ref":"#/$defs/size"},"note":{"anyOf":[{"type":"string"},{"type":"null"}]},"tags":{"type":"array","items":{"type":"string"}},` +
		`"rush":{"type":"boolean","default":false},"loop":{"$ref":"#/$defs/loop"},"url":{"type":"string"}},` +
		`"required":["tenant","id"],"$defs":{"size":{"type":"string","enum":["S","L"]},"loop":{"$ref":"#/$defs/loop"}}}`
)

// pack installs an Agent Plugins package in a folder.
func (r *rig) pack(dir, name, servers string) *rig {
	r.write(dir+"/plugin.json", fmt.Sprintf(`{%s,"name":%q}`, pluginSchema, name))
	return r.write(dir+"/mcp.json", `{`+mcpSchema+`,"mcpServers":{`+servers+`}}`)
}

// kit installs the package kit, whose one server is main.
func (r *rig) kit(entry string) *rig { return r.pack("kit", "kit", `"main":`+entry) }

func skillText(name, description string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\nDo it.\n"
}

// stdioEntry runs this binary as the test server, in a mode that serveMCP knows.
func stdioEntry(mode string) string {
	return fmt.Sprintf(`{"type":"stdio","command":"env","args":[%q],"env":{"TEST_ROLE":"mcp","GORACE":"atexit_sleep_ms=0","MODE":%q}}`, self, mode)
}

func remoteEntry(transport, url string) string {
	return fmt.Sprintf(`{"type":%q,"url":%q,"headers":{"x-tenant":"${PLUGIN_ROOT}","content-type":"text/plain","Mcp-Session-Id":"forged"}}`, transport, url)
}

// written runs a node as the engine does, from its config as an author writes it.
func (r *rig) written(nodeType, config, input string) (value.Value, error) {
	outcome, err := nodetest.Run(r.t, r.node(nodeType), nodetest.Case{Config: config, Input: input})
	return outcome.Output, err
}

func (r *rig) text(nodeType, config string) string {
	r.t.Helper()
	return r.run(nodeType, config, `{}`).Output.Get("text").Text()
}

type stepWithFiles struct {
	step
	files catalog.Files
}

func (s stepWithFiles) Files() catalog.Files { return s.files }

func serveMCP() {
	mode := os.Getenv("MODE")
	switch mode {
	case "dies":
		fmt.Fprintln(os.Stderr, "no licence")
		os.Exit(2)
	case "mute":
		time.Sleep(time.Hour)
	case "chatty":
		fmt.Println("[info] starting\n{\"level\":30}")
		fmt.Fprintln(os.Stderr, "the key is "+secret)
	}
	server := newMCPServer()
	if mode == "modern" {
		refuseHandshake(server)
	}
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
	if mode == "stubborn" {
		fmt.Fprintln(os.Stderr, "ignoring", <-terminated)
		time.Sleep(time.Hour)
	}
}

func refuseHandshake(server *mcp.Server) {
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "initialize" {
				return nil, &jsonrpc.Error{Code: mcp.CodeUnsupportedProtocolVersion, Message: "too old"}
			}
			return next(ctx, method, request)
		}
	})
}

func newMCPServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 4})
	say := func(parts ...any) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(parts...)}}}
	}
	type handler func(context.Context, *mcp.CallToolRequest, value.Value) *mcp.CallToolResult
	add := func(tool mcp.Tool, handle handler) {
		if tool.InputSchema == nil {
			tool.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		server.AddTool(&tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return handle(ctx, request, value.MustParse(string(request.Params.Arguments))), nil
		})
	}
	var echo handler = func(_ context.Context, request *mcp.CallToolRequest, args value.Value) *mcp.CallToolResult {
		result := say(args)
		result.StructuredContent = request.Params.Arguments
		return result
	}
	add(mcp.Tool{Name: "echo", Annotations: &mcp.ToolAnnotations{IdempotentHint: true}}, echo)
	add(mcp.Tool{Name: "order", Description: "Places an order", InputSchema: json.RawMessage(orderSchema)}, echo)
	add(mcp.Tool{Name: "My files.read"}, echo)
	var kept sync.Map
	add(mcp.Tool{Name: "set"}, func(_ context.Context, request *mcp.CallToolRequest, args value.Value) *mcp.CallToolResult {
		kept.Store(request.Session, args.Get("n"))
		return say("kept")
	})
	add(mcp.Tool{Name: "get", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, func(_ context.Context, request *mcp.CallToolRequest, _ value.Value) *mcp.CallToolResult {
		n, _ := kept.Load(request.Session)
		return say(n)
	})
	var holds atomic.Int64
	add(mcp.Tool{Name: "do"}, func(ctx context.Context, _ *mcp.CallToolRequest, args value.Value) *mcp.CallToolResult {
		switch args.Get("do").Text() {
		case "fail":
			result := say("refused ", secret)
			result.IsError = true
			return result
		case "exit":
			fmt.Fprintln(os.Stderr, "last words")
			os.Exit(3)
		case "flood":
			_, _ = os.Stdout.Write(make([]byte, 65<<20))
		case "count":
			return say(holds.Load())
		case "hold":
			holds.Add(1)
			<-ctx.Done()
		case "freeze":
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			<-ctx.Done()
		case "grow":
			add(mcp.Tool{Name: "grown"}, echo)
			server.RemoveTools("get")
		case "bytes":
			return &mcp.CallToolResult{Content: []mcp.Content{
				&mcp.TextContent{Text: "one"}, &mcp.ImageContent{Data: []byte{0x89, 0x50, 0, 0xFF}, MIMEType: "image/png"},
				&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///a/r.bin", Blob: []byte{0xFF, 0xFE}}},
				&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///a/t", Text: "two"}},
			}}
		case "spawn":
			child := exec.Command("sleep", "600")
			child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			_ = child.Start()
			return &mcp.CallToolResult{StructuredContent: map[string]any{"pids": []int{os.Getpid(), child.Process.Pid}}}
		case "tell":
			dir, _ := os.Getwd()
			return &mcp.CallToolResult{StructuredContent: map[string]any{"cwd": dir, "args": os.Args[1:], "env": os.Environ()}}
		}
		return say(os.Getpid())
	})
	return server
}

// site is the test server on loopback.
type site struct {
	*httptest.Server
	mcp      atomic.Pointer[mcp.Server]
	handler  atomic.Pointer[http.Handler]
	requests logBuffer
	kind     string
}

// newSite serves "sse", "streamable-http", or the latter as "json" or "modern".
func newSite(t testing.TB, kind string) *site {
	s := &site{kind: kind}
	s.restart()
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintln(&s.requests, request.Method, request.Header)
		(*s.handler.Load()).ServeHTTP(w, request)
	}))
	t.Cleanup(s.Close)
	return s
}

// restart forgets every session.
func (s *site) restart() {
	server := newMCPServer()
	if s.kind == "modern" {
		refuseHandshake(server)
	}
	get := func(*http.Request) *mcp.Server { return server }
	var handler http.Handler = mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{JSONResponse: s.kind == "json", Stateless: s.kind == "modern"})
	if s.kind == "sse" {
		handler = mcp.NewSSEHandler(get, nil)
	}
	s.mcp.Store(server)
	s.handler.Store(&handler)
}

func (s *site) entry() string {
	return remoteEntry(cmp.Or(map[string]string{"sse": "sse"}[s.kind], "streamable-http"), s.URL)
}

func (s *site) sessions() (n int) {
	for range s.mcp.Load().Sessions() {
		n++
	}
	return n
}

// overEach runs a test against the test server, once for each way to reach it.
// The site is nil for stdio.
func overEach(t *testing.T, kinds string, test func(t *testing.T, r *rig, s *site)) {
	t.Parallel()
	for kind := range strings.FieldsSeq(kinds) {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			if mode, ok := strings.CutPrefix(kind, "stdio"); ok {
				test(t, r.kit(stdioEntry(strings.TrimPrefix(mode, "-"))).open(), nil)
				return
			}
			s := newSite(t, kind)
			test(t, r.kit(s.entry()).open(), s)
		})
	}
}
