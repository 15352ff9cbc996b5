//go:build unix

package plugins

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

func TestNodeSpecBecomesACatalogSpec(t *testing.T) {
	r := newRig(t).probe("probe", "SHOWCASE=1").open()
	node := r.node("action:plugin/probe/all")
	text, err := json.Marshal(node.Spec)
	must(t, err)
	spec := value.MustParse(string(text))
	same(t, spec, value.MustParse(`{
		"type": "action:plugin/probe/all", "kind": "action", "label": "All", "description": "Every field",
		"icon": "globe", "color": "#123456", "menu_path": ["A", "B"], "plugin": "probe", "fields": `+spec.Get("fields").JSON()+`,
		"defaults": {"note": "hi", "maxTokens": 0, "on": false, "mode": "slow", "extra": {"a": 1}, "id": 9007199254740993},
		"pins": [{"id": "ok", "label": "OK", "color": "#0f0"}],
		"hints": [{"expression": "input.x", "label": "X", "description": "The x"}]}`))
	var fields []string
	for _, f := range node.Fields {
		fields = append(fields, fmt.Sprintf("%s %s %s %t", f.Name, f.Type, f.Escape, f.Secret))
	}
	same(t, strings.Join(fields, ", "), "baseURL string url false, apiKey string  true, note text  false, "+
		"maxTokens number  false, on boolean  false, mode select  false, extra json json false")
	base := node.Fields[0]
	same(t, []any{base.Label, base.Description, base.Placeholder, base.Required}, "[Base Where https:// true]")
	same(t, node.Fields[5].Options, "[{fast Fast} {slow slow}]")
	same(t, []any{node.Loose, node.Effect(nil)}, []any{true, catalog.Once})

	same(t, r.node("tool:plugin/probe/general").MenuPath, "[General]")
	same(t, r.node("trigger:plugin/probe/root").MenuPath, "[]")
	holds(t, r.fail("action:plugin/probe/all", `{}`), `Bundle.Actions has no entry for "all"`)
	holds(t, r.node("tool:plugin/probe/general").Validate(t.Context(), value.EmptyObject), `Bundle.Tools has no entry for "general"`)
	same(t, r.node("trigger:plugin/probe/root").Validate(t.Context(), value.EmptyObject), "[]")
}

func TestValuesPassThroughAPluginExactly(t *testing.T) {
	r := withProbe(t)
	input := `{"deep":[{"n":-123456789012345678901234567890}],"huge":1e999,"id":9007199254740993,"long":0.1234567890123456789,` +
		`"n":1000000,"price":19.99,"s":"true","tag":"<b>&é","tiny":1e-999,"zero":0,"zip":"01234"}`
	same(t, r.run(do, `{"do":"echo"}`, input).Output, input)
	same(t, r.run(do, `{"do":"types"}`, `{"a":19.99,"b":1.50,"c":1E3,"d":9007199254740992,"e":9007199254740993,"f":-0.0}`).Output,
		`{"a":"float64","b":"float64","c":"float64","d":"float64","e":"json.Number","f":"float64"}`)
	same(t, r.run(do, `{"do":"return","result":{"z":9007199254740993,"a":1.0}}`, `{}`).Output, `{"z":9007199254740993,"a":1.0}`)
	same(t, r.run(do, `{"do":"nil"}`, `{}`).Output, `{}`)
}

func TestLargeValuesPass(t *testing.T) {
	r := newRig(t).probe("probe").original().open()
	same(t, len(r.run("action:plugin/original/large", `{}`, `{}`).Output.JSON()), 100<<20+len(`""`))
	// The probe is slow under the race detector. This is past gRPC's default limit.
	input := `{"text":"` + strings.Repeat("x", 5<<20) + `"}`
	same(t, r.run(do, `{"do":"echo"}`, input).Output, input)
}

func TestMatchesChooseThePins(t *testing.T) {
	r := withProbe(t)
	const branch = "action:plugin/probe/branch"
	returning := func(result string) string { return `{"do":"return","result":` + result + `}` }
	for result, pins := range map[string]string{
		`{"matches":{"a":false,"b":true}}`:         "[b]",
		`{"matches":{"b":true,"a":true,"c":true}}`: "[a b]",
		`{"matches":{"a":false,"b":false}}`:        "[]",
	} {
		outcome := r.run(branch, returning(result), `{}`)
		same(t, outcome.Pins, pins)
		same(t, outcome.Output, result)
	}
	for result, complaint := range map[string]string{
		`{}`:                                "matches.a is missing and matches.b is missing",
		`7`:                                 "matches.a is missing",
		`{"matches":{"a":true}}`:            "but matches.b is missing",
		`{"matches":{"a":"true","b":null}}`: "matches.a is a string and matches.b is null",
		`{"matches":["a"]}`:                 "matches is a list",
	} {
		err := r.fail(branch, returning(result))
		holds(t, err, complaint)
		same(t, catalog.FailureOf(err).Permanent, true)
	}

	same(t, r.run(do, returning(`{"matches":["x"]}`), `{}`).Pins, "[]")
	same(t, r.problems("probe"), "")
	same(t, r.run(do, returning(`{"matches":{"a":true}}`), `{}`).Pins, "[]")
	holds(t, r.problems("probe"), `node "do" returns matches, but declares no Outputs`)
	holds(t, r.log.String(), "declares no Outputs")
}

func TestToolIsDefinedAndCalled(t *testing.T) {
	tool := withProbe(t).node("tool:plugin/probe/tool").Tool
	call := newCall(`{"text":"find"}`, `{"id":9007199254740993}`)
	definition, err := tool.Define(t.Context(), call, "Finder")
	must(t, err)
	same(t, definition, `[{find step-1 Finder {"maximum":9007199254740993} false}]`)
	result, err := tool.Call(t.Context(), call, "find", value.MustParse(`{"q":1}`))
	must(t, err)
	same(t, result, `[{"text":"find"},{"q":1},{"id":9007199254740993}]`)
	_, err = tool.Define(t.Context(), newCall(`{}`, `{}`), "")
	holds(t, err, "no Function.Name")
}

func TestErrorsAndPanicsFailOneCallAlone(t *testing.T) {
	r := withProbe(t)
	pid := r.pid()
	same(t, r.fail(do, `{"do":"fail","text":"no such order: é%"}`), "no such order: é%")
	holds(t, r.fail(do, `{"do":"unavailable"}`), "my backend is down")
	holds(t, r.fail(do, `{"do":"unencodable"}`), "encode the result")
	holds(t, r.fail(do, `{"do":"panic","text":"ouch"}`), "panic: ouch", "probe_test.go")
	long := r.fail(do, fmt.Sprintf(`{"do":"fail","text":%q,"times":200000}`, secret)).Error()
	lacks(t, long, "s3")
	same(t, len(long) < 20_000, true)
	same(t, r.pid(), pid)
}

func TestPluginGetsItsArgsAndACleanEnvironment(t *testing.T) {
	t.Setenv("EMERALD_ENCRYPTION_KEY", "canary-key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "canary-aws")
	t.Setenv("HTTPS_PROXY", "http://user:canary-proxy@127.0.0.1:1")
	t.Setenv("TZ", "Europe/Oslo")
	t.Setenv("LANG", "C")
	r := newRig(serial{t}).probe("probe", "LANG=nb_NO", "GREETING=$HOME").open()
	output := r.run(do, `{"do":"surroundings"}`, `{}`).Output
	lacks(t, output.Get("env"), "canary", "LANG=C")
	holds(t, output.Get("env"), `"PATH=`, `"TZ=Europe/Oslo"`, `"LANG=nb_NO"`, `"GREETING=$HOME"`)
	same(t, output.Get("args"), `["one","two words"]`)
	same(t, filepath.Base(output.Get("dir").Text()), "probe")
}

// serial keeps newRig from making a test parallel.
type serial struct{ *testing.T }

func TestValidationShowsThePluginsWordsAndRemembersThem(t *testing.T) {
	r := withProbe(t)
	validate := func(config string) []catalog.Problem {
		return r.node(do).Validate(t.Context(), value.MustParse(config))
	}
	for range 3 {
		same(t, validate(`{"text":"{{input.x}}"}`), "[]")
		same(t, validate(`{"do":"fail","text":"text is too dull"}`), []catalog.Problem{{Field: "text", Message: "text is too dull"}})
	}
	r.run(do, `{}`, `{}`)
	validate(`{"text":"last"}`)
	r.awaitLog("last", 1)
	same(t, strings.Count(r.log.String(), "validating"), 3)
	holds(t, r.log.String(), "{{input.x}}")

	r.Reload(t.Context())
	validate(`{"text":"last"}`)
	r.awaitLog("last", 2)
}

func TestBrokenValidationIsOnlyAWarning(t *testing.T) {
	r := withProbe(t)
	node := r.node(do)
	warns := func(config, reason string) {
		t.Helper()
		problems := node.Validate(t.Context(), value.MustParse(config))
		holds(t, problems, "could not check this config: "+reason)
		same(t, len(problems) == 1 && problems[0].Warning, true)
	}
	warns(`{"do":"panic","text":"ouch"}`, "panic: ouch")
	warns(`{"do":"exit"}`, "the plugin's process ended (exit status 3)")
	pid := r.pid()
	warns(`{"do":"exit"}`, "the plugin's process ended (exit status 3)")
	same(t, r.pid(), pid)

	r.write("probe/broken", "")
	_ = r.fail(do, `{"do":"exit"}`)
	warns(`{"do":"fail"}`, "it is not running")
}

func TestSlowValidationCostsOneShortWait(t *testing.T) {
	r := newRig(t).probe("probe")
	r.timing.validation = 20 * time.Millisecond
	node := r.open().node(do)
	slow := value.MustParse(`{"do":"hold","text":"go"}`)
	holds(t, node.Validate(t.Context(), slow), "slow to answer")
	holds(t, node.Validate(t.Context(), value.MustParse(`{"text":"behind"}`)), "slow to answer")
	r.write("probe/go", "")
	eventually(t, "the late answer", func() bool { return node.Validate(t.Context(), slow) == nil })
	r.Close()
	lacks(t, r.log.String(), "behind")
}

func TestOutputIsLoggedWholeAndMasked(t *testing.T) {
	r := withProbe(t)
	say := func(text string, times int) {
		r.run(do, fmt.Sprintf(`{"do":"print","text":%q,"times":%d}`, text, times), `{}`)
	}
	say("token="+secret, 1)
	say("key "+pemKey+" end", 1)
	say("y", 300_000)
	say(secret, 300_000)
	say("the last line", 1)
	r.awaitLog("the last line", 1)
	r.Close()
	log := r.log.String()
	holds(t, log, `msg="a line before serving" plugin=probe stream=stdout`, `"token=[masked]" plugin=probe stream=stderr`,
		"key [masked] end", "="+strings.Repeat("y", 300_000)+" ", "main returned")
	lacks(t, log, "s3", "+9x", "bGluZS", "|grpc|")
}

func BenchmarkCall(b *testing.B) {
	node := withProbe(b).node(do)
	call := newCall(`{"do":"echo"}`, `{"id":12345,"text":"`+strings.Repeat("x", 160)+`"}`)
	run := func() {
		if _, err := node.Run(b.Context(), call); err != nil {
			b.Error(err)
		}
	}
	b.Run("alone", func(b *testing.B) {
		for b.Loop() {
			run()
		}
	})
	b.Run("together", func(b *testing.B) {
		b.SetParallelism(16)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				run()
			}
		})
	})
}
