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

// pendingIn returns the use of a namespace's releases that were admitted and may not run yet,
// leaving out those named in except and what they nest. Only quotas count it, so without one
// nothing is rendered.
func (r *run) pendingIn(ctx context.Context, releases cluster.Reader, namespace string, except []string) []capacity.Pending {
	if !r.hasQuota(namespace) {
		return nil
	}
	objects, err := releases.List(ctx, cluster.HelmReleaseKind, namespace)
	if err != nil {
		return nil
	}
	stored := make(map[string]*application.Release, len(objects))
	var starting []*application.Release
	now := r.config.Now()
	for _, object := range objects {
		if release, err := application.FromHelmRelease(object, r.definitions); err == nil {
			stored[release.Name] = release
			if isStarting(release.Stored, now) {
				starting = append(starting, release)
			}
		}
	}
	if len(starting) == 0 {
		return nil
	}
	step, cancel := share(ctx, 0.3)
	defer cancel()
	var pending []capacity.Pending
	for _, release := range starting {
		countedElsewhere := slices.Contains(except, release.Name) || slices.ContainsFunc(ancestors(release, stored), func(name string) bool {
			return slices.Contains(except, name) || slices.Contains(starting, stored[name])
		})
		if countedElsewhere {
			continue
		}
		built := (&builder{run: r, reader: r.reader, upgrade: release.Stored.Generation > 1, background: true}).all(step, release)
		if built.refused() || built.doubt != "" {
			continue
		}
		if waitedFor(release.Stored) {
			built.footprint = madeByOperators(built.footprint)
		}
		pending = append(pending, pendingOf(release, built))
	}
	return pending
}

func (r *run) hasQuota(namespace string) bool { return len(r.source.View().Quotas(namespace)) > 0 }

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
		// An edit that Flux has yet to pick up.
		return true
	}
	// Ready moves again with every retry, so a failed attempt ends it too.
	return release.Status.UpgradeFailures+release.Status.InstallFailures == 0 &&
		now.Before(ready.LastTransitionTime.Add(release.GetUpgrade().GetTimeout(release.GetTimeout()).Duration))
}

// waitedFor says whether Helm has seen the release's own workloads ready.
func waitedFor(release *helmv2.HelmRelease) bool {
	ready := meta.FindStatusCondition(release.Status.Conditions, readyCondition)
	return ready != nil && ready.Status == metav1.ConditionTrue && release.Status.ObservedGeneration >= release.Generation &&
		!release.GetInstall().DisableWait
}

// madeByOperators keeps what can still be to come under a Ready release: Helm takes a custom
// resource for ready before its operator has made a pod.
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
