package footprint

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/expression"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// maxMadeObjects limits the objects that rules derive from one object, at any depth. It also ends a cycle of rules.
const maxMadeObjects = 32

// addObjects adds the footprint of objects that the operator creates, and attributes it to their owner.
func (s *scope) addObjects(from v1alpha1.RuleObject) {
	count, estimate, selector := s.count(from.Count), s.text(from.Estimate), selectorOf(s.labels(from.Selector))
	made := s.footprintOf(s.eval(from.Object))
	if s.err != nil {
		return
	}
	randomNames, scaling := from.Count != "", s.scaling(count, from.MaxCount)
	for i, set := range made.PodSets {
		if scaling != nil {
			set.Scaling = &Scaling{Min: times(set.Count, scaling.Min), Max: times(set.Count, scaling.Max)}
		}
		set.Count, set.Estimate = times(set.Count, count), cmp.Or(set.Estimate, estimate)
		set.CountOmitted, set.Operator = false, cmp.Or(set.Operator, &Operator{})
		set.SpecPath, set.CountPath, set.ResourcePaths = nil, nil, nil
		if selector != nil || randomNames {
			selectBy(&set, selector)
		}
		if randomNames && i == 0 {
			for _, claim := range made.Claims {
				if claim.Lifetime != Bootstrap {
					set.Claims = append(set.Claims, templateOf(claim))
				}
			}
			made.Claims = nil
		}
		for j := range set.Claims {
			if set.Claims[j].Path = nil; randomNames {
				set.Claims[j].NameFormat = ""
			}
		}
		s.in.addPodsAsTheyAre(set)
	}
	if count == 0 {
		made.Claims = nil
	}
	for _, claim := range made.Claims {
		claim.Path, claim.Estimate = nil, cmp.Or(claim.Estimate, estimate)
		s.in.addClaim(claim)
	}
	for _, set := range made.Services {
		set.Count, set.Estimate = times(set.Count, count), cmp.Or(set.Estimate, estimate)
		s.in.addServices(set)
	}
	for _, counted := range made.Objects {
		if estimate == "" {
			s.in.count(counted.Resource, times(counted.Count, count), counted.Lifetime)
		}
	}
	s.in.into.NotCounted = append(s.in.into.NotCounted, made.NotCounted...)
	for _, invalid := range made.Invalid {
		s.refuse(invalid)
	}
	for _, failure := range made.Failed {
		s.stop(errors.New(strings.TrimPrefix(failure.Cause, "rule "+s.rule.name+": ")))
	}
}

func (s *scope) footprintOf(tree any) *Footprint {
	size := converter{left: maxValues}
	if size.count(tree); size.left < 0 {
		s.stop(errTooLarge)
	}
	if *s.in.made++; *s.in.made > maxMadeObjects {
		s.stop(fmt.Errorf("rules make more than %d objects of one", maxMadeObjects))
	}
	if s.err != nil || !s.keep(typedBytes(tree)+expression.SizeOf(tree).Text*decodedCopies) {
		return nil
	}
	object, err := manifest.From(tree)
	if err != nil {
		s.stop(err)
		return nil
	}
	object.Meta.Namespace = s.in.source.Namespace
	child := *s.in
	child.timing, child.object, child.source, child.into = timing{}, object, refOf(object), &Footprint{}
	child.read(s.ctx)
	return child.into
}

func times(a, b int64) int64 { return min(a*b, math.MaxInt32) }
