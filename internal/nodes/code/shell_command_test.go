package code

import (
	"io"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/nodes/nodetest"
	"github.com/emerald-flow/emerald/internal/value"
)

func shell(t *testing.T, command, v string, more ...value.Member) (value.Value, error) {
	t.Helper()
	outcome, err := nodetest.Run(t, shellCommand(), nodetest.Case{
		Config: value.Object(value.Member{Name: "command", Value: value.String(command)}).With(more...).JSON(),
		Input:  value.Object(value.Member{Name: "v", Value: value.String(v)}).JSON(),
	})
	return outcome.Output, err
}

func TestAValueIsLiteralWhateverTheQuotesAroundIt(t *testing.T) {
	const v = "a  b; echo no * $HOME $(echo no) `echo no` 'q' \"d\" \\ \\n é\nEOF2\n#x"
	var script, want strings.Builder
	for _, c := range [][2]string{
		{`printf '[%s]' {{v}}`, "[V]"},
		{`printf '[%s]' x<<input.v>>y`, "[xVy]"},
		{`printf '[%s]' "x {{v}} y"`, "[x V y]"},
		{`printf '[%s]' 'x {{v}} y'`, "[x V y]"},
		{`printf '[%s]' "it's {{v}}" 'say "{{v}}"'`, `[it's V][say "V"]`},
		{`printf '[%s]' "$(printf %s {{v}})" "$(printf %s "$(printf %s '{{v}}')")"`, "[V][V]"},
		{`printf '[%s]' "${unset:-{{v}} }"`, "[V ]"},
		{`x={{v}}; printf '[%s]' "$x" # not {{v}}`, "[V]"},
		{"cat <<EOF\n'{{v}}' $(printf %s {{v}})\nEOF", "'V' V\n"},
		{"cat <<'EOF'\n$x \"{{v}}\"\nEOF", "$x \"V\"\n"},
		{`printf '[%s]' $(( {{len(v) - len(v) - 2}} * 3 )) {{raw("$((1+1))")}} \${{1}}`, "[-6][2][$1]"},
	} {
		script.WriteString(c[0] + "\n")
		want.WriteString(strings.ReplaceAll(c[1], "V", v))
	}
	output, err := shell(t, script.String(), v)
	if got := output.Get("stdout").Text(); err != nil || got != want.String() {
		t.Fatalf("%v\ngot  %q\nwant %q", err, got, want.String())
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for _, c := range []struct{ command, v, want string }{
		{"{{v}}", "echo no", "exit status 127"},
		{"echo last words >&2; exit 3", "", "exit status 3: last words"},
		{"yes", "", "limit of 16 MB"},
		{"echo $(( {{v}} ))", "x[$(echo no)]", "must be a whole number"},
		{"cat <<'EOF'\nE{{v}}\nEOF", "OF\necho no", "would end the here-document"},
		{"echo {{v}}", "a\x00", "NUL"},
		{"echo `echo {{v}}`", "", "backquotes"},
		{`echo "${{v}}"`, "", "cannot name a variable"},
		{`echo \{{v}}`, "", "backslash"},
		{`echo "{{v}}`, "", "not valid POSIX shell"},
	} {
		if _, err := shell(t, c.command, c.v); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.command, err, c.want)
		}
	}
}

func TestATimeoutEndsAllThatTheCommandStarted(t *testing.T) {
	// Run returns only once the output is closed, which the child in the background holds too.
	_, err := shell(t, "sleep 600 & sleep 600", "", value.Member{Name: "timeoutSeconds", Value: value.MustParse("0.2")})
	if err == nil || !strings.Contains(err.Error(), "timed out after 200ms") {
		t.Fatal(err)
	}
}

func TestTheEnvironmentIsCleanAndBytesTravelAsFiles(t *testing.T) {
	t.Setenv("EMERALD_SECRET_X", "canary")
	files := nodetest.NewFiles(t, 100)
	sent, err := files.Save("in", "", strings.NewReader("\xff\x00"))
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := nodetest.Run(t, shellCommand(), nodetest.Case{
		Config: `{"command":"cat; env >&2","stdin":"{{file}}","env":{"MINE":1}}`, Input: `{"file":` + sent.Value().JSON() + `}`, Files: files,
	})
	if env := outcome.Output.Get("stderr").Text(); err != nil || strings.Contains(env, "canary") || !strings.Contains(env, "MINE=1") {
		t.Fatalf("%v, with the environment %s", err, env)
	}
	printed, _ := outcome.Output.Get("stdout").File()
	content, _, err := files.Open(printed)
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	if got, _ := io.ReadAll(content); string(got) != "\xff\x00" {
		t.Fatalf("got %q", got)
	}
}
