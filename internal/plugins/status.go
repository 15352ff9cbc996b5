package plugins

import (
	"errors"
	"slices"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
)

// State says whether a plugin takes calls.
type State string

// The states.
const (
	Ready      State = "ready"
	Restarting State = "restarting" // calls wait for the new process
	Failed     State = "failed"     // calls fail at once
)

// Status is a plugin as the settings page shows it.
type Status struct {
	ID          string   `json:"id" doc:"Unique among the plugins that have not failed"`
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Dir         string   `json:"dir"`
	State       State    `json:"state" enum:"ready,restarting,failed"`
	Problems    []string `json:"problems" nullable:"false"`
	Nodes       []string `json:"nodes" nullable:"false" doc:"The types of its nodes"`
}

// Status lists every plugin in the folder, broken ones too.
func (h *Host) Status() []Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := make([]Status, len(h.listed))
	for i, f := range h.listed {
		all[i] = Status{
			ID: f.ID, Name: f.Name, Version: f.Version, Description: f.Description, Dir: f.Dir,
			State: Failed, Problems: messages(f.err), Nodes: []string{},
		}
		if f.err == nil {
			h.plugins[f.ID].report(&all[i])
		}
	}
	return all
}

func (p *plugin) report(status *Status) {
	if run := p.live(); run != nil && run.Outdated() {
		p.note(run, "its executable has changed since it started; reload the plugins to use the new build")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	status.State, status.Problems = p.state, append(messages(p.problem), messages(p.triggerProblem)...)
	if p.current != nil {
		status.Problems = append(status.Problems, p.current.notes...)
	}
	for _, node := range p.nodes {
		status.Nodes = append(status.Nodes, node.Type)
	}
}

// note tells the plugin's author of something that stops nothing, once per process.
func (p *plugin) note(run *running, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(run.notes, message) {
		run.notes = append(run.notes, message)
		p.log.Warn("plugin needs attention", "problem", message)
	}
}

func messages(err error) []string {
	if faults, ok := errors.AsType[driver.Faults](err); ok {
		return slices.Clone(faults)
	}
	if err != nil {
		return []string{err.Error()}
	}
	return []string{}
}
