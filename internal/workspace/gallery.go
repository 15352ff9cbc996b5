package workspace

import (
	"io/fs"
	"slices"

	"github.com/emerald-flow/emerald/examples"
	"github.com/emerald-flow/emerald/internal/pipeline"
)

// Example is a pipeline of the gallery.
type Example struct {
	Document *pipeline.Document `json:"document"`
	Offline  bool               `json:"offline" doc:"It runs with no network and no account"`
}

// Examples lists the gallery, those that run offline first.
func (w *Workspace) Examples() ([]Example, error) {
	paths, err := fs.Glob(examples.Pipelines, "pipelines/*.yaml")
	var offline, others []Example
	for _, path := range paths {
		text, err := examples.Pipelines.ReadFile(path)
		if err != nil {
			return nil, err
		}
		source, err := pipeline.Parse(text)
		if err != nil {
			return nil, err
		}
		plan, _ := pipeline.Compile(source.Document, w.Catalog)
		if plan != nil && !slices.ContainsFunc(plan.Tasks, func(t *pipeline.Task) bool { return t.Def.Effect != nil }) {
			offline = append(offline, Example{source.Document, true})
		} else {
			others = append(others, Example{source.Document, false})
		}
	}
	return append(offline, others...), err
}
