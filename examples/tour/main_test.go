package main

import (
	"os"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/render/worker"
)

func TestMain(m *testing.M) {
	worker.ServeIfWorker()
	os.Exit(m.Run())
}

func TestTheTourShowsARefusalItsFixAndACause(t *testing.T) {
	t.Chdir("../..")
	var out strings.Builder
	if err := tour(t.Context(), &out); err != nil {
		t.Error(err)
	}
	for _, want := range []string{"(16Gi) exceeds tenant quota (8Gi available)", "spec.resources.memory to 8Gi", "0 warned, 1 allowed", "Cause: ImagePullFailed"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the tour does not say %q:\n%s", want, &out)
		}
	}
}
