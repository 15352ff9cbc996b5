package trigger

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/nodes/triggers"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/value"
)

const anyMethod = "ANY"

// Hook is one webhook trigger that can be called.
type Hook struct {
	engine.Target
	// Config holds the fields without templates.
	Config   triggers.WebhookConfig
	segments []string
	test     bool
	// needsToken and needsSignature follow from what the author wrote, so that
	// a secret that turns out empty closes the hook and does not open it.
	needsToken, needsSignature bool
}

func newHook(target engine.Target) *Hook {
	written := target.Trigger.Config.Written
	h := &Hook{
		Target: target, Config: constants[triggers.WebhookConfig](target.Trigger),
		needsToken: written.Get("token").Text() != "", needsSignature: written.Get("hmacSecret").Text() != "",
	}
	h.segments, _ = triggers.Segments(h.Config.Path) // checked before publishing
	return h
}

// routes is a tree of path segments. A literal segment wins over a parameter.
type routes struct {
	literal   map[string]*routes
	parameter *routes
	hooks     []*Hook
}

// add returns the hook that already answers the same requests, if there is one.
func (r *routes) add(h *Hook) *Hook {
	for _, segment := range h.segments {
		if segment[0] == ':' {
			if r.parameter == nil {
				r.parameter = &routes{}
			}
			r = r.parameter
			continue
		}
		if r.literal == nil {
			r.literal = map[string]*routes{}
		}
		if r.literal[segment] == nil {
			r.literal[segment] = &routes{}
		}
		r = r.literal[segment]
	}
	for _, other := range r.hooks {
		if a, b := other.Config.Method, h.Config.Method; a == b || a == anyMethod || b == anyMethod {
			return other
		}
	}
	r.hooks = append(r.hooks, h)
	return nil
}

// find also collects, in allowed, the methods that would have matched.
func (r *routes) find(method string, segments []string, allowed *[]string) *Hook {
	if r == nil {
		return nil
	}
	if len(segments) > 0 {
		if h := r.literal[segments[0]].find(method, segments[1:], allowed); h != nil || segments[0] == "" {
			return h
		}
		return r.parameter.find(method, segments[1:], allowed)
	}
	for _, h := range r.hooks {
		if h.Config.Method == method || h.Config.Method == anyMethod {
			return h
		}
		*allowed = append(*allowed, h.Config.Method)
	}
	return nil
}

// Clashes reports each webhook whose requests an earlier one in the list would get.
func Clashes(live []*engine.Revision) pipeline.Problems {
	_, clashes := buildRoutes(live)
	return clashes
}

func buildRoutes(live []*engine.Revision) (*routes, pipeline.Problems) {
	table := &routes{}
	var clashes pipeline.Problems
	for _, target := range targets(live, triggers.WebhookType) {
		h := newHook(target)
		if other := table.add(h); other != nil {
			clashes = append(clashes, pipeline.Problem{
				Severity: pipeline.Error, Node: target.Trigger.ID, Field: "path",
				Message: fmt.Sprintf("%s /webhook/%s of the pipeline %q is already answered by the node %q of the pipeline %q",
					h.Config.Method, strings.Join(h.segments, "/"), target.Revision.Plan.Document.ID, other.Trigger.ID, other.Revision.Plan.Document.ID),
			})
		}
	}
	return table, clashes
}

// splitPath unescapes each segment apart, so that %2F stays within one.
func splitPath(escaped string) []string {
	segments := strings.Split(strings.Trim(escaped, "/"), "/")
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // net/http has refused a bad escape
	}
	return segments
}

func (h *Hook) params(segments []string) value.Value {
	var params []value.Member
	for i, segment := range h.segments {
		if segment[0] == ':' {
			params = append(params, value.Member{Name: segment[1:], Value: value.String(segments[i])})
		}
	}
	if params == nil {
		return value.Value{}
	}
	return value.Object(params...)
}

const listenFor = 2 * time.Minute

// listeners are the drafts that wait for one test call each.
type listeners struct {
	mu         sync.Mutex
	byPipeline map[string]listener
}

type listener struct {
	hook  *Hook
	until time.Time
}

// Listen makes the next call to a draft's webhook start a test run. It returns
// the path below /webhook-test/, the method, and when it stops listening.
func (s *Service) Listen(target engine.Target) (path, method string, until time.Time) {
	l := listener{newHook(target), time.Now().Add(listenFor)}
	l.hook.test = true
	s.listeners.mu.Lock()
	defer s.listeners.mu.Unlock()
	if s.listeners.byPipeline == nil {
		s.listeners.byPipeline = map[string]listener{}
	}
	s.listeners.byPipeline[target.Revision.Plan.Document.ID] = l
	return strings.Join(l.hook.segments, "/"), l.hook.Config.Method, l.until
}

// StopListening undoes Listen.
func (s *Service) StopListening(pipeline string) {
	s.listeners.mu.Lock()
	defer s.listeners.mu.Unlock()
	delete(s.listeners.byPipeline, pipeline)
}

func (l *listeners) routes() *routes {
	l.mu.Lock()
	defer l.mu.Unlock()
	var open []listener
	for id, candidate := range l.byPipeline {
		if time.Now().After(candidate.until) {
			delete(l.byPipeline, id)
		} else {
			open = append(open, candidate)
		}
	}
	// Of two drafts with one path, the one that began to listen last gets the call.
	slices.SortFunc(open, func(a, b listener) int { return b.until.Compare(a.until) })
	table := &routes{}
	for _, candidate := range open {
		table.add(candidate.hook)
	}
	return table
}
