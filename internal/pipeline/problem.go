package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Severity says whether a problem stops a pipeline from running.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is one thing wrong with a document.
type Problem struct {
	Severity Severity `json:"severity" enum:"error,warning"`
	Message  string   `json:"message"`
	Node     string   `json:"node,omitempty"`
	Field    string   `json:"field,omitempty"`
	Edge     *int     `json:"edge,omitempty" doc:"An index into the document's edges"`
	Line     int      `json:"line,omitempty"`
	// Unavailable marks a warning that the node's plugin cannot be used.
	Unavailable bool `json:"-"`

	path string // from the document's root, to find the line
}

func (p Problem) String() string {
	var parts []string
	if p.Line > 0 {
		parts = append(parts, fmt.Sprintf("line %d", p.Line))
	}
	if p.Severity == Warning {
		parts = append(parts, "warning")
	}
	if p.Node != "" {
		parts = append(parts, fmt.Sprintf("node %q", p.Node))
	}
	if p.Field != "" {
		parts = append(parts, p.Field)
	}
	return strings.Join(append(parts, p.Message), ": ")
}

// Problems is all that is wrong with a document. As an error it lists them.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the problems if any of them is an error.
func (ps Problems) Err() error {
	if slices.ContainsFunc(ps, func(p Problem) bool { return p.Severity == Error }) {
		return ps
	}
	return nil
}

// place is a part of the document at which problems are reported.
type place struct {
	problems *Problems
	at       Problem
}

func (p place) node(index int, id string) place {
	p.at = Problem{Node: id, path: fmt.Sprintf("nodes[%d]", index)}
	return p
}

func (p place) edge(index int) place {
	p.at = Problem{Edge: &index, path: fmt.Sprintf("edges[%d]", index)}
	return p
}

// config moves into a node's config, whose keys are named without a prefix.
func (p place) config() place {
	p.at.path += ".config"
	return p
}

func (p place) key(name string) place { return p.within("." + name) }

// within moves down by a path such as ".a[2]".
func (p place) within(path string) place {
	p.at.path = strings.TrimPrefix(p.at.path+path, ".")
	p.at.Field = strings.TrimPrefix(p.at.Field+path, ".")
	return p
}

func (p place) fail(format string, args ...any) { p.report(false, fmt.Sprintf(format, args...)) }
func (p place) warn(format string, args ...any) { p.report(true, fmt.Sprintf(format, args...)) }

func (p place) report(warning bool, message string) {
	p.at.Severity, p.at.Message = Error, message
	if warning {
		p.at.Severity = Warning
	}
	*p.problems = append(*p.problems, p.at)
}

func (p place) unknownKey(name string, valid []string) {
	if len(valid) == 0 {
		p.key(name).fail("unknown key %q; none is expected here", name)
		return
	}
	closest, _ := nearest(name, valid)
	p.key(name).fail("unknown key %q; did you mean %q? The keys here are %s", name, closest, strings.Join(valid, ", "))
}

// nearest finds the likeliest meaning of a name, and whether it looks like a slip.
func nearest(name string, candidates []string) (best string, slip bool) {
	const longestName = 200
	name = strings.ToLower(name[:min(len(name), longestName)])
	least := -1
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); least < 0 || d < least {
			best, least = candidate, d
		}
	}
	return best, least >= 0 && least <= min(3, (len(name)+1)/2)
}

// suggest returns a hint to append to a message, if there is a likely one.
func suggest(name string, candidates []string) string {
	if best, slip := nearest(name, candidates); slip {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}
