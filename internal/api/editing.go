package api

import (
	"context"
	"net/http"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/original"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/templating"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// SentDocument carries a document to the server.
type SentDocument struct {
	Document document `json:"document"`
}

// WithDocument carries one back.
type WithDocument struct {
	Document *pipeline.Document `json:"document"`
}

// ParsedDocument is a document that was read from text.
type ParsedDocument struct {
	Document *pipeline.Document `json:"document"`
	Problems []pipeline.Problem `json:"problems,omitempty" doc:"For an export of the original Emerald, what differs here"`
}

// DocumentText is a document as YAML or JSON.
type DocumentText struct {
	Text string `json:"text"`
}

// Verdict lists a document's problems.
type Verdict struct {
	Problems []pipeline.Problem `json:"problems"`
}

// LookupRequest names a field of a node as it is being edited.
type LookupRequest struct {
	Type   string      `json:"type"`
	Field  string      `json:"field"`
	Config value.Value `json:"config"`
}

// PreviewRequest is a field's value as it is being typed.
type PreviewRequest struct {
	Document document    `json:"document"`
	Node     string      `json:"node"`
	Field    string      `json:"field"`
	Value    value.Value `json:"value"`
	Run      string      `json:"run,omitempty" doc:"The run whose data is used, beside pinned data"`
	Step     int         `json:"step,omitempty" doc:"Inside a loop, a step of the pass to use"`
}

func (s *server) editingRoutes() {
	s.fileRoutes()
	w := s.Workspace
	answer(s, "GET /nodes", "List node types", http.StatusOK, func(context.Context, *nothing) (List[catalog.Spec], error) {
		return list(w.Nodes(), nil)
	})
	answer(s, "POST /node-lookup", "Look up a field", http.StatusOK, func(ctx context.Context, in *struct{ Body LookupRequest }) (List[nodespec.Option], error) {
		return list(w.Lookup(ctx, in.Body.Type, in.Body.Field, in.Body.Config))
	})
	answer(s, "GET /functions", "List template functions", http.StatusOK, func(context.Context, *nothing) (List[templating.Function], error) {
		return list(templating.Functions(), nil)
	})
	answer(s, "GET /examples", "List example pipelines", http.StatusOK, func(context.Context, *nothing) (List[workspace.Example], error) {
		return list(w.Examples())
	})
	answer(s, "POST /preview", "Preview a field", http.StatusOK, func(ctx context.Context, in *struct{ Body PreviewRequest }) (workspace.Preview, error) {
		return w.Preview(ctx, in.Body.Document.Value, in.Body.Node, in.Body.Field, in.Body.Value, in.Body.Run, in.Body.Step)
	})
	answer(s, "POST /documents/validate", "Validate a document", http.StatusOK, func(ctx context.Context, in *struct{ Body SentDocument }) (Verdict, error) {
		return Verdict{w.Validate(ctx, in.Body.Document.Value)}, nil
	})
	answer(s, "POST /documents/parse", "Parse a document", http.StatusOK, func(_ context.Context, in *struct{ Body DocumentText }) (ParsedDocument, error) {
		source, err := original.ParseOne([]byte(in.Body.Text))
		if err != nil {
			return ParsedDocument{}, err
		}
		problems := source.Locate(nil)
		return ParsedDocument{source.Document, problems}, problems.Err()
	})
	answer(s, "POST /documents/format", "Format a document", http.StatusOK, func(_ context.Context, in *struct{ Body SentDocument }) (DocumentText, error) {
		text, err := w.Format(in.Body.Document.Value)
		return DocumentText{string(text)}, err
	})
}
