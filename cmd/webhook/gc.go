package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// By default Go lets the heap double between collections. On a small cluster that means a collection
// every few hundred requests, and on a large one it doubles the memory. So the server sets GOGC to
// allow about the same amount of garbage at any size.
const (
	garbageBytes   = 80 << 20
	leastGCPercent = 30
	mostGCPercent  = 400
)

func gcPercentFor(liveBytes uint64) int {
	return int(min(max(100*garbageBytes/max(liveBytes, 1), leastGCPercent), mostGCPercent))
}

// paceGC sets the collector's pace now and after every collection, unless GOGC does.
func paceGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercentFor(live[0].Value.Uint64()))
	// Nothing refers to the pointer, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceGC() }, struct{}{})
}
