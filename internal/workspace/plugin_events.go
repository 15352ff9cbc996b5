package workspace

import (
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/value"
)

// Bus takes events for plugins, and never waits.
type Bus interface {
	Listens(eventType string) bool
	Announce(eventType string, fields func() value.Value)
}

// TellPlugins returns an observer that also puts runs and steps on the bus.
func TellPlugins(next engine.Observer, bus Bus) engine.Observer { return teller{next, bus} }

type teller struct {
	next engine.Observer
	bus  Bus
}

func (t teller) hearsSteps() bool { return t.bus.Listens("step:status") || t.bus.Listens("step:end") }

func (t teller) WantsSteps(pipeline string) bool {
	return t.hearsSteps() || t.next.WantsSteps(pipeline)
}

func (t teller) Committed(update engine.Update) {
	t.next.Committed(update)
	steps := t.hearsSteps()
	if !steps && !t.bus.Listens("run:status") && !t.bus.Listens("run:end") {
		return
	}
	id, pipeline, status := update.Run.ID, update.Run.Pipeline, update.Run.Status
	tell := func(family string, status journal.Status, more ...value.Member) {
		fields := func() value.Value {
			return value.Object(textMember("runId", id.String()), textMember("pipeline", pipeline), textMember("status", string(status))).With(more...)
		}
		if t.bus.Announce(family+":status", fields); status.Ended() {
			t.bus.Announce(family+":end", fields)
		}
	}
	// A run's end comes after its last steps, and any other news of it before them.
	if update.RunChanged && !status.Ended() {
		tell("run", status)
	}
	for i := 0; steps && i < len(update.Steps); i++ {
		step := &update.Steps[i]
		tell("step", step.Status, textMember("node", step.Node), value.Member{Name: "stepId", Value: value.Int(step.ID)})
	}
	if update.RunChanged && status.Ended() {
		tell("run", status)
	}
}

func textMember(name, text string) value.Member {
	return value.Member{Name: name, Value: value.String(text)}
}
