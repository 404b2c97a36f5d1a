package ownership_test

import (
	"testing"

	"github.com/headroom-k8s/headroom/internal/ownership"
)

func TestParentTenant(t *testing.T) {
	for namespace, want := range map[string]string{"tenant-root": "", "kube-system": "", "tenant-a": "tenant-root", "tenant-a-b-c": "tenant-a-b"} {
		if got := ownership.ParentTenant(namespace); got != want {
			t.Errorf("%s: got %q, want %q", namespace, got, want)
		}
	}
}
