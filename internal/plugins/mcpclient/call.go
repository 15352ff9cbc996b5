package mcpclient

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// result is a tool's answer, with its binary parts stored as files.
type result struct {
	text                string
	content, structured value.Value
	onlyText            bool
}

func (c *session) Execute(ctx context.Context, node string, call *catalog.Call) (value.Value, error) {
	r, err := c.run(ctx, node, call, value.EmptyObject)
	if err != nil {
		return value.Value{}, err
	}
	return value.Object(
		value.Member{Name: "text", Value: value.String(r.text)},
		value.Member{Name: "content", Value: r.content},
		value.Member{Name: "structured", Value: r.structured},
	), nil
}

// CallTool says each thing once, since a model's reading is paid for.
func (c *session) CallTool(ctx context.Context, node string, call *catalog.Call, args value.Value) (value.Value, error) {
	r, err := c.run(ctx, node, call, args)
	if err != nil {
		return value.Value{}, err
	}
	content := value.Member{Name: "content", Value: r.content}
	if r.structured.Kind() == value.KindNull {
		if r.onlyText {
			return value.String(r.text), nil
		}
		return value.Object(content), nil
	}
	if parsed, _ := value.Parse([]byte(r.text)); r.onlyText && (r.text == "" || value.Equal(parsed, r.structured)) {
		return r.structured, nil
	}
	return value.Object(content, value.Member{Name: "structured", Value: r.structured}), nil
}

func (c *session) run(ctx context.Context, node string, call *catalog.Call, args value.Value) (result, error) {
	t, err := c.tool(node)
	if err != nil {
		return result{}, err
	}
	answer, err := c.call(ctx, t.name, t.arguments(call.Config.Value(), args))
	if err != nil {
		return result{}, err
	}
	r := result{structured: answer.Get("structuredContent"), onlyText: true}
	parts := answer.Get("content").List()
	var texts []string
	for _, part := range parts {
		if text := cmp.Or(part.Get("text"), part.Get("resource").Get("text")); !text.IsZero() {
			texts = append(texts, text.Text())
		}
		r.onlyText = r.onlyText && part.Get("type").Text() == "text"
	}
	r.text = strings.Join(texts, "\n")
	if answer.Get("isError").IsTrue() {
		return r, driver.Refusal(c.log.Clip(cmp.Or(r.text, r.structured.Text(), "the tool failed, and did not say why")))
	}
	for i, part := range parts {
		if parts[i], err = storeBytes(call, part, i); err != nil {
			return r, catalog.Permanent(fmt.Errorf("store part %d of the tool's result: %w", i+1, err))
		}
	}
	r.content = value.Array(parts...)
	return r, nil
}

// arguments lays the author's config over a model's arguments. A key in the
// config is the author's even if it is blank, so data cannot hand it to the model.
func (t *tool) arguments(config, args value.Value) value.Value {
	return without(value.Merge(args, config), func(key string) bool {
		v := config.Get(key)
		if v.IsZero() || v.JSON() != `""` && v.Kind() != value.KindNull {
			return false
		}
		i := slices.IndexFunc(t.fields, func(f nodespec.Field) bool { return f.Name == key })
		return i >= 0 && t.isBlank(&t.fields[i], v)
	})
}

// isBlank reports whether a null or an empty string stands for a field left
// empty, as it does where the parameter cannot have that value.
func (t *tool) isBlank(field *nodespec.Field, v value.Value) bool {
	schema, nullable := simplify(t.schema, t.parameters.Get("properties").Get(field.Name))
	if typeOf(schema) == nodespec.JSON && field.Options == nil {
		return false
	}
	if v.Kind() == value.KindNull {
		return !nullable
	}
	return field.Type == nodespec.JSON || field.Check(v.JSON()) != nil
}

func (c *session) call(ctx context.Context, name string, arguments value.Value) (value.Value, error) {
	recorded, x := withExchange(ctx)
	_, err := c.client.CallTool(recorded, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments.JSON())})
	response, sent := x.finish()
	if ctx.Err() != nil {
		return value.Value{}, ctx.Err()
	}
	// A remote server that has dropped one call keeps its session, which others may be using.
	if (!sent || response == nil && c.process != nil) && c.lost(ctx) {
		if !sent {
			return value.Value{}, fmt.Errorf("%w: %w", driver.ErrNotSent, c.err)
		}
		return value.Value{}, c.err
	}
	// The SDK may fail to decode a result that is good JSON, such as one with a new kind of content.
	answer, unreadable := resultOf(response)
	switch {
	case response == nil || answer.Get("resultType").Text() == "input_required":
		return value.Value{}, errors.New("the server gave no result: " + c.explain(cmp.Or(err, errNoResponse)))
	case unreadable != nil:
		return value.Value{}, errors.New(c.explain(unreadable))
	}
	return answer, nil
}

// lost finds out whether a failure was the session's, and if so sees it ended.
func (c *session) lost(ctx context.Context) bool {
	verdict := make(chan error, 1)
	go func() { verdict <- c.probe() }()
	select {
	case err := <-verdict:
		if err == nil {
			return false
		}
		if c.process == nil || !errors.Is(err, mcp.ErrConnectionClosed) {
			c.end(err)
		}
	case <-ctx.Done():
		return false
	}
	<-c.done
	return true
}

// storeBytes replaces the base64 in a part with a file.
func storeBytes(call *catalog.Call, part value.Value, index int) (value.Value, error) {
	holder, key := part, "data"
	switch part.Get("type").Text() {
	case "image", "audio":
	case "resource":
		holder, key = part.Get("resource"), "blob"
	default:
		return part, nil
	}
	if holder.Get(key).IsZero() {
		return part, nil
	}
	mediaType := cmp.Or(holder.Get("mimeType").Text(), "application/octet-stream")
	content := base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(holder.Get(key).Text(), "=\r\n")))
	file, err := call.Files().Save(fileName(holder.Get("uri").Text(), mediaType, index), mediaType, content)
	if err != nil {
		return part, err
	}
	holder = without(holder, func(name string) bool { return name == key }).With(value.Member{Name: "file", Value: file.Value()})
	if key == "blob" {
		return part.With(value.Member{Name: "resource", Value: holder}), nil
	}
	return holder, nil
}

func fileName(uri, mediaType string, index int) string {
	if address, err := url.Parse(uri); err == nil && strings.Trim(address.Path, "/.") != "" {
		return path.Base(address.Path)
	}
	name := fmt.Sprint("part-", index+1)
	if extensions, _ := mime.ExtensionsByType(mediaType); len(extensions) > 0 {
		if usual := "." + path.Base(mediaType); slices.Contains(extensions, usual) {
			return name + usual
		}
		return name + extensions[0]
	}
	return name
}
