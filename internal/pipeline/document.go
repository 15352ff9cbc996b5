// Package pipeline holds the pipeline document, its validation, and the plan
// that it compiles to.
package pipeline

import (
	"regexp"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

// Limits on one document.
const (
	MaxBytes = 16 << 20
	MaxNodes = 5000
	MaxEdges = 20000
)

// Document is a pipeline as the editor, the API and files hold it.
type Document struct {
	Version     int          `json:"version"`
	ID          string       `json:"id"`
	Name        string       `json:"name"`
	Description string       `json:"description,omitempty"`
	Timeout     string       `json:"timeout,omitempty"`
	Concurrency *Concurrency `json:"concurrency,omitempty"`
	Nodes       []Node       `json:"nodes"`
	Edges       []Edge       `json:"edges"`
}

// Concurrency limits how many runs are under way at once, for each value of Key.
type Concurrency struct {
	Limit int    `json:"limit"`
	Key   string `json:"key,omitempty"`
}

// Node is one node of a document.
type Node struct {
	ID       string      `json:"id"`
	Type     string      `json:"type"`
	Label    string      `json:"label,omitempty"`
	Disabled bool        `json:"disabled,omitzero" required:"false"`
	Join     string      `json:"join,omitempty" enum:"any,all"`
	Retry    *Retry      `json:"retry,omitempty"`
	Timeout  string      `json:"timeout,omitempty"`
	Config   value.Value `json:"config,omitzero" required:"false"`
	Pinned   value.Value `json:"pinned,omitzero" required:"false" doc:"Stands in for the node's output in test runs"`
	Position *Position   `json:"position,omitempty"`
}

// Retry says how often a node is tried, the first attempt included.
type Retry struct {
	Attempts int    `json:"attempts"`
	Delay    string `json:"delay,omitempty"`
}

// Position is a node's place on the canvas.
type Position struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Edge leads from a node, or one of its pins, to another node.
type Edge struct {
	From string `json:"from"`
	Pin  string `json:"pin,omitempty"`
	To   string `json:"to"`
}

// Value returns the document as JSON.
func (d *Document) Value() value.Value {
	v, err := value.Of(d)
	if err != nil {
		panic(err) // Decode admits nothing that JSON cannot hold
	}
	return v
}

// Node finds a node by its id.
func (d *Document) Node(id string) *Node {
	for i := range d.Nodes {
		if d.Nodes[i].ID == id {
			return &d.Nodes[i]
		}
	}
	return nil
}

var (
	validID  = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,99}$`)
	notForID = regexp.MustCompile(`[^\pL\pN]+`)
)

// IDFrom makes a pipeline id of a name.
func IDFrom(name string) string {
	if id := strings.ToLower(name); validID.MatchString(id) {
		return id
	}
	id := []rune(strings.Trim(notForID.ReplaceAllString(strings.ToLower(name), "-"), "-"))
	if len(id) == 0 {
		return "pipeline"
	}
	return string(id[:min(len(id), 80)])
}
