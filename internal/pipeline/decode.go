package pipeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/emerald-flow/emerald/internal/value"
)

// Decode reads a document's structure. It reads on past each problem, so that
// Compile can add its own to the same list.
func Decode(v value.Value) (*Document, Problems) {
	var problems Problems
	root := place{problems: &problems}
	doc := &Document{Version: 1, Nodes: []Node{}, Edges: []Edge{}}
	r := readObject(root, v, "version", "id", "name", "description", "timeout", "concurrency", "nodes", "edges")
	if version := r.text("version"); version != "" && version != "1" {
		root.key("version").fail("this server reads version 1, not %s", version)
	}
	doc.ID, doc.Name, doc.Description, doc.Timeout = r.text("id"), r.text("name"), r.text("description"), r.text("timeout")
	if doc.ID != "" && !validID.MatchString(doc.ID) {
		root.key("id").fail("must be at most 100 letters, digits, dots, dashes and underscores, such as %q", IDFrom(doc.ID))
	}
	if c, ok := r.object("concurrency", "limit", "key"); ok {
		doc.Concurrency = &Concurrency{Limit: c.integer("limit"), Key: c.text("key")}
	}
	for i, node := range r.list("nodes", MaxNodes) {
		doc.Nodes = append(doc.Nodes, decodeNode(root.node(i, node.Get("id").Text()), node))
	}
	for i, edge := range r.list("edges", MaxEdges) {
		e := readObject(root.edge(i), edge, "from", "pin", "to")
		doc.Edges = append(doc.Edges, Edge{From: e.text("from"), Pin: e.text("pin"), To: e.text("to")})
	}
	return doc, problems
}

// Identify gives the document an id and a name, if it lacks them.
func (d *Document) Identify(fallback string) {
	d.ID = cmp.Or(d.ID, IDFrom(fallback))
	d.Name = cmp.Or(d.Name, d.ID)
}

func decodeNode(at place, v value.Value) Node {
	r := readObject(at, v, "id", "type", "label", "config", "disabled", "join", "retry", "timeout", "pinned", "position")
	node := Node{
		ID: r.text("id"), Type: r.text("type"), Label: r.text("label"), Join: r.text("join"), Timeout: r.text("timeout"),
		Disabled: r.get("disabled", value.KindBool).IsTrue(),
		Config:   r.get("config", value.KindObject),
		Pinned:   r.get("pinned", value.KindObject),
	}
	if retry, ok := r.object("retry", "attempts", "delay"); ok {
		node.Retry = &Retry{Attempts: retry.integer("attempts"), Delay: retry.text("delay")}
	}
	if position, ok := r.object("position", "x", "y"); ok {
		node.Position = &Position{X: position.number("x"), Y: position.number("y")}
	}
	return node
}

// reader takes typed members from an object. Null counts as not given.
type reader struct {
	at place
	v  value.Value
}

func readObject(at place, v value.Value, keys ...string) reader {
	if v.Kind() != value.KindObject {
		at.fail("must be an object with keys such as %q, not %s", keys[0], v.Kind())
	}
	for name := range v.Members() {
		if !slices.Contains(keys, name) {
			at.unknownKey(name, keys)
		}
	}
	return reader{at, v}
}

func (r reader) get(key string, want value.Kind) value.Value {
	v := r.v.Get(key)
	if v.Kind() == want {
		return v
	}
	if v.Kind() != value.KindNull {
		r.at.key(key).fail("must be %s, not %s", want, v.Kind())
	}
	return value.Value{}
}

// text takes any scalar, since YAML makes `pin: true` and `id: 7` something else.
func (r reader) text(key string) string {
	if v := r.v.Get(key); v.Kind() < value.KindArray {
		return v.Text()
	}
	return r.get(key, value.KindString).Text()
}

func (r reader) integer(key string) int {
	v := r.get(key, value.KindNumber)
	n, ok := v.Int64()
	if !ok && !v.IsZero() {
		r.at.key(key).fail("must be a whole number, not %s", v)
	}
	return int(n)
}

func (r reader) number(key string) float64 {
	n, _ := r.get(key, value.KindNumber).Float64()
	if math.IsInf(n, 0) {
		r.at.key(key).fail("is too large")
		return 0
	}
	return n
}

func (r reader) object(key string, keys ...string) (reader, bool) {
	v := r.get(key, value.KindObject)
	if v.IsZero() {
		return reader{}, false
	}
	return readObject(r.at.key(key), v, keys...), true
}

func (r reader) list(key string, limit int) []value.Value {
	v := r.get(key, value.KindArray)
	if v.Len() > limit {
		r.at.key(key).fail("holds %d entries, and the limit is %d; move a part into a sub-pipeline", v.Len(), limit)
		return nil
	}
	return v.List()
}
