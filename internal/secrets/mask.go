package secrets

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/emerald-flow/emerald/internal/value"
)

// Redacted stands where a secret was.
const Redacted = "[REDACTED]"

const (
	// A shorter secret is masked only as a whole string, or it would blot out ordinary text.
	shortestInText = 4
	shortestLine   = 16
	shortestBase64 = 6
	// Up to here, one search for each form is faster than an index.
	searchedForms = 128
)

// Masker hides secret values, in their encoded forms too. A nil Masker hides nothing.
type Masker struct {
	whole   []string
	forms   []form
	indexed formIndex // the forms beyond the first few
	longest int       // of the forms, before escaping
	spaced  bool      // some form holds whitespace
}

// form is text to look for. If it has a pattern, the text is only an anchor
// that every match holds, which keeps the pattern off nearly all data.
type form struct {
	text    string
	pattern func() *regexp.Regexp
}

const wholeMark = "\x00whole:"

// Whole marks a value to be masked only where it is a whole string.
func Whole(text string) string { return wholeMark + text }

// NewMasker returns a masker for the values, or nil if there are none.
func NewMasker(values []string) *Masker {
	if len(values) == 0 {
		return nil
	}
	m := &Masker{}
	for _, secret := range values {
		if whole, ok := strings.CutPrefix(secret, wholeMark); ok {
			m.whole = append(m.whole, whole)
			continue
		}
		m.add(secret)
		// Programs trim values, and print long ones line by line.
		if trimmed := strings.TrimSpace(secret); trimmed != secret {
			m.add(trimmed)
		}
		if strings.Contains(strings.TrimSpace(secret), "\n") {
			for line := range strings.Lines(secret) {
				if line = strings.TrimSpace(line); len(line) >= shortestLine {
					m.addEscaped(line)
				}
			}
		}
	}
	return m
}

func (m *Masker) add(secret string) {
	if secret == "" || secret == Redacted {
		return
	}
	padded := base64.StdEncoding.EncodeToString([]byte(secret))
	if utf8.RuneCountInString(secret) < shortestInText {
		m.whole = append(m.whole, secret, padded)
		return
	}
	m.addEscaped(secret)
	m.addEscaped(fmt.Sprintf("%x", secret))
	m.addEscaped(fmt.Sprintf("%X", secret))
	m.addEscaped(padded)
	// Inside longer base64, as in Basic credentials, a secret starts at one of three offsets.
	for offset := range 3 {
		size := offset + len(secret)
		core := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset, size), secret...))[(offset*8+5)/6 : size*8/6]
		if len(core) >= shortestBase64 {
			m.addEscaped(core)
			if strings.ContainsAny(core, "+/") {
				m.addEscaped(urlAlphabet.Replace(core))
			}
		}
	}
}

var urlAlphabet = strings.NewReplacer("+", "-", "/", "_")

// addEscaped finds text however its punctuation is escaped.
func (m *Masker) addEscaped(text string) {
	f := form{}
	for word := range strings.FieldsFuncSeq(text, needsEscape) {
		if len(word) > len(f.text) {
			f.text = word
		}
	}
	if f.text != text {
		f.pattern = sync.OnceValue(func() *regexp.Regexp { return escapedPattern(text) })
	}
	if len(m.forms) < searchedForms || !m.indexed.add(f) {
		m.forms = append(m.forms, f)
	}
	m.longest = max(m.longest, len(text))
	m.spaced = m.spaced || strings.ContainsAny(text, whitespace)
}

// needsEscape is false for the characters that URLs, JSON and HTML all leave alone.
func needsEscape(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
}

var namedEscapes = map[rune]string{
	' ': `\+|%2b`, '\n': `\\+n`, '\r': `\\+r`, '\t': `\\+t`, '\b': `\\+b`, '\f': `\\+f`,
	'"': `&quot;`, '&': `&amp;`, '<': `&lt;`, '>': `&gt;`, '\'': `&apos;`,
}

// escapedPattern matches URL, JSON and HTML escapes of the text, applied once or more.
func escapedPattern(text string) *regexp.Regexp {
	var pattern strings.Builder
	for _, r := range text {
		if !needsEscape(r) {
			pattern.WriteString(regexp.QuoteMeta(string(r)))
			continue
		}
		pattern.WriteString(`(?:(?:\\|%5[cC])*(?i:`)
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&pattern, `%%(?:25)*%02x`, b)
		}
		pattern.WriteByte('|')
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&pattern, `\\+u%04x`, unit)
		}
		fmt.Fprintf(&pattern, `|\\+x%02x|&#0*%d;|&#x0*%x;`, r, r, r)
		if named, ok := namedEscapes[r]; ok {
			pattern.WriteString("|" + named)
		}
		fmt.Fprintf(&pattern, `|(?-i:%s)))`, regexp.QuoteMeta(string(r)))
	}
	if compiled, err := regexp.Compile(pattern.String()); err == nil {
		return compiled
	}
	return regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD"))) // too long for the pattern above
}

// Text masks text.
func (m *Masker) Text(text string) string {
	if m == nil {
		return text
	}
	if slices.Contains(m.whole, text) {
		return Redacted
	}
	return redact(text, m.spans(text))
}

// spans finds the matches, in the order of their starts.
func (m *Masker) spans(text string) (spans [][]int) {
	for _, f := range m.forms {
		spans = f.find(text, spans)
	}
	spans = m.indexed.find(text, spans)
	slices.SortFunc(spans, func(a, b []int) int { return cmp.Compare(a[0], b[0]) })
	return spans
}

// redact makes one of matches that overlap, so that no part of either shows.
func redact(text string, spans [][]int) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	end := 0
	for _, span := range spans {
		if span[0] >= end {
			out.WriteString(text[end:span[0]])
			out.WriteString(Redacted)
		}
		end = max(end, span[1])
	}
	return out.String() + text[end:]
}

func (f form) find(text string, spans [][]int) [][]int {
	for from := 0; ; from += len(f.text) {
		at := strings.Index(text[from:], f.text)
		if at < 0 {
			return spans
		}
		if f.pattern != nil {
			return append(spans, f.pattern().FindAllStringIndex(text, -1)...)
		}
		from += at
		spans = append(spans, []int{from, from + len(f.text)})
	}
}

// Value masks the names, strings and numbers of a value.
func (m *Masker) Value(v value.Value) value.Value {
	if m == nil || !m.mayBeIn(v.JSON()) {
		return v
	}
	return v.MapScalars(func(text string) (string, bool) {
		masked := m.Text(text)
		return masked, masked != text
	})
}

func (m *Masker) mayBeIn(json string) bool {
	return len(m.whole)+len(m.indexed.forms) > 0 || strings.Contains(json, `\u`) ||
		slices.ContainsFunc(m.forms, func(f form) bool { return strings.Contains(json, f.text) })
}
