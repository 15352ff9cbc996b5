//go:build unix

package plugins

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

func TestCrashFailsTheCallAndTheNextGetsANewProcess(t *testing.T) {
	r := newRig(t).probe("probe").probe("other").open()
	node := r.node(do)
	other := r.begin(t.Context(), "action:plugin/other/do", `{"do":"hold","text":"go"}`)
	for range 4 {
		pids := pidsIn(r.run(do, `{"do":"spawn"}`, `{}`).Output)
		err := r.fail(do, fmt.Sprintf(`{"do":"exit","text":%q,"times":1000}`, "last words "+secret))
		holds(t, err, "exit status 3", "last words [masked]")
		lacks(t, err, "s3", "9x")
		same(t, len(err.Error()) < 5000, true)
		awaitGone(t, pids...)
	}
	_, err := node.Run(t.Context(), newCall(`{}`, `{}`))
	must(t, err)
	r.write("other/go", "")
	must(t, next(t, other).err)
	same(t, len(r.changes), 0)
}

func TestCallWaitsForARestart(t *testing.T) {
	r := withProbe(t)
	pid := r.pid()
	r.write("probe/held", "")
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	r.awaitState("probe", Restarting)
	holds(t, r.problems("probe"), "signal: killed")
	same(t, len(r.Nodes()), 5) // with tool:mcp
	waiting := r.begin(t.Context(), do, `{}`)

	hurried, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := r.try(hurried, do, `{}`)
	same(t, errors.Is(err, context.DeadlineExceeded), true)

	r.remove("probe/held")
	must(t, next(t, waiting).err)
	same(t, r.status("probe").State, Ready)
	same(t, r.problems("probe"), "")
}

func TestPluginThatDiesAtStartUpIsRetriedWithGrowingPauses(t *testing.T) {
	r := newRig(t).probe("probe").write("probe/broken", "").open()
	same(t, r.status("probe").State, Failed)
	holds(t, r.problems("probe"), "ended at start-up (exit status 4)", "cannot reach my database")
	r.awaitLog("retry_in", 4)
	same(t, regexp.MustCompile(`retry_in=\w+`).FindAllString(r.log.String(), 4), "[retry_in=10ms retry_in=20ms retry_in=40ms retry_in=80ms]")

	r.remove("probe/broken")
	next(t, r.changes)
	r.pid()

	r.write("probe/broken", "")
	_ = r.fail(do, `{"do":"exit"}`)
	err := r.fail(do, `{}`)
	holds(t, err, "is unavailable", "cannot reach my database")
	same(t, catalog.FailureOf(err).Permanent, false)
}

func TestPluginThatHangsAtStartUpJoinsLater(t *testing.T) {
	r := newRig(t).probe("probe").write("probe/held", "")
	r.timing.load = 20 * time.Millisecond
	_, err := r.open().Node(do)
	holds(t, err, "still starting")
	r.remove("probe/held")
	next(t, r.changes)
	r.pid()
}

func TestPluginThatNeverServesIsEnded(t *testing.T) {
	r := newRig(t).write("mute/plugin.json", `{"id":"mute","executable":"sleep","args":["60"]}`)
	r.timing.start = 100 * time.Millisecond
	holds(t, r.open().problems("mute"), "not ready within 100ms; does its main call pluginsdk.Serve?")
}

func TestPluginThatHeedsItsContextKeepsItsProcess(t *testing.T) {
	r := withProbe(t)
	pid := r.pid()
	ctx, cancel := context.WithCancel(t.Context())
	call := r.begin(ctx, do, `{"do":"obey"}`)
	r.awaitLog("waiting", 1)
	cancel()
	same(t, errors.Is(next(t, call).err, context.Canceled), true)
	r.awaitLog("context ended", 1)
	same(t, r.plugins[partKey{plugin: "probe"}].live().Stuck(true), false)
	same(t, r.pid(), pid)
}

func TestCallWithoutADeadlineGetsOne(t *testing.T) {
	r := newRig(t).probe("probe")
	r.timing.call = 50 * time.Millisecond
	err := r.open().fail(do, `{"do":"obey"}`)
	holds(t, err, "timed out after 0.05s; give the node a timeout")
	same(t, errors.Is(err, context.DeadlineExceeded), true)
}

func TestHungPluginIsEndedOnceItsOtherCallsHaveFinished(t *testing.T) {
	r := withProbe(t)
	pids := pidsIn(r.run(do, `{"do":"spawn"}`, `{}`).Output)
	bystander := r.begin(t.Context(), do, `{"do":"hold","text":"go"}`)
	r.awaitLog("holding go", 1)
	ctx, cancel := context.WithCancel(t.Context())
	hung := r.begin(ctx, do, `{"do":"hold","text":"never"}`)
	r.awaitLog("holding never", 1)
	cancel()
	same(t, errors.Is(next(t, hung).err, context.Canceled), true)

	eventually(t, "a new process", func() bool { return r.pid() != pids[0] })
	r.write("probe/go", "")
	finished := next(t, bystander)
	must(t, finished.err)
	same(t, finished.output.Get("pid"), pids[0])
	awaitGone(t, pids...)
}

func TestFrozenPluginIsEnded(t *testing.T) {
	r := withProbe(t)
	pid := r.pid()
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	eventually(t, "a call to time out", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := r.try(ctx, do, `{}`)
		return errors.Is(err, context.DeadlineExceeded)
	})
	awaitGone(t, pid)
	r.pid()
}

func TestReloadLetsCallsFinishOnTheOldProcess(t *testing.T) {
	r := withProbe(t)
	node, old := r.node(do), r.pid()
	inFlight := r.begin(t.Context(), do, `{"do":"hold","text":"go"}`)
	r.awaitLog("holding go", 1)
	r.probe("probe", "LABEL=Second").probe("added").Reload(t.Context())
	next(t, r.changes)
	same(t, r.node(do).Label, "Second")
	same(t, r.status("added").State, Ready)
	outcome, err := node.Run(t.Context(), newCall(`{}`, `{}`))
	must(t, err)
	same(t, number(outcome.Output.Get("pid")) != old, true)

	r.write("probe/go", "")
	same(t, next(t, inFlight).output.Get("pid"), old)
	awaitGone(t, old)
}

func TestNoCallFailsAcrossReloads(t *testing.T) {
	r := withProbe(t)
	reloading, done := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for reloading.Err() == nil {
				if _, err := r.try(t.Context(), do, `{}`); err != nil {
					t.Error(err)
				}
			}
		})
	}
	var reloads sync.WaitGroup
	for range 2 {
		reloads.Go(func() {
			for range 3 {
				r.Reload(t.Context())
			}
		})
	}
	reloads.Wait()
	done()
	callers.Wait()
}

func TestFailedReloadKeepsTheOldProcess(t *testing.T) {
	r := withProbe(t)
	pid := r.pid()
	r.probe("probe", "API=v9").Reload(t.Context())
	holds(t, r.problems("probe"), "the previous process goes on", `"v9"`)
	same(t, r.pid(), pid)
}

func TestNodeOutlastsTheRemovalOfItsPlugin(t *testing.T) {
	r := withProbe(t)
	node, pid := r.node(do), r.pid()
	r.remove("probe")
	r.Reload(t.Context())
	next(t, r.changes)
	awaitGone(t, pid)
	same(t, len(r.Nodes())+len(r.Status()), 1) // tool:mcp
	_, err := node.Run(t.Context(), newCall(`{}`, `{}`))
	holds(t, err, "removed")

	r.probe("probe").Reload(t.Context())
	_, err = node.Run(t.Context(), newCall(`{}`, `{}`))
	must(t, err)
}

func TestPluginEndsWithItsKeeperAndComesBack(t *testing.T) {
	r := withProbe(t)
	first := r.run(do, `{}`, `{}`).Output
	must(t, syscall.Kill(number(first.Get("keeper")), syscall.SIGKILL))
	awaitGone(t, number(first.Get("pid")))
	r.awaitLog("plugin ready", 2)
	r.pid()
}

func TestCloseLeavesNoProcess(t *testing.T) {
	r := withProbe(t)
	pids := pidsIn(r.run(do, `{"do":"spawn"}`, `{}`).Output)
	hung := r.begin(t.Context(), do, `{"do":"hold","text":"never"}`)
	r.awaitLog("holding never", 1)
	r.Close()
	same(t, next(t, hung).err != nil, true)
	awaitGone(t, pids...)
	holds(t, r.fail(do, `{}`), "stopped")
}

// serveUntilKilled is the server of the next test. It prints its descendants.
func serveUntilKilled() {
	host := open(context.Background(), Options{Dir: "."}, timing{load: patience, start: patience, call: patience})
	for _, nodeType := range []string{do, "action:plugin/original/spawn"} {
		node, err := host.Node(nodeType)
		if err != nil {
			panic(err)
		}
		outcome, err := node.Run(context.Background(), newCall(`{"do":"spawn"}`, `{}`))
		if err != nil {
			panic(err)
		}
		fmt.Println(outcome.Output)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func TestNothingOutlivesAKilledServer(t *testing.T) {
	r := newRig(t).probe("probe").original()
	temp, err := os.MkdirTemp("/tmp", "sockets") //nolint:usetesting // a socket's path must be short
	must(t, err)
	defer os.RemoveAll(temp)
	server := exec.CommandContext(t.Context(), self)
	server.Dir, server.Env, server.Stderr = r.dir, append(os.Environ(), "TEST_ROLE=server", "TMPDIR="+temp), os.Stderr
	_, err = server.StdinPipe()
	must(t, err)
	stdout, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	var pids []int
	for lines := bufio.NewScanner(stdout); len(pids) < 5 && lines.Scan(); {
		pids = append(pids, pidsIn(value.MustParse(lines.Text()))...)
	}
	same(t, len(pids), 5)
	for _, pid := range pids {
		same(t, alive(pid), true)
	}
	must(t, server.Process.Kill())
	_ = server.Wait()
	awaitGone(t, pids...)
	eventually(t, "the removal of the sockets", func() bool {
		left, _ := os.ReadDir(temp)
		return len(left) == 0
	})
}

func TestBinaryOfTheOriginalSDKWorks(t *testing.T) {
	r := newRig(t).original().open()
	const action = "action:plugin/original/"
	echo := r.node(action + "echo")
	same(t, []any{echo.Defaults, echo.MenuPath}, `[{"n":3} [General]]`)
	outcome := r.run(action+"echo", `{"n":1}`, `{"x":2}`)
	same(t, []any{outcome.Output, outcome.Pins}, `[{"config":{"n":1},"input":{"x":2},"matches":{"yes":true,"no":false}} [yes]]`)
	same(t, echo.Validate(t.Context(), value.EmptyObject), []catalog.Problem{{Message: "echo needs a config"}})
	same(t, echo.Validate(t.Context(), echo.Defaults), "[]")
	same(t, r.fail(action+"fail", `{}`), "it said no")
	holds(t, r.fail(action+"echo", `{"n":"`+strings.Repeat("x", 5<<20)+`"}`), "too large for the plugin")

	tool, call := r.node("tool:plugin/original/tool").Tool, newCall(`{"type":"object"}`, `{"i":1}`)
	definition, err := tool.Define(t.Context(), call, "L")
	must(t, err)
	same(t, definition, `[{tool {"node_id":"step-1","label":"L"} {"type":"object"} false}]`)
	result, err := tool.Call(t.Context(), call, "tool", value.MustParse(`{"a":1}`))
	must(t, err)
	same(t, result, `["tool",{"type":"object"},{"a":1},{"i":1}]`)

	r.run(action+"print", `{"n":1}`, `{}`)
	r.awaitLog("through gRPC", 1)
	holds(t, r.fail(action+"panic", `{}`), "exit status 2", "panic: old trouble")
	lacks(t, r.log.String(), "plugin address")

	pids := pidsIn(r.run(action+"spawn", `{}`, `{}`).Output)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err = r.try(ctx, action+"hang", `{}`)
	same(t, errors.Is(err, context.DeadlineExceeded), true)
	awaitGone(t, pids...)

	events := r.subscribe(Subscription{ID: "s1", Pipeline: "p", NodeType: "trigger:plugin/original/watch", NodeID: "n", Config: echo.Defaults})
	same(t, next(t, events).Get("subscriptions"),
		`[{"subscription_id":"s1","pipeline_id":"p","node_type":"trigger:plugin/original/watch","node_id":"watch","node_instance_id":"n","config":{"n":3}}]`)
}
