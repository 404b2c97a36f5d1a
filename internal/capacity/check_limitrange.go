package capacity

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Every LimitRange in the namespace must accept each container, each pod's totals and each claim
// that is made or resized: its min, its max and its largest ratio of limit to request.
// This models the LimitRanger admission plugin.
var limitRangeCheck = check{run: checkLimitRanges}

// breach is one value that one bound of a LimitRange refuses.
type breach struct {
	code          reason.Code
	side          side
	name          corev1.ResourceName
	bound, amount resource.Quantity
	// has follows the word "has" in the message: "a memory limit of 8Gi".
	has    string
	excess float64
	unset  bool
}

var boundNames = map[reason.Code]string{
	reason.AboveLimitRange: "maximum",
	reason.BelowLimitRange: "minimum",
	reason.RatioTooHigh:    "largest ratio",
}

func checkLimitRanges(e *evaluation) []violation {
	sets := e.next.running()
	if len(sets)+len(e.next.claims) > 0 && !e.view.Known(cluster.LimitRangeKind) {
		return []violation{unknown(cluster.LimitRangeKind, "limit ranges")}
	}
	var found []violation
	for _, set := range sets {
		for _, limitRange := range e.view.LimitRanges(set.Source.Namespace) {
			for i := range limitRange.Spec.Limits {
				found = append(found, podBreaches(set, limitRange.Name, &limitRange.Spec.Limits[i])...)
			}
		}
	}
	for _, claims := range slices.DeleteFunc(slices.Clone(e.next.claims), (*claimSet).isScratch) {
		for _, limitRange := range e.view.LimitRanges(claims.namespace) {
			for i := range limitRange.Spec.Limits {
				found = append(found, claimBreaches(claims, limitRange.Name, &limitRange.Spec.Limits[i])...)
			}
		}
	}
	return mergeByKey(found)
}

func podBreaches(set *podSet, limitRange string, item *corev1.LimitRangeItem) []violation {
	var found []violation
	add := func(b breach, where string, path values.Path) {
		f := violation{Finding: b.problem(limitRange, item.Type, where, set.key()), size: b.excess, count: set.count, also: "has " + b.has + where}
		f.Source, f.Path, f.Subject, f.Details = set.Source, path, set.subject(), set.suppliedLines(b.side, b.name)
		found = append(found, f)
	}
	switch item.Type {
	case corev1.LimitTypeContainer:
		for _, c := range containersOf(&set.pod.Spec) {
			for _, b := range breaches(item, &c.Resources) {
				add(b, " in container "+c.Name, set.pathOf(resourceField{c.Name, b.side, b.name}))
			}
		}
	case corev1.LimitTypePod:
		// Unlike the quota, the LimitRanger leaves out a RuntimeClass's overhead.
		options := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
		totals := corev1.ResourceRequirements{Requests: resourcehelper.PodRequests(set.pod, options), Limits: resourcehelper.PodLimits(set.pod, options)}
		for _, b := range breaches(item, &totals) {
			add(b, " for a pod", set.blame(b.side, b.name))
		}
	}
	return found
}

func claimBreaches(claims *claimSet, limitRange string, item *corev1.LimitRangeItem) []violation {
	size, written := sizeOf(&claims.spec), claims.fresh()
	for _, stored := range claims.stored {
		if claims.resizes && exceeds(size, sizeOf(&stored.Spec)) {
			written++
		}
	}
	if claims.resizes {
		written += claims.inherited
	}
	if item.Type != corev1.LimitTypePersistentVolumeClaim || written == 0 {
		return nil
	}
	// A claim has only a request, which stands in for the limit too.
	requested := claims.spec.Resources.Requests
	var found []violation
	for _, b := range breaches(&corev1.LimitRangeItem{Min: item.Min, Max: item.Max}, &corev1.ResourceRequirements{Requests: requested, Limits: requested}) {
		b.has = "a size of " + quantity.Exact(corev1.ResourceStorage, size)
		problem := b.problem(limitRange, item.Type, "", claims.key())
		problem.Got = quantity.Exact(corev1.ResourceStorage, size)
		f := claims.violation(sizeField, problem)
		f.count = written
		found = append(found, f)
	}
	return found
}

func (b breach) problem(limitRange string, kind corev1.LimitType, where, key string) finding.Finding {
	bound := quantity.Exact(b.name, b.bound)
	problem := finding.Finding{
		Code: b.code, Key: fmt.Sprintf("limitrange/%s/%s/%s/%s/%s", limitRange, kind, b.code, b.name, key), Excess: b.excess, Resource: b.name,
		Ask: fmt.Sprintf("to change the %s for %s in LimitRange %s", boundNames[b.code], finding.Noun(b.name), limitRange),
	}
	if b.unset {
		problem.Remedy = fmt.Sprintf("set a %s %s", finding.Noun(b.name), b.side.noun())
	} else if b.code == reason.AboveLimitRange {
		problem.Shortage = &finding.Shortage{Limit: finding.LimitRange, Name: limitRange, Resource: b.name, Need: b.amount, Available: b.bound}
	}
	if b.code == reason.RatioTooHigh {
		bound = quantity.Exact(corev1.ResourcePods, b.bound)
	} else {
		problem.Candidates = []string{bound}
	}
	problem.Predicate = fmt.Sprintf("has %s%s, and the %s in LimitRange %s is %s", b.has, where, boundNames[b.code], limitRange, bound)
	return problem
}

func breaches(item *corev1.LimitRangeItem, resources *corev1.ResourceRequirements) []breach {
	var found []breach
	for _, name := range slices.Sorted(maps.Keys(item.Max)) {
		found = append(found, outOfBound(breach{code: reason.AboveLimitRange, name: name, bound: item.Max[name]}, resources, limits, requests)...)
	}
	for _, name := range slices.Sorted(maps.Keys(item.Min)) {
		found = append(found, outOfBound(breach{code: reason.BelowLimitRange, name: name, bound: item.Min[name]}, resources, requests, limits)...)
	}
	for _, name := range slices.Sorted(maps.Keys(item.MaxLimitRequestRatio)) {
		found = append(found, overRatio(breach{code: reason.RatioTooHigh, name: name, bound: item.MaxLimitRequestRatio[name]}, resources)...)
	}
	return found
}

// outOfBound demands a value on the required side, and compares both sides with the bound where they are set.
func outOfBound(b breach, resources *corev1.ResourceRequirements, required, optional side) []breach {
	for _, b.side = range [...]side{required, optional} {
		amount, set := b.side.of(resources)[b.name]
		if !set && b.side == required {
			b.has, b.excess, b.unset = fmt.Sprintf("no %s %s", finding.Noun(b.name), b.side.noun()), 1, true
			return []breach{b}
		}
		shown := quantity.FormatUp(b.name, amount)
		if b.excess = gap(amount, b.bound); b.code == reason.BelowLimitRange {
			b.excess, shown = -b.excess, quantity.Format(b.name, amount)
		}
		if set && b.excess > 0 {
			b.amount, b.has = amount, fmt.Sprintf("a %s %s of %s", finding.Noun(b.name), b.side.noun(), shown)
			return []breach{b}
		}
	}
	return nil
}

func overRatio(b breach, resources *corev1.ResourceRequirements) []breach {
	for _, b.side = range [...]side{requests, limits} {
		if !positive(b.side.of(resources)[b.name]) {
			b.has, b.excess, b.unset = fmt.Sprintf("no %s %s", finding.Noun(b.name), b.side.noun()), 1, true
			return []breach{b}
		}
	}
	// The LimitRanger compares floating-point numbers in thousandths, and its rounding is part of the rule.
	request, limit := resources.Requests[b.name], resources.Limits[b.name]
	ratio := limit.AsApproximateFloat64() / request.AsApproximateFloat64()
	if most := number(resource.MaxMilliValue); !exceeds(request, most) && !exceeds(limit, most) {
		ratio = float64(limit.MilliValue()) / float64(request.MilliValue())
	}
	if b.excess = ratio*1000 - float64(b.bound.MilliValue()); b.excess <= 0 {
		return nil
	}
	b.has = fmt.Sprintf("a %s limit (%s) of %s times its request (%s)", finding.Noun(b.name),
		quantity.FormatUp(b.name, limit), strconv.FormatFloat(ratio, 'g', 4, 64), quantity.Format(b.name, request))
	return []breach{b}
}
