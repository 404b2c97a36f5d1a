package preflight

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// A Tenant's quota is a pool for itself and for the tenants below it that have none. Those with one
// are carved out of it. Cozystack gives each member of a shared pool what the others leave, in a second
// quota. This models its tenant quota controller, for orders that change a pool.

// tenantBudget is the quota that a Tenant declares for its namespace. Only an administrator's chart
// is believed, since shares are computed from other tenants' use.
func tenantBudget(release *application.Release, built *build) (namespace string, budget corev1.ResourceList, ok bool) {
	tenant := release.AsApplication()
	if tenant.Kind != tenantKind || !built.trusted || len(built.releases) == 0 {
		return "", nil, false
	}
	namespace = ownership.TenantNamespace(tenant.Namespace, tenant.Name)
	for _, object := range built.releases[0].objects {
		if keyOf(object) == (objectKey{cluster.QuotaKind, namespace, ownership.TenantQuota}) {
			if quota, err := manifest.Shared[corev1.ResourceQuota](object); err == nil {
				budget = quota.Spec.Hard
			}
		}
	}
	return namespace, budget, !strings.Contains(tenant.Name, "-")
}

func tenantBudgetsOf(entries []*entry) map[string]corev1.ResourceList {
	budgets := map[string]corev1.ResourceList{}
	for _, entry := range entries {
		if namespace, budget, ok := tenantBudget(entry.release, entry.built); ok {
			budgets[namespace] = budget
		}
	}
	return budgets
}

// sharesInBundle are the shares of the bundle's namespaces once all of its Tenants are applied.
func (env *environment) sharesInBundle(entries []*entry) ([]*manifest.Object, []doubt) {
	namespaces := slices.Collect(maps.Keys(env.tenantBudgets))
	for _, entry := range entries {
		namespaces = append(namespaces, entry.namespace)
	}
	for key := range env.bundled {
		namespaces = append(namespaces, key.namespace)
	}
	slices.Sort(namespaces)
	return env.tenantShares(nil, slices.Compact(namespaces))
}

// tenantShares returns the allocated quota of each namespace whose pool changes with the bundle's
// budgets and these. A share also moves with the other members' use, so it does not deny.
func (env *environment) tenantShares(budgets map[string]corev1.ResourceList, namespaces []string) (shares []*manifest.Object, doubts []doubt) {
	before := tenantPools{view: env.config.Source.View()}
	after := tenantPools{view: before.view, budgets: map[string]corev1.ResourceList{}}
	maps.Copy(after.budgets, env.tenantBudgets)
	maps.Copy(after.budgets, budgets)
	var changed []string
	for namespace, budget := range after.budgets {
		if before.view.Namespace(namespace) == nil || !equality.Semantic.DeepEqual(budget, before.budget(namespace)) {
			changed = append(changed, before.root(namespace), after.root(namespace), after.root(ownership.ParentTenant(namespace)))
		}
	}
	for _, namespace := range namespaces {
		affected := func(root string) bool {
			return root != "" && (root == before.root(namespace) || root == after.root(namespace))
		}
		if !slices.ContainsFunc(changed, affected) {
			continue
		}
		share := after.share(namespace)
		if len(share) > 0 || before.quota(namespace, ownership.AllocatedQuota) != nil {
			shares = append(shares, constraint(cluster.QuotaKind, namespace, ownership.AllocatedQuota, share))
		}
		if len(share) > 0 {
			doubts = append(doubts, doubt{
				Doubt: finding.Changing("quota "+ownership.AllocatedQuota, "Cozystack will work out the share of "+namespace+" in its tenant's pool anew"),
				reaches: func(f *finding.Finding) bool {
					return strings.Contains(f.Key, "/"+ownership.AllocatedQuota+"/") && strings.Contains(f.Key, "/"+namespace+"/")
				},
			})
		}
	}
	return shares, doubts
}

// tenantPools are the pools of a view, with some tenants added or given other budgets.
type tenantPools struct {
	view    *cluster.View
	budgets map[string]corev1.ResourceList
}

func (p tenantPools) quota(namespace, name string) *corev1.ResourceQuota {
	quota, _ := p.view.Object(cluster.QuotaKind, namespace, name).(*corev1.ResourceQuota)
	return quota
}

func (p tenantPools) budget(namespace string) corev1.ResourceList {
	if budget, changed := p.budgets[namespace]; changed {
		return budget
	}
	if quota := p.quota(namespace, ownership.TenantQuota); quota != nil {
		return quota.Spec.Hard
	}
	return nil
}

// root is the nearest namespace at or above one that has a budget, or empty.
func (p tenantPools) root(namespace string) string {
	for namespace != "" && len(p.budget(namespace)) == 0 {
		namespace = ownership.ParentTenant(namespace)
	}
	return namespace
}

// share is what the rest of its pool leaves a namespace. It is nil if the namespace shares no pool.
func (p tenantPools) share(namespace string) corev1.ResourceList {
	root := p.root(namespace)
	if root == "" {
		return nil
	}
	others := slices.Collect(maps.Keys(p.budgets))
	for stored := range p.view.Namespaces() {
		if _, listed := p.budgets[stored.Name]; !listed && ownership.WithinTenant(root, stored.Name) {
			others = append(others, stored.Name)
		}
	}
	left, shared := p.budget(root).DeepCopy(), namespace != root
	for _, other := range others {
		var taken corev1.ResourceList
		switch {
		case other == namespace:
			continue
		case p.root(other) == root:
			taken = p.used(other)
		case len(p.budget(other)) > 0 && p.root(ownership.ParentTenant(other)) == root:
			taken = p.budget(other)
		default:
			continue
		}
		shared = true
		for key, amount := range left {
			if amount.Sub(taken[key]); amount.Sign() < 0 {
				amount = resource.Quantity{}
			}
			left[key] = amount
		}
	}
	if !shared {
		return nil
	}
	return left
}

func (p tenantPools) used(namespace string) corev1.ResourceList {
	used := corev1.ResourceList{}
	for _, quota := range p.view.Quotas(namespace) {
		for key, amount := range quota.Status.Used {
			if amount.Cmp(used[key]) > 0 {
				used[key] = amount
			}
		}
	}
	return used
}
