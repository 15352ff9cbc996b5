package templating

import (
	"encoding/xml"
	"flag"
	"html"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

func seeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func TestURLs(t *testing.T) {
	for _, c := range []struct {
		written, x, want string
		fromData         bool
	}{
		{`{{x}}`, "http://h/a b?c", `"http://h/a b?c"`, true},
		{`{{secret.base}}`, "", `"http://127.0.0.1:9/v1"`, false},
		{`{{secret.base}}/users/{{x}}?q={{x}}#{{x}}`, "a/b c&", `"http://127.0.0.1:9/v1/users/a%2Fb%20c&?q=a%2Fb%20c%26#a%2Fb%20c%26"`, false},
		{`{{secret.search}}&q={{x}}`, "a&b", `"https://example.com/find?k=1&q=a%26b"`, false},
		{`{{x}}/users`, "http://h", `"http://h/users"`, true},
		{`{{x}}://h/`, "https", `"https://h/"`, true},
		{`https://{{x}}.example.com/`, "eu-1", `"https://eu-1.example.com/"`, true},
		{`http://localhost:{{x}}`, "81", `"http://localhost:81"`, true},
		{`https://{{x}}.example.com/`, "evil.test/", `error: in the URL's host`, true},
		{`https://{{x}}.example.com/`, "evil.test#", `error: in the URL's host`, true},
		{`https://{{x}}.example.com/`, `evil.test\`, `error: in the URL's host`, true},
		{`http://localhost:{{x}}`, "1@evil.test", `error: in the URL's host`, true},
		{`https://u:{{x}}@example.com/`, "p@/:", `"https://u:p%40%2F%3A@example.com/"`, false},
		{`https://example.com{{x}}`, "/a/b?c=1", `"https://example.com/a/b?c=1"`, false},
		{`https://example.com{{x}}`, ".evil.test", `error: must start with /`, false},
		{`{{secret.origin}}{{x}}`, "@evil.test", `error: must start with /`, false},
		{`{{secret.base}}{{x}}`, "/users/1", `"http://127.0.0.1:9/v1/users/1"`, false},
		{`{{secret.base}}{{x}}`, "/a/%2e%2E/b", `error: "." or ".."`, false},
		{`{{secret.scheme}}{{x}}`, "evil.test", `error: no host`, false},
		{`https:/{{x}}`, "evil.test", `error: no host`, false},
		{`https://h/a/{{x}}/b`, "..", `error: "." or ".."`, false},
		{`https://h/a/{{x}}{{x}}`, ".", `error: "." or ".."`, false},
		{`https://h/a/{{x}}.{{x}}?q`, "", `error: "." or ".."`, false},
		{`https://h/../{{x}}.json?q={{x}}`, "..", `"https://h/../...json?q=.."`, false},
		{"https://h/{{raw(x)}}\n", "../a?b", `"https://h/../a?b"`, false},
		{`https://example.com{{raw(x)}}`, ":1", `"https://example.com:1"`, true},
	} {
		template, problems := Compile(value.String(c.written), Options{Escape: nodespec.EscapeURL, Text: true})
		expect(t, c.written+" with "+c.x, outcome(withX(value.String(c.x)))(template, problems), c.want)
		if template.HostFromData() != c.fromData {
			t.Errorf("%s: HostFromData is %v", c.written, !c.fromData)
		}
	}
}

func TestHeadersCannotGainALine(t *testing.T) {
	for _, written := range []string{`"{{x}}"`, `{"A":"Bearer {{x}}"}`, `{"A":["{{x}}"]}`, `{"{{x}}":"v"}`, `"{{raw(x)}}"`} {
		got := outcome(withX(value.String("a\r\nB: c")))(Compile(value.MustParse(written), Options{Escape: nodespec.EscapeHeader}))
		expect(t, written, got, "error: line break")
	}
}

func TestBodyFormatComesFromTheAuthorsText(t *testing.T) {
	for written, want := range map[string]string{
		`{"a": {{x}}}`: "json", `[{{x}}]`: "json", ` {"a": 1}`: "json", `{"a":`: "text",
		"a={{x}}&b=two words\n": "form", `{{x}}={{x}}`: "form", `a=1`: "form",
		`<a>{{x}}</a>`: "xml", `<?xml version="1.0"?><a/>`: "xml",
		`[{{x}}] said`: "text", `Dear {{x}}, a=b`: "text", `{{x}}{{x}}`: "text",
		`{{x}}`: "", "{{x}}\n": "",
	} {
		if template, _ := Compile(value.String(written), Options{Escape: nodespec.EscapeBody}); template.Format() != want {
			t.Errorf("%q is %q, want %q", written, template.Format(), want)
		}
	}
}

func TestJSONText(t *testing.T) {
	checkTexts(t, Options{Escape: nodespec.EscapeJSON}, [][2]string{
		{`{"a":{{id}}, "b": "#{{n}} {{none}}", "c": {{none}}, "{{name}}": {{name}}}`, `{"a":9007199254740993,"b":"#5 ","c":null,"Ada":"Ada"}`},
		{`{"a": "\"{{half[0]}}\\", "b": {{raw("[1]")}}}`, `{"a":"\"\ud83d\\","b":[1]}`},
		{`{"a": 1.0}`, `{"a":1.0}`},
		{`12`, `"12"`},
		{`Hi {{name}}`, `"Hi Ada"`},
		{`{"{{name}}": 1, "Ada": 2}`, `error: duplicate`},
		{`{"a": {{n}},}`, `invalid: not valid JSON`},
		{`[{"a": "{{n}}"`, `invalid: not valid JSON`},
		{`{"a": "C:\{{n}}"}`, `invalid: not valid JSON`},
		{`{"a": 1{{n}}}`, `invalid: not valid JSON`},
	})
	checkTexts(t, Options{Escape: nodespec.EscapeJSON, Text: true}, [][2]string{
		{`{"a": {{name}}}`, `"{\"a\": \"Ada\"}"`},
		{`{"a": 1}`, `"{\"a\": 1}"`},
		{`{"{{name}}": 1, "Ada": 2}`, `error: duplicate`},
	})
}

func TestMarkup(t *testing.T) {
	checkTexts(t, Options{Escape: nodespec.EscapeHTML}, [][2]string{
		{`{{"<b>"}}`, `"&lt;b&gt;"`},
		{`<p>{{raw("<b>")}}{{id}}{{none}}</p>`, `"<p><b>9007199254740993</p>"`},
		{`<a href="{{"javascript:x"}}" title={{"a b"}}>`, `"<a href=\"#ZgotmplZ\" title=a&#32;b>"`},
		{`<script>f({{ {a: "</script>"} }})</script>`, `"<script>f({\"a\":\"\\u003c/script\\u003e\"})</script>"`},
		{`<a href="{{name}}`, `invalid: ends inside a tag`},
	})
	checkTexts(t, Options{Escape: nodespec.EscapeBody}, [][2]string{
		{`<{{name}}>{{"<"}}</{{name}}>`, `"<Ada>&lt;</Ada>"`},
		{`<a {{"b c='d'"}}="1"/>`, `error: within an XML tag`},
		{`<a>{{"\x01"}}</a>`, `error: XML cannot hold`},
	})
}

func TestAnEscapedSecretIsConcealed(t *testing.T) {
	for written, escape := range map[string]nodespec.Escape{
		"https://h/[{{secret.token}}]": nodespec.EscapeURL,
		"<a>[{{secret.token}}]</a>":    nodespec.EscapeBody,
		"<p>[{{secret.token}}]</p>":    nodespec.EscapeHTML,
	} {
		env := sample()
		got := outcome(env)(Compile(value.String(written), Options{Escape: escape}))
		if form := got[strings.Index(got, "[")+1 : strings.Index(got, "]")]; !slices.Contains(env.concealed, form) {
			t.Errorf("%s: concealed %q", got, env.concealed)
		}
	}
}

func TestAnyTextRoundTripsThroughEveryContext(t *testing.T) {
	awkward := rapid.SampledFrom([]string{`"`, `'`, `\`, "\n", "\r", "&", "=", "+", "%2F", " ", "/", "?", "#", "]]>", "]]", "<", "{{x}}", "<<input.x>>", "."})
	seeded(t, func(rt *rapid.T) {
		x := strings.Join(rapid.SliceOf(rapid.OneOf(awkward, rapid.String())).Draw(rt, "x"), "")
		render := func(escape nodespec.Escape, written string) string {
			template, _ := Compile(value.String(written), Options{Escape: escape})
			v, err := template.Render(withX(value.String(x)))
			if err != nil {
				rt.Fatal(err)
			}
			return v.Text()
		}
		same := func(context string, err error, got ...string) {
			if err != nil || slices.ContainsFunc(got, func(text string) bool { return text != x }) {
				rt.Fatalf("%s: %q came back as %q, %v", context, x, got, err)
			}
		}
		same("text", nil, render("", "{{x}}{{nil}}"))
		same("html", nil, strings.ReplaceAll(html.UnescapeString(render(nodespec.EscapeHTML, `{{replace(x, "\x00", "\n0\n")}}`)), "\n0\n", "\x00"))
		for _, escape := range []nodespec.Escape{"", nodespec.EscapeBody, nodespec.EscapeJSON} {
			document, err := value.Parse([]byte(render(escape, `{"a": "{{x}}", "b": [{{x}}], "c": {"{{x}}": 1}}`)))
			same("json", err, document.Get("a").Text(), document.Get("b").At(0).Text(), document.Get("c").Names()[0])
		}
		form, err := url.ParseQuery(render(nodespec.EscapeBody, "a={{x}}&b={{x}}\n"))
		same("form", err, form.Get("a"), form.Get("b"))

		address, err := url.Parse(render(nodespec.EscapeURL, "https://u:{{x}}@h/p/-{{x}}?q={{x}}#{{x}}"))
		same("url", err)
		password, _ := address.User.Password()
		same("url", nil, password, strings.TrimPrefix(address.Path, "/p/-"), address.Query().Get("q"), address.Fragment)
		if address.Host != "h" || strings.Count(address.EscapedPath(), "/") != 2 {
			rt.Fatalf("%q changed the address: %s", x, address)
		}

		x = strings.Join(strings.FieldsFunc(x, notInXML), "")
		var element struct {
			A string `xml:"a,attr"`
			B string `xml:"b"`
			C string `xml:"c"`
		}
		err = xml.Unmarshal([]byte(render(nodespec.EscapeBody, `<r a='{{x}}'><b>{{x}}</b><!-- {{x}} --><c><![CDATA[{{x}}]]></c></r>`)), &element)
		same("xml", err, element.A, element.B, element.C)
	})
}
