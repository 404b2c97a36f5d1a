//go:build e2e

package differential

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func manifestOf(object runtime.Object) *manifest.Object {
	object = object.DeepCopyObject()
	object.GetObjectKind().SetGroupVersionKind(must(apiutil.GVKForObject(object, sandbox.Scheme)))
	return must(manifest.From(object))
}

// snapshot is the case's share of the cluster, as the API server has it.
func (r *run) snapshot() (objects []*manifest.Object, err error) {
	add := func(lists []client.ObjectList, options ...client.ListOption) {
		for _, list := range lists {
			err = errors.Join(err, r.cached.List(r.ctx, list, options...), meta.EachListItem(list, func(item runtime.Object) error {
				objects = append(objects, manifestOf(item))
				return nil
			}))
		}
	}
	add([]client.ObjectList{
		&corev1.PodList{}, &corev1.ResourceQuotaList{}, &corev1.LimitRangeList{}, &corev1.PersistentVolumeClaimList{},
		&appsv1.DeploymentList{}, &storagev1.CSIStorageCapacityList{},
	}, client.InNamespace(r.name))
	add([]client.ObjectList{&corev1.NodeList{}, &corev1.PersistentVolumeList{}}, client.MatchingLabels{caseLabel: r.name})
	add([]client.ObjectList{&storagev1.StorageClassList{}, &storagev1.CSIDriverList{}, &nodev1.RuntimeClassList{}, &schedulingv1.PriorityClassList{}})
	return objects, err
}

// judge asks Headroom, as `kubectl headroom check --cluster` does.
func (r *run) judge() (v1alpha1.Result, error) {
	objects, err := r.snapshot()
	if err != nil {
		return v1alpha1.Result{}, err
	}
	bundle := preflight.Bundle{Namespace: r.name}
	for _, object := range r.order {
		bundle.Objects = append(bundle.Objects, manifestOf(object))
	}
	report, err := preflight.New(preflight.Config{Source: must(cluster.NewSnapshot(objects))}).CheckBundle(r.ctx, bundle)
	if err != nil {
		return v1alpha1.Result{}, err
	}
	return report.Results[0], nil
}

// tighten moves the quotas to where Headroom says that the order just fits, and for half of the
// cases one key a hair below. An error of one byte in either direction then changes the verdict.
func (r *run) tighten(uses []v1alpha1.QuotaUse) error {
	if len(uses) == 0 {
		return nil
	}
	short := -1
	if r.chance(50) {
		short = r.IntN(len(uses))
	}
	hard := map[string]corev1.ResourceList{}
	for i, use := range uses {
		fit := resource.MustParse(use.Used)
		if adds := resource.MustParse(use.Order); adds.Sign() > 0 {
			fit.Add(adds)
		}
		switch hair := "1"; {
		case i == short && fit.Sign() > 0:
			if slices.Contains([]string{"cpu", "requests.cpu", "limits.cpu"}, use.Key) {
				hair = "1m"
			}
			fit.Sub(resource.MustParse(hair))
		case r.family == "update":
			fit.Add(resource.MustParse(pick(r.scenario, "0", "2Gi", "4Gi")))
		}
		if hard[use.Quota] == nil {
			hard[use.Quota] = corev1.ResourceList{}
		}
		hard[use.Quota][corev1.ResourceName(use.Key)] = fit
	}
	for name, keys := range hard {
		if err := sandbox.Poll(func() error { return r.setHard(name, keys) }); err != nil {
			return err
		}
	}
	return r.awaitBeat()
}

// isOverQuota has Kubernetes count afresh, and says whether it finds every key exceeded that Headroom did.
func (r *run) isOverQuota(result v1alpha1.Result) bool {
	exceeded := slices.DeleteFunc(slices.Clone(result.Quotas), func(use v1alpha1.QuotaUse) bool { return use.Left[0] != '-' })
	if len(exceeded) == 0 || slices.ContainsFunc(result.Findings, func(f v1alpha1.Finding) bool {
		return string(f.Severity) == string(result.Verdict) && f.Reason != string(reason.QuotaExceeded)
	}) {
		return false
	}
	for _, use := range exceeded {
		if r.recount(use.Quota) != nil {
			return false
		}
		quota, key := &corev1.ResourceQuota{}, corev1.ResourceName(use.Key)
		if r.cached.Get(r.ctx, client.ObjectKey{Namespace: r.name, Name: use.Quota}, quota) != nil {
			return false
		}
		if used := quota.Status.Used[key]; used.Cmp(quota.Status.Hard[key]) <= 0 {
			return false
		}
	}
	return true
}

// recount has the quota controller count afresh, once. Only a change of a quota's limits makes it do so.
func (r *run) recount(quota string) error {
	return sandbox.Poll(func() error {
		return r.setHard(quota, corev1.ResourceList{"count/podtemplates": resource.MustParse("1")})
	})
}

// setHard returns nil once the quota's status has the amounts.
func (r *run) setHard(name string, keys corev1.ResourceList) error {
	quota := &corev1.ResourceQuota{}
	if err := r.cached.Get(r.ctx, client.ObjectKey{Namespace: r.name, Name: name}, quota); err != nil {
		return err
	}
	wanted := maps.Clone(quota.Spec.Hard)
	maps.Copy(wanted, keys)
	switch {
	case equality.Semantic.DeepEqual(quota.Status.Hard, wanted):
		return nil
	case equality.Semantic.DeepEqual(quota.Spec.Hard, wanted):
		return errors.New("quota " + name + " has no new status yet")
	}
	quota.Spec.Hard = wanted
	return errors.Join(r.Client.Update(r.ctx, quota), errors.New("quota "+name+" was just changed"))
}

func (r *run) quotaUse() (map[string]corev1.ResourceList, error) {
	var quotas corev1.ResourceQuotaList
	err := r.list(&quotas)
	used := map[string]corev1.ResourceList{}
	for _, quota := range quotas.Items {
		used[quota.Name] = quota.Status.Used
	}
	return used, err
}

// compareUse holds the growth of every quota key to Headroom's word, and returns how many it compared.
func (r *run) compareUse(result v1alpha1.Result, before map[string]corev1.ResourceList) (compared int, err error) {
	after, err := r.quotaUse()
	for quota, used := range after {
		for key, amount := range used {
			grown := amount.DeepCopy()
			grown.Sub(before[quota][key])
			claims := []string{"0"}
			if at := slices.IndexFunc(result.Quotas, func(use v1alpha1.QuotaUse) bool { return use.Quota == quota && use.Key == string(key) }); at >= 0 {
				claims[0] = result.Quotas[at].Order
			}
			if whole, listed := result.Footprint[string(key)]; listed && r.family == "quota" {
				claims = append(claims, whole)
			}
			for _, claim := range claims {
				if !grown.Equal(resource.MustParse(claim)) {
					err = errors.Join(err, fmt.Errorf("%s of quota %s grew by %s, and Headroom said %s", key, quota, grown.String(), claim))
				}
			}
			compared++
		}
	}
	return compared, err
}
