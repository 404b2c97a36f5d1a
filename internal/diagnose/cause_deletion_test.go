package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestDeletionBlocked(t *testing.T) {
	held := func(ago string) string {
		return Object("Widget/w", MadeBy("app")+", finalizers: [example.org/cleanup], deletionTimestamp: @-"+ago, "")
	}
	uninstalling := Release("app", "", "", NotReady("UninstallFailed", "timeout waiting for: [Namespace/dev status: 'Terminating']"))
	namespace := Object("Namespace/dev", `namespace: "", deletionTimestamp: @-20m`, `status: {conditions: [{type: NamespaceFinalizersRemaining, status: "True", message: example.org/cleanup remains}]}`)
	check(t, []situation{
		{"a finalizer", of(gaveUp, held("20m")), "DeletionBlocked: Widget w cannot be deleted: it waits for finalizer example.org/cleanup."},
		{"its controller may be at work", of(installing, held("10s")), ""},
		{"nothing waits for it", of(installed, held("20m")), ""},
		{"a release", of(Release("app", "finalizers: [finalizers.fluxcd.io], deletionTimestamp: @-20m", "", Installed)),
			"DeletionBlocked: HelmRelease app cannot be deleted: it waits for finalizer finalizers.fluxcd.io."},
		{"a release that waits for its object", of(Release("app", "finalizers: [finalizers.fluxcd.io], deletionTimestamp: @-20m", "", Installed), held("20m")),
			"DeletionBlocked: Widget w cannot be deleted: it waits for finalizer example.org/cleanup."},
		{"a namespace", of(uninstalling, namespace), "DeletionBlocked: Namespace dev cannot be deleted: example.org/cleanup remains."},
		{"a StatefulSet's pod", of(installed, workload("StatefulSet/web", 1, 0), podOf("web-0", "finalizers: [a/b], deletionTimestamp: @-9m, labels: {app: web}", onNode, unready)),
			"DeletionBlocked: Pod web-0 cannot be deleted: it waits for finalizer a/b."},
	})
}
