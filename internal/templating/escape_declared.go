package templating

import (
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// DeclaredEscape returns the context that the author's Content-Type gives a text
// body, or "" if the text itself should decide.
func DeclaredEscape(headers, body value.Value) nodespec.Escape {
	for name, header := range headers.Members() {
		switch declared := strings.ToLower(header.Text()); {
		case !strings.EqualFold(name, "Content-Type") || body.Kind() != value.KindString:
		case strings.Contains(declared, "html"):
			return nodespec.EscapeHTML
		case strings.Contains(declared, "xml"):
			return nodespec.EscapeXML
		case strings.Contains(declared, "ndjson"), strings.Contains(declared, "jsonl"):
			return nodespec.EscapeJSONText
		case strings.HasPrefix(declared, "text/") && !strings.Contains(declared, "json"):
			return nodespec.EscapeText
		}
	}
	return ""
}
