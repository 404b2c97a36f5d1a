package preflight

import (
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// doubtAwaited excuses the lack of a class or an API where something that goes first may install it: a release
// that is not ready, whose operator may add what its chart does not show, or a part that was not read.
func (s Supplied) doubtAwaited(entries []*entry) {
	const mostNamed = 3
	unready := map[types.NamespacedName]bool{}
	unread := slices.Clone(s.Unread)
	var operators []*entry
	for _, entry := range entries {
		if release := entry.release; release != nil && !release.IsApplication() && !entry.isReady() {
			key := types.NamespacedName{Namespace: release.Namespace, Name: release.Name}
			if unready[key] = true; s.Charts[key].Err != nil && entry.built.skipped() {
				unread = append(unread, "the chart of "+subjectOf(release))
			}
			if s.Awaited != nil && entry.built.extendsCluster() {
				operators = append(operators, entry)
			}
		}
	}
	for _, entry := range entries {
		if len(unread) > 0 {
			names := text.List(unread, mostNamed)
			entry.awaited = append(entry.awaited, doubt{Doubt: finding.Assumed(names, names+" could not be read, and may install what is missing"), reaches: lacksInstallable})
		}
		if names := text.List(s.installersFor(entry, unready, operators), mostNamed); names != "" {
			entry.awaited = append(entry.awaited, doubt{Doubt: finding.Changing(names, "Flux also installs "+names+", which may add what is missing"), reaches: lacksInstallable})
		}
	}
}

// installersFor names the releases that an entry waits for, and the operators, since Flux tries again until they have done their work.
func (s Supplied) installersFor(waiting *entry, unready map[types.NamespacedName]bool, operators []*entry) (names []string) {
	var awaited []types.NamespacedName
	if waiting.release != nil {
		awaited = waiting.release.Dependencies()
	}
	for _, object := range waiting.objects {
		if s.Awaited != nil {
			awaited = append(awaited, s.Awaited(object)...)
		}
	}
	for _, key := range awaited {
		if unready[key] {
			names = append(names, helmv2.HelmReleaseKind+" "+key.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, operator := range operators {
		if name := subjectOf(operator.release); operator != waiting && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (e *entry) isReady() bool {
	return e.unchanged() && meta.IsStatusConditionTrue(e.prior.release.Stored.Status.Conditions, "Ready")
}

// extendsCluster says whether a release runs on every node, where it may add devices and labels, or may create APIs, classes or such pods.
func (b *build) extendsCluster() bool {
	grants := func(rule rbacv1.PolicyRule) bool {
		return sets.New(rule.Verbs...).HasAny("*", "create") && sets.New(rule.Resources...).HasAny("*", "customresourcedefinitions", "storageclasses", "daemonsets")
	}
	for _, rendered := range b.releases {
		for _, object := range rendered.objects {
			if object.Kind == "DaemonSet" || (object.Kind == "ClusterRoleBinding" && object.Node().Field("roleRef", "name").Text() == "cluster-admin") {
				return true
			}
			if object.Kind != "ClusterRole" {
				continue
			}
			if role, err := manifest.Shared[rbacv1.ClusterRole](object); err == nil && slices.ContainsFunc(role.Rules, grants) {
				return true
			}
		}
	}
	return false
}

// lacksInstallable says whether a finding is that the cluster lacks what a release could install: a class,
// an API, or a device or a label on nodes.
func lacksInstallable(f *finding.Finding) bool {
	switch f.Code {
	case reason.UnknownStorageClass, reason.NoDefaultClass, reason.NoFreeVolume, reason.UnknownPodClass,
		reason.RequiredClassMissing, reason.RequiredAPIMissing, reason.RequiredNodesMissing:
		return true
	case reason.NoNodeFits, reason.TooFewNodes:
		return (f.Code == reason.NoNodeFits && f.Shortage == nil && f.Resource == "") ||
			(f.Shortage != nil && strings.Contains(string(f.Shortage.Resource), "/"))
	}
	return f.Absent
}
