package triggers

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // zones must work on a machine that has none

	"github.com/robfig/cron/v3"
)

// Schedule gives the ticks of a cron expression in a time zone.
type Schedule struct {
	// clock finds ticks in wall-clock time, written as UTC.
	clock cron.Schedule
	zone  *time.Location
	// fixed means that it names its hours and minutes, with no wildcard.
	fixed bool
}

var cronParser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// Crontabs write Sunday as 7 too, which the parser does not take.
var (
	sundayAlone   = regexp.MustCompile(`(^|,)7(,|$)`)
	rangeToSunday = regexp.MustCompile(`-7(,|$)`)
)

// ParseSchedule reads a cron expression and a zone's name.
func ParseSchedule(expression, zone string) (Schedule, error) {
	location, err := loadZone(zone)
	if err != nil {
		return Schedule{}, err
	}
	s, fields := Schedule{zone: location}, strings.Fields(expression)
	if n := len(fields); n >= 5 {
		fields[n-1] = sundayAlone.ReplaceAllString(rangeToSunday.ReplaceAllString(fields[n-1], "-6,0$1"), "${1}0$2")
		s.fixed = fields[n-5][0] != '*' && fields[n-4][0] != '*'
	} else {
		s.fixed = n == 1 && fields[0] != "@hourly"
	}
	if s.clock, err = cronParser.Parse("TZ=UTC " + strings.Join(fields, " ")); err != nil {
		return s, fmt.Errorf("%q is not a schedule such as \"30 8 * * 1-5\" or @daily: %w", expression, err)
	}
	if s.Next(time.Now()).IsZero() {
		return s, fmt.Errorf("%q never comes true", expression)
	}
	return s, nil
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(strings.TrimSpace(name))
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone such as UTC or Europe/Berlin", name)
	}
	return zone, nil
}

// Next returns the first tick after a time, by Debian cron's rule for daylight
// saving: a fixed time fires once, at its first occurrence or at the end of the
// gap that swallowed it, and a wildcard follows the clock wherever it goes.
func (s Schedule) Next(after time.Time) time.Time {
	if _, interval := s.clock.(cron.ConstantDelaySchedule); interval {
		return s.clock.Next(after).In(s.zone)
	}
	for period := after.In(s.zone); ; {
		offset := offsetAt(period)
		start, end := period.ZoneBounds()
		wall := s.clock.Next(after.Add(offset).UTC())
		if wall.IsZero() {
			return wall
		}
		tick := wall.Add(-offset).In(s.zone)
		switch {
		case end.IsZero() || tick.Before(end):
			if !s.fixed || !tick.Before(start.Add(offsetAt(start.Add(-time.Second))-offset)) {
				return tick
			}
			after = tick // the clock has shown this time before
		case s.fixed && tick.Before(end.Add(offsetAt(end)-offset)):
			return end
		default:
			period, after = end, end.Add(-time.Second)
		}
	}
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// Latest returns the last tick up to now, given an earlier one.
func (s Schedule) Latest(tick, now time.Time) time.Time {
	if every, ok := s.clock.(cron.ConstantDelaySchedule); ok {
		return tick.Add(now.Sub(tick).Truncate(every.Delay)).In(s.zone)
	}
	// Looking back in growing steps spares a walk over every tick of a long outage.
	for back := time.Minute; now.Add(-back).After(tick); back *= 8 {
		if found := s.Next(now.Add(-back)); !found.IsZero() && !found.After(now) {
			tick = found
		}
	}
	for next := s.Next(tick); !next.IsZero() && !next.After(now); next = s.Next(tick) {
		tick = next
	}
	return tick.In(s.zone)
}
