package preflight

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/values"
)

const tenantKind = "Tenant"

// withTenantSetting has a finding about a Tenant's quotas name the Tenant's own field. One field sets
// several keys, so it is raised by as much as the shortest of them needs.
func (e *evaluation) withTenantSetting(f *finding.Finding) *finding.Finding {
	if f.Shortage == nil || !e.isTenantQuota(f.Shortage) {
		return f
	}
	worded, first := *f, *f.Shortage
	first.Setting = &finding.Setting{
		Name:    values.Keys(string(first.Resource)).Under("spec.resourceQuotas") + " of " + e.tenantOwning(&first),
		Missing: e.missingInTenant(&first),
	}
	worded.Shortage, worded.AlsoShort = &first, nil
	for _, other := range f.AlsoShort {
		if !e.isTenantQuota(&other) {
			worded.AlsoShort = append(worded.AlsoShort, other)
		} else if missing := e.missingInTenant(&other); missing.Cmp(first.Setting.Missing) > 0 {
			first.Setting.Missing = missing
		}
	}
	return &worded
}

func (e *evaluation) isTenantQuota(s *finding.Shortage) bool {
	if s.Limit != finding.Quota || s.Name != ownership.TenantQuota {
		return s.Limit == finding.Quota && s.Name == ownership.AllocatedQuota
	}
	return application.Find(e.env.definitions, tenantKind) != nil || slices.ContainsFunc(e.view.Quotas(s.Namespace), func(quota *corev1.ResourceQuota) bool {
		release, applied := ownership.AppliedBy(&quota.ObjectMeta)
		return quota.Name == ownership.TenantQuota && applied && strings.HasPrefix(release.Name, "tenant-")
	})
}

// tenantOwning names the Tenant that sets a quota. One without a quota of its own shares an ancestor's.
func (e *evaluation) tenantOwning(s *finding.Shortage) string {
	if slices.ContainsFunc(e.view.Quotas(s.Namespace), func(quota *corev1.ResourceQuota) bool { return quota.Name == ownership.TenantQuota }) ||
		slices.ContainsFunc(e.view.LimitRanges(s.Namespace), func(limits *corev1.LimitRange) bool { return limits.Name == ownership.TenantLimitRange }) {
		return tenantKind + " " + s.Namespace[strings.LastIndex(s.Namespace, "-")+1:]
	}
	return "the parent Tenant whose quota this one shares"
}

// missingInTenant converts a shortage of requests, which the platform derives from the Tenant's limits by a ratio.
func (e *evaluation) missingInTenant(s *finding.Shortage) resource.Quantity {
	missing := s.Missing()
	ratio, err := strconv.ParseFloat(e.built.platform.Get(ratioPath(s.Resource)).Text, 64)
	if err != nil || !(ratio >= 1) {
		ratio = cmp.Or(defaultRatios[s.Resource], 1)
	}
	if ratio == 1 || !strings.HasPrefix(string(s.Key), "requests.") {
		return missing
	}
	return *resource.NewMilliQuantity(int64(math.Ceil(min(float64(missing.MilliValue())*ratio, math.MaxInt64/2))), missing.Format)
}
