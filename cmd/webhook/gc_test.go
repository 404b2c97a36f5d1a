package main

import "testing"

func TestGarbageIsAboutTheSameAtAnySize(t *testing.T) {
	for liveMebibytes, want := range map[uint64]int{0: 400, 40: 200, 160: 50, 1000: 30} {
		if got := gcPercentFor(liveMebibytes << 20); got != want {
			t.Errorf("%d MiB live: GOGC %d, want %d", liveMebibytes, got, want)
		}
	}
}
