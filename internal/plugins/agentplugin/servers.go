package agentplugin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"

	"golang.org/x/net/http/httpguts"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/plugins/mcpclient"
	"github.com/emerald-flow/emerald/internal/value"
)

// installation is a package whose manifest is valid.
type installation struct {
	name string
	root folder
	Options
}

func readServers(in installation) (parts []driver.Part, notes []string) {
	entries, err := readServerList(in.root)
	if err != nil {
		return nil, []string{fmt.Sprintf("no MCP server is loaded: %v", err)}
	}
	for name, entry := range entries.Members() {
		var c checker
		server := &mcpclient.Server{Plugin: in.name, Name: name, Transport: mcpclient.Transport(entry.Get("type").Text())}
		switch {
		case name == "":
			c.fault("it needs a name")
		case entry.Kind() != value.KindObject:
			c.expect("it", entry, value.KindObject)
		case server.Transport == mcpclient.Stdio:
			server.Command = readStdio(&c, in, entry).command
		case server.Transport == mcpclient.StreamableHTTP || server.Transport == mcpclient.SSE:
			server.HTTP = in.HTTP
			server.URL, server.Header = readRemote(&c, entry)
		default:
			c.fault(`its type must be "stdio", "streamable-http" or "sse", not %s`, entry.Get("type"))
		}
		if c.faults != nil {
			notes = append(notes, fmt.Sprintf("mcp.json: the server %q is skipped: %v", name, c.faults))
			continue
		}
		parts = append(parts, driver.Part{
			Server: name, Transport: string(server.Transport),
			Start: func(ctx context.Context, env *driver.Env) (driver.Instance, error) {
				return server.Connect(ctx, env.Log)
			},
		})
	}
	return parts, notes
}

func readServerList(root folder) (value.Value, error) {
	path := root.join("mcp.json")
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return value.Value{}, nil
	}
	if _, err := root.resolve(path); err != nil {
		return value.Value{}, fmt.Errorf("mcp.json: %w", err)
	}
	document, err := driver.ReadManifest(path)
	if err != nil {
		return value.Value{}, err
	}
	var c checker
	c.closed("mcp.json", document, "$schema", "mcpServers")
	if document.Get("$schema").Text() != mcpSchema {
		c.fault("mcp.json must have the $schema %q, not %s", mcpSchema, document.Get("$schema"))
	}
	entries := document.Get("mcpServers")
	if entries.Kind() != value.KindObject {
		c.fault("mcp.json must have an object mcpServers")
	}
	if c.faults != nil {
		return value.Value{}, c.faults
	}
	return entries, nil
}

func readRemote(c *checker, entry value.Value) (*url.URL, http.Header) {
	c.closed("it", entry, "type", "url", "headers")
	address, err := mcpclient.ParseURL(c.text("url", entry.Get("url")))
	if err != nil {
		c.fault("%v", err)
	}
	c.textMap("headers", entry.Get("headers"))
	header := http.Header{}
	for name, text := range entry.Get("headers").Members() {
		switch {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(text.Text()):
			c.fault("the header %q has a name or a value that HTTP does not allow", name)
		case header.Values(name) != nil:
			c.fault("the header %q is given twice", name)
		}
		header.Set(name, text.Text())
	}
	return address, header
}
