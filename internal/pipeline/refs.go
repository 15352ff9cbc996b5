package pipeline

import (
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
)

// resolveRefs checks what a task's templates name and, if the graphs are
// known, makes the task wait for those nodes.
func (c *compiler) resolveRefs(t *Task, graphsKnown bool) {
	for _, use := range t.Config.uses {
		for _, id := range slices.Concat(use.Nodes, use.Callbacks) {
			named := c.plan.byID[id]
			switch {
			case named == nil:
				use.at.fail("there is no node %q%s", id, c.suggestNode(id))
			case !graphsKnown:
			case named.Def.Kind == catalog.Tool:
				use.at.fail("%q is a tool, which may be called any number of times; read the agent's toolResults", id)
			case t.Within(named.Graph) == nil:
				use.at.fail("%q is inside the loop %q and cannot be named from outside it; read the loop's results", id, named.Graph.Loop.ID)
			case slices.Contains(use.Nodes, id):
				waitFor(t, named, use)
			}
			if named != nil && slices.Contains(use.Callbacks, id) && !named.Awaits().Answerable() {
				use.at.fail("%q waits for no callback or approval, so it has no link", id)
			}
		}
		if t.Def.Kind == catalog.Trigger && len(use.Nodes)+len(use.Callbacks) > 0 {
			use.at.fail("a trigger cannot name other nodes, since none has run yet")
		}
	}
}

// Awaits says what the task waits for, if it is someone's answer.
func (t *Task) Awaits() catalog.WaitReason {
	if t.Def.Awaits == nil || t.Disabled {
		return ""
	}
	return t.Def.Awaits(t.Config.Written)
}

func waitFor(t, named *Task, use use) {
	switch waiter := t.Within(named.Graph); {
	case named == t:
		use.at.fail("a node cannot read its own output")
	case waiter == named:
		use.at.fail("the loop %q has no output until its passes have ended; use item and index", named.ID)
	default:
		if !slices.Contains(waiter.After, named) {
			waiter.After = append(waiter.After, named)
		}
		if exclusive(t, named) {
			use.at.warn("%q is on another branch, and never runs when this node does", named.ID)
		}
	}
}

// placeOfRef finds the field, in the task or its body, that names another task.
func (t *Task) placeOfRef(named *Task) place {
	for _, use := range t.Config.uses {
		if slices.Contains(use.Nodes, named.ID) {
			return use.at
		}
	}
	return t.at
}

// exclusive reports whether the only ways to two tasks part for good: at pins
// of which a node takes one, or at different triggers.
func exclusive(a, b *Task) bool {
	wayA, startA := onlyWay(a)
	wayB, startB := onlyWay(b)
	for fork, pinA := range wayA {
		if pinB, shared := wayB[fork]; shared && pinA != pinB &&
			(fork.Def.TakesOnePin || pinA == catalog.ErrorPin || pinB == catalog.ErrorPin) {
			return true
		}
	}
	return startA != startB && startA.Def.Kind == catalog.Trigger && startB.Def.Kind == catalog.Trigger
}

// onlyWay follows single incoming edges back, for a bounded distance.
func onlyWay(t *Task) (pins map[*Task]string, start *Task) {
	const farthest = 64
	pins = map[*Task]string{}
	for len(t.In) == 1 && len(pins) < farthest {
		pins[t.In[0].From] = t.In[0].Pin
		t = t.In[0].From
	}
	return pins, t
}
