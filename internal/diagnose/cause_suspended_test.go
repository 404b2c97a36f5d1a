package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestReleaseSuspended(t *testing.T) {
	check(t, []situation{
		{"suspended", of(Release("app", "", "suspend: true", "")), "ReleaseSuspended: HelmRelease app is suspended, so Flux applies no change to it."},
	})
}
