package snapshot

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// kindsToSave lists, with repeats, every kind that a check or a diagnosis reads. stored holds the
// cluster's FootprintRules, whose kinds count too.
func kindsToSave(stored []*manifest.Object) []schema.GroupKind {
	custom := slices.DeleteFunc(slices.Clone(stored), func(object *manifest.Object) bool { return object.GroupKind() != cluster.RuleKind })
	// A broken rule is saved like any other, and names no kind.
	rules, _ := footprint.NewRules(custom)
	return slices.Concat(
		[]schema.GroupKind{cluster.PolicyKind, cluster.DefinitionKind, cluster.HelmReleaseKind, cluster.SecretKind, cluster.CRDKind, preflight.MutatingWebhookKind},
		cluster.ChartSourceKinds, cluster.ViewKinds(), preflight.DefaultLookupKinds, diagnose.Kinds(), rules.Kinds(),
	)
}
