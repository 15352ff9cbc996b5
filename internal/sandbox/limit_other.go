//go:build !linux || race

package sandbox

// The race detector maps more than any limit allows, and other systems have no such limit.
func limitData(uint64) {}
