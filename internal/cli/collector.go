package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// minHeadroom is how much may be allocated between collections, however little is live.
const minHeadroom = 24 << 20

// tuneCollector keeps a small heap from being collected hundreds of times a
// second, without letting a large one grow beyond Go's usual double.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	var adjust func(struct{})
	adjust = func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		const smallestHeap = 4 << 20 // the runtime scales this floor by the percentage too
		debug.SetGCPercent(max(100, int(100*minHeadroom/max(live[0].Value.Uint64(), smallestHeap))))
		// This runs again after the next collection, which frees the new object.
		runtime.AddCleanup(new([32]byte), adjust, struct{}{})
	}
	runtime.AddCleanup(new([32]byte), adjust, struct{}{})
}
