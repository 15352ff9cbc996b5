package flow

import (
	"cmp"
	"context"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

type returnConfig struct {
	Value   value.Value       `json:"value" escape:"json" is:"takesNull" doc:"The run's result. Left out or empty, it is the node's input; write null for none."`
	Status  int               `json:"status" min:"200" max:"599" placeholder:"200" is:"advanced" doc:"The HTTP status of a webhook's reply."`
	Headers map[string]string `json:"headers" escape:"header" is:"advanced" doc:"With a Content-Type other than JSON, a string is sent as it is."`
}

func returnNode() *catalog.Node {
	returned := value.String("returned")
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:return", Label: "Return", Icon: "corner-down-left", Color: flowColor, MenuPath: []string{"Flow"},
			Description: "Set the run's result and answer whoever is waiting. The first one reached counts, and the run goes on.",
			Hints:       []catalog.Hint{{Expression: "input.value", Label: "The result"}},
		},
		Returns: true,
		Escape:  escapeMarkup,
		Examples: []catalog.Example{{
			Title: "An object", Config: `{"value":{"id":"{{input.id}}"}}`,
			Input: `{"id":9007199254740993}`, Output: `{"status":"returned","value":{"id":9007199254740993}}`,
		}, {
			Title: "No result", Config: `{"value":null,"status":204}`, Input: `{"id":1}`, Output: `{"status":"returned","value":null}`,
		}, {
			Title: "A page", Config: `{"value":"<p>Hello {{name}}</p>","headers":{"Content-Type":"text/html"}}`,
			Input: `{"name":"<b>"}`, Output: `{"status":"returned","value":"<p>Hello &lt;b&gt;</p>"}`,
		}},
	}, func(_ context.Context, call *catalog.Call, c returnConfig) (catalog.Outcome, error) {
		result := cmp.Or(c.Value, call.Input)
		return catalog.Outcome{
			Output: value.Object(member("status", returned), member("value", result)),
			Reply:  &catalog.Reply{Value: result, Status: c.Status, Headers: c.Headers},
		}, nil
	})
}

// escapeMarkup keeps data as text in a reply that the author declares to be HTML or XML.
func escapeMarkup(field string, config value.Value) nodespec.Escape {
	for name, header := range config.Get("headers").Members() {
		mediaType := strings.ToLower(header.Text())
		if field == "value" && strings.EqualFold(name, "Content-Type") && (strings.Contains(mediaType, "html") || strings.Contains(mediaType, "xml")) {
			return nodespec.EscapeHTML
		}
	}
	return ""
}
