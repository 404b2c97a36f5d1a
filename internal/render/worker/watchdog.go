package worker

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	watchInterval = 5 * time.Millisecond
	// orphanGrace is how long a worker waits past its deadline for the pool to kill it, before it exits itself.
	orphanGrace = time.Second
	// idleAfter is when a worker hands its garbage back to the system.
	idleAfter = 5 * time.Second
)

// ballast is never touched, so it takes no memory. It keeps a worker with few charts from
// collecting garbage in every rendering.
var ballast []byte

// configureRuntime tunes the garbage collector for short renderings within a memory limit.
func configureRuntime(memoryBytes int64) {
	// One thread renders; the other is for the watchdog and the collector.
	runtime.GOMAXPROCS(2)
	ballast = make([]byte, memoryBytes/16)
	debug.SetMemoryLimit(memoryBytes * 3 / 4)
	if runtime.GOOS == "linux" {
		// Make the OOM killer choose this worker before the server.
		_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	}
}

// watch exits the process if it exceeds its memory or time limit before stop is called. It polls, because
// Go's memory limit is only a soft target and no portable rlimit covers Go's heap.
func watch(memoryBytes int64, timeout time.Duration) (stop func()) {
	done := make(chan struct{})
	deadline := time.Now().Add(timeout + orphanGrace)
	start := time.AfterFunc(watchInterval, func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for {
			if memoryInUse() > memoryBytes {
				os.Exit(exitOutOfMemory)
			}
			select {
			case <-done:
				return
			case now := <-ticker.C:
				if now.After(deadline) {
					os.Exit(exitOutOfTime)
				}
			}
		}
	})
	return func() { start.Stop(); close(done) }
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) - int64(len(ballast))
}
