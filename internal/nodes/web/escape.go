package web

import (
	"strings"

	"github.com/emerald-flow/emerald/internal/templating"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// escapeAsDeclared lets the Content-Type that the author wrote decide how a text
// body is escaped, where the text alone could mislead.
func escapeAsDeclared(field string, config value.Value) nodespec.Escape {
	body := config.Get("body")
	if field != "body" || body.Kind() != value.KindString || templating.IsOneTemplate(body.Text()) {
		return ""
	}
	for name, header := range config.Get("headers").Members() {
		switch declared, text := strings.ToLower(header.Text()), strings.TrimSpace(body.Text()); {
		case !strings.EqualFold(name, "Content-Type"):
		case strings.HasPrefix(declared, "text/html"):
			return nodespec.EscapeHTML
		case strings.HasPrefix(declared, "text/") && !strings.Contains(declared, "xml") && !strings.Contains(declared, "json"):
			return nodespec.EscapeText
		case strings.Contains(declared, "ndjson"), strings.Contains(declared, "jsonl"), strings.Contains(declared, "json") && strings.HasPrefix(text, `"`):
			return nodespec.EscapeJSONText
		}
	}
	return ""
}
