//go:build !race

package sandbox

import "syscall"

// limitData has the kernel refuse one huge allocation, which no collection would see in time.
func limitData(bytes uint64) {
	const runtimeShare = 256 << 20
	// Lowering a limit fails only where a lower one is in force already.
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: bytes + runtimeShare, Max: bytes + runtimeShare})
}
