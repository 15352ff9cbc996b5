package templating

import (
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

func TestTemplatesAreFoundInText(t *testing.T) {
	checkTexts(t, Options{}, [][2]string{
		{`{{input.id}}`, `9007199254740993`},
		{`<<input.user.a>>`, `{"b":[10,20]}`},
		{`/u/{{id}}/<< input.n * 200000 >>`, `"/u/9007199254740993/1000000"`},
		{`[{{none}}|{{values}}|{{ok}}]`, `"[|[3,1,2]|true]"`},
		{` {{n}}`, `" 5"`},
		{`{{code}} {{code}}`, `"{{secret.token}} {{secret.token}}"`},
		{`{{ {a:{b:1}} }}`, `{"a":{"b":1}}`},
		{`{{{a:{b:1}}}}`, `{"a":{"b":1}}`},
		{`{{{n}}}`, `"{5}"`},
		{`{{ "{{" }}x{{ '}}' }}`, `"{{x}}"`},
		{`{{ "a\"}}" /* it's }} */ }}`, `"a\"}}"`},
		{"{{\n n +\n 1\n}}", `6`},
		{`<<input.name + ">>">>`, `"Ada>>"`},
		{`<<input.n > 1>>`, `true`},
		{`<<<input.name>>>`, `"<Ada>"`},
		{`1 << <<input.n>> >> 2`, `"1 << 5 >> 2"`},
		{`<<input.n + n>>`, `invalid: write input.n`},
		{`a {{n`, `invalid: no }} closes`},
		{`{{}}`, `invalid: empty`},
		{`{{nope}}`, `error: {{nope}}: input.nope does not exist`},
		{`{"a":{{name}},"b":"{{user.a}}"}`, `"{\"a\":\"Ada\",\"b\":\"{\\\"b\\\":[10,20]}\"}"`},
		{`[{{name}}]`, `"[Ada]"`},
		{`{"a": {{name}}`, `"{\"a\": Ada"`},
	})
	checkTexts(t, Options{Text: true}, [][2]string{{`{{n}}`, `"5"`}, {`{{none}}`, `""`}, {`{{values}}`, `"[3,1,2]"`}})
}

func TestAngleBracketsThatAreNoTemplateStayText(t *testing.T) {
	for written, warning := range map[string]string{
		"cat <<EOF >> out\ninput.x\nEOF": "",
		"x = 1 << 4; y = z >> 2":         "",
		"1<<n>>2":                        "",
		"std::cout << a << b;":           "",
		"<<inptu.x>>":                    "did you mean input?",
		"<<secrets.token>>":              "did you mean secret?",
		"<<status_code>>":                "write input.status_code",
		"<<input.x +>>":                  "does not parse",
		"<<input.x>":                     "no >> closes it",
		"<<input.x\n>>":                  "no >> closes it",
	} {
		template, problems := Compile(value.String(written), Options{})
		if v, ok := template.Constant(); !ok || v.Text() != written {
			t.Errorf("%q became %s", written, v)
		}
		if warned := len(problems) == 1 && problems[0].Warning && strings.Contains(problems[0].Message, warning); warned != (warning != "") {
			t.Errorf("%q: %v, want %q", written, problems, warning)
		}
	}
}

func TestStructuredValues(t *testing.T) {
	for _, c := range [][2]string{
		{`{"z":1.0,"l":["{{id}}",{"k":"<<input.name>>!"}],"e":{}}`, `{"z":1.0,"l":[9007199254740993,{"k":"Ada!"}],"e":{}}`},
		{`{"{{name}}":1,"k{{n}}":"\u007b{n}}"}`, `{"Ada":1,"k5":5}`},
		{`{"{{name}}":1,"Ada":2}`, `error: two keys are both "Ada"`},
		{`{"a":["{{nope}}"]}`, `error: {{nope}} at a[0]: input.nope`},
		{`{"a":"x={{user.a}}"}`, `{"a":"x={\"b\":[10,20]}"}`},
	} {
		expect(t, c[0], outcome(sample())(Compile(value.MustParse(c[0]), Options{Escape: nodespec.EscapeBody})), c[1])
	}
}

func TestAllProblemsAreReportedWithTheirPaths(t *testing.T) {
	template, problems := Compile(value.MustParse(`{"a":[1,"{{1 +}} {{f() + g()}}"],"b c":"<<inptu.x>>"}`), Options{})
	var paths []string
	for _, p := range problems {
		paths = append(paths, p.Path)
	}
	if want := []string{".a[1]", ".a[1]", ".a[1]", `["b c"]`}; template != nil || !reflect.DeepEqual(paths, want) {
		t.Errorf("got %v", problems)
	}
}

func TestRefs(t *testing.T) {
	for written, want := range map[string]Refs{
		`{{$('a').x + $("b").y + $('a').z}} <<secret.k>> {{secret["k"] + run.callback_url('w')}}`: {
			Nodes: []string{"a", "b"}, Callbacks: []string{"w"}, Secrets: []string{"k"},
		},
		`<<index>> <<args.q>>`:             {Item: true, Args: true},
		`{{item}} {{args.q}} <<item?.x>>`:  {},
		`{{let secret = input; secret.k}}`: {},
	} {
		if template, _ := Compile(value.String(written), Options{}); !reflect.DeepEqual(template.Refs(), want) {
			t.Errorf("%s: %+v", written, template.Refs())
		}
	}
}

func TestOneTemplateRendersConcurrently(t *testing.T) {
	template, _ := Compile(value.String(`{{let k = x; sum(map(1..20, k))}}`), Options{})
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for range 200 {
				expect(t, "sum", outcome(withX(value.Int(worker)))(template, nil), value.Int(worker*20).JSON())
			}
		})
	}
	group.Wait()
}

func FuzzCompileAndRender(f *testing.F) {
	escapes := []nodespec.Escape{"", nodespec.EscapeURL, nodespec.EscapeHeader, nodespec.EscapeBody, nodespec.EscapeJSON, nodespec.EscapeHTML}
	for i, seed := range []string{
		`{{ {a:{b:1}} }} <<input.name[1:]>>`, `https://{{name}}:{{n}}@h{{n}}.example.com/{{word}}?q={{user}}`, `Bearer {{secret.token}}`,
		`<a b="{{name}}"><![CDATA[{{word}}]]></a>`, `{"{{name}}":{{rows | sortBy(.p) | groupBy(.g)}}}`, `<a href="{{name}}">{{raw(n)}}</a>`,
		`"{{name}}" == 'x' ? round(price, 1) : -123456789012345678901`, `let a = nope?.[0] ?? now(); reduce(values, #acc + #, 0) ** 2`,
	} {
		f.Add(seed, uint8(i))
	}
	f.Fuzz(func(t *testing.T, written string, mode uint8) {
		opts := Options{Escape: escapes[int(mode)%len(escapes)], Text: mode >= 128}
		for _, got := range []string{
			outcome(sample())(Compile(value.String(written), opts)),
			outcome(sample())(CompileExpression(value.String(written).Text())),
		} {
			if !isSound(got) {
				t.Fatal(got)
			}
		}
	})
}

func BenchmarkRender(b *testing.B) {
	env := &fakeEnv{input: value.MustParse(`{"n":5,"name":"Ada","body":{"id":7,"total":120.5}}`)}
	for name, written := range map[string]string{
		"path": `"{{input.body.id}}"`, "sum": `"{{input.n + 1}}"`, "test": `"{{input.body.total > 100}}"`,
		"text": `"Hello {{name}}, order {{body.id}}"`, "object": `{"id":"{{body.id}}","next":"{{n + 1}}","k":1}`,
		"million": `"{{1..1000000 | filter(# % 2 == 0) | map(({n: #}))}}"`,
	} {
		template, _ := Compile(value.MustParse(written), Options{})
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := template.Render(env); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
