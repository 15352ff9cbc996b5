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
	headers := config.Get("headers")
	if strings.HasPrefix(strings.TrimSpace(body.Text()), `"`) && strings.Contains(strings.ToLower(headers.JSON()), `"content-type":"application/json`) {
		return nodespec.EscapeJSONText // a lone string, which the text alone would not show to be JSON
	}
	return templating.DeclaredEscape(headers, body)
}
