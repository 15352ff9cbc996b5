package workspace

import (
	"cmp"
	"context"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// Nodes lists the node types.
func (w *Workspace) Nodes() []catalog.Spec {
	return mapped(w.Catalog.Nodes(), func(node *catalog.Node) catalog.Spec {
		spec := node.Spec
		spec.Defaults = cmp.Or(spec.Defaults, value.EmptyObject)
		return spec
	})
}

// Lookup asks a node type for a field's choices or notes.
func (w *Workspace) Lookup(ctx context.Context, nodeType, field string, config value.Value) ([]nodespec.Option, error) {
	node, err := w.Catalog.Node(nodeType)
	if err != nil || node.Lookup == nil {
		return nil, invalid("the node type %q has nothing to look up", nodeType)
	}
	options, err := node.Lookup(ctx, field, config)
	if err != nil {
		return nil, invalid("%v", err)
	}
	return options, nil
}

// Preview is a field as it would be rendered, or why it cannot be.
type Preview struct {
	Value value.Value `json:"value,omitzero" required:"false"`
	Error string      `json:"error,omitempty"`
}

// Preview renders one field with pinned data and, if one is named, the data of a
// run. Inside loops that is of the first pass, or of the one that a step was in.
func (w *Workspace) Preview(ctx context.Context, document value.Value, nodeID, field string, written value.Value, run string, step int) (Preview, error) {
	doc, _ := pipeline.Decode(document)
	node := doc.Node(nodeID)
	if node == nil {
		return Preview{}, invalid("the document has no node %q", nodeID)
	}
	def, err := w.Catalog.Node(node.Type)
	if err != nil {
		def = &catalog.Node{Loose: true}
	}
	data := &pipeline.Data{Outputs: map[string]value.Value{}, Identity: value.Object(
		value.Member{Name: "id", Value: value.String(cmp.Or(run, "preview"))},
		value.Member{Name: "pipeline", Value: value.String(doc.ID)},
		value.Member{Name: "step_key", Value: value.String(journal.StepKey(cmp.Or(run, "preview")+"/", nodeID))},
		value.Member{Name: "attempt", Value: value.Int(1)},
	)}
	ran := map[string]*journal.Record{}
	if run != "" {
		r, err := w.read(ctx, run)
		if err != nil {
			return Preview{}, err
		}
		// Masked first, since a template could otherwise spell a secret out in pieces.
		for _, record := range r.Steps {
			if ran[record.Node] == nil && record.Status != journal.Skipped && !record.InOtherPassThan(r.Step(step)) {
				record.Input, record.Item = r.masker.Value(record.Input), r.masker.Value(record.Item)
				ran[record.Node], data.Outputs[record.Node] = record, r.masker.Value(record.Output)
			}
		}
		data.Fired = data.Outputs[r.row.Trigger]
	}
	fillPreview(data, doc, nodeID, ran)
	// For the same reason, a preview never computes with a secret's real value.
	data.Lookup = func(name string) (string, bool) { return secrets.Redacted, w.Vault.Has(name) }
	rendered, err := pipeline.Preview(def, field, written, data)
	if err != nil {
		return Preview{Error: err.Error()}, nil //nolint:nilerr // that the field does not render is the answer
	}
	return Preview{Value: cmp.Or(rendered, value.Null)}, nil
}

// fillPreview gives a node the input that its present edges would bring it.
func fillPreview(data *pipeline.Data, doc *pipeline.Document, id string, ran map[string]*journal.Record) {
	for _, node := range doc.Nodes {
		if !node.Pinned.IsZero() {
			data.Outputs[node.ID] = node.Pinned
			if catalog.KindOf(node.Type) == catalog.Trigger {
				data.Fired = node.Pinned
			}
		}
	}
	var inputs []value.Value
	for _, edge := range doc.Edges {
		if edge.To != id {
			continue
		}
		input := data.Outputs[edge.From]
		if from := ran[edge.From]; from != nil {
			data.Each, data.Index = from.Item, from.Pass
			pass := 0
			if own := ran[id]; own != nil && own.Loop == from {
				pass = own.Pass
			}
			if item, ok := from.ItemOn(edge.Pin, pass); ok {
				input, data.Each, data.Index = journal.PassInput(item, pass), item, pass
			}
		}
		inputs = append(inputs, cmp.Or(input, value.EmptyObject))
	}
	data.In = value.Merge(inputs...)
}

// Format writes a document as a file. Like a stored draft, it holds no secret in its pinned data.
func (w *Workspace) Format(written value.Value) ([]byte, error) {
	doc, problems := pipeline.Decode(written)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	w.maskPinned(doc)
	return doc.YAML()
}
