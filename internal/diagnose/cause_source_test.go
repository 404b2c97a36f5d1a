package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestSourceNotReady(t *testing.T) {
	source := Object("ExternalArtifact/app", "namespace: cozy-system", `status: {conditions: [`+NotReady("BuildFailed", "no such directory")+`]}`)
	check(t, []situation{
		{"the source's own error", of(Release("app", "", "", NotReady("SourceNotReady", "not ready")), source),
			"ChartSourceNotReady: HelmRelease app cannot get its chart from ExternalArtifact app: BuildFailed: no such directory."},
		{"a source that the snapshot lacks", of(Release("app", "", "", NotReady("ArtifactFailed", "could not get Source object"))), "ChartSourceNotReady: HelmRelease app cannot get its chart: could not get Source object."},
		{"a failing source under a Ready release", of(installed, source), ""},
	})
}
