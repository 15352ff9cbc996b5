package flow

import (
	"cmp"
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/templating"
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
		Escape:  escapeAsDeclared,
		Examples: []catalog.Example{{
			Title: "An object", Config: `{"value":{"id":"{{input.id}}"}}`,
			Input: `{"id":9007199254740993}`, Output: `{"status":"returned","value":{"id":9007199254740993}}`,
		}, {
			Title: "No result", Config: `{"value":null,"status":204}`, Input: `{"id":1}`, Output: `{"status":"returned","value":null}`,
		}, {
			Title: "A page", Config: `{"value":"<p>Hello {{name}}</p>","headers":{"Content-Type":"text/html"}}`,
			Input: `{"name":"<b>"}`, Output: `{"status":"returned","value":"<p>Hello &lt;b&gt;</p>"}`,
		}, {
			Title: "XML", Config: `{"value":"<?xml version='1.0'?><Say>{{name}}</Say>","headers":{"Content-Type":"text/xml"}}`,
			Input: `{"name":"A&B"}`, Output: `{"status":"returned","value":"<?xml version='1.0'?><Say>A&amp;B</Say>"}`,
		}},
	}, func(_ context.Context, call *catalog.Call, c returnConfig) (catalog.Outcome, error) {
		result := cmp.Or(c.Value, call.Input)
		return catalog.Outcome{
			Output: value.Object(member("status", returned), member("value", result)),
			Reply:  &catalog.Reply{Value: result, Status: c.Status, Headers: c.Headers},
		}, nil
	})
}

func escapeAsDeclared(field string, config value.Value) nodespec.Escape {
	if field != "value" {
		return ""
	}
	return templating.DeclaredEscape(config.Get("headers"), config.Get("value"))
}
