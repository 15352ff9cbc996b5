package hooks

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

func TestASlowHookBlocksOnlyAToolCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := []Hook{{Plugin: "slow", Log: slog.New(slog.DiscardHandler), Run: func(ctx context.Context, _ value.Value) (value.Value, error) {
			<-ctx.Done()
			return value.Null, ctx.Err()
		}}}
		began := time.Now()
		if o := Run(t.Context(), slow, PreTool, value.EmptyObject); !strings.Contains(o.Abort, "more than 5s") || time.Since(began) != 5*time.Second {
			t.Errorf("after %s, the abort is %q", time.Since(began), o.Abort)
		}
		if o := Run(t.Context(), slow, PreOutput, value.EmptyObject); o.Abort != "" || len(o.Effects) != 1 {
			t.Errorf("got %+v", o)
		}
	})
}

func TestEachHookSeesTheLastOnesWork(t *testing.T) {
	adding := Hook{Run: func(_ context.Context, moment value.Value) (value.Value, error) {
		text := moment.Get("output").Text() + "+" + moment.Get("state").Get("k").Text()
		return value.MustParse(`{"modifyOutput":"` + text + `","modifyInput":"no","sideEffects":[{"type":"store","payload":{"key":"k","value":"v"}}]}`), nil
	}}
	if o := Run(t.Context(), []Hook{adding, adding}, PreOutput, value.MustParse(`{"output":"a"}`)); o.Modified == nil || *o.Modified != "a++v" {
		t.Errorf("got %+v", o)
	}
}
