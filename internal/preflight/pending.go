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
)

const readyCondition = "Ready"

// pendingIn returns the footprints of a namespace's releases that were admitted and may not run yet.
// It leaves out those named in except, and the releases nested in them. Only quotas count pending
// releases, so nothing is rendered in a namespace without one.
func (env *environment) pendingIn(ctx context.Context, namespace string, except []string) []capacity.Pending {
	if !env.hasQuota(namespace) {
		return nil
	}
	env = env.withoutBundle()
	objects, err := env.source.List(ctx, cluster.HelmReleaseKind, namespace)
	if err != nil {
		return nil
	}
	stored := make(map[string]*application.Release, len(objects))
	var starting []*application.Release
	now := env.config.Now()
	for _, object := range objects {
		if release, err := application.FromHelmRelease(object, env.definitions); err == nil {
			stored[release.Name] = release
			if isStarting(release.Stored, now) {
				starting = append(starting, release)
			}
		}
	}
	if len(starting) == 0 {
		return nil
	}
	step, cancel := withTimeShare(ctx, 0.3)
	defer cancel()
	var pending []capacity.Pending
	for _, release := range starting {
		countedElsewhere := slices.Contains(except, release.Name) || slices.ContainsFunc(ancestors(release, stored), func(name string) bool {
			return slices.Contains(except, name) || slices.Contains(starting, stored[name])
		})
		if countedElsewhere {
			continue
		}
		built := (&builder{environment: env, upgrade: release.Stored.Generation > 1, pending: true}).build(step, release)
		if built.refused() || built.doubt != "" {
			continue
		}
		if workloadsReady(release.Stored) {
			built.footprint = madeByOperators(built.footprint)
		}
		pending = append(pending, pendingOf(release, built))
	}
	return pending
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
	if release.Generation <= 1 || ready == nil {
		return now.Before(release.CreationTimestamp.Add(release.GetInstall().GetTimeout(release.GetTimeout()).Duration))
	}
	if ready.Status == metav1.ConditionTrue && release.Status.ObservedGeneration < release.Generation {
		// Flux has not picked up the last edit yet.
		return true
	}
	// Every retry resets Ready's transition time, so the first failure also ends the wait.
	return release.Status.UpgradeFailures+release.Status.InstallFailures == 0 &&
		now.Before(ready.LastTransitionTime.Add(release.GetUpgrade().GetTimeout(release.GetTimeout()).Duration))
}

// workloadsReady says whether Helm has seen the release's own workloads ready.
func workloadsReady(release *helmv2.HelmRelease) bool {
	ready := meta.FindStatusCondition(release.Status.Conditions, readyCondition)
	return ready != nil && ready.Status == metav1.ConditionTrue && release.Status.ObservedGeneration >= release.Generation &&
		!release.GetInstall().DisableWait
}

// madeByOperators keeps the pods that a Ready release may still lack: Helm considers a custom
// resource ready before its operator has made any.
func madeByOperators(whole *footprint.Footprint) *footprint.Footprint {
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
