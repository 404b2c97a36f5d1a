package admission

import (
	"cmp"
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// storedOrder identifies the HelmRelease that will store an admitted application.
type storedOrder struct {
	namespace, release string
	values             values.Digest
}

func storedOrderOf(release *application.Release) storedOrder {
	return storedOrder{release.Namespace, release.Stored.Name, release.Values.Digest()}
}

// skipReason says why a HelmRelease is not judged, or returns "" if it is. The caller's identity
// always has a part in that, since anyone can write labels.
func (x *orderRequest) skipReason(ctx context.Context, order *preflight.Order) string {
	release := x.Engine.ReleaseOf(ctx, order.Object)
	if release == nil {
		return ""
	}
	if namespace, parent := release.Parent(); parent != "" && x.isFlux(ctx, order.User, namespace, parent) {
		return "nested"
	}
	if release.Definition == nil {
		return ""
	}
	byAPI := text.MatchesAny(x.APIUsers, order.User)
	if x.judged.Contains(storedOrderOf(release)) || (byAPI && (order.Old != nil || !x.JudgeAPICreates)) {
		return "judged as an application"
	}
	order.ForTenant = byAPI
	return ""
}

// isFlux says whether a user is helm-controller, as itself or as the parent release's ServiceAccount.
func (x *orderRequest) isFlux(ctx context.Context, user, namespace, parent string) bool {
	if text.MatchesAny(x.FluxUsers, user) {
		return true
	}
	object, err := x.Releases.Get(ctx, cluster.HelmReleaseKind, namespace, parent)
	if err != nil || object == nil {
		return false
	}
	stored, err := manifest.Shared[helmv2.HelmRelease](object)
	return err == nil && user == fmt.Sprintf("system:serviceaccount:%s:%s", namespace, cmp.Or(stored.Spec.ServiceAccountName, x.FluxDefaultAccount))
}
