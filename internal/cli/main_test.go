package cli

import (
	"os"
	"testing"

	"github.com/headroom-k8s/headroom/internal/render"
)

func TestMain(m *testing.M) {
	render.ServeIfWorker()
	os.Exit(m.Run())
}
