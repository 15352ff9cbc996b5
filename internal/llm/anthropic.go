package llm

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/value"
)

// anthropicMaxTokens is sent when a node sets no limit, since the API needs one.
const anthropicMaxTokens = 8192

// anthropicAPI is the Messages API.
type anthropicAPI struct {
	Provider
	http *http.Client
}

func (api anthropicAPI) send(ctx context.Context, method, path string, options ...option.RequestOption) (res *http.Response, err error) {
	// NewClient would add keys and addresses from ANTHROPIC_* variables and the user's profile.
	client := anthropic.Client{Options: []option.RequestOption{
		option.WithHTTPClient(api.http), option.WithBaseURL(api.BaseURL + "/"), option.WithAPIKey(api.APIKey), option.WithoutOpenTelemetry(),
	}}
	err = client.Execute(ctx, method, path, nil, &res, options...)
	return res, err
}

func (api anthropicAPI) ask(ctx context.Context, body []byte, retries int) (*http.Response, error) {
	return api.send(ctx, http.MethodPost, "v1/messages", option.WithRequestBody("application/json", body), option.WithMaxRetries(retries))
}

func (api anthropicAPI) listModels(ctx context.Context) (*http.Response, error) {
	return api.send(ctx, http.MethodGet, "v1/models", option.WithQuery("limit", "1000"), option.WithMaxRetries(0))
}

func (api anthropicAPI) newReader(stream func(string)) reader {
	return &anthropicReader{stream: stream, byIndex: map[int64]*block{}}
}

func (api anthropicAPI) encode(req *Request, origin string) value.Value {
	// The results of a turn's calls, and any text after them, make one user message.
	var messages, blocks []value.Value
	for i := range req.Messages {
		m := &req.Messages[i]
		blocks = append(blocks, anthropicBlocks(m, origin)...)
		if i+1 == len(req.Messages) || (req.Messages[i+1].Role == Assistant) != (m.Role == Assistant) {
			role := User
			if m.Role == Assistant {
				role = Assistant
			}
			messages, blocks = append(messages, value.Object(text("role", string(role)), member("content", value.Array(blocks...)))), nil
		}
	}
	fixed := []value.Member{member("messages", value.Array(messages...))}
	if req.MaxTokens > 0 {
		fixed = append(fixed, member("max_tokens", value.Int(req.MaxTokens)))
	}
	if req.System != "" {
		fixed = append(fixed, text("system", req.System))
	}
	tools := make([]value.Value, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = value.Object(text("name", tool.Name), text("description", tool.Description), member("input_schema", toolspec.Portable(tool.Parameters, false)))
	}
	if len(tools) > 0 {
		fixed = append(fixed, member("tools", value.Array(tools...)))
	}
	return requestBody([]value.Member{member("stream", value.True), member("max_tokens", value.Int(anthropicMaxTokens))}, req, fixed)
}

func anthropicBlocks(m *Message, origin string) (blocks []value.Value) {
	if m.Origin == origin {
		return m.Native.List()
	} else if m.Role == Result {
		return []value.Value{value.Object(text("type", "tool_result"), text("tool_use_id", anthropicID(m.CallID)),
			text("content", m.Text), member("is_error", value.Bool(m.Failed)))}
	}
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, value.Object(text("type", "text"), text("text", m.Text)))
	}
	for _, call := range m.Calls {
		blocks = append(blocks, toolUse(call))
	}
	return blocks
}

var notForID = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// anthropicID makes the id of another provider's call acceptable.
func anthropicID(id string) string { return notForID.ReplaceAllString(id, "_") }

func toolUse(call Call) value.Value {
	name, input := call.echo()
	return value.Object(text("type", "tool_use"), text("id", anthropicID(call.ID)), text("name", name), member("input", input))
}

type anthropicReader struct {
	stream      func(string)
	blocks      []*block
	byIndex     map[int64]*block
	usage       value.Builder
	stop        string
	size, calls int
}

type block struct {
	pieces
	input strings.Builder
}

func (r *anthropicReader) oversized() bool { return r.size > maxAnswerBytes || r.calls > maxCalls }

func (r *anthropicReader) whole(body value.Value) {
	for i, content := range body.Get("content").Elements() {
		r.begin(int64(i), content)
	}
	r.count(body.Get("usage"))
	r.stop = body.Get("stop_reason").Text()
}

func (r *anthropicReader) event(event value.Value) (last bool) {
	delta := event.Get("delta")
	switch event.Get("type").Text() {
	case "message_start":
		r.count(event.Get("message").Get("usage"))
	case "content_block_start":
		r.begin(count(event.Get("index")), event.Get("content_block"))
	case "content_block_delta":
		if b := r.byIndex[count(event.Get("index"))]; b != nil {
			r.extend(b, delta)
		}
	case "message_delta":
		r.count(event.Get("usage"))
		r.stop = cmp.Or(delta.Get("stop_reason").Text(), r.stop)
	case "message_stop":
		return true
	}
	return false
}

// count takes in running totals, of which the latest hold.
func (r *anthropicReader) count(usage value.Value) {
	for name, n := range usage.Members() {
		if n.Kind() == value.KindNumber {
			r.usage.Set(name, n)
		}
	}
}

func (r *anthropicReader) begin(index int64, content value.Value) {
	b := &block{}
	for name, v := range content.Members() {
		b.Set(name, v)
	}
	r.blocks, r.byIndex[index], r.size = append(r.blocks, b), b, r.size+len(content.JSON())
	switch content.Get("type").Text() {
	case "tool_use":
		r.calls++
	case "text":
		r.stream(content.Get("text").Text())
	}
}

func (r *anthropicReader) extend(b *block, delta value.Value) {
	for name, v := range delta.Members() {
		switch fragment := v.Text(); name {
		case "text":
			r.stream(fragment)
			fallthrough
		case "thinking", "signature":
			b.grow(name, fragment)
			r.size += len(fragment)
		case "partial_json":
			b.input.WriteString(fragment)
			r.size += len(fragment)
		}
	}
}

func (r *anthropicReader) answer() (Answer, bool) {
	a := Answer{CutOff: r.stop == "max_tokens" || r.stop == "model_context_window_exceeded"}
	if r.stop == "refusal" {
		a.Refusal = "the provider stopped the answer"
	}
	var said, thought strings.Builder
	var native []value.Value
	for _, b := range r.blocks {
		content := b.value()
		switch content.Get("type").Text() {
		case "text":
			said.WriteString(content.Get("text").Text())
			if strings.TrimSpace(content.Get("text").Text()) == "" {
				continue // the API writes such blocks, and refuses them
			}
		case "thinking":
			thought.WriteString(content.Get("thinking").Text())
		case "tool_use":
			call := a.addCall(content.Get("id").Text(), content.Get("name").Text(), cmp.Or(b.input.String(), content.Get("input").Text()))
			content = value.Merge(content, toolUse(call))
		}
		native = append(native, content)
	}
	a.Text, a.Reasoning, a.Native = said.String(), thought.String(), value.Array(native...)
	for _, name := range []string{"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"} {
		a.Usage.Prompt += count(r.usage.Get(name))
	}
	a.Usage.Completion = count(r.usage.Get("output_tokens"))
	a.Usage.Total = a.Usage.Prompt + a.Usage.Completion
	return a, r.stop != ""
}
