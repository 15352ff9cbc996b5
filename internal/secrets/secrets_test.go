package secrets_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"html"
	"io"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
	"pgregory.net/rapid"
)

func jsonEscape(s string) string {
	text, _ := json.Marshal(s)
	return string(text[1 : len(text)-1])
}

var encodings = map[string]func(string) string{
	"plain":         func(s string) string { return s },
	"query":         url.QueryEscape,
	"path":          url.PathEscape,
	"query twice":   func(s string) string { return url.QueryEscape(url.QueryEscape(s)) },
	"json":          jsonEscape,
	"json twice":    func(s string) string { return jsonEscape(jsonEscape(s)) },
	"json in query": func(s string) string { return url.QueryEscape(strings.ReplaceAll(s, `"`, `\"`)) },
	"php json":      func(s string) string { return strings.ReplaceAll(jsonEscape(s), "/", `\/`) },
	"ascii":         func(s string) string { return strings.Trim(strconv.QuoteToASCII(" "+s+" "), `"`) },
	"html":          html.EscapeString,
	"hex":           func(s string) string { return hex.EncodeToString([]byte(s)) },
	"base64":        func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	"base64 query":  func(s string) string { return url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(s))) },
}

func TestEncodedFormsAreMaskedWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-z][a-z0-9"/+&<= é?]{4,20}[a-z]`).Draw(t, "secret")
		others := make([]string, rapid.SampledFrom([]int{0, 50}).Draw(t, "others"))
		for i := range others {
			others[i] = "ANOTHER-SECRET-" + strconv.Itoa(i)
		}
		masker := secrets.NewMasker(append(others, secret))
		for name, encode := range encodings {
			got := strings.ReplaceAll(masker.Text("("+encode(secret)+")"), " ", "")
			if got != "("+secrets.Redacted+")" {
				t.Fatalf("%s: %q became %q", name, encode(secret), got)
			}
		}
	})
}

func TestSecretInsideBasicCredentialsIsMasked(t *testing.T) {
	const secret = `s3"cr/et+9x???`
	for _, user := range []string{"a:", "ab:", "abc:"} {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			got := secrets.NewMasker([]string{secret}).Text(encoding.EncodeToString([]byte(user + secret)))
			if rest := strings.ReplaceAll(got, secrets.Redacted, ""); len(rest) > 10 {
				t.Errorf("%q is left of %q", got, user+secret)
			}
		}
	}
}

func TestMaskingRules(t *testing.T) {
	masker := secrets.NewMasker([]string{"abc", "123456", "overlap", "lapping", "first line of the key\nsecond line of the key\n"})
	got := masker.Value(value.MustParse(`{"short":"abc","in":"xabcx","n":123456,"123456":"overlapping!","esc":"\u0031\u003223456x","line":"> second line of the key"}`))
	want := `{"short":"[REDACTED]","in":"xabcx","n":"[REDACTED]","[REDACTED]":"[REDACTED]!","esc":"\u0031\u003223456x","line":"> [REDACTED]"}`
	if got.JSON() != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
	if got := secrets.NewMasker([]string{"token"}).Value(value.MustParse(`["\u0074oken"]`)); got.JSON() != `["[REDACTED]"]` {
		t.Fatalf("an escaped letter hid the secret: %s", got)
	}
}

func TestVaultStillMasksAReplacedValue(t *testing.T) {
	vault := secrets.NewVault(map[string]string{"env": "from-env"})
	vault.Set("a", "old-value")
	vault.Set("a", "new-value")
	if got := vault.Mask("old-value new-value from-env"); strings.Count(got, secrets.Redacted) != 3 {
		t.Fatal(got)
	}
}

func TestSealedDataOpensOnlyWithItsKeyAndLabel(t *testing.T) {
	key, _ := secrets.NewKey(secrets.NewKeyText())
	other, _ := secrets.NewKey(secrets.NewKeyText())
	sealed := key.Seal([]byte("plain text"), "a")
	if data, err := key.Open(sealed, "a"); err != nil || string(data) != "plain text" || bytes.Contains(sealed, data) {
		t.Fatalf("opened %q, %v", data, err)
	}
	_, wrongLabel := key.Open(sealed, "b")
	_, wrongKey := other.Open(sealed, "a")
	if !errors.Is(wrongLabel, secrets.ErrWrongKey) || !errors.Is(wrongKey, secrets.ErrWrongKey) {
		t.Fatalf("got %v and %v", wrongLabel, wrongKey)
	}
	if _, err := secrets.NewKey("short"); err == nil {
		t.Fatal("a short key was accepted")
	}
}

func TestMaskingHoldsAcrossChunks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.SampledFrom([]string{`s3"cr/et+9x`, "two words", "größe-1234"}).Draw(t, "secret")
		masker := secrets.NewMasker([]string{secret})
		piece := rapid.SampledFrom([]string{secret, url.QueryEscape(secret), secret[:4], " ", "é", strings.Repeat("x", 300)})
		text := strings.Join(rapid.SliceOfN(piece, 1, 12).Draw(t, "pieces"), "")
		var got, held string
		for rest := text; rest != ""; {
			size := rapid.IntRange(1, min(len(rest), 40)).Draw(t, "size")
			var masked string
			masked, held = masker.Split(held+rest[:size], size == len(rest))
			got, rest = got+masked, rest[size:]
		}
		streamed, err := io.ReadAll(masker.Stream(io.NopCloser(strings.NewReader(text))))
		if want := masker.Text(text); got != want || string(streamed) != want || err != nil {
			t.Fatalf("got %q and %q (%v), want %q", got, streamed, err, want)
		}
	})
}
