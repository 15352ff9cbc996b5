package templating

import (
	"strings"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

type fakeEnv struct {
	input, item, args value.Value
	concealed         []string
}

var secrets = map[string]string{
	"token": `s3"cr/et+9x`, "base": "http://127.0.0.1:9/v1", "origin": "https://api.example.com",
	"pair": "user:pass", "json": `{"key":"inner","pin":4711}`, "search": "https://example.com/find?k=1", "scheme": "https://",
}

func (e *fakeEnv) Input() value.Value       { return e.input }
func (e *fakeEnv) Trigger() value.Value     { return value.MustParse(`{"body":{"id":7}}`) }
func (e *fakeEnv) Item() (value.Value, int) { return e.item, 2 }
func (e *fakeEnv) Args() value.Value        { return e.args }
func (e *fakeEnv) Run() value.Value         { return value.MustParse(`{"id":"r1","attempt":1}`) }
func (e *fakeEnv) Conceal(text string)      { e.concealed = append(e.concealed, text) }
func (e *fakeEnv) Now() time.Time           { return time.Date(2026, 3, 29, 0, 30, 0, 0, time.UTC) }

func (e *fakeEnv) Output(node string) value.Value {
	if node == "skipped" {
		return value.Value{}
	}
	return value.Object(value.Member{Name: "from", Value: value.String(node)})
}

func (e *fakeEnv) CallbackURL(node string) (string, error) {
	return "https://flow.example.com/cb/" + node, nil
}

func (e *fakeEnv) Secret(name string) (string, bool) {
	text, ok := secrets[name]
	return text, ok
}

const sampleInput = `{"n":5,"id":9007199254740993,"huge":123456789012345678901234567890,"price":19.90,
	"max":9223372036854775807,"min":-9223372036854775808,"name":"Ada","word":"héllo😀","none":null,"ok":true,
	"count":3,"type":"order","values":[3,1,2],"index":"mine","half":["\ud83d"],"code":"{{secret.token}}",
	"user":{"z":1,"a":{"b":[10,20]},"odd key":2},"when":"2026-01-31T23:30:00Z",
	"rows":[{"z":2,"p":1.50,"g":"b"},{"z":1,"p":2.0,"g":"a"},{"z":2,"p":1e2,"g":"b"}]}`

func sample() *fakeEnv { return &fakeEnv{input: value.MustParse(sampleInput)} }

func withX(x value.Value) *fakeEnv {
	return &fakeEnv{input: value.Object(value.Member{Name: "x", Value: x})}
}

// outcome renders to JSON text, "invalid: …" or "error: …".
func outcome(env Env) func(*Template, []Problem) string {
	return func(template *Template, problems []Problem) string {
		if template == nil {
			var messages []string
			for _, p := range problems {
				messages = append(messages, p.Message)
			}
			return "invalid: " + strings.Join(messages, "; ")
		}
		v, err := template.Render(env)
		if err != nil {
			return "error: " + err.Error()
		}
		return v.JSON()
	}
}

// expect wants a result whole, and of a failure a part of its message.
func expect(t *testing.T, source, got, want string) {
	t.Helper()
	for _, failure := range []string{"invalid: ", "error: "} {
		if part, ok := strings.CutPrefix(want, failure); ok && strings.HasPrefix(got, failure) && strings.Contains(got, part) {
			return
		}
	}
	if got != want {
		t.Errorf("%s\n got %.300s\nwant %s", source, got, want)
	}
}

func checkExpressions(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		expect(t, c[0], outcome(sample())(CompileExpression(c[0])), c[1])
	}
}

func checkTexts(t *testing.T, opts Options, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		expect(t, c[0], outcome(sample())(Compile(value.String(c[0]), opts)), c[1])
	}
}

// isSound reports whether an outcome is valid JSON, or a failure that is not a Go panic.
func isSound(got string) bool {
	if strings.HasPrefix(got, "error: ") || strings.HasPrefix(got, "invalid: ") {
		return !strings.Contains(got, "runtime error") && !strings.Contains(got, "interface conversion")
	}
	_, err := value.Parse([]byte(got))
	return err == nil
}
