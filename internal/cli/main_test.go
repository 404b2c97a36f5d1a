package cli

import (
	"os"
	"testing"

	"github.com/headroom-k8s/headroom/internal/render/worker"
)

func TestMain(m *testing.M) {
	worker.ServeIfWorker()
	os.Exit(m.Run())
}
