//go:build unix

package plugins

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

const watch = "trigger:plugin/probe/watch"

func watching(id, config string) Subscription {
	return Subscription{ID: id, Pipeline: "orders", NodeType: watch, NodeID: "start", Config: value.MustParse(config)}
}

// subscribe returns the outputs of the events.
func (r *rig) subscribe(all ...Subscription) <-chan value.Value {
	events := make(chan value.Value, 1000)
	r.Subscribe(all, func(_ context.Context, id string, output value.Value) error {
		same(r.t, output.Get("subscription_id").Text(), id)
		events <- output
		return nil
	})
	return events
}

func TestEventBecomesTheTriggersOutput(t *testing.T) {
	r := withProbe(t)
	payload := fmt.Sprintf(`"about":["orders",%q,"watch","start"],"n":0,"pid":%d`, watch, r.pid())
	same(t, next(t, r.subscribe(watching("s1", `{"times":1}`))),
		`{"triggered_by":"plugin","subscription_id":"s1","payload":{`+payload+`},`+payload+`}`)

	for input, want := range map[value.Value]string{
		{}:           `{}`,
		value.Int(7): `7`,
		value.MustParse(`{"a":1,"triggered_by":"me"}`): `{"a":1,"triggered_by":"me"},"a":1`,
	} {
		output, err := r.node(watch).Fire(value.EmptyObject, input)
		must(t, err)
		same(t, output, `{"triggered_by":"plugin","subscription_id":"manual","payload":`+want+`}`)
	}
}

func TestOneStreamGetsAFullSnapshotOnEachChange(t *testing.T) {
	r := withProbe(t)
	a, b := watching("a", `{}`), watching("b", `{}`)
	unknown := Subscription{ID: "c", NodeType: "trigger:plugin/probe/gone"}
	r.subscribe(a, unknown)
	r.awaitLog("snapshot [a]", 1)
	r.subscribe(b, a)
	r.awaitLog("snapshot [a b]", 1)
	r.subscribe(a, b)
	r.pid()
	r.subscribe()
	r.awaitLog("snapshot []", 1)
	same(t, strings.Count(r.log.String(), "snapshot ["), 3)
	same(t, strings.Count(r.log.String(), "runtime opened"), 1)
}

func TestSubscriptionsFollowThePluginToANewProcess(t *testing.T) {
	r := withProbe(t)
	events := r.subscribe(watching("s1", `{"times":1}`))
	same(t, next(t, events).Get("pid"), r.pid())
	_ = r.fail(do, `{"do":"exit"}`)
	same(t, next(t, events).Get("pid"), r.pid())
	r.Reload(t.Context())
	same(t, next(t, events).Get("pid"), r.pid())
	r.awaitLog("runtime closed", 1)
}

func TestEventForAnotherSubscriptionIsDropped(t *testing.T) {
	r := newRig(t).probe("probe").probe("other").open()
	events := r.subscribe(
		watching("a", `{"times":1,"text":"nobody"}`), watching("b", `{"times":1,"text":"theirs"}`), watching("c", `{"times":1}`),
		Subscription{ID: "theirs", NodeType: "trigger:plugin/other/watch"})
	same(t, next(t, events).Get("subscription_id"), `"c"`)
	holds(t, r.log.String(), `dropped" plugin=probe subscription=nobody`, `dropped" plugin=probe subscription=theirs`)
}

func TestNoEventIsLostWhileFiringFails(t *testing.T) {
	for name, disturb := range map[string]func(*rig){
		"steady": func(*rig) {},
		"reload": func(r *rig) { r.Reload(r.t.Context()) },
		"crash":  func(r *rig) { _ = r.fail(do, `{"do":"exit"}`) },
	} {
		t.Run(name, func(t *testing.T) {
			r := withProbe(t)
			pid := r.pid()
			var room atomic.Bool
			events := make(chan value.Value, 1000)
			r.Subscribe([]Subscription{watching("s1", `{"times":200}`)}, func(_ context.Context, _ string, output value.Value) error {
				if !room.Load() {
					return errors.New("the queue is full")
				}
				events <- output
				return nil
			})
			r.awaitLog("the queue is full", 2)
			r.awaitLog("events sent: 200", 1)
			r.pid() // an answer travels behind what was sent before it
			disturb(r)
			room.Store(true)
			for n := range 200 {
				event := next(t, events)
				same(t, []any{event.Get("n"), event.Get("pid")}, []any{n, pid})
			}
		})
	}
}

func TestPermanentFailureToFireDropsThatEventAlone(t *testing.T) {
	r := withProbe(t)
	events := make(chan int, 10)
	r.Subscribe([]Subscription{watching("s1", `{"times":2}`)}, func(_ context.Context, _ string, output value.Value) error {
		events <- number(output.Get("n"))
		return catalog.Permanent(errors.New("too large"))
	})
	same(t, []int{next(t, events), next(t, events)}, "[0 1]")
}

func TestBrokenTriggerRuntimeIsReportedAndOpenedAgain(t *testing.T) {
	r := withProbe(t)
	pid := r.pid()
	r.subscribe(watching("s1", `{"do":"panic","text":"ouch"}`))
	r.awaitLog("runtime opened", 2)
	eventually(t, "the problem", func() bool { return strings.Contains(r.problems("probe"), "its triggers have stopped: panic: ouch") })
	same(t, next(t, r.subscribe(watching("s1", `{"times":1}`))).Get("pid"), pid)
	same(t, r.problems("probe"), "")
}
