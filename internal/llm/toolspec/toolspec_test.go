package toolspec

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
)

func TestNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("a", 80)
	got := Names([]string{"files.read", "files_read", "My Tool", "http:request", "3d", "", "files_read", long, long})
	cut := long[:16] + "_" + long[:47]
	if want := []string{"files_read_2", "files_read", "My_Tool", "http_request", "tool_3d", "tool", "files_read_3", cut, cut[:62] + "_2"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestPortableSchemasHaveNoReferences(t *testing.T) {
	for schema, want := range map[string]string{
		`{"$schema":"x","type":"object","additionalProperties":false,"properties":{"$ref":{"$ref":"#/$defs/to"}},"required":["$ref"],"$defs":{"to":{"type":"object","required":["a"]}}}`: `{"type":"object","properties":{"$ref":{"type":"object","required":["a"]}},"required":["$ref"]}`,

		`{"type":"object","properties":{"next":{"$ref":"#"}}}`:                                            `{"type":"object","properties":{"next":{"type":"object","properties":{"next":{"type":"object"}}}}}`,
		`{"allOf":[{"properties":{"a":{"type":"array"}},"required":["a"]}],"anyOf":[{"required":["b"]}]}`: `{"type":"object","properties":{"a":{"type":"array","items":{}}},"required":["a"]}`,
		`null`: `{"type":"object","properties":{}}`,
	} {
		if got := Portable(value.MustParse(schema), true).JSON(); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", schema, got, want)
		}
	}
}

func TestArgumentsAreCheckedExactlyAndWithoutFiles(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{`{"properties":{"n":{"maximum":9007199254740992}}}`, `{"n":9007199254740993}`, "maximum"},
		{`{"properties":{"a":{}}}`, `{"b":1}`, "'b' not allowed"},
		{`{"properties":{"a":{}},"additionalProperties":true}`, `{"b":1}`, ""},
		{`{"properties":{"a":{"pattern":"^(?!x)"}}}`, `{"a":"y"}`, ""},
		{`{"$ref":"#"}`, `{}`, "resolve"},
		{`{"$ref":"file://` + filepath.ToSlash(file) + `"}`, `{}`, "not a usable"},
	} {
		err := CheckArguments(value.MustParse(c[0]), value.MustParse(c[1]))
		if (err == nil) != (c[2] == "") || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s with %s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}
