package plugins

import (
	"errors"
	"net/url"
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
	Disabled   State = "disabled"
)

// Status is a plugin as the settings page shows it.
type Status struct {
	ID          string           `json:"id" doc:"Unique among the plugins that have not failed"`
	Name        string           `json:"name"`
	Version     string           `json:"version"`
	Description string           `json:"description"`
	Dir         string           `json:"dir"`
	Format      Format           `json:"format" enum:"emerald,agent-plugins,cortexprism,unknown"`
	State       State            `json:"state" enum:"ready,restarting,failed,disabled"`
	Running     bool             `json:"running" doc:"A ready plugin that is not running starts at its next call"`
	Source      string           `json:"source,omitempty" doc:"Where it was installed from"`
	Permissions Permissions      `json:"permissions"`
	Panels      []driver.Panel   `json:"panels"`
	Commands    []driver.Command `json:"commands"`
	Problems    []string         `json:"problems" nullable:"false"`
	Nodes       []string         `json:"nodes" nullable:"false" doc:"The types of its nodes"`
	Skills      []string         `json:"skills" nullable:"false"`
	Servers     []ServerStatus   `json:"servers" nullable:"false"`
}

// ServerStatus is one MCP server of a package. Its failure is not the package's.
type ServerStatus struct {
	Name      string `json:"name" doc:"Its name within the package"`
	Transport string `json:"transport" enum:"stdio,streamable-http,sse"`
	State     State  `json:"state" enum:"ready,restarting,failed"`
	Tools     int    `json:"tools"`
}

// Status lists every plugin that was found, broken ones too.
func (h *Host) Status() []Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := make([]Status, len(h.listed))
	for i, f := range h.listed {
		all[i] = h.statusOf(f)
	}
	return all
}

// StatusOf returns one plugin's status.
func (h *Host) StatusOf(id string) (Status, error) {
	f, err := h.find(id)
	if err != nil {
		return Status{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.statusOf(f), nil
}

func withoutCredentials(source string) string {
	if address, err := url.Parse(source); err == nil && address.User != nil {
		address.User = nil
		return address.String()
	}
	return source
}

func (h *Host) statusOf(f found) Status {
	status := Status{
		ID: f.ID, Name: f.Name, Version: f.Version, Description: f.Description, Dir: f.Dir, Format: f.format, State: Ready,
		Problems: append(messages(f.err), f.Notes...), Nodes: []string{}, Skills: skillNames(f), Servers: []ServerStatus{},
		Source: withoutCredentials(f.policy.Source), Permissions: f.permissions(), Panels: f.panels(), Commands: f.commands(),
	}
	if f.policy.Disabled {
		status.State, status.Problems = Disabled, []string{}
	} else if f.err != nil {
		status.State = Failed
	}
	parts := h.partsOf(f)
	for i, p := range parts {
		state, problems := p.report()
		status.Running = status.Running || p.live() != nil
		if p.server == "" {
			status.State, status.Problems = state, append(status.Problems, problems...)
			continue
		}
		for _, problem := range problems {
			status.Problems = append(status.Problems, "server "+p.server+": "+problem)
		}
		const nodesPerTool = 2
		status.Servers = append(status.Servers, ServerStatus{p.server, f.Parts[i].Transport, state, len(p.allNodes()) / nodesPerTool})
	}
	nodes, hidden := distinctNodes(parts)
	for _, node := range nodes {
		status.Nodes = append(status.Nodes, node.Type)
	}
	status.Problems = append(status.Problems, hidden...)
	return status
}

func skillNames(f found) []string {
	names := make([]string, len(f.Skills))
	for i, skill := range f.Skills {
		names[i] = skill.Name
	}
	return names
}

func (p *plugin) report() (State, []string) {
	if run := p.live(); run != nil && run.Outdated() {
		p.note(run, "its executable has changed since it started; reload the plugins to use the new build")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	problems := append(append(messages(p.problem), messages(p.triggerProblem)...), p.leftOut...)
	if p.current != nil {
		problems = append(problems, p.current.notes...)
	}
	return p.state, problems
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
