package triggers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/emerald-flow/emerald/internal/nodes/triggers"
)

const stamp = "2006-01-02T15:04Z"

func TestTicks(t *testing.T) {
	for _, c := range []struct{ name, schedule, zone, after, want string }{
		{"a fixed time in the spring gap fires at its end", "30 2 * * *", "Europe/Berlin", "2025-03-29T12:00Z", "2025-03-30T01:00Z 2025-03-31T00:30Z"},
		{"two times in the gap fire once", "0,30 2 * * *", "Europe/Berlin", "2025-03-29T12:00Z", "2025-03-30T01:00Z 2025-03-31T00:00Z"},
		{"a fixed time in the repeated hour fires once", "30 2 * * *", "Europe/Berlin", "2025-10-25T12:00Z", "2025-10-26T00:30Z 2025-10-27T01:30Z"},
		{"also when asked within that hour", "30 2 * * *", "Europe/Berlin", "2025-10-26T01:10Z", "2025-10-27T01:30Z"},
		{"a wildcard fires through the repeated hour", "*/30 * * * *", "Europe/Berlin", "2025-10-25T23:45Z",
			"2025-10-26T00:00Z 2025-10-26T00:30Z 2025-10-26T01:00Z 2025-10-26T01:30Z 2025-10-26T02:00Z"},
		{"a wildcard goes on over the gap", "@hourly", "Europe/Berlin", "2025-03-29T23:30Z", "2025-03-30T00:00Z 2025-03-30T01:00Z 2025-03-30T02:00Z"},
		{"a gap at midnight loses no day", "@daily", "America/Santiago", "2025-09-06T12:00Z", "2025-09-07T04:00Z 2025-09-08T03:00Z"},
		{"a yearly time crosses several changes", "0 9 29 2 *", "America/New_York", "2025-01-01T00:00Z", "2028-02-29T14:00Z"},
		{"Sunday is 7 too", "0 0 * * 6-7", "UTC", "2025-01-01T00:00Z", "2025-01-04T00:00Z 2025-01-05T00:00Z 2025-01-11T00:00Z"},
		{"an interval ignores the clock", "@every 1h", "Europe/Berlin", "2025-10-26T00:10Z", "2025-10-26T01:10Z 2025-10-26T02:10Z"},
	} {
		schedule, err := triggers.ParseSchedule(c.schedule, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		tick, _ := time.Parse(stamp, c.after)
		var got []string
		for range strings.FieldsSeq(c.want) {
			tick = schedule.Next(tick)
			got = append(got, tick.UTC().Format(stamp))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestLatestOfManyMissedTicks(t *testing.T) {
	first, now := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2025, 6, 1, 12, 34, 56, 0, time.UTC)
	for expression, want := range map[string]string{"* * * * * *": "2025-06-01T12:34Z", "0 0 1 1 *": "2025-01-01T00:00Z", "@every 6h": "2025-06-01T12:00Z"} {
		schedule, _ := triggers.ParseSchedule(expression, "UTC")
		if got := schedule.Latest(first, now).Format(stamp); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestBadSchedulesAreRefused(t *testing.T) {
	for _, c := range [][2]string{{"banana", "UTC"}, {"", "UTC"}, {"0 0 30 2 *", "UTC"}, {"61 * * * *", "UTC"}, {"TZ=Asia/Tokyo", "UTC"}, {"* * * * *", "Mars/Base"}} {
		if _, err := triggers.ParseSchedule(c[0], c[1]); err == nil {
			t.Errorf("%q in %s was accepted", c[0], c[1])
		}
	}
}
