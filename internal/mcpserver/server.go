// Package mcpserver translates MCP into workspace operations.
package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// patience is under the 60 s after which clients commonly give up on a call.
const patience = 50 * time.Second

// Server answers MCP over Streamable HTTP. It keeps no sessions, so a restart loses none.
type Server struct {
	Workspace       *workspace.Workspace
	Version         string
	MaxRequestBytes int64
	// Explain turns an error into what a caller may know.
	Explain func(error) string
}

// mayEdit is the one check for the tools that read and write pipelines and runs.
func mayEdit(user auth.User) bool { return user.Role == "admin" || user.Role == "editor" }

// Serve answers one request of a user whose token has been checked.
func (s *Server) Serve(w http.ResponseWriter, req *http.Request, user auth.User) {
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.serverFor(user) }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: s.MaxRequestBytes, PropagateRequestCancellation: true,
		// It would refuse a proxy on this machine, and a page that rebinds a name has no token.
		DisableLocalhostProtection: true,
	}).ServeHTTP(w, req)
}

type tool struct {
	name, title, description string
	parameters               value.Value
	readOnly                 bool
	call                     func(ctx context.Context, args value.Value) (value.Value, error)
}

func (s *Server) serverFor(user auth.User) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "emerald", Title: "Emerald", Version: s.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	tools := s.editorTools()
	editing := len(tools)
	for _, offered := range s.Workspace.OfferedTools() {
		tools = append(tools, s.pipelineTool(offered))
	}
	names := make([]string, len(tools))
	for i := range tools {
		names[i] = tools[i].name
	}
	// All tools are named first, so that a pipeline has the same name for every user.
	for i, name := range toolspec.Names(names) {
		if t := tools[i]; i >= editing || mayEdit(user) {
			server.AddTool(&mcp.Tool{
				Name: name, Title: t.title, Description: t.description, InputSchema: json.RawMessage(t.parameters.JSON()),
				Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.readOnly},
			}, s.handler(t))
		}
	}
	return server
}

func (s *Server) handler(t tool) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result, err := t.run(ctx, req.Params.Arguments)
		if told, ok := errors.AsType[failure](err); ok {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: string(told)}}}, nil
		} else if err != nil {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: s.Explain(err)}}}, nil
		}
		return &mcp.CallToolResult{
			Content: []mcp.Content{&mcp.TextContent{Text: result.Text()}}, StructuredContent: json.RawMessage(result.AsObject().JSON()),
		}, nil
	}
}

// failure is an error that is written for the caller.
type failure string

func (f failure) Error() string { return string(f) }

func (t tool) run(ctx context.Context, sent json.RawMessage) (args value.Value, err error) {
	if args = value.EmptyObject; len(sent) > 0 && string(sent) != "null" {
		args, err = value.Parse(sent)
	}
	if err == nil {
		err = toolspec.CheckArguments(t.parameters, args)
	}
	if err != nil {
		return args, failure(err.Error())
	}
	return t.call(ctx, args)
}

func (s *Server) pipelineTool(offered workspace.OfferedTool) tool {
	return tool{
		name: offered.Name, title: offered.Title, description: offered.Description, parameters: offered.Parameters,
		call: func(ctx context.Context, args value.Value) (value.Value, error) {
			run, returned, err := s.run(ctx, offered.Pipeline, workspace.RunRequest{Trigger: offered.Trigger, Input: args, Await: engine.AwaitResult}, false)
			switch {
			case err != nil:
				return value.Value{}, err
			case returned:
				return run.Result, nil
			case run.Status.Ended() && run.Status != journal.Completed:
				return value.Value{}, failure(fmt.Sprintf("the run %s %s: %s", run.ID, run.Status, *cmp.Or(run.Error, new("it has no result"))))
			case run.Status == journal.Completed:
				return value.Object(text("run_id", run.ID), text("status", string(run.Status)), value.Member{Name: "result", Value: run.Result}), nil
			}
			return value.Object(text("run_id", run.ID), text("status", string(run.Status)),
				text("note", "The run goes on. Do not start it again.")), nil
		},
	}
}

// run starts a run and waits a while. It answers from the history, where even a secret that
// a return node names is masked, since the caller is a model.
func (s *Server) run(ctx context.Context, id string, req workspace.RunRequest, withData bool) (run workspace.Run, returned bool, err error) {
	ticket, err := s.Workspace.StartRun(ctx, id, req)
	if err != nil {
		return run, false, err
	}
	reply := ticket.Wait(ctx, patience)
	run, err = s.Workspace.Run(ctx, ticket.Run.ID.String(), withData)
	return run, reply != nil && !reply.Result.IsZero(), err
}

func text(name, s string) value.Member { return value.Member{Name: name, Value: value.String(s)} }
