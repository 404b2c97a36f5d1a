package policy

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A Shadow lists the fields of one policy that a policy of higher precedence overrides.
type Shadow struct {
	By     string
	Fields []string
	// Whole is set when the other policy applies wherever this one does.
	Whole bool
}

func (s Shadow) String() string {
	const mostFields = 8
	where := " where both apply"
	if s.Whole {
		where = ""
	}
	line := fmt.Sprintf("Policy %s overrides %s%s.", s.By, text.List(s.Fields, mostFields), where)
	if slices.Contains(s.Fields, "spec.requirements") {
		line += " Use spec.additionalRequirements to have both hold."
	}
	return line
}

// Shadows lists the policies that override the named one.
func (s *Set) Shadows(name string) []Shadow {
	at := slices.IndexFunc(s.policies, func(p selective) bool { return p.Name == name })
	var shadows []Shadow
	for _, earlier := range s.policies[:max(at, 0)] {
		own := s.policies[at]
		if fields := overridden(&own.Spec, &earlier.Spec); len(fields) > 0 && earlier.mayOverlap(own) {
			shadows = append(shadows, Shadow{By: earlier.Name, Fields: fields, Whole: earlier.covers(own)})
		}
	}
	return shadows
}

// overridden lists the fields that both specs set, and differently.
func overridden(own, earlier *v1alpha1.PolicySpec) []string {
	var fields []string
	actions := func(field string, own, earlier map[string]v1alpha1.Action) {
		for key, action := range own {
			if action != "" && earlier[key] != "" && earlier[key] != action {
				fields = append(fields, "spec."+field+"."+key)
			}
		}
	}
	actions("actions", actionsByKey(own.Actions), actionsByKey(earlier.Actions))
	actions("codeActions", own.CodeActions, earlier.CodeActions)
	if own.Requirements != nil && earlier.Requirements != nil && !equality.Semantic.DeepEqual(own.Requirements, earlier.Requirements) {
		fields = append(fields, "spec.requirements")
	}
	if own.NodeReservePercent != nil && earlier.NodeReservePercent != nil && *own.NodeReservePercent != *earlier.NodeReservePercent {
		fields = append(fields, "spec.nodeReservePercent")
	}
	for _, pool := range own.NodePools {
		differs := func(other v1alpha1.NodePool) bool {
			return other.Name == pool.Name && !equality.Semantic.DeepEqual(other, pool)
		}
		if slices.ContainsFunc(earlier.NodePools, differs) {
			fields = append(fields, "spec.nodePools["+pool.Name+"]")
		}
	}
	slices.Sort(fields)
	return fields
}

// covers says whether p applies wherever other does, as far as their selectors' text shows.
func (p selective) covers(other selective) bool {
	unnamed := func(kind string) bool { return !namesKind(p.Spec.Kinds, kind) }
	if len(p.Spec.Kinds) > 0 && (len(other.Spec.Kinds) == 0 || slices.ContainsFunc(other.Spec.Kinds, unnamed)) {
		return false
	}
	return !slices.ContainsFunc(p.terms(), func(term labels.Requirement) bool { return !slices.ContainsFunc(other.terms(), term.Equal) })
}

// mayOverlap reports whether both policies could apply to the same kind and namespace.
func (p selective) mayOverlap(other selective) bool {
	named := func(kind string) bool { return namesKind(p.Spec.Kinds, kind) }
	if len(other.Spec.Kinds) > 0 && !slices.ContainsFunc(other.Spec.Kinds, named) {
		return false
	}
	terms := slices.Concat(p.terms(), other.terms())
	return !slices.ContainsFunc(terms, func(term labels.Requirement) bool { return !satisfiable(term.Key(), terms) })
}

func (p selective) terms() labels.Requirements {
	terms, _ := p.namespaces.Requirements()
	return terms
}

// satisfiable reports whether some value of a label meets all the terms on it. It tries the label unset,
// with each value that a term names, and with a value that no term names.
func satisfiable(key string, terms labels.Requirements) bool {
	terms = slices.DeleteFunc(slices.Clone(terms), func(term labels.Requirement) bool { return term.Key() != key })
	candidates := []labels.Set{{}, {key: "no such value"}}
	for _, term := range terms {
		for _, value := range term.ValuesUnsorted() {
			candidates = append(candidates, labels.Set{key: value})
		}
	}
	selector := labels.NewSelector().Add(terms...)
	return slices.ContainsFunc(candidates, func(candidate labels.Set) bool { return selector.Matches(candidate) })
}
