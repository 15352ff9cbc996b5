package driver

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const secret = "first-half\nsecond-half"

func newTestLog() (*Log, *strings.Builder) {
	var out strings.Builder
	return NewLog(slog.New(slog.NewTextHandler(&out, nil)), strings.NewReplacer(secret, "[masked]").Replace), &out
}

func TestSecretIsMaskedWhereverWritesCutIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, out := newTestLog()
		stream := log.Stderr()
		for cut := range len(secret) {
			fmt.Fprint(stream, secret[:cut])
			time.Sleep(settleTime * 2 / 3)
			fmt.Fprintln(stream, secret[cut:])
		}
		time.Sleep(3 * settleTime)
		synctest.Wait()
		if strings.Contains(out.String(), "half") || strings.Count(out.String(), "[masked]") != len(secret) {
			t.Error(out)
		}
	})
}

func TestEndlessLineIsLoggedInPiecesWithoutLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, out := newTestLog()
		stream := log.Stdout()
		const writes = 3000
		for range writes {
			fmt.Fprint(stream, strings.Repeat("#", 1000))
			if len(stream.pending) > maxPending {
				t.Fatalf("%d bytes are held", len(stream.pending))
			}
		}
		stream.Flush()
		if got := strings.Count(out.String(), "#"); got != writes*1000 {
			t.Errorf("%d bytes were logged", got)
		}
	})
}

func TestTailKeepsTheCauseOfALongCrashReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, _ := newTestLog()
		stream := log.Stderr()
		fmt.Fprint(stream, "fatal error: concurrent map writes\n", strings.Repeat("goroutine 7 [select]:\n", 1000), "the end")
		stream.Flush()
		tail := log.Tail()
		if !strings.HasPrefix(tail, "fatal error: concurrent map writes\n…") || !strings.HasSuffix(tail, "the end") || len(tail) > 2*tailSize {
			t.Error(tail)
		}
	})
}
