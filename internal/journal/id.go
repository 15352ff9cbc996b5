// Package journal defines the events that make up a run's record, their stored
// form, and the history that they add up to. It needs no plan and no plugin, so
// a run stays readable whatever becomes of its node types.
package journal

import (
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"
)

// Status is the state of a run or of a step.
type Status string

// The statuses. Only runs are queued, and only steps are skipped.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
	Skipped   Status = "skipped"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool {
	return s == Completed || s == Failed || s == Cancelled || s == Skipped
}

// Time is microseconds since 1970. Zero means none.
type Time int64

// Now returns the current time.
func Now() Time { return TimeOf(time.Now()) }

// TimeOf converts a time, keeping zero as none.
func TimeOf(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(max(1, t.UnixMicro()))
}

// Std converts back, in UTC.
func (t Time) Std() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(t)).UTC()
}

// Add returns a later time.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// Earlier returns the earlier of two times, where none is the latest.
func (t Time) Earlier(other Time) Time {
	if t == 0 || other != 0 && other < t {
		return other
	}
	return t
}

// RunID holds a run's creation time above a few random bits, so that runs are
// stored in order and a span of time is a range of ids.
type RunID int64

const randomBits = 10

// IDs makes ascending run ids. The zero value is ready.
type IDs struct{ last atomic.Int64 }

// Next returns a new id.
func (ids *IDs) Next() RunID {
	fresh := int64(FirstIDAt(Now())) | rand.Int64N(1<<randomBits)
	for {
		last := ids.last.Load()
		if next := max(fresh, last+1); ids.last.CompareAndSwap(last, next) {
			return RunID(next)
		}
	}
}

// FirstIDAt returns the lowest id of a run created at t.
func FirstIDAt(t Time) RunID { return RunID(t << randomBits) }

// ParseRunID reads what String wrote.
func ParseRunID(text string) (RunID, bool) {
	n, err := strconv.ParseInt(text, 36, 64)
	return RunID(n), err == nil && n > 0
}

// CreatedAt returns when the run was created.
func (id RunID) CreatedAt() Time { return Time(id >> randomBits) }

// String returns the id's public form, which is empty for no run.
func (id RunID) String() string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(int64(id), 36)
}
