package templating

import (
	"math"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must not depend on the machine

	"github.com/ncruces/go-strftime"

	"github.com/emerald-flow/emerald/pkg/nodespec"
)

var dateFunctions = []*function{
	define("now()", "The current time, in UTC.", moves, func(m *machine, _ []any) any { return m.env.Now().UTC() }),
	define("date(value, layout?, zone?)", "A date from text, or from seconds since 1970. Text without an offset is in the zone, or UTC.", moves, parseDate),
	define("duration(text)", `A length of time, such as "90s", "1h30m" or "-2d".`, moves,
		func(m *machine, args []any) any {
			text, negative := strings.CutPrefix(m.string(args[0]), "-")
			span, err := nodespec.ParseSpan(text)
			if err != nil {
				fail("duration needs a length of time such as 90s, 1h30m or 2d, not %s", quote(m.string(args[0])))
			}
			if negative {
				span = -span
			}
			return span.Duration()
		}),
	define("formatDate(date, layout, zone?)", `A date as text, by a layout such as "%Y-%m-%d %H:%M", in a zone such as "Europe/Berlin".`, computes, formatDate),
	define("timezone(name)", "Checks the name of a time zone, and gives it back.", moves,
		func(m *machine, args []any) any { return m.zone(args[0]).String() }),
}

// dateMethods are those of expr's dates and durations that users write. They
// are listed, since no Go method is reachable.
var dateMethods = []*function{
	datePart("Year", time.Time.Year),
	datePart("Month", time.Time.Month),
	datePart("Day", time.Time.Day),
	datePart("Hour", time.Time.Hour),
	datePart("Minute", time.Time.Minute),
	datePart("Second", time.Time.Second),
	datePart("Weekday", time.Time.Weekday),
	datePart("YearDay", time.Time.YearDay),
	datePart("Unix", time.Time.Unix),
	datePart("UnixMilli", time.Time.UnixMilli),
	define("date.Format(layout)", "", computes, formatDate),
	define("date.UTC()", "", moves, func(m *machine, args []any) any { return checkYear(m.date(args[0]).UTC()) }),
	define("date.In(zone)", "", moves, func(m *machine, args []any) any { return checkYear(m.date(args[0]).In(m.zone(args[1]))) }),
	define("date.AddDate(years, months, days)", "", moves, func(m *machine, args []any) any {
		var by [3]int
		for i, arg := range args[1:] {
			by[i] = min(max(m.integer(arg), math.MinInt32), math.MaxInt32)
		}
		return checkYear(m.date(args[0]).AddDate(by[0], by[1], by[2]))
	}),
	durationIn("Hours", time.Hour),
	durationIn("Minutes", time.Minute),
	durationIn("Seconds", time.Second),
	durationIn("Milliseconds", time.Millisecond),
}

func datePart[T ~int | ~int64](name string, part func(time.Time) T) *function {
	return define("date."+name+"()", "", moves, func(m *machine, args []any) any { return int(part(m.date(args[0]))) })
}

func durationIn(name string, unit time.Duration) *function {
	return define("duration."+name+"()", "", moves, func(m *machine, args []any) any {
		d, ok := args[0].(time.Duration)
		if !ok {
			m.refuse("a duration", args[0])
		}
		return divide(number{int: int(d)}, number{int: int(unit)})
	})
}

var dateLayouts = []string{
	time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00",
	"Mon, 2 Jan 2006 15:04:05 -0700",
}

// ParseDate reads the forms of a date that have one meaning everywhere. Text
// without an offset is in the given zone.
func ParseDate(text string, zone *time.Location) (time.Time, bool) {
	text = strings.TrimSpace(text)
	if rest, ok := strings.CutSuffix(text, " GMT"); ok {
		text = rest + " +0000"
	}
	for _, layout := range dateLayouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func isDate(x any) bool {
	_, ok := x.(time.Time)
	return ok
}

// date also takes text, which is what a date becomes between nodes.
func (m *machine) date(x any) time.Time {
	if t, ok := x.(time.Time); ok {
		return t
	}
	if _, ok := asString(x); !ok {
		m.refuse("a date", x)
	}
	return m.readDate(m.string(x), time.UTC)
}

func (m *machine) readDate(text string, zone *time.Location) time.Time {
	m.work(8)
	t, ok := ParseDate(text, zone)
	if !ok {
		fail("cannot read %s as a date; write it as 2026-01-31T09:30:00Z, or give date() a layout", quote(text))
	}
	return t
}

func checkYear(t time.Time) time.Time {
	if t.Year() < 0 || t.Year() > 9999 {
		fail("the date is outside the years 0 to 9999")
	}
	return t
}

func parseDate(m *machine, args []any) any {
	zone, layout := time.UTC, ""
	if len(args) > 2 {
		zone = m.zone(args[2])
	}
	if len(args) > 1 {
		layout = m.string(args[1])
	}
	switch {
	case isDate(args[0]):
		return args[0]
	case isNumber(args[0]):
		const yearTenThousand = 253402300800
		seconds := nearest(args[0])
		if math.Abs(seconds) >= yearTenThousand {
			fail("date needs seconds since 1970, and this number is too large; divide milliseconds by 1000")
		}
		return checkYear(time.UnixMicro(int64(math.Round(seconds * 1e6))).In(zone))
	case layout == "":
		return m.readDate(m.string(args[0]), zone)
	}
	text, goLayout := m.string(args[0]), layout
	if strings.Contains(layout, "%") {
		goLayout = must(strftime.Layout(layout))
	}
	t, err := time.ParseInLocation(goLayout, text, zone)
	if err != nil {
		fail("cannot read %s as a date with the layout %s", quote(text), quote(layout))
	}
	return t
}

func formatDate(m *machine, args []any) any {
	t, layout := parseDate(m, args[:1]).(time.Time), m.string(args[1])
	if len(args) > 2 {
		t = t.In(m.zone(args[2]))
	}
	if strings.Contains(layout, "%") {
		return strftime.Format(layout, t)
	}
	if (time.Time{}).Format(layout) == layout {
		fail(`the layout %s has no part of a date in it; write it like "%%Y-%%m-%%d %%H:%%M"`, quote(layout))
	}
	return t.Format(layout)
}

var zones sync.Map

func (m *machine) zone(x any) *time.Location {
	name := m.string(x)
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	// Other spellings of a zone's path would each take a place in the cache.
	if err != nil || name == "Local" || strings.Contains(name, ".") || strings.Contains(name, "//") {
		fail("%s is not a time zone such as Europe/Berlin or UTC", quote(name))
	}
	zones.Store(name, zone)
	return zone
}
