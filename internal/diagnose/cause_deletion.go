package diagnose

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// An object that stays terminating is a fault when Helm, or its workload, waits for it to go.

func deletionBlocked(x *explainer, it *item) *fault {
	if !it.terminating() || x.notYetStuck(it.Meta.DeletionTimestamp.Time) && x.stillStarting(it, it.Meta.DeletionTimestamp.Time) {
		return nil
	}
	if release := it.nearestRelease(); isTrue(release.ready) && !release.terminating() && (it.kind != cluster.PodKind || !it.workload().notReady() || it.workload() == it) {
		return nil
	}
	f := &fault{code: reason.DeletionBlocked, rank: rankOperator, referred: true, command: describe(it), since: it.Meta.DeletionTimestamp.Time,
		fix:      "Ask an administrator to run the controller that removes the finalizer. Removing it by hand skips that controller's clean-up.",
		evidence: []string{it.String() + " has a deletionTimestamp"}}
	if it.isRelease() {
		// Helm may be waiting for an object below, which says more.
		f.rank = rankOverdue
	}
	prefix := it.title() + " cannot be deleted"
	switch {
	case it.kind == cluster.NamespaceKind:
		var left []string
		for _, c := range decode[corev1.Namespace](it.Object).Status.Conditions {
			if c.Status == corev1.ConditionTrue {
				left = append(left, quote(c.Message))
			}
		}
		f.headline = prefix + because(strings.Join(left, "; "))
	case slices.Contains(it.Meta.Finalizers, "kubernetes.io/pvc-protection"):
		f.headline, f.fix, f.referred = prefix+" while a pod mounts it.", "Delete the pods that mount it, finished ones too.", false
	case len(it.Meta.Finalizers) > 0:
		f.headline = fmt.Sprintf("%s: it waits for finalizer %s.", prefix, text.List(it.Meta.Finalizers, 4))
	case it.kind == cluster.PodKind && !x.notYetStuck(f.since):
		f.headline, f.fix, f.inferred = prefix+": its node has not stopped it.", "Ask an administrator to check the node's kubelet and container runtime.", true
		if e := x.activeEvent(it, withReason("FailedKillPod")); e != nil {
			f.headline, f.inferred = prefix+because(e.message), false
		}
	default:
		return nil
	}
	return f
}
