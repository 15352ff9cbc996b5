// Package wasmabi runs a module of CortexPrism's WASM ABI 1 on wazero, in a sandbox child.
package wasmabi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/emerald-flow/emerald/internal/sandbox"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	// Language is the name to give sandbox.Start.
	Language = "cortex-wasm"
	// Load takes a module's bytes, and gives {tools, notes}.
	Load = "load"
	// Execute takes {tool, args}, and gives the output.
	Execute = "execute"
	// Setting is the child's call for one setting, by its key.
	Setting = "setting"

	abiVersion = 1
	bufferSize = 1 << 16
	// host_alloc never frees, so an instance that has taken this much is replaced.
	mostAllocated = 4 << 20
)

func init() {
	sandbox.Register(Language, func(parent *sandbox.Peer) sandbox.Guest {
		return sandbox.Guest{Handle: (&guest{parent: parent, turn: make(chan struct{}, 1)}).handle}
	})
}

// guest makes one call at a time.
type guest struct {
	parent        *sandbox.Peer
	turn          chan struct{}
	runtime       wazero.Runtime
	compiled, env wazero.CompiledModule
	*instance     // nil after a trap, until the next call
}

type instance struct {
	module, env     api.Module
	memory          api.Memory
	next, end       uint32 // the free part of the host's pages
	allocated       uint32
	buffer, bufSize uint32 // for a call's output and arguments
}

func (g *guest) handle(ctx context.Context, method string, params value.Value) (_ value.Value, err error) {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return value.Null, ctx.Err()
	}
	switch method {
	case Load:
		return g.load(ctx, params)
	case Execute:
		return g.execute(ctx, params.Get("tool").Text(), params.Get("args").JSON())
	default:
		return value.Null, g.destroy(ctx)
	}
}

func (g *guest) load(ctx context.Context, encoded value.Value) (value.Value, error) {
	var module []byte
	if err := value.Decode(encoded, &module); err != nil {
		return value.Null, err
	}
	pages, err := pageLimit(module)
	if err != nil {
		return value.Null, err
	}
	g.runtime = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithMemoryLimitPages(pages).WithCloseOnContextDone(true))
	if g.compiled, err = g.runtime.CompileModule(ctx, module); err != nil {
		return value.Null, err
	}
	notes, err := scan(g.compiled, pages)
	if err == nil {
		err = g.link(ctx)
	}
	if err == nil {
		err = g.instantiate(ctx)
	}
	if err != nil {
		return value.Null, err
	}
	code, text, err := g.exchange(ctx, "plugin_get_capabilities")
	if err != nil {
		return value.Null, err
	} else if code != 0 {
		text, notes = "[]", append(notes, fmt.Sprintf("it has no tools, since plugin_get_capabilities returned %d", code))
	}
	offer, err := value.Parse([]byte(text))
	if err != nil {
		return value.Null, fmt.Errorf("what plugin_get_capabilities wrote is %w", err)
	}
	return value.Object(value.Member{Name: "tools", Value: cmp.Or(offer.Get("tools"), offer)}, value.Member{Name: "notes", Value: value.Strings(notes)}), nil
}

func (g *guest) link(ctx context.Context) (err error) {
	host := g.runtime.NewHostModuleBuilder("host")
	var functions []api.FunctionDefinition
	var names []string
	for _, function := range g.compiled.ImportedFunctions() {
		_, name, _ := function.Import()
		if slices.Contains(names, name) {
			continue
		}
		functions, names = append(functions, function), append(names, name)
		host.NewFunctionBuilder().WithGoFunction(g.hostFunction(name), function.ParamTypes(), function.ResultTypes()).Export(name)
	}
	if _, err = host.Instantiate(ctx); err == nil {
		g.env, err = g.runtime.CompileModule(ctx, envModule(functions, g.compiled.ImportedMemories()))
	}
	return err
}

func (g *guest) instantiate(ctx context.Context) (err error) {
	in := &instance{}
	g.instance = in
	defer func() {
		if err != nil {
			g.discard()
		}
	}()
	if in.env, err = g.runtime.InstantiateModule(ctx, g.env, wazero.NewModuleConfig().WithName("env")); err != nil {
		return err
	}
	in.memory = in.env.ExportedMemory("memory") // for a start function, which runs before the module is known
	if in.module, err = g.runtime.InstantiateModule(ctx, g.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize")); err != nil {
		in.module = nil
		return err
	}
	if in.memory = cmp.Or(in.module.ExportedMemory("memory"), in.memory); in.memory == nil {
		return errors.New("it neither exports nor imports a memory named memory")
	}
	if version, err := g.call(ctx, "plugin_get_abi_version"); err != nil {
		return err
	} else if version != abiVersion {
		return fmt.Errorf("it has ABI version %d, and this server runs version %d", version, abiVersion)
	}
	if in.module.ExportedFunction("plugin_init") != nil {
		_, err = g.call(ctx, "plugin_init")
	}
	return err
}

func (g *guest) discard() {
	if g.instance == nil {
		return
	}
	for _, module := range []api.Module{g.module, g.instance.env} {
		if module != nil {
			_ = module.Close(context.Background()) // it holds no files
		}
	}
	g.instance = nil
}

func (g *guest) destroy(ctx context.Context) (err error) {
	defer g.discard()
	if g.instance != nil && g.module.ExportedFunction("plugin_destroy") != nil {
		_, err = g.call(ctx, "plugin_destroy")
	}
	return err
}

// call discards the instance after a trap, which may have left its memory in any state.
func (g *guest) call(ctx context.Context, name string, arguments ...uint64) (int32, error) {
	function := g.module.ExportedFunction(name)
	if function == nil {
		return 0, fmt.Errorf("it does not export %s", name)
	}
	results, err := function.Call(ctx, arguments...)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		size := g.memory.Size() >> 20
		g.discard()
		return 0, fmt.Errorf("%s trapped, with %d MB of memory in use: %s", name, size, strings.TrimSuffix(cause, " (recovered by wazero)"))
	}
	return api.DecodeI32(append(results, 0)[0]), nil
}

// exchange calls an export that takes strings, and then a buffer and the place of its length.
func (g *guest) exchange(ctx context.Context, name string, inputs ...string) (code int32, output string, err error) {
	const lengthSize = 8
	size := uint32(lengthSize + bufferSize)
	for _, input := range inputs {
		size += uint32(len(input)) + 1
	}
	if size > g.bufSize {
		g.buffer, g.bufSize = g.alloc(size+size/2), size+size/2
	}
	if g.buffer == 0 {
		g.bufSize = 0
		return 0, "", fmt.Errorf("its memory has no room for a call of %d bytes", size)
	}
	length, out := g.buffer, g.buffer+lengthSize
	g.memory.WriteUint32Le(length, bufferSize)
	g.memory.Write(out, make([]byte, bufferSize)) // a module may leave the length as it is
	var arguments []uint64
	at := out + bufferSize
	for _, input := range inputs {
		g.memory.WriteString(at, input+"\x00")
		arguments, at = append(arguments, uint64(at), uint64(len(input))), at+uint32(len(input))+1
	}
	if code, err = g.call(ctx, name, append(arguments, uint64(out), uint64(length))...); err != nil {
		return 0, "", err
	}
	written, _ := g.memory.ReadUint32Le(length)
	return code, g.text(uint64(out), uint64(written)), nil
}

func (g *guest) execute(ctx context.Context, tool, args string) (value.Value, error) {
	if g.instance != nil && g.allocated > mostAllocated {
		_ = g.destroy(ctx) // a trap in there is not this call's
	}
	if g.instance == nil {
		if err := g.instantiate(ctx); err != nil {
			return value.Null, err
		}
	}
	code, output, err := g.exchange(ctx, "plugin_execute_tool", tool, args)
	if err == nil && code != 0 {
		err = errors.New(cmp.Or(output, fmt.Sprintf("the tool returned %d", code)))
	}
	return value.String(output), err
}

// alloc takes from pages that the host has added, which no module counts as its
// own. Where memory cannot grow, it has the range that the ABI reserves. It gives 0 if there is no room.
func (in *instance) alloc(size uint32) uint32 {
	const reservedFrom, reservedTo = 0x20000, 0x100000
	if size = (size + 7) &^ 7; size > in.end-in.next {
		pages := max(size/pageSize+1, 4)
		if before, grown := in.memory.Grow(pages); grown {
			in.next, in.end = before*pageSize, (before+pages)*pageSize
		} else if in.end == 0 && in.memory.Size() >= reservedTo && size <= reservedTo-reservedFrom {
			in.next, in.end = reservedFrom, reservedTo
		} else {
			in.allocated = mostAllocated + 1
			return 0
		}
	}
	in.next, in.allocated = in.next+size, in.allocated+size
	return in.next - size
}
