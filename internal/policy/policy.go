// Package policy decides which HeadroomPolicies apply to an order and which action each finding gets.
package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
)

// Set is the policies in force, in order of precedence.
type Set struct{ policies []selective }

type selective struct {
	*v1alpha1.HeadroomPolicy
	namespaces labels.Selector
}

// NewSet leaves out policies that are not valid; their status says why.
func NewSet(objects []*manifest.Object) *Set {
	set := &Set{}
	for _, object := range objects {
		if Validate(object) != nil {
			continue
		}
		policy, _ := manifest.Shared[v1alpha1.HeadroomPolicy](object)
		namespaces := labels.Everything()
		if policy.Spec.NamespaceSelector != nil {
			namespaces, _ = metav1.LabelSelectorAsSelector(policy.Spec.NamespaceSelector)
		}
		set.policies = append(set.policies, selective{policy, namespaces})
	}
	slices.SortFunc(set.policies, func(a, b selective) int {
		return cmp.Or(cmp.Compare(b.Spec.Priority, a.Spec.Priority), cmp.Compare(b.specificity(), a.specificity()),
			strings.Compare(a.Name, b.Name))
	})
	return set
}

func (p selective) specificity() int {
	rank := 0
	if len(p.Spec.Kinds) > 0 {
		rank += 2
	}
	if !p.namespaces.Empty() {
		rank++
	}
	return rank
}

// Settings is the merged result of the policies that apply to one namespace and kind.
type Settings struct {
	Actions     v1alpha1.Actions
	codeActions map[string]v1alpha1.Action
	// Requirements replace the definition's requirements, unless they are nil.
	Requirements []v1alpha1.Requirement
	// AdditionalRequirements apply in addition to either.
	AdditionalRequirements []v1alpha1.Requirement
	Capacity               capacity.Options
	exempt                 v1alpha1.Exemptions
}

// For resolves the settings of a kind in a namespace with these labels.
func (s *Set) For(namespaceLabels map[string]string, kind string) Settings {
	var settings Settings
	var reserve *int32
	for _, policy := range s.policies {
		spec := &policy.Spec
		if !policy.namespaces.Matches(labels.Set(namespaceLabels)) || !namesKind(spec.Kinds, kind) {
			continue
		}
		settings.Actions = firstSet(settings.Actions, spec.Actions)
		if settings.Requirements == nil {
			settings.Requirements = spec.Requirements
		}
		settings.AdditionalRequirements = append(settings.AdditionalRequirements, spec.AdditionalRequirements...)
		if len(spec.CodeActions) > 0 {
			earlier := settings.codeActions
			settings.codeActions = maps.Clone(spec.CodeActions)
			maps.Copy(settings.codeActions, earlier)
		}
		reserve = cmp.Or(reserve, spec.NodeReservePercent)
		settings.Capacity.PassingTaints = append(settings.Capacity.PassingTaints, spec.PassingTaints...)
		for _, pool := range spec.NodePools {
			if !slices.ContainsFunc(settings.Capacity.NodePools, func(p v1alpha1.NodePool) bool { return p.Name == pool.Name }) {
				settings.Capacity.NodePools = append(settings.Capacity.NodePools, pool)
			}
		}
		settings.exempt.Namespaces = append(settings.exempt.Namespaces, spec.Exempt.Namespaces...)
		settings.exempt.Users = append(settings.exempt.Users, spec.Exempt.Users...)
		settings.exempt.Groups = append(settings.exempt.Groups, spec.Exempt.Groups...)
	}
	if reserve != nil {
		settings.Capacity.NodeReservePercent = *reserve
	}
	return settings
}

func namesKind(kinds []string, kind string) bool {
	return len(kinds) == 0 || slices.ContainsFunc(kinds, func(named string) bool { return strings.EqualFold(named, kind) })
}

// ExemptsNamespace says whether orders in the namespace go unjudged.
func (s Settings) ExemptsNamespace(namespace string) bool {
	return text.MatchesAny(s.exempt.Namespaces, namespace)
}

// ExemptsUser says whether a user's orders go unjudged.
func (s Settings) ExemptsUser(name string, groups []string) bool {
	return text.MatchesAny(s.exempt.Users, name) ||
		slices.ContainsFunc(groups, func(group string) bool { return text.MatchesAny(s.exempt.Groups, group) })
}
