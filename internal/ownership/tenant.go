package ownership

import "strings"

// Cozystack names a tenant's namespace after its parent's, except below the root tenant.
const (
	tenantPrefix = "tenant-"
	rootTenant   = "tenant-root"
)

// Cozystack writes these from a Tenant's spec.resourceQuotas, and undoes any edit of them.
const (
	TenantQuota      = "tenant-quota"
	AllocatedQuota   = "tenant-quota-allocated"
	TenantLimitRange = "tenant-range-limits"
)

// WithinTenant says whether namespace is home, or that of a tenant below it.
func WithinTenant(home, namespace string) bool {
	if home == rootTenant {
		return strings.HasPrefix(namespace, tenantPrefix)
	}
	return namespace == home || strings.HasPrefix(home, tenantPrefix) && strings.HasPrefix(namespace, home+"-")
}

// TenantNamespace is the namespace that a Tenant application in home makes.
func TenantNamespace(home, tenant string) string {
	if home == rootTenant {
		return tenantPrefix + tenant
	}
	return home + "-" + tenant
}

// ParentTenant is the namespace of the tenant above a namespace's own. It is empty for the root
// tenant, and for a namespace that is no tenant's.
func ParentTenant(namespace string) string {
	switch {
	case namespace == rootTenant || !strings.HasPrefix(namespace, tenantPrefix):
		return ""
	case strings.Count(namespace, "-") == 1:
		return rootTenant
	}
	return namespace[:strings.LastIndex(namespace, "-")]
}
