// Package script runs the body of one JavaScript or TypeScript function in a
// sandbox child. Each call gets a new realm, with no I/O but its console.
package script

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"github.com/emerald-flow/emerald/internal/sandbox"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/evanw/esbuild/pkg/api"
)

const (
	language     = "script"
	fileName     = "script"
	maxCallDepth = 5000
	maxLogLines  = 1000
	maxCompiled  = 256
)

func init() {
	sandbox.Register(language, func(parent *sandbox.Peer) sandbox.Guest {
		g := &guest{parent: parent, compiled: map[string]*goja.Program{}}
		// A child runs one call at a time, so there is no other work to spare.
		return sandbox.Guest{Handle: g.run, Halt: sandbox.Exit}
	})
}

// Check reports a script's first syntax error. It runs nothing.
func Check(body string) error {
	_, err := compile(body)
	return err
}

func compile(body string) (*goja.Program, error) {
	// The body starts on the wrapper's line, which keeps its line numbers.
	source := `(async function (input, values) { "use strict"; ` + body + "\n})"
	parsed, err := goja.Parse(fileName, source, parser.WithDisableSourceMaps)
	if err != nil { // TypeScript, newer syntax, or a mistake that esbuild words better
		result := api.Transform(source, api.TransformOptions{
			Loader: api.LoaderTS, Target: api.ES2020, Sourcefile: fileName, Sourcemap: api.SourceMapInline, SourcesContent: api.SourcesContentExclude,
		})
		if len(result.Errors) > 0 {
			first := result.Errors[0]
			return nil, fmt.Errorf("line %d: %s", min(first.Location.Line, 1+strings.Count(body, "\n")), first.Text)
		}
		parsed, err = goja.Parse(fileName, string(result.Code))
	}
	if err != nil {
		return nil, err
	}
	return goja.CompileAST(parsed, false)
}

type guest struct {
	parent   *sandbox.Peer
	compiled map[string]*goja.Program
}

func (g *guest) program(body string) (program *goja.Program, err error) {
	if program = g.compiled[body]; program == nil {
		if len(g.compiled) >= maxCompiled {
			clear(g.compiled)
		}
		program, err = compile(body)
		g.compiled[body] = program
	}
	return program, err
}

func (g *guest) run(ctx context.Context, _ string, params value.Value) (output value.Value, err error) {
	program, err := g.program(params.Get("body").Text())
	if err != nil {
		return output, err
	}
	r := &realm{Runtime: goja.New()}
	r.SetMaxCallStackSize(maxCallDepth)
	r.SetParserOptions(parser.WithDisableSourceMaps) // evaluated text could name any file as its map
	if err := r.Set("console", g.console(ctx, r)); err != nil {
		return output, err
	}
	wrapper, err := r.RunProgram(program)
	function, ok := goja.AssertFunction(wrapper)
	if err != nil || !ok {
		return output, errors.New("the script closes a brace that it did not open")
	}
	returned, err := function(goja.Undefined(), r.fromJSON(params.Get("input")), r.fromJSON(params.Get("values")))
	if _, overflow := errors.AsType[*goja.StackOverflowError](err); overflow {
		return output, fmt.Errorf("its calls are nested more than %d deep", maxCallDepth)
	} else if err != nil {
		return output, err
	}
	switch promise, _ := returned.Export().(*goja.Promise); {
	case promise == nil || promise.State() == goja.PromiseStatePending:
		return output, errors.New("the script awaits something that can never happen")
	case promise.State() == goja.PromiseStateRejected:
		return output, r.thrown(promise.Result())
	default:
		return r.export(promise.Result())
	}
}

var ownLine = regexp.MustCompile(fileName + `:(\d+):\d+`)

// thrown words what a script threw, with the line if it has one.
func (r *realm) thrown(thrown goja.Value) error {
	var message string
	if failure := r.Try(func() {
		if message = r.show(thrown); !goja.IsUndefined(thrown) && !goja.IsNull(thrown) {
			if stack := thrown.ToObject(r.Runtime).Get("stack"); stack != nil {
				if match := ownLine.FindStringSubmatch(stack.String()); match != nil {
					message = "line " + match[1] + ": " + message
				}
			}
		}
	}); failure != nil {
		return failure
	}
	return errors.New(message)
}

// show words a value for a log line or an error.
func (r *realm) show(v goja.Value) string {
	if object, ok := v.(*goja.Object); ok && object.ClassName() != "Error" {
		if data, err := r.export(v); err == nil && !data.IsZero() {
			return data.JSON()
		}
	}
	return v.String()
}

func (g *guest) console(ctx context.Context, r *realm) map[string]func(goja.FunctionCall) goja.Value {
	lines := 0
	write := func(call goja.FunctionCall) goja.Value {
		if lines++; lines <= maxLogLines {
			words := make([]string, len(call.Arguments))
			for i, argument := range call.Arguments {
				words[i] = r.show(argument)
			}
			_, _ = g.parent.Call(ctx, "log", value.String(strings.Join(words, " "))) // if the parent is gone, so is this process
		}
		return goja.Undefined()
	}
	return map[string]func(goja.FunctionCall) goja.Value{"log": write, "info": write, "warn": write, "error": write, "debug": write}
}
