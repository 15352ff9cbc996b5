package flow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

type pipelineGetConfig struct {
	PipelineID        string `json:"pipelineId" label:"Pipeline" lookup:"options" is:"required"`
	IncludeDefinition bool   `json:"includeDefinition" default:"true" doc:"Adds the draft's nodes and edges."`
}

func pipelineGet(db Store) *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "action:pipeline_get", Label: "Get pipeline", Icon: "file-search", Color: loopColor, MenuPath: []string{"Pipelines"},
			Description: "Read a pipeline's details and, if wanted, its definition.",
			Hints:       []catalog.Hint{{Expression: "input.pipeline", Label: "The pipeline"}},
		},
		Spawns: true,
		Effect: catalog.Always(catalog.Repeatable),
		Lookup: pipelineChoices(db),
	}, func(ctx context.Context, _ *catalog.Call, c pipelineGetConfig) (catalog.Outcome, error) {
		p, err := db.Pipeline(ctx, c.PipelineID)
		if errors.Is(err, store.ErrNotFound) {
			return catalog.Outcome{}, catalog.Permanent(fmt.Errorf("there is no pipeline %q", c.PipelineID))
		} else if err != nil {
			return catalog.Outcome{}, err
		}
		status := "draft"
		if p.Published > 0 {
			status = "active"
		}
		details := []value.Member{
			member("id", value.String(p.ID)), member("name", value.String(p.Name)),
			member("description", value.String(p.Description)), member("status", value.String(status)),
			member("created_at", value.String(p.CreatedAt.Std().Format(time.RFC3339))),
			member("updated_at", value.String(p.UpdatedAt.Std().Format(time.RFC3339))),
		}
		if document := value.Trusted(p.Document); c.IncludeDefinition {
			details = append(details, member("nodes", document.Get("nodes")), member("edges", document.Get("edges")))
		}
		return catalog.Done(value.Object(member("pipeline", value.Object(details...))))
	})
}
