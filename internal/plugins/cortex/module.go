package cortex

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/cortex/wasmabi"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
)

// moduleMemoryMB is for the process: the compiler, and the module's own memory at its largest.
const moduleMemoryMB = 768

// module is a running plugin of the kind wasm.
type module struct{ child }

func (m *manifest) startWASM(ctx context.Context, env *driver.Env) (driver.Instance, error) {
	path, err := m.locate()
	if err != nil {
		return nil, err
	}
	w := &module{}
	w.manifest, w.env, w.run = m, env, w.runTool
	w.watchFile(path)
	binary, _, err := m.ReadEntry()
	if err != nil {
		return nil, err
	}
	encoded, err := value.Of(binary)
	if err == nil {
		err = w.spawn(wasmabi.Language, moduleMemoryMB, w.serve)
	}
	if err != nil {
		return nil, err
	}
	answer, err := w.ask(ctx, wasmabi.Load, encoded)
	if err != nil {
		return nil, w.abort(ctx, err)
	}
	var notes []string
	for _, note := range answer.Get("notes").Elements() {
		notes = append(notes, note.Text())
	}
	w.offer(answer.Get("tools"), notes)
	return w, nil
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]`)

func (w *module) serve(method string, params value.Value) (value.Value, error) {
	if method != wasmabi.Setting {
		return w.env.Serve(method, params)
	}
	setting, err := w.env.Settings.Get(params.Text())
	for _, name := range []string{"CORTEX_PLUGIN_" + w.manifest.name + "_", "CORTEX_WASM_"} {
		if text, set := os.LookupEnv(notInVariable.ReplaceAllString(strings.ToUpper(name+params.Text()), "_")); set {
			return value.String(text), nil
		}
	}
	return setting, err
}

func (w *module) runTool(ctx context.Context, tool string, args value.Value, _ *catalog.Call) (string, error) {
	limited, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	output, err := w.ask(limited, wasmabi.Execute, value.Object(member("tool", value.String(tool)), member("args", args)))
	if limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("a WASM call may take %gs at most", callTime.Seconds())
	}
	return output.Text(), err
}

// Stuck is false, since the child ends an abandoned call and makes a new instance of the module.
func (*module) Stuck(bool) bool               { return false }
func (*module) Resident(context.Context) bool { return false }
