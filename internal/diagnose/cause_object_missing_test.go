package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestObjectMissing(t *testing.T) {
	listing := func(ready string) string {
		return Object("HelmRelease/app", "", "status: {conditions: ["+ready+"], inventory: {entries: [{id: tenant-a_web_apps_Deployment, v: v1}]}}")
	}
	check(t, []situation{
		{"deleted", of(listing(Installed)), "ObjectMissing: Deployment web should exist, and does not."},
		{"present", of(listing(Installed), workload("Deployment/web", 0, 0)), ""},
		{"not applied yet", of(listing(Installing)), ""},
	})
}
