package llm

import (
	"context"
	"net/http"

	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// openAIAPI is Chat Completions, which most other servers speak too.
type openAIAPI struct {
	Provider
	http *http.Client
}

func (api openAIAPI) send(ctx context.Context, method, path string, options ...option.RequestOption) (res *http.Response, err error) {
	// NewClient would add keys and addresses from OPENAI_* variables.
	client := openai.Client{Options: []option.RequestOption{
		option.WithHTTPClient(api.http), option.WithBaseURL(api.BaseURL + "/"), option.WithAPIKey(api.APIKey),
	}}
	err = client.Execute(ctx, method, path, nil, &res, options...)
	return res, err
}

func (api openAIAPI) ask(ctx context.Context, body []byte, retries int) (*http.Response, error) {
	return api.send(ctx, http.MethodPost, "chat/completions", option.WithRequestBody("application/json", body), option.WithMaxRetries(retries))
}

func (api openAIAPI) listModels(ctx context.Context) (*http.Response, error) {
	return api.send(ctx, http.MethodGet, "models", option.WithMaxRetries(0))
}

func (api openAIAPI) newReader(stream func(string)) reader { return &openAIReader{stream: stream} }

func (api openAIAPI) encode(req *Request, origin string) value.Value {
	messages := make([]value.Value, 0, len(req.Messages)+1)
	if req.System != "" {
		messages = append(messages, value.Object(text("role", "system"), text("content", req.System)))
	}
	for i := range req.Messages {
		messages = append(messages, openAIMessage(&req.Messages[i], origin))
	}
	defaults := []value.Member{member("stream", value.True)}
	if req.Parameters.Get("stream").JSON() != "false" {
		defaults = append(defaults, member("stream_options", value.Trusted(`{"include_usage":true}`)))
	}
	fixed := []value.Member{member("messages", value.Array(messages...))}
	// OpenAI's newer models refuse the old name, and other servers ignore the new one.
	if req.MaxTokens > 0 && api.Type == typeOpenAI {
		fixed = append(fixed, member("max_completion_tokens", value.Int(req.MaxTokens)))
	} else if req.MaxTokens > 0 {
		fixed = append(fixed, member("max_tokens", value.Int(req.MaxTokens)))
	}
	plain := api.Type != typeOpenAI
	tools := make([]value.Value, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = value.Object(text("type", "function"), member("function", value.Object(
			text("name", tool.Name), text("description", tool.Description), member("parameters", toolspec.Portable(tool.Parameters, plain)),
		)))
	}
	if len(tools) > 0 {
		fixed = append(fixed, member("tools", value.Array(tools...)))
	} else if req.Schema.Get("type").Text() == "object" && api.Type != typeCustom {
		// A format would keep some servers from calling tools, and an unknown server may refuse it.
		defaults = append(defaults, member("response_format", value.Object(text("type", "json_schema"),
			member("json_schema", value.Object(text("name", "answer"), member("schema", toolspec.Portable(req.Schema, plain)))))))
	}
	return requestBody(defaults, req, fixed)
}

func openAIMessage(m *Message, origin string) value.Value {
	switch {
	case m.Role == Result:
		return value.Object(text("role", "tool"), text("tool_call_id", m.CallID), text("content", m.Text))
	case m.Origin == origin:
		return m.Native
	case len(m.Calls) == 0:
		return value.Object(text("role", string(m.Role)), text("content", m.Text))
	}
	calls := make([]value.Value, len(m.Calls))
	for i, call := range m.Calls {
		calls[i] = call.OpenAI()
	}
	return value.Object(text("role", "assistant"), text("content", m.Text), member("tool_calls", value.Array(calls...)))
}

// OpenAI returns the call as Chat Completions writes one.
func (c Call) OpenAI() value.Value {
	name, arguments := c.echo()
	return value.Object(text("id", c.ID), text("type", "function"),
		member("function", value.Object(text("name", name), text("arguments", arguments.JSON()))))
}
