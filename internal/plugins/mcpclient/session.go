// Package mcpclient is the runtime for MCP servers. One session, shared by all
// runs, offers each of a server's tools as an action node and a tool node.
package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/proc"
)

// Transport is how a server is reached.
type Transport string

// The transports.
const (
	Stdio          Transport = "stdio"
	StreamableHTTP Transport = "streamable-http"
	SSE            Transport = "sse"
)

const (
	// maxMessage bounds what a server may send in one answer.
	maxMessage = 64 << 20
	// probeTime is how long a server has to show that it still answers.
	probeTime = 5 * time.Second
	// stopTime is how long each polite step of ending a session may take.
	stopTime = time.Second
	// handshakeVersion is the last version of MCP that begins with initialize. It
	// is tried first, since many servers exit or hang on any other first request.
	handshakeVersion = "2025-11-25"
	// codeRejected is the SDK's own, for a request that HTTP did not deliver.
	codeRejected = -32005
)

// Server says how to reach one MCP server.
type Server struct {
	Plugin, Name string
	Transport    Transport

	// Command prepares each launch of a stdio server.
	Command func() (proc.Command, error)

	// URL comes from ParseURL. Header goes to its origin alone. HTTP may be nil.
	URL    *url.URL
	Header http.Header
	HTTP   *http.Client
}

// session implements driver.Instance.
type session struct {
	server  *Server
	log     *driver.Log
	client  *mcp.ClientSession
	process *process // nil for a remote server

	life    context.Context // ends every request
	end     context.CancelCauseFunc
	stop    func()
	done    chan struct{}
	err     error // set before done closes
	tools   atomic.Pointer[toolList]
	stale   chan struct{}
	changed chan struct{}
}

var errClosed = errors.New("the session was closed")

// Connect opens a session and lists the server's tools.
func (s *Server) Connect(ctx context.Context, log *driver.Log) (driver.Instance, error) {
	opened, refused, err := s.open(ctx, log, handshakeVersion)
	if refused {
		if opened, _, err := s.open(ctx, log, ""); err == nil {
			return opened, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// open reports whether it failed because the server refused the handshake.
func (s *Server) open(ctx context.Context, log *driver.Log, version string) (_ *session, refused bool, err error) {
	c := &session{server: s, log: log, done: make(chan struct{}), stale: make(chan struct{}, 1), changed: make(chan struct{}, 1)}
	// Event streams last as long as the context that opened them.
	c.life, c.end = context.WithCancelCause(context.Background())
	c.stop = sync.OnceFunc(c.shutDown)
	keep := context.AfterFunc(ctx, func() { c.end(context.Cause(ctx)) })
	transport, err := c.transport()
	if err != nil {
		c.end(err)
		return nil, false, err
	}
	if c.client, err = c.newClient().Connect(c.life, transport, &mcp.ClientSessionOptions{ProtocolVersion: version}); err == nil {
		err = c.listTools(ctx)
	} else if answer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		refused = answer.Code != codeRejected
	}
	if !keep() {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, refused, c.finish(fmt.Errorf("connect: %w", err))
	}
	go c.followToolList()
	go func() {
		defer close(c.done)
		c.err = c.finish(fmt.Errorf("the connection ended: %w", cmp.Or(c.awaitEnd(), errClosed)))
	}()
	return c, false, nil
}

func (c *session) transport() (mcp.Transport, error) {
	if c.server.Transport == Stdio {
		command, err := c.server.Command()
		if err == nil {
			c.process, err = startProcess(command, c.log)
		}
		return recordingTransport{c.process}, err
	}
	client, endpoint := c.httpClient(), c.server.URL.String()
	if c.server.Transport == SSE {
		return recordingTransport{&mcp.SSEClientTransport{Endpoint: endpoint, HTTPClient: client, MaxEventSize: maxMessage}}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: client, MaxEventSize: maxMessage}, nil
}

// newClient offers the server nothing: no roots, no sampling and no questions to a user.
func (c *session) newClient() *mcp.Client {
	client := mcp.NewClient(&mcp.Implementation{Name: "emerald", Version: "1"}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { nudge(c.stale) },
	})
	// A list from the SDK's cache would come without its exact text.
	client.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok {
				list.TTLMs = 0
			}
			return result, err
		}
	})
	return client
}

func (c *session) awaitEnd() error {
	ended := make(chan error, 1)
	go func() { ended <- c.client.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-c.life.Done():
		return context.Cause(c.life)
	}
}

// finish ends the session and says why it ended. A process that has exited says that best.
func (c *session) finish(err error) error {
	c.stop()
	message := c.explain(err)
	if c.process != nil && c.process.exited.Load() {
		message = fmt.Sprintf("the server's process ended (%s)", c.process.Ending())
	}
	if tail := c.log.Tail(); tail != "" {
		message += "\nstderr:\n" + tail
	}
	return errors.New(message)
}

// explain keeps a request's path and query, which may hold a key, out of a message.
func (c *session) explain(err error) string {
	message := err.Error()
	if c.server.URL != nil {
		message = strings.ReplaceAll(message, c.server.URL.String(), origin(c.server.URL))
	}
	return c.log.Clip(message)
}

func (c *session) shutDown() {
	force := time.AfterFunc(stopTime, func() { c.end(errClosed) })
	defer force.Stop()
	defer c.end(errClosed)
	if c.process != nil {
		c.process.stop()
	}
	if c.client != nil {
		_ = c.client.Close() // the server may be gone already
	}
}

func (c *session) Stop() {
	c.stop()
	<-c.done
}

func (c *session) Done() <-chan struct{}    { return c.done }
func (c *session) Changed() <-chan struct{} { return c.changed }
func (c *session) Outdated() bool           { return false }

func (c *session) Err() error {
	<-c.done
	return c.err
}

// Stuck trusts a server that still answers: it has been told to drop the call.
func (c *session) Stuck(timedOut bool) bool { return timedOut && c.probe() != nil }

// probe asks for the tools, which unlike a ping works in every version of MCP.
func (c *session) probe() error {
	ctx, cancel := context.WithTimeout(c.life, probeTime)
	defer cancel()
	_, err := c.client.ListTools(ctx, nil)
	return err
}

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
