package value_test

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/value"
	"pgregory.net/rapid"
)

func TestParseKeepsDigitsOrderAndEscapes(t *testing.T) {
	got := value.MustParse("\uFEFF" + `{ "z": 9007199254740993, "a": [1.10, 1E+400], "cut": "\ud83d" }`)
	if want := `{"z":9007199254740993,"a":[1.10,1E+400],"cut":"\ud83d"}`; got.JSON() != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestParseRefusesAmbiguousText(t *testing.T) {
	for _, text := range []string{``, `{"a":`, `{"a":1,"a":2}`, `1 2`, "\"\xff\""} {
		if v, err := value.Parse([]byte(text)); err == nil {
			t.Errorf("%q was read as %s", text, v)
		}
	}
}

func TestFloat64SaysWhetherItIsExact(t *testing.T) {
	for text, want := range map[string]bool{
		"19.99": true, "1000000": true, "9007199254740992": true, "1e21": true, "0.10": true,
		"9007199254740993": false, "0.1234567890123456789": false, "1e400": false, "1e-400": false,
	} {
		if _, exact := value.MustParse(text).Float64(); exact != want {
			t.Errorf("%s: exact = %v", text, exact)
		}
	}
}

func TestEqualIgnoresSpellingOnly(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{`{"a":1,"b":"é"}`, `{"b":"\u00e9","a":1.0}`, true},
		{`[0]`, `[-0.0e5]`, true},
		{`9007199254740993`, `9007199254740992`, false},
		{`["a","b"]`, `["ab"]`, false},
		{`"1"`, `1`, false},
	} {
		if value.Equal(value.MustParse(c.a), value.MustParse(c.b)) != c.equal {
			t.Errorf("Equal(%s, %s) should be %v", c.a, c.b, c.equal)
		}
	}
}

func TestMergeOverlaysInOrder(t *testing.T) {
	got := value.Merge(value.MustParse(`{"a":1,"b":{"x":1}}`), value.MustParse(`{"c":3,"b":{"y":2}}`))
	if want := `{"a":1,"b":{"y":2},"c":3}`; got.JSON() != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestMapScalarsSeesDecodedNamesStringsAndNumbers(t *testing.T) {
	got := value.MustParse(`{"a\/b":["a\u002fb",12,true,"ok"]}`).MapScalars(func(text string) (string, bool) {
		return `"x"`, text == "a/b" || text == "12"
	})
	if want := `{"\"x\"":["\"x\"","\"x\"",true,"ok"]}`; got.JSON() != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestNumbersCompareAsRationalsDo(t *testing.T) {
	number := rapid.StringMatching(`-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,22})?([eE][+-]?[0-9]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		if got := value.CompareNumbers(value.MustParse(a), value.MustParse(b)); got != x.Cmp(y) {
			t.Fatalf("got %d, want %d", got, x.Cmp(y))
		}
	})
}

func TestPartsAreThoseThatTheStandardDecoderFinds(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a\"\\{}[],:é\n")), 0, 6, -1)
	part := rapid.Custom(func(t *rapid.T) value.Value {
		s := value.String(strings.Repeat(text.Draw(t, "text"), rapid.IntRange(0, 300).Draw(t, "times")))
		return rapid.SampledFrom([]value.Value{s, value.Array(s, value.Int(1)), value.Array(), value.Null,
			value.Object(value.Member{Name: s.Text(), Value: value.Array(s)})}).Draw(t, "part")
	})
	rapid.Check(t, func(t *rapid.T) {
		var b value.Builder
		for range rapid.IntRange(0, 40).Draw(t, "members") {
			b.Set(text.Draw(t, "name"), part.Draw(t, "value"))
		}
		var want map[string]json.RawMessage
		if err := json.Unmarshal([]byte(b.Value().JSON()), &want); err != nil {
			t.Fatal(err)
		}
		for _, object := range []value.Value{b.Value(), value.MustParse(b.Value().JSON())} {
			if object.Len() != len(want) || !object.Get("absent").IsZero() {
				t.Fatalf("wrong members in %s", object)
			}
			for name, raw := range want {
				got := object.Get(name)
				if got.JSON() != string(raw) || got.Kind() == value.KindArray && value.Array(got.List()...).JSON() != string(raw) {
					t.Fatalf("%q is %s, want %s", name, got, raw)
				}
			}
		}
	})
}
