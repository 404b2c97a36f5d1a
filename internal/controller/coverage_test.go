package controller

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func namespaceWith(labels string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + Namespace + ", labels: {" + labels + "}}}"
}

var optedIn = namespaceWith("diagnose: enabled")

func plainBench(t *testing.T, releases string, others ...string) *bench {
	b := newBench(t, releases, others...)
	b.options.ReleaseNamespaces = labels.SelectorFromSet(labels.Set{"diagnose": "enabled"})
	return b
}

func TestAPlainReleaseIsCoveredWhileItsNamespaceOptsIn(t *testing.T) {
	b := plainBench(t, Release("app", "", "", Installing), namespaceWith(""), crashingPod(""))
	flux := b.ready()
	if b.pass(); b.diagnosed() || b.ready() != flux || len(b.events()) > 0 {
		t.Fatalf("without opting in, got %+v", b.ready())
	}
	b.world = World(t, optedIn, crashingPod(""))
	if b.pass(); b.diagnosis().Status.Kind != "HelmRelease" || b.ready().Reason != "ContainerCrashing" || len(b.events()) != 1 {
		t.Fatalf("got %+v and %q", b.ready(), b.events())
	}
	b.world = World(t, namespaceWith(""), crashingPod(""))
	if b.pass(); b.diagnosed() || b.ready() != flux {
		t.Errorf("after opting out, got %+v", b.ready())
	}
}

func TestANestedReleaseIsCoveredOnlyWhereItsParentCannotShowIt(t *testing.T) {
	for parent, covered := range map[string]bool{Namespace: false, "flux-system": true} {
		meta := "labels: {helm.toolkit.fluxcd.io/name: umbrella, helm.toolkit.fluxcd.io/namespace: " + parent + "}"
		b := plainBench(t, Release("app", meta, "", Installing), optedIn)
		if b.pass(); b.diagnosed() != covered {
			t.Errorf("with a parent in %s, diagnosed: %t", parent, b.diagnosed())
		}
	}
}

func TestAReleaseSeesOnlyItsOwnObjectsInItsTargetNamespace(t *testing.T) {
	for meta, seen := range map[string]bool{
		"labels: {helm.toolkit.fluxcd.io/name: app, helm.toolkit.fluxcd.io/namespace: " + Namespace + "}": true,
		"annotations: {meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: shop}":             false,
		"annotations: {helm.sh/hook: pre-install}":                                                        false,
	} {
		pod := `{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: app-0, ` + meta + `}, status: {phase: Running,
  containerStatuses: [{name: db, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, message: private}}}]}}`
		b := plainBench(t, Release("app", "", "targetNamespace: shop, releaseName: app", Installing), optedIn, pod)
		if b.pass(); strings.Contains(b.ready().Message, "private") != seen || len(b.last.reaches) != 1 {
			t.Errorf("%s: got %q, reaching %v", meta, b.ready().Message, b.last.reaches)
		}
	}
}

func TestFluxsTextAfterARollbackIsPutBack(t *testing.T) {
	rolledBack := NotReady("RollbackSucceeded", "Helm rollback succeeded")
	released := strings.Replace(NotReady("UpgradeFailed", "context deadline exceeded"), "Ready", "Released", 1)
	b := plainBench(t, Release("app", "", "", rolledBack+", "+released+", "+strings.Replace(rolledBack, "Ready", "Remediated", 1)), optedIn, crashingPod(""))
	flux := b.ready()
	if b.pass(); b.ready() == flux {
		t.Fatal("no cause was written")
	}
	b.options.RewriteReady = false
	if b.pass(); b.ready() != flux {
		t.Errorf("got %+v", b.ready())
	}
}
