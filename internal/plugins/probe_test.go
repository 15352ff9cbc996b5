//go:build unix

package plugins

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/emerald-flow/emerald/pkg/pluginapi"
	"github.com/emerald-flow/emerald/pkg/pluginsdk"
)

// The probe is this test binary run as a plugin, so that the race detector sees
// the SDK too. Its variables choose how it starts, and a call's config what that does.

func serveProbe() {
	if _, err := os.Stat("broken"); err == nil {
		fmt.Fprintln(os.Stderr, "cannot reach my database")
		os.Exit(4)
	}
	for exists("held") {
		time.Sleep(5 * time.Millisecond)
	}
	fmt.Print("a line before serving\nand half of one ")
	bundle := pluginapi.Bundle{
		Info: pluginapi.PluginInfo{ID: os.Getenv("ID"), Name: "Probe", Version: "1", APIVersion: cmp.Or(os.Getenv("API"), pluginapi.APIVersion), Nodes: []pluginapi.NodeSpec{
			{ID: "do", Kind: pluginapi.NodeKindAction, Label: os.Getenv("LABEL"), Fields: []pluginapi.FieldSpec{{Name: "text"}}},
			{ID: "branch", Kind: pluginapi.NodeKindAction, Outputs: []pluginapi.OutputHandle{{ID: "a"}, {ID: "b"}}},
			{ID: "tool", Kind: pluginapi.NodeKindTool},
			{ID: "watch", Kind: pluginapi.NodeKindTrigger},
		}},
		Actions:                map[string]pluginapi.ActionNode{"do": probe{}, "branch": pluginapi.ActionFunc(probe{}.Execute)},
		Tools:                  map[string]pluginapi.ToolNode{"tool": &probe{}},
		TriggerRuntimeProvider: pluginapi.TriggerRuntimeProviderFunc(openProbeRuntime),
	}
	if extra := os.Getenv("EXTRA_NODE"); extra != "" {
		bundle.Info.Nodes = append(bundle.Info.Nodes, pluginapi.NodeSpec{ID: extra, Kind: pluginapi.NodeKindAction})
	}
	if os.Getenv("SHOWCASE") != "" {
		bundle.Info.Nodes = showcase
	}
	pluginsdk.Serve(bundle)
	fmt.Println("main returned")
}

var showcase = []pluginapi.NodeSpec{
	{
		ID: "all", Kind: pluginapi.NodeKindAction, Label: "All", Description: "Every field", Icon: "globe", Color: "#123456",
		MenuPath: []string{"A", "B"}, Metadata: map[string]any{"mine": true},
		DefaultConfig: map[string]any{"mode": "slow", "id": int64(9007199254740993)},
		Fields: []pluginapi.FieldSpec{
			{Name: "baseURL", Label: "Base", Description: "Where", Type: pluginapi.FieldTypeString, Required: true, Placeholder: "https://", TemplateSupported: true},
			{Name: "apiKey", Type: pluginapi.FieldTypeString},
			{Name: "note", Type: pluginapi.FieldTypeTextarea, DefaultStringValue: "hi"},
			{Name: "maxTokens", Type: pluginapi.FieldTypeNumber, DefaultNumberValue: new(0.0)},
			{Name: "on", Type: pluginapi.FieldTypeBoolean, DefaultBoolValue: new(false)},
			{Name: "mode", Type: pluginapi.FieldTypeSelect, DefaultStringValue: "fast", Options: []pluginapi.FieldOption{{Value: "fast", Label: "Fast"}, {Value: "slow"}}},
			{Name: "extra", Type: pluginapi.FieldTypeJSON, DefaultStringValue: `{"a": 1}`},
		},
		Outputs:     []pluginapi.OutputHandle{{ID: "ok", Label: "OK", Color: "#0f0"}},
		OutputHints: []pluginapi.OutputHint{{Expression: "input.x", Label: "X", Description: "The x"}},
	},
	{ID: "general", Kind: pluginapi.NodeKindTool},
	{ID: "root", Kind: pluginapi.NodeKindTrigger, MenuPath: []string{}},
}

type order struct {
	Do, Text string
	Times    int
	Result   json.RawMessage
}

func readOrder(config json.RawMessage) (o order) {
	if err := json.Unmarshal(config, &o); err != nil {
		panic(err)
	}
	return o
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

type probe struct{}

func (p probe) ValidateConfig(ctx context.Context, config json.RawMessage) error {
	fmt.Printf("validating %s\n", config)
	_, err := p.Execute(ctx, config, nil)
	return err
}

func (probe) Execute(ctx context.Context, config json.RawMessage, input map[string]any) (any, error) {
	o := readOrder(config)
	switch o.Do {
	case "return":
		return o.Result, nil
	case "nil":
		return nil, nil
	case "echo":
		return input, nil
	case "types":
		types := map[string]string{}
		for name, v := range input {
			types[name] = fmt.Sprintf("%T", v)
		}
		return types, nil
	case "surroundings":
		dir, err := os.Getwd()
		return map[string]any{"env": os.Environ(), "args": os.Args[1:], "dir": dir}, err
	case "unencodable":
		return func() {}, nil
	case "fail":
		return nil, errors.New(strings.Repeat(o.Text, max(1, o.Times)))
	case "unavailable":
		return nil, status.Error(codes.Unavailable, "my backend is down")
	case "panic":
		panic(o.Text)
	case "print":
		fmt.Fprintln(os.Stderr, strings.Repeat(o.Text, max(1, o.Times)))
	case "exit":
		fmt.Fprint(os.Stderr, strings.Repeat(o.Text, max(1, o.Times)))
		os.Exit(3)
	case "obey":
		fmt.Println("waiting")
		<-ctx.Done()
		fmt.Println("context ended")
		return nil, ctx.Err()
	case "hold": // until the file that Text names exists, whatever the context says
		fmt.Println("holding", o.Text)
		for !exists(o.Text) {
			time.Sleep(5 * time.Millisecond)
		}
	case "spawn":
		return spawn()
	}
	return map[string]int{"pid": os.Getpid(), "keeper": os.Getppid()}, nil
}

// spawn starts a child, and a grandchild whose parent is gone. Where the host
// can follow it there, the grandchild is in a session of its own.
func spawn() (any, error) {
	child := exec.Command("sleep", "60")
	if err := child.Start(); err != nil {
		return nil, err
	}
	daemon := exec.Command("sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $!")
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: exists("/proc/self/stat")}
	grandchild, err := daemon.Output()
	return map[string]any{"pids": []any{os.Getpid(), child.Process.Pid, json.RawMessage(grandchild)}}, err
}

func (probe) ToolDefinition(_ context.Context, meta pluginapi.ToolNodeMetadata, config json.RawMessage) (*pluginapi.ToolDefinition, error) {
	return &pluginapi.ToolDefinition{Type: "function", Function: pluginapi.ToolSpec{
		Name: readOrder(config).Text, Description: meta.NodeID + " " + meta.Label, Parameters: map[string]any{"maximum": int64(9007199254740993)},
	}}, nil
}

func (probe) ExecuteTool(_ context.Context, config, args json.RawMessage, input map[string]any) (any, error) {
	return []any{config, args, input}, nil
}

// probeRuntime answers each snapshot with Times events for each subscription,
// addressed to Text if that is set.
type probeRuntime struct {
	events chan *pluginapi.TriggerEvent
	sent   *int
}

func openProbeRuntime(context.Context) (pluginapi.TriggerRuntime, error) {
	fmt.Println("runtime opened")
	return probeRuntime{make(chan *pluginapi.TriggerEvent, 1000), new(0)}, nil
}

func (r probeRuntime) SendSnapshot(_ context.Context, snapshot pluginapi.TriggerSubscriptionSnapshot) error {
	var ids []string
	for _, sub := range snapshot.Subscriptions {
		ids = append(ids, sub.SubscriptionID)
	}
	fmt.Println("snapshot", ids)
	for _, sub := range snapshot.Subscriptions {
		r.emit(sub)
	}
	return nil
}

func (r probeRuntime) emit(sub pluginapi.TriggerSubscription) {
	o := readOrder(sub.Config)
	if o.Do == "panic" {
		panic(o.Text)
	}
	for n := range o.Times {
		r.events <- &pluginapi.TriggerEvent{SubscriptionID: cmp.Or(o.Text, sub.SubscriptionID), Payload: map[string]any{
			"n": n, "pid": os.Getpid(), "about": []string{sub.PipelineID, sub.NodeType, sub.NodeID, sub.NodeInstanceID},
		}}
	}
}

func (r probeRuntime) Recv(ctx context.Context) (*pluginapi.TriggerEvent, error) {
	if len(r.events) == 0 {
		fmt.Println("events sent:", *r.sent)
	}
	*r.sent++
	select {
	case event, open := <-r.events:
		if !open {
			return nil, io.EOF
		}
		return event, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r probeRuntime) Close() error {
	fmt.Println("runtime closed")
	close(r.events)
	return nil
}
