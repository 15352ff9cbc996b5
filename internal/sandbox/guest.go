package sandbox

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"syscall"
)

// Guest is a language's side of a child process.
type Guest struct {
	Handle Handler
	// Halt, if set, stops the code that is running now with that error. It is
	// called once, when the cap is passed. At twice the cap the process ends.
	Halt func(error)
}

// Register takes this process over if it is a child for the language, and
// otherwise returns. Doing so in init spares the child the rest of the binary's
// start-up, and lets test binaries be children too.
func Register(language string, open func(parent *Peer) Guest) {
	if len(os.Args) != 3 || os.Args[0] != childName || os.Args[1] != language {
		return
	}
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM) // the parent says when to stop
	memoryMB, _ := strconv.Atoi(os.Args[2])
	parent := newPeer(os.Stdout)
	guest := open(parent)
	capMemory(memoryMB, guest.Halt)
	// The goroutine of init is tied to its thread, which makes each wake-up slow.
	go func() {
		parent.listen(os.Stdin, guest.Handle)
		os.Exit(0)
	}()
	select {}
}

// Exit ends a child, with the reason that its parent reports.
func Exit(reason error) {
	fmt.Fprintln(os.Stderr, reason)
	os.Exit(1)
}

// capMemory looks at the heap after each collection, so an idle child never wakes.
func capMemory(memoryMB int, halt func(error)) {
	limit := uint64(memoryMB) << 20
	debug.SetMemoryLimit(int64(limit + limit/2))
	debug.SetGCPercent(200)
	limitData(4 * limit)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var check func(struct{})
	check = func(struct{}) {
		metrics.Read(live)
		switch used := live[0].Value.Uint64(); {
		case used > limit && halt != nil:
			halt(outOfMemory(memoryMB))
			halt = nil
		case used > 2*limit:
			Exit(outOfMemory(memoryMB))
		}
		runtime.AddCleanup(new([32]byte), check, struct{}{})
	}
	check(struct{}{})
}
