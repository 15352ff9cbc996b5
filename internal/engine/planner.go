package engine

import (
	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/value"
)

// The planner: pure functions of a task and the steps of its graph.

type fate uint8

const (
	undecided fate = iota
	mustRun
	mustSkip
)

// fateOf decides a task once its incoming edges, and the nodes that it names, have ended.
func fateOf(task *pipeline.Task, steps []step) fate {
	taken := 0
	// Edges tend to end in order, so the last is the likeliest to be still open.
	for i := range task.In {
		link := &task.In[len(task.In)-1-i]
		if !entersBody(link) && steps[link.From.Slot].phase != ended {
			return undecided
		}
		if isTaken(link, steps) {
			taken++
		}
	}
	if taken == 0 || task.JoinAll && taken < len(task.In) {
		return mustSkip
	}
	for _, named := range task.After {
		if steps[named.Slot].phase != ended {
			return undecided
		}
	}
	return mustRun
}

func entersBody(link *pipeline.Link) bool { return link.From.Graph != link.To.Graph }

func isTaken(link *pipeline.Link, steps []step) bool {
	return entersBody(link) || steps[link.From.Slot].Takes(link.Pin)
}

// origin returns the id and the output of the step at the start of a taken link.
func (sc *scope) origin(link *pipeline.Link) (int, value.Value) {
	if entersBody(link) {
		return sc.owner.ID, sc.input
	}
	from := &sc.steps[link.From.Slot]
	return from.ID, from.Output
}

// gather sets a step's input: the merge of its taken edges, in edge order.
func (s *step) gather() {
	var few [4]value.Value
	outputs := few[:0]
	for i := range s.task.In {
		if link := &s.task.In[i]; isTaken(link, s.scope.steps) {
			id, output := s.scope.origin(link)
			s.from, outputs = append(s.from, id), append(outputs, output)
		}
	}
	s.Input = value.Merge(outputs...)
}

// sources lists the taken edges, for nodes that treat each apart.
func (s *step) sources() []catalog.Source {
	var sources []catalog.Source
	for i := range s.task.In {
		if link := &s.task.In[i]; isTaken(link, s.scope.steps) {
			_, output := s.scope.origin(link)
			sources = append(sources, catalog.Source{Node: link.From.ID, Type: link.From.Type, Label: link.From.Label, Pin: link.Pin, Output: output})
		}
	}
	return sources
}

// resultOf merges the outputs of a finished pass's steps that ran and took no edge.
func resultOf(steps []step) value.Value {
	var few [4]value.Value
	outputs := few[:0]
	for i := range steps {
		if s := &steps[i]; s.Takes("") && !tookEdge(s) {
			outputs = append(outputs, s.Output)
		}
	}
	return value.Merge(outputs...)
}

func tookEdge(s *step) bool {
	for i := range s.task.Out {
		if link := &s.task.Out[i]; !entersBody(link) && s.Takes(link.Pin) {
			return true
		}
	}
	return false
}
