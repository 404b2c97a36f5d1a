package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestReleaseUnreconciled(t *testing.T) {
	check(t, []situation{
		{"never reconciled", of(Release("app", "", "", "")), "NeverReconciled: HelmRelease app has never been reconciled: helm-controller has not looked at it."},
		{"a change that nobody saw", of(Release("app", "generation: 3", "", `{type: Ready, status: "True", observedGeneration: 2}`)),
			"ChangeNotSeen: HelmRelease app was changed, and helm-controller has not looked at generation 3."},
		{"a release of a moment ago", of(Release("app", "creationTimestamp: @-5s", "", "")), ""},
	})
}
