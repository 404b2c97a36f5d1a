package capacity_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
)

func TestSummarize(t *testing.T) {
	view := docs{bigNode, class("fast"), quota("limits.memory: 8Gi, services: 1", "limits.memory: 0, services: 0")}.view()
	got := capacity.Summarize(view, capacity.Order{
		Namespace: namespace, Pending: []capacity.Pending{pendingApp("a", "1Gi")},
		New: docs{database(2, "1536Mi", "fast", "10Gi"), job("seed", "post-install", 1, limited("5Gi"))}.footprint(),
	})
	storage := func(count, size string) map[string]string {
		return map[string]string{
			"persistentvolumeclaims": count, "requests.storage": size,
			"fast.storageclass.storage.k8s.io/persistentvolumeclaims": count, "fast.storageclass.storage.k8s.io/requests.storage": size,
		}
	}
	want := capacity.Summary{
		Footprint: storage("2", "20Gi"),
		Components: []v1alpha1.Component{
			{Name: "db", Kind: "Pod", Count: 2, Source: "StatefulSet/db", Each: map[string]string{"pods": "1", "limits.memory": "1536Mi", "requests.memory": "1536Mi"}},
			{Name: "seed", Kind: "Pod", Count: 1, Source: "Job/seed", Transient: true, Each: map[string]string{"pods": "1", "limits.memory": "5Gi", "requests.memory": "5Gi"}},
			{Name: "data", Kind: "PersistentVolumeClaim", Count: 2, Source: "StatefulSet/db", Each: storage("1", "10Gi")},
		},
		Quotas: []v1alpha1.QuotaUse{{Quota: "budget", Key: "limits.memory", Hard: "8Gi", Used: "0", Pending: "1Gi", Order: "8Gi", Left: "-1Gi"}},
	}
	for key, amount := range map[string]string{"pods": "2", "limits.memory": "3Gi", "requests.memory": "3Gi", "count/statefulsets.apps": "1", "count/controllerrevisions.apps": "1"} {
		want.Footprint[key] = amount
	}
	want.UseChanges = []v1alpha1.UseChange{{Namespace: namespace, By: want.Footprint}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFitByNode(t *testing.T) {
	view := append(nodes("8Gi", "8Gi", "2Gi", "64Gi"), pod("other", "n1", limited("8Gi"))).view()
	var got []string
	for _, fit := range capacity.FitByNode(view, capacity.Order{New: docs{deployment("app", 3, limited("4Gi"))}.footprint()}, 3) {
		got = append(got, fmt.Sprintf("%s %s %s/%s %s", fit.Node, fit.Fit, fit.Free["memory"], fit.Allocatable["memory"], fit.Why))
	}
	if diff := cmp.Diff([]string{"n0 now 8Gi/8Gi ", "n1 later 0/8Gi has too little memory", "n2 never 2Gi/2Gi has too little memory"}, got); diff != "" {
		t.Error(diff)
	}
}
