package capacity

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A quota on CPU or memory refuses a pod in which any container, init containers included, leaves
// that request or limit unset, however much of the quota is free. Pod-level resources lift the rule.
// This models the constraints of the ResourceQuota admission plugin's pod evaluator.
var quotaValuesCheck = check{run: checkQuotaValues}

var demandedKeys = []corev1.ResourceName{
	corev1.ResourceLimitsMemory, corev1.ResourceLimitsCPU,
	corev1.ResourceRequestsMemory, corev1.ResourceRequestsCPU, corev1.ResourceMemory, corev1.ResourceCPU,
}

func checkQuotaValues(e *evaluation) []violation {
	if !e.view.Known(cluster.LimitRangeKind) || !e.view.Known(cluster.QuotaKind) {
		return nil
	}
	var found []violation
	charges := e.next.charges()
	for i := range charges {
		c := &charges[i]
		if c.set == nil || resourcehelper.IsPodLevelResourcesSet(c.set.pod) {
			continue
		}
		for _, quota := range e.view.Quotas(c.source.Namespace) {
			if f := missingValues(c.set, quota); f != nil && counts(quota, c) {
				found = append(found, *f)
			}
		}
	}
	return found
}

func missingValues(set *podSet, quota *corev1.ResourceQuota) *violation {
	var (
		first            *resourceField
		containers, keys []string
		lines            []string
		missing          float64
	)
	for _, key := range demandedKeys {
		if _, demanded := hardOf(quota)[key]; !demanded {
			continue
		}
		which, name := splitKey(key)
		var lacking []string
		for _, c := range containersOf(&set.pod.Spec) {
			if _, has := which.of(&c.Resources)[name]; !has {
				lacking = append(lacking, c.Name)
			}
		}
		if len(lacking) == 0 {
			continue
		}
		if first == nil {
			first = &resourceField{lacking[0], which, name}
		}
		containers, keys, missing = append(containers, lacking...), append(keys, string(key)), missing+float64(len(lacking))
		lines = append(lines, fmt.Sprintf("%s is missing in %s", key, text.List(lacking, mostListed)))
	}
	if first == nil {
		return nil
	}
	slices.Sort(containers)
	containers = slices.Compact(containers)
	if int(missing) == len(containers)*len(keys) {
		lines = nil
	}
	return &violation{size: missing, count: set.count, Finding: finding.Finding{
		Code: reason.QuotaValueMissing, Key: "quota-values/" + quota.Name + "/" + set.key(), Excess: missing,
		Source: set.Source, Path: set.pathOf(*first), Subject: set.subject(),
		Predicate: fmt.Sprintf("leaves %s unset in %s, which quota %s refuses", text.List(keys, mostListed), containersText(containers), quota.Name),
		Details:   lines,
		Remedy:    "give every container " + strings.Join(keys, ", "),
		Ask:       "for a LimitRange with defaults",
	}}
}

func containersText(names []string) string {
	if len(names) == 1 {
		return "container " + names[0]
	}
	return "containers " + text.List(names, mostListed)
}
