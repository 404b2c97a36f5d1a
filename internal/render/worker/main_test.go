package worker

import (
	"os"
	"testing"
	"time"
)

// shared serves the tests that do not harm their workers.
var shared *Pool

func TestMain(m *testing.M) {
	ServeIfWorker()
	shared = NewPool(Options{Timeout: time.Minute})
	status := m.Run()
	shared.Close()
	os.Exit(status)
}
