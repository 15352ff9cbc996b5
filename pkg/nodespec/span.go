package nodespec

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Span is the Go type of a Duration field: a length of time written as Go
// writes one, or with days in front, such as 250ms, 1h30m or 2d12h.
type Span time.Duration

var leadingDays = regexp.MustCompile(`^(\d{1,5})d(.*)$`)

// ParseSpan reads a length of time. A bare number is refused, as its unit
// would be a guess.
func ParseSpan(text string) (Span, error) {
	rest, days := strings.ReplaceAll(text, " ", ""), 0
	if match := leadingDays.FindStringSubmatch(rest); match != nil {
		days, _ = strconv.Atoi(match[1])
		rest = "0s" + match[2]
	}
	d, err := time.ParseDuration(rest)
	total := d + time.Duration(days)*24*time.Hour
	if err != nil || d < 0 || total < 0 {
		return 0, fmt.Errorf("must be a length of time such as 500ms, 30s, 1h30m or 2d, not %q", text)
	}
	return Span(total), nil
}

// Duration converts the span.
func (s Span) Duration() time.Duration { return time.Duration(s) }

// DescribeField implements Typed.
func (Span) DescribeField(f *Field) { f.Type = Duration }

// UnmarshalJSON implements json.Unmarshaler.
func (s *Span) UnmarshalJSON(text []byte) (err error) {
	var written string
	if json.Unmarshal(text, &written) != nil {
		written = string(text)
	}
	*s, err = ParseSpan(written)
	return err
}
