package trigger_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/nodes/flow"
	"github.com/emerald-flow/emerald/internal/nodes/triggers"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/trigger"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/internal/workspace"
)

// server is all of a server but HTTP, on a clock that starts at midnight and moves only when all is still.
type server struct {
	*workspace.Workspace
	t   *testing.T
	dir string
}

func withServer(t *testing.T, test func(*server)) {
	t.Parallel()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s := &server{t: t, dir: dir}
		s.start()
		defer s.stop()
		test(s)
	})
}

func (s *server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

type noPlugins struct{}

func (noPlugins) Subscribe([]plugins.Subscription, func(context.Context, string, value.Value) error) {
}

func (s *server) start() {
	db, err := store.Open(s.t.Context(), s.dir, store.Options{Scratch: true})
	s.must(err)
	key, err := secrets.NewKey(strings.Repeat("k", 32))
	s.must(err)
	log, nodes := slog.New(slog.DiscardHandler), catalog.NewSet(slices.Concat(triggers.Nodes(nil), flow.Nodes(db, key))...)
	w := &workspace.Workspace{Store: db, Key: key, Vault: secrets.NewVault(nil), Catalog: nodes, Log: log, Library: &workspace.Library{Store: db, Catalog: nodes, Log: log}}
	w.Engine = engine.New(engine.Options{Store: db, Key: key, Vault: w.Vault, Pipelines: w.Library, Observer: workspace.NewFeed(), Log: log, Slots: 10, MaxQueued: 10})
	w.Triggers = trigger.New(trigger.Options{Engine: w.Engine, Store: db, Vault: w.Vault, Plugins: noPlugins{}, Log: log})
	s.Workspace = w
	s.must(w.Open(s.t.Context()))
}

func (s *server) stop() {
	s.Triggers.Close()
	s.Engine.Close(0)
	s.must(s.Store.Close())
}

// publish saves and publishes a pipeline that ticks and then waits.
func (s *server) publish(config, wait string) {
	source, err := pipeline.Parse(fmt.Appendf(nil, `{id: p, nodes: [{id: tick, type: trigger:cron, config: {%s}},
		{id: wait, type: logic:wait, config: {duration: %s}}], edges: [{from: tick, to: wait}]}`, config, wait))
	s.must(err)
	p, err := s.Pipeline(s.t.Context(), "p")
	if err != nil {
		p, err = s.CreatePipeline(s.t.Context(), source.Document.Value())
	} else {
		p, err = s.SaveDraft(s.t.Context(), "p", source.Document.Value(), p.Version)
	}
	s.must(err)
	_, err = s.Publish(s.t.Context(), "p", p.Version, "", "")
	s.must(err)
}

// expect checks all runs so far, each as its tick, its revision and its status.
func (s *server) expect(want string) {
	s.t.Helper()
	synctest.Wait()
	runs, _, err := s.Runs(s.t.Context(), "p", "", "", 100)
	s.must(err)
	var got []string
	for _, summary := range slices.Backward(runs) {
		run, err := s.Run(s.t.Context(), summary.ID, true)
		s.must(err)
		got = append(got, fmt.Sprintf("%s r%d %s", run.Steps[0].Output.Get("scheduled_at").Text()[11:16], run.Revision, run.Status))
	}
	if strings.Join(got, ", ") != want {
		s.t.Fatalf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
}

const everyMinute = `schedule: "* * * * *"`

func TestOneRunForEachTickOnTheLatestRevision(t *testing.T) {
	withServer(t, func(s *server) {
		s.publish(everyMinute, "0s")
		time.Sleep(3*time.Minute + time.Second)
		const three = "00:01 r1 completed, 00:02 r1 completed, 00:03 r1 completed"
		s.expect(three)
		for i := range 5 {
			s.publish(everyMinute, fmt.Sprint(i+1, "ms"))
		}
		time.Sleep(time.Minute)
		s.expect(three + ", 00:04 r6 completed")
		_, err := s.Unpublish(s.t.Context(), "p")
		s.must(err)
		time.Sleep(time.Hour)
		s.publish(everyMinute, "5ms")
		s.expect(three + ", 00:04 r6 completed")
	})
}

func TestATickWhoseProgressWasNotSavedDoesNotFireTwice(t *testing.T) {
	withServer(t, func(s *server) {
		s.publish(everyMinute, "0s")
		before, err := s.Store.Schedules(s.t.Context())
		s.must(err)
		time.Sleep(61 * time.Second)
		s.must(s.Store.SaveSchedules(before))
		s.stop()
		s.start()
		s.expect("00:01 r1 completed")
	})
}

func TestTicksMissedWhileDown(t *testing.T) {
	for missed, want := range map[string]string{"once": "09:10 r1 completed, 09:11 r1 completed", "skip": "09:11 r1 completed"} {
		t.Run(missed, func(t *testing.T) {
			withServer(t, func(s *server) {
				s.publish(everyMinute+", timezone: Asia/Tokyo, missed: "+missed, "0s")
				s.stop()
				time.Sleep(10*time.Minute + 30*time.Second)
				s.start()
				time.Sleep(time.Minute)
				s.expect(want)
			})
		})
	}
}

func TestOverlapRules(t *testing.T) {
	for overlap, want := range map[string]string{
		"allow": "00:01 r1 completed, 00:02 r1 waiting, 00:03 r1 waiting",
		"queue": "00:01 r1 completed, 00:02 r1 waiting, 00:03 r1 queued",
		"skip":  "00:01 r1 completed, 00:03 r1 waiting",
	} {
		t.Run(overlap, func(t *testing.T) {
			withServer(t, func(s *server) {
				s.publish(everyMinute+", overlap: "+overlap, "90s")
				time.Sleep(3*time.Minute + time.Second)
				s.expect(want)
			})
		})
	}
}
