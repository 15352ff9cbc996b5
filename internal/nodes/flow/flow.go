// Package flow holds the nodes that steer a run: branches, loops, waits,
// sub-pipelines, and what is kept between runs.
package flow

import (
	"context"
	"fmt"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// Store is what these nodes read and write outside their run.
type Store interface {
	ChangeState(store.StateChange) ([]byte, error)
	Pipeline(ctx context.Context, id string) (store.Pipeline, error)
	Pipelines(ctx context.Context) ([]store.Pipeline, error)
}

// Nodes returns the package's nodes.
func Nodes(db Store, key *secrets.Key) []*catalog.Node {
	return []*catalog.Node{
		condition(), switchNode(), returnNode(), fail(), forEach(), repeat(), wait(), approval(),
		state(db, key), pipelineRun(db), pipelineGet(db),
	}
}

const (
	flowColor  = "#f59e0b"
	loopColor  = "#8b5cf6"
	waitColor  = "#0ea5e9"
	green, red = "#22c55e", "#ef4444"
	grey       = "#94a3b8"
)

// truth refuses to guess what a condition that is not a boolean means.
func truth(field string, v value.Value) (bool, error) {
	if v.Kind() != value.KindBool {
		return false, catalog.Permanent(fmt.Errorf("%s: gives %s, not true or false; compare it with something", field, v.Kind()))
	}
	return v.IsTrue(), nil
}

func member(name string, v value.Value) value.Member { return value.Member{Name: name, Value: v} }
