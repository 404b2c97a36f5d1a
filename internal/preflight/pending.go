package preflight

import (
	"context"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

const readyCondition = "Ready"

// pendingIn returns the footprints of a namespace's releases that were admitted and may not run yet.
// It leaves out those named in except, and the releases nested in them. Only quotas count pending
// releases, so nothing is rendered in a namespace without one.
// With freeing it also tells the room that releases are giving up, which takes reading their live objects.
func (env *environment) pendingIn(ctx context.Context, namespace string, except []string, freeing bool) []capacity.Pending {
	limited := env.hasQuota(namespace)
	if !limited && !freeing {
		return nil
	}
	env = env.withoutBundle()
	objects, err := env.source.List(ctx, cluster.HelmReleaseKind, namespace)
	if err != nil {
		return nil
	}
	stored := make(map[string]*application.Release, len(objects))
	var changing []*application.Release
	now := env.config.Now()
	for _, object := range objects {
		if release, err := application.FromHelmRelease(object, env.definitions); err == nil {
			stored[release.Name] = release
			// Releases that are kept apart from their workloads still give up room in their target namespace.
			counts := limited || (env.hasQuota(release.Stored.GetReleaseNamespace()) && (release.Stored.Generation > 1 || isUninstalling(release.Stored)))
			if counts && (isStarting(release.Stored, now) || (freeing && isUninstalling(release.Stored))) {
				changing = append(changing, release)
			}
		}
	}
	if len(changing) == 0 {
		return nil
	}
	step, cancel := withTimeShare(ctx, 0.3)
	defer cancel()
	var pending []capacity.Pending
	for _, release := range changing {
		countedElsewhere := slices.Contains(except, release.Name) || slices.ContainsFunc(ancestors(release, stored), func(name string) bool {
			return slices.Contains(except, name) || slices.Contains(changing, stored[name])
		})
		if countedElsewhere {
			continue
		}
		if use, known := env.pendingUse(step, release, except, freeing); known {
			pending = append(pending, use)
		}
	}
	return pending
}

func (env *environment) pendingUse(ctx context.Context, release *application.Release, except []string, freeing bool) (capacity.Pending, bool) {
	upgrade := release.Stored.Generation > 1 && isInstalled(release.Stored)
	built := (&builder{environment: env, upgrade: upgrade, pending: true}).build(ctx, release).withoutNested(release.Namespace, except)
	pending := pendingOf(release, built)
	if isUninstalling(release.Stored) {
		if len(built.releases) == 0 {
			// Its chart may have been deleted with it.
			built.releases = []renderedRelease{{release: release, trusted: built.trusted, footprint: built.footprint}}
		}
		pending.Deleted, pending.Applied, pending.Footprint = true, ownership.AppliedLabels(release.Stored), &footprint.Footprint{}
		// Helm may have deleted an object since the view was read, so one that is gone still counts as rendered.
		pending.Old = baselineSearch{env: env, next: built, stored: built, exists: true}.run(ctx).footprint
		return pending, true
	}
	if built.refused() || built.uncertain {
		return pending, false
	}
	if freeing && upgrade && !built.skipped() {
		pending.Old = baselineSearch{env: env, next: built, stored: built, exists: true}.run(ctx).footprint
	}
	if workloadsReady(release.Stored) {
		pending.Footprint, pending.Old = madeByOperators(pending.Footprint), madeByOperators(pending.Old)
	}
	ready := meta.FindStatusCondition(release.Stored.Status.Conditions, readyCondition)
	pending.Waiting = ready != nil && ready.Status == metav1.ConditionFalse
	return pending, true
}

func (env *environment) hasQuota(namespace string) bool {
	return len(env.source.View().Quotas(namespace)) > 0
}

func pendingOf(release *application.Release, built *build) capacity.Pending {
	return capacity.Pending{Name: release.AsApplication().String(), Namespace: release.Namespace, Footprint: built.footprint, Owns: release.Owns()}
}

// isStarting says whether a release's latest install or upgrade is within its timeout.
func isStarting(release *helmv2.HelmRelease, now time.Time) bool {
	if release.Spec.Suspend || release.DeletionTimestamp != nil || meta.IsStatusConditionTrue(release.Status.Conditions, "Stalled") {
		return false
	}
	ready := meta.FindStatusCondition(release.Status.Conditions, readyCondition)
	switch {
	case ready != nil && isEdited(release, ready):
		return true
	case hasFailed(release, ready):
		// What it has made is in use already, and a retry gets only the room that is left by then.
		return false
	case release.Generation <= 1 || ready == nil:
		return now.Before(release.CreationTimestamp.Add(release.GetInstall().GetTimeout(release.GetTimeout()).Duration))
	}
	return now.Before(ready.LastTransitionTime.Add(release.GetUpgrade().GetTimeout(release.GetTimeout()).Duration))
}

// isEdited says whether Flux has yet to pick up the last edit of a release that was Ready.
func isEdited(release *helmv2.HelmRelease, ready *metav1.Condition) bool {
	return release.Generation > 1 && ready.Status == metav1.ConditionTrue && release.Status.ObservedGeneration < release.Generation
}

func hasFailed(release *helmv2.HelmRelease, ready *metav1.Condition) bool {
	if ready == nil || ready.Status == metav1.ConditionTrue {
		return false
	}
	released := meta.FindStatusCondition(release.Status.Conditions, helmv2.ReleasedCondition)
	return release.Status.UpgradeFailures+release.Status.InstallFailures > 0 || ready.Reason == helmv2.InstallFailedReason || ready.Reason == helmv2.UpgradeFailedReason ||
		(ready.Status == metav1.ConditionFalse && released != nil && released.Status == metav1.ConditionFalse)
}

// isUninstalling is false for a suspended release, whose objects Flux leaves behind.
func isUninstalling(release *helmv2.HelmRelease) bool {
	return release.DeletionTimestamp != nil && !release.Spec.Suspend
}

func isReady(release *helmv2.HelmRelease) bool {
	return meta.IsStatusConditionTrue(release.Status.Conditions, readyCondition) && release.Status.ObservedGeneration >= release.Generation
}

// workloadsReady says whether Helm has seen the release's own workloads ready.
func workloadsReady(release *helmv2.HelmRelease) bool {
	return isReady(release) && !release.GetInstall().DisableWait
}

// madeByOperators keeps the pods that a Ready release may still lack: Helm considers a custom
// resource ready before its operator has made any.
func madeByOperators(whole *footprint.Footprint) *footprint.Footprint {
	if whole == nil {
		return nil
	}
	part := &footprint.Footprint{}
	for _, set := range whole.PodSets {
		if !slices.Contains([]string{"", "apps", "batch"}, set.Source.Group) {
			part.PodSets = append(part.PodSets, set)
		}
	}
	return part
}

// ancestors names the releases of the same namespace that a release is nested in.
func ancestors(release *application.Release, stored map[string]*application.Release) []string {
	var names []string
	for release != nil {
		namespace, name := release.Parent()
		if name == "" || namespace != release.Namespace || slices.Contains(names, name) {
			break
		}
		names, release = append(names, name), stored[name]
	}
	return names
}
