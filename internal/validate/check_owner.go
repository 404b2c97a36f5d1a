package validate

import (
	"context"

	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// Unless it is told to take ownership, as Flux does by default, Helm refuses to make an object that
// exists without the release's label and annotations. It does not look at hooks, or at what the release had before.
var ownerCheck = check{run: checkOwner, judgesChange: true}

func checkOwner(_ context.Context, order *Order, object *Object) []fault {
	release := order.Release
	if release == nil || release.Adopts || object.isHook() || (order.Upgrade && find(order.Previous, object.ref()) != nil) {
		return nil
	}
	stored, _ := order.Cluster.Stored(object.Object)
	if stored == nil || stored.Meta.DeletionTimestamp != nil {
		return nil
	}
	owner, ownerNamespace := ownership.HelmReleaseOf(&stored.Meta)
	if owner == release.Name && ownerNamespace == release.Namespace {
		return nil
	}
	whose := "was not made by Helm"
	if owner != "" && ownerNamespace == release.Namespace {
		whose = "belongs to release " + owner
	} else if owner != "" {
		whose = "belongs to another release"
	}
	return []fault{{
		code: reason.ObjectOwned, path: namePath, got: object.Meta.Name,
		statement: "would be refused: " + object.subject() + " exists and " + whose + ", and disableTakeOwnership keeps Flux from adopting it",
		remedy:    "give it another name, or remove the existing one",
	}}
}
