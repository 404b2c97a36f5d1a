package engine_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/worker"
)

// shared runs the engine in worker processes, as the server does.
var shared *worker.Pool

func TestMain(m *testing.M) {
	worker.ServeIfWorker()
	shared = worker.NewPool(worker.Options{Timeout: time.Minute})
	status := m.Run()
	shared.Close()
	os.Exit(status)
}

func listing(output *render.Output) string {
	var lines []string
	for _, object := range output.Objects {
		lines = append(lines, string(object.JSON))
	}
	return strings.Join(lines, "\n")
}
