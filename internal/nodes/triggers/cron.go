package triggers

import (
	"cmp"
	"context"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// CronType is the trigger that a schedule fires.
const CronType = "trigger:cron"

// CronConfig is its config.
type CronConfig struct {
	Schedule string `json:"schedule" default:"0 * * * *" lookup:"notes" is:"literal" doc:"Minute, hour, day, month and weekday, with seconds in front if wanted; or @daily, @every 90s and the like."`
	Timezone string `json:"timezone" label:"Time zone" default:"UTC" placeholder:"Europe/Berlin" is:"literal"`
	Overlap  string `json:"overlap" label:"If the last run is unfinished" default:"allow" options:"allow=Start anyway,queue=Wait for it,skip=Skip this tick" is:"literal,advanced"`
	Missed   string `json:"missed" label:"Ticks missed while down" default:"once" options:"once=Run once for the latest,skip=Skip them" is:"literal,advanced"`
}

// Output is the trigger's output for one tick.
func (c CronConfig) Output(tick time.Time) value.Value {
	return value.Object(
		member("triggered_by", value.String("cron")), member("schedule", value.String(c.Schedule)),
		member("timezone", value.String(c.Timezone)), member("scheduled_at", value.String(tick.Format(time.RFC3339))),
	)
}

func writtenCron(config value.Value) CronConfig {
	return CronConfig{Schedule: cmp.Or(config.Get("schedule"), value.String("0 * * * *")).Text(), Timezone: config.Get("timezone").Text()}
}

func cronNode() *catalog.Node {
	return catalog.Define[CronConfig](catalog.Node{
		Spec: catalog.Spec{
			Type: CronType, Label: "Schedule", Icon: "calendar-clock", Color: color,
			Description: "Start on a cron schedule, in a time zone.",
			Hints:       []catalog.Hint{{Expression: "input.scheduled_at", Label: "The tick's time"}},
		},
		Validate: func(_ context.Context, config value.Value) (problems []catalog.Problem) {
			c := writtenCron(config)
			if _, err := loadZone(c.Timezone); err != nil {
				problems = append(problems, catalog.Problem{Field: "timezone", Message: err.Error()})
			}
			if _, err := ParseSchedule(c.Schedule, "UTC"); err != nil {
				problems = append(problems, catalog.Problem{Field: "schedule", Message: err.Error()})
			}
			return problems
		},
		Lookup: func(_ context.Context, _ string, config value.Value) (next []nodespec.Option, err error) {
			c := writtenCron(config)
			schedule, err := ParseSchedule(c.Schedule, c.Timezone)
			for tick := time.Now(); err == nil && len(next) < 5; {
				tick = schedule.Next(tick)
				next = append(next, nodespec.Option{Value: tick.Format(time.RFC3339), Label: tick.Format("Mon 2 Jan 2006, 15:04:05 MST")})
			}
			return next, err
		},
		Fire: func(config, _ value.Value) (value.Value, error) {
			return writtenCron(config).Output(time.Now().UTC()), nil
		},
	}, nil)
}
