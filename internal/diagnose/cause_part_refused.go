package diagnose

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// Many operators only log that the API server refused a pod, claim or Service. The footprint rules say
// which of those is missing, and the capacity check says whether it would be refused.

func partRefused(x *explainer, it *item) *fault {
	if it.parts == nil || x.view == nil || slices.ContainsFunc(x.unread, func(kind schema.GroupKind) bool { return slices.Contains(builtinKinds, kind) }) ||
		x.now.Sub(it.since) < x.grace/4 {
		return nil
	}
	// Prefer an error that the operator reports itself, unless it only says that its claims are missing.
	report := readOperator(it)
	if report.state == operatorFailing && (refusal("", "", report.text()) != nil || !containsAny(report.text(), "persistentvolumeclaim")) {
		return nil
	}
	part, found := missingPart(x, it)
	if found == nil {
		return nil
	}
	f := &fault{code: found.Code, rank: rankRefused, inferred: true, edit: true, details: found.Lines(), fix: wayOut(found, "Ask for less."), shortage: found.Shortage,
		headline: fmt.Sprintf("%s lacks %s, which %s.", it.title(), part, found.Statement())}
	if need := found.Need(); need != "" {
		f.headline = fmt.Sprintf("%s lacks %s, which needs %s and %s.", it.title(), part, need, found.Statement())
	}
	if report.state != operatorUnreported {
		f.with(it.String() + ": " + quoteInFull(report.text()))
	}
	return f.with(it.String() + " should have " + part + " that does not exist")
}

// missingPart returns the first part that an operator would make next and that would be refused.
func missingPart(x *explainer, it *item) (string, *finding.Finding) {
	for _, service := range it.parts.Services {
		if service.Count == 1 && service.Estimate == "" && x.items[ownership.NewRef(cluster.ServiceKind, it.Meta.Namespace, service.Name)] == nil &&
			x.view.Service(it.Meta.Namespace, service.Name) == nil {
			if found := partRefusal(x, it, &footprint.Footprint{Services: []footprint.ServiceSet{service}}); found != nil {
				return "a Service", found
			}
		}
	}
	waitsForClaim, busy := progressBelow(x, it)
	if busy {
		return "", nil
	}
	var wanted, claims int64
	for _, set := range it.parts.PodSets {
		wanted += set.Count * int64(len(set.Claims))
	}
	for below := range it.all() {
		if below.kind == cluster.ClaimKind {
			claims++
		}
	}
	for _, set := range it.parts.PodSets {
		short := set.Lifetime == footprint.Steady && !set.PerNode && set.Estimate == "" && podsOf(it, set.Selector) < set.Count
		for _, claim := range set.Claims {
			if !waitsForClaim && (!short || claims >= wanted) {
				break
			}
			if found := claimRefusal(x, it, claim.Spec); found != nil {
				return "a claim for its " + set.Component + " pods", found
			}
		}
		if short && !waitsForClaim {
			if found := podRefusal(x, it, set.Component, set.Template.Spec); found != nil {
				return "one of its " + set.Component + " pods", found
			}
		}
	}
	return "", nil
}

// progressBelow says whether a pod below an operator's object mounts a claim that does not exist, and
// whether anything else is under way or failing, which the operator may be waiting for.
func progressBelow(x *explainer, it *item) (waitsForClaim, busy bool) {
	for below := range it.all() {
		switch {
		case below.superseded:
		case below.isWorkload() && below.notReady(), below.kind == jobKind && lacksPods(below):
			busy = true
		case below.kind != cluster.PodKind || finished(below.pod()):
		case needsNode(below.pod()) && slices.ContainsFunc(claimsOf(below), func(name string) bool { return x.view.Claim(below.Meta.Namespace, name) == nil }):
			waitsForClaim = true
		case below.notReady() || below.terminating() || ownedByJob(below.pod()):
			busy = true
		}
	}
	return waitsForClaim, busy
}

// podsOf counts the live pods below an object that a selector, if there is one, matches.
func podsOf(it *item, selector *metav1.LabelSelector) (count int64) {
	matcher, err := metav1.LabelSelectorAsSelector(selector)
	for _, pod := range it.pods() {
		if !finished(pod.pod()) && !ownedByJob(pod.pod()) && (selector == nil || err != nil || matcher.Matches(labels.Set(pod.Meta.Labels))) {
			count++
		}
	}
	return count
}

// nextPart returns a made-up name, so that the capacity check does not treat the part as replacing an existing object.
func nextPart(it *item, kind string) footprint.Ref {
	return footprint.Ref{Kind: kind, Namespace: it.Meta.Namespace, Name: it.Meta.Name + "-next"}
}

func podRefusal(x *explainer, it *item, component string, spec corev1.PodSpec) *finding.Finding {
	set := footprint.PodSet{Source: nextPart(it, cluster.PodKind.Kind), Component: component, Count: 1, Template: corev1.PodTemplateSpec{Spec: spec}}
	return partRefusal(x, it, &footprint.Footprint{PodSets: []footprint.PodSet{set}})
}

func claimRefusal(x *explainer, it *item, spec corev1.PersistentVolumeClaimSpec) *finding.Finding {
	source := nextPart(it, cluster.ClaimKind.Kind)
	return partRefusal(x, it, &footprint.Footprint{Claims: []footprint.Claim{{Source: source, Name: source.Name, Spec: spec}}})
}

// partRefusal returns the finding of a quota or LimitRange that would refuse a part, or nil.
func partRefusal(x *explainer, it *item, part *footprint.Footprint) *finding.Finding {
	for _, found := range capacity.Check(context.Background(), x.view, capacity.Order{Namespace: it.Meta.Namespace, New: part, Options: x.capacity}) {
		if r := found.Code.Reason(); r == reason.QuotaExceeded || r == reason.LimitRangeViolated {
			// Drop the details, which would only repeat the request under the made-up name.
			found.Details = nil
			return &found
		}
	}
	return nil
}
