//go:build unix

package plugins

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/nodes/nodetest"
	"github.com/emerald-flow/emerald/internal/value"
)

func withKit(t *testing.T) *rig { return newRig(t).kit(newSite(t, "json").entry()).open() }

func TestMCPValuesAreExactBothWays(t *testing.T) {
	overEach(t, "stdio stdio-modern streamable-http json modern sse", func(t *testing.T, r *rig, _ *site) {
		const exact = `{"z":9007199254740993,"zip":"01234","s":"true","n":1000000,"d":0.10000000000000000001,"e":1E+30,"t":"{{y}}\n"}`
		output, err := r.written(kit+"echo", `{"v":"{{input}}"}`, exact)
		must(t, err)
		same(t, output.Get("structured"), `{"v":`+exact+`}`)
		same(t, output.Get("text").Text(), `{"v":`+exact+`}`)
		same(t, output.Names(), "[text content structured]")

		tools, err := r.node("tool:plugin/kit/main_order").Tool.Define(t.Context(), newCall(`{}`, `{}`), "")
		must(t, err)
		same(t, tools, "[{mcp.kit.main_order Places an order "+orderSchema+" false}]")

		var calls sync.WaitGroup
		for i := range 20 {
			calls.Go(func() {
				config := fmt.Sprintf(`{"i":%d,"pad":%q}`, i, strings.Repeat("x", i*2000))
				output, err := r.try(t.Context(), kit+"echo", config)
				same(t, []any{output.Get("structured"), err}, []any{config, nil})
			})
		}
		calls.Wait()
	})
}

func TestMCPFormComesFromTheSchema(t *testing.T) {
	r := withKit(t)
	var form []string
	for _, f := range r.node(kit + "order").Fields {
		form = append(form, fmt.Sprint(f.Name, ":", f.Type, f.Item, " ", f.Required, f.Options, string(f.Default)))
	}
	same(t, strings.Join(form, ", "), "tenant:string true [], id:integer true [], size:select false [{S S} {L L}], note:string false [], "+
		"tags:liststring false [], rush:boolean false []false, loop:json false [], url:string false []")
	for config, want := range map[string]string{
		`{"tenant":7,"id":"{{input.id}}","tags":[1],"size":"l"}`:            `{"tenant":"7","id":9007199254740993,"tags":["1"],"size":"L"}`,
		`{"tenant":"t","id":1,"size":"","rush":null,"tags":"","note":null}`: `{"tenant":"t","id":1,"note":null}`,
		`{"tenant":"t","id":18446744073709551615,"note":""}`:                `{"tenant":"t","id":18446744073709551615,"note":""}`,
		`{"tenant":"t","id":1,"url":"demo://host/{{input.path}}"}`:          `{"tenant":"t","id":1,"url":"demo://host/a%20b%3F"}`,
	} {
		output, err := r.written(kit+"order", config, `{"id":9007199254740993,"path":"a b?"}`)
		same(t, []any{output.Get("structured"), err}, []any{want, nil})
	}
	_, err := r.written(kit+"order", `{"id":1}`, `{}`)
	holds(t, err, "tenant is required")
	_, err = r.written(kit+"order", `{"tenant":"t","id":1,"colour":"red"}`, `{}`)
	holds(t, err, `no parameter "colour"`)
	for tool, want := range map[string]catalog.Effect{"order": catalog.Once, "get": catalog.Repeatable, "echo": catalog.Repeatable} {
		same(t, r.node(kit+tool).Effect(nil), want)
	}
	same(t, []any{r.status("kit").Format, r.status("kit").Servers}, "[agent-plugins [{main streamable-http ready 6}]]")
}

func TestMCPErrorFailsTheNodeAndBytesBecomeFiles(t *testing.T) {
	r := withKit(t)
	same(t, r.fail(kit+"do", `{"do":"fail"}`), "refused [masked]")

	files := nodetest.NewFiles(t, 100)
	outcome, err := nodetest.Run(t, r.node(kit+"do"), nodetest.Case{Config: `{"do":"bytes"}`, Files: files})
	must(t, err)
	same(t, []any{outcome.Output.Get("text"), outcome.Output.Get("structured")}, `["one\ntwo" null]`)
	parts := outcome.Output.Get("content")
	lacks(t, parts, `"data"`, `"blob"`)
	for want, holder := range map[string]value.Value{"part-2.png image/png 895000ff": parts.At(1), "r.bin application/octet-stream fffe": parts.At(2).Get("resource")} {
		file, _ := holder.Get("file").File()
		reader, _, err := files.Open(file)
		must(t, err)
		content, err := io.ReadAll(reader)
		must(t, err)
		must(t, reader.Close())
		same(t, fmt.Sprintf("%s %s %x", file.Name, file.Type, content), want)
	}

	call := newCall(`{}`, `{}`)
	call.Runtime = stepWithFiles{files: files}
	result, err := r.node("tool:plugin/kit/main_do").Tool.Call(t.Context(), call, "mcp.kit.main_do", value.MustParse(`{"do":"bytes"}`))
	same(t, []any{result.Names(), result.Get("content").Len(), err}, "[[content] 4 <nil>]")
}

func TestModelCannotFillWhatTheAuthorHasSet(t *testing.T) {
	tool := withKit(t).node("tool:plugin/kit/main_order").Tool
	call := newCall(`{"tenant":"","size":""}`, `{}`)
	tools, err := tool.Define(t.Context(), call, "")
	must(t, err)
	schema := tools[0].Parameters
	same(t, []any{schema.Get("properties").Names(), schema.Get("required"), schema.Get("$defs").Len()}, `[[id note tags rush loop url] ["id"] 2]`)
	result, err := tool.Call(t.Context(), call, tools[0].Name, value.MustParse(`{"id":9007199254740993,"tenant":"other","size":"L","note":"{{secret.x}}"}`))
	same(t, []any{result, err}, []any{`{"id":9007199254740993,"tenant":"","note":"{{secret.x}}"}`, nil})
}

func TestWholeServerIsAttachedWithinItsAllowList(t *testing.T) {
	r := withKit(t)
	node := r.node("tool:mcp")
	names := func(config string) (all []string) {
		tools, err := node.Tool.Define(t.Context(), newCall(config, `{}`), "")
		must(t, err)
		for _, tool := range tools {
			all = append(all, tool.Name)
		}
		return all
	}
	same(t, len(names(`{"server":"kit.main"}`)), 6)
	const config = `{"server":"kit.main","tools":["My files.read","get"]}`
	same(t, names(config), "[mcp.kit.main_My files.read mcp.kit.main_get]")
	result, err := node.Tool.Call(t.Context(), newCall(config, `{}`), "mcp.kit.main_My files.read", value.MustParse(`{"a":1}`))
	same(t, []any{result, err}, `[{"a":1} <nil>]`)
	_, err = node.Tool.Call(t.Context(), newCall(config, `{}`), "mcp.kit.main_set", value.EmptyObject)
	holds(t, err, "offers no tool")

	options, _ := node.Lookup(t.Context(), "server", value.EmptyObject)
	same(t, options, "[{kit.main kit.main}]")
	options, _ = node.Lookup(t.Context(), "tools", value.MustParse(config))
	same(t, len(options), 6)
	same(t, node.Validate(t.Context(), value.MustParse(config)), "[]")
	for config, want := range map[string]string{`{"server":"kit.other"}`: "the servers are [kit.main]", `{"server":"kit.main","tools":["gett"]}`: `no tools named ["gett"]`} {
		holds(t, node.Validate(t.Context(), value.MustParse(config)), want+" true}")
		_, err = node.Tool.Define(t.Context(), newCall(config, `{}`), "")
		holds(t, err, want)
	}
}

func TestNodesFollowTheServersToolList(t *testing.T) {
	overEach(t, "stdio stdio-modern streamable-http sse", func(t *testing.T, r *rig, _ *site) {
		removed := r.node(kit + "get")
		r.text(kit+"do", `{"do":"grow"}`)
		next(t, r.changes)
		eventually(t, "the new list", func() bool { return !strings.Contains(fmt.Sprint(r.status("kit").Nodes), "main_get") })
		same(t, r.text(kit+"grown", `{"a":1}`), `{"a":1}`)
		_, err := removed.Run(t.Context(), newCall(`{}`, `{}`))
		holds(t, err, "no longer has the tool main_get")
	})
}
