package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets a heap double between collections. That collects a small cluster's every few hundred
// requests, and spends as much memory on a large one's garbage as on the cluster. So the server
// allows about the same garbage at any size.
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
