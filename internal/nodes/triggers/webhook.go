package triggers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// WebhookType is the trigger that HTTP requests fire.
const WebhookType = "trigger:webhook"

// WebhookConfig is its config.
type WebhookConfig struct {
	Path    string        `json:"path" is:"required,literal" lookup:"notes" placeholder:"orders/:id" doc:"What follows /webhook/. A part such as :id becomes params.id."`
	Method  string        `json:"method" default:"POST" options:"POST,GET,PUT,PATCH,DELETE,ANY" is:"literal"`
	Respond string        `json:"respond" default:"result" options:"result=With the result,accepted=With 202 at once,summary=With a summary of the run" is:"literal"`
	Within  nodespec.Span `json:"respondWithin" default:"30s" showIf:"respond=result|summary" is:"literal,advanced" doc:"After this the answer is 202, and the run goes on."`
	Token   string        `json:"token" is:"secret" placeholder:"{{secret.hook_token}}" doc:"Callers send it as X-Emerald-Webhook-Token, as a bearer token, or as ?token=."`

	HMACSecret    string `json:"hmacSecret" label:"Signing secret" is:"secret,advanced" doc:"Callers sign the body's raw bytes with it."`
	HMACHeader    string `json:"hmacHeader" label:"Signature header" default:"X-Signature" is:"literal,advanced" doc:"Holds the signature in hex or base64, with or without a prefix such as sha256=."`
	HMACAlgorithm string `json:"hmacAlgorithm" label:"Signature hash" default:"sha256" options:"sha256,sha512,sha1" is:"literal,advanced"`

	IdempotencyKey catalog.Formula `json:"idempotencyKey" is:"advanced" placeholder:"input.body.event_id" doc:"A request with the key of a stored run gets that run's answer. Left blank, it is the Idempotency-Key header."`
}

// Request is a webhook trigger's output. Absent fields are null, but for Params.
type Request struct {
	Path, Method, RawBody            string
	Body, Headers, Query, Params     value.Value
	ContentType, RemoteIP, UserAgent string
}

var byWebhook = value.String("webhook")

// Value returns the request as data.
func (r *Request) Value() value.Value {
	members := [...]value.Member{
		member("triggered_by", byWebhook), member("body", r.Body), member("path", value.String(r.Path)),
		member("method", value.String(r.Method)), member("query", r.Query), member("headers", r.Headers),
		member("content_type", value.String(r.ContentType)), member("remote_ip", value.String(r.RemoteIP)),
		member("user_agent", value.String(r.UserAgent)), member("raw_body", value.String(r.RawBody)), member("params", r.Params),
	}
	if r.Params.IsZero() {
		return value.Object(members[:len(members)-1]...)
	}
	return value.Object(members[:]...)
}

// Segments splits a configured path. A parameter, written :id or {id}, comes back as :id.
func Segments(path string) ([]string, error) {
	if rest, ok := strings.CutPrefix(strings.TrimSpace(path), "/webhook/"); ok {
		path = rest
	}
	segments := strings.Split(strings.Trim(strings.TrimSpace(path), "/"), "/")
	for i, segment := range segments {
		if len(segment) > 2 && segment[0] == '{' && segment[len(segment)-1] == '}' {
			segment = ":" + segment[1:len(segment)-1]
			segments[i] = segment
		}
		switch {
		case segment == "" || segment == ":" || segment == "." || segment == "..":
			return nil, errors.New("must be a path such as orders or orders/:id, with no empty part")
		case strings.ContainsAny(segment, "?#{}<> \t"):
			return nil, fmt.Errorf("cannot hold a space, a query or a template, as %q does", segment)
		case segment[0] == ':' && slices.Contains(segments[:i], segment):
			return nil, fmt.Errorf("names the parameter %s twice", segment)
		}
	}
	return segments, nil
}

func webhook(publicURL func() string) *catalog.Node {
	return catalog.Define[WebhookConfig](catalog.Node{
		Spec: catalog.Spec{
			Type: WebhookType, Label: "Webhook", Icon: "webhook", Color: color, Listens: true, Sample: value.EmptyObject,
			Description: "Start when an HTTP request arrives, and answer it with the run's result.",
			Hints: []catalog.Hint{
				{Expression: "input.body", Label: "The body: JSON, a form, text or a file"}, {Expression: "input.query", Label: "The query"},
				{Expression: "input.headers", Label: "The headers"}, {Expression: "input.params", Label: "The path's parameters"},
				{Expression: "input.raw_body", Label: "The body as it was sent"}, {Expression: "input.remote_ip", Label: "The caller's address"},
			},
		},
		Validate: func(_ context.Context, config value.Value) []catalog.Problem {
			if _, err := Segments(config.Get("path").Text()); err != nil {
				return []catalog.Problem{{Field: "path", Message: err.Error()}}
			}
			return nil
		},
		Lookup: func(_ context.Context, _ string, config value.Value) ([]nodespec.Option, error) {
			segments, err := Segments(config.Get("path").Text())
			address := publicURL() + "/webhook/" + strings.Join(segments, "/")
			return []nodespec.Option{{Value: address, Label: address}}, err
		},
		Fire: func(config, body value.Value) (value.Value, error) {
			segments, err := Segments(config.Get("path").Text())
			request := Request{
				Path: "/webhook/" + strings.Join(segments, "/"), Method: config.Get("method").Text(), ContentType: "application/json",
				Body: cmp.Or(body, value.EmptyObject), Headers: value.EmptyObject, Query: value.EmptyObject,
			}
			request.RawBody = request.Body.JSON()
			return request.Value(), err
		},
	}, nil)
}
