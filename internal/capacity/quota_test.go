package capacity_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
)

func memoryQuota(hard, used string) string {
	return quota("limits.memory: "+hard, "limits.memory: "+used)
}

const withExporter = "containers: [{name: main, resources: {limits: {memory: 2Gi}}}, {name: exporter, resources: {limits: {memory: 100Mi}}}]"

func TestQuota(t *testing.T) {
	eight := docs{bigNode, memoryQuota("8Gi", "0")}
	check(t, []scenario{
		{name: "exact fit", cluster: eight, new: docs{deployment("app", 2, limited("4Gi"))}},
		{name: "one container", cluster: eight, new: docs{deployment("app", 1, limited("16Gi"))}, want: `
never OverQuota: Deployment app needs 16Gi and exceeds tenant quota (8Gi available)
  ask an administrator to raise limits.memory in quota budget by 8Gi`},
		{name: "by component", cluster: eight, new: docs{deployment("redis", 3, withExporter), deployment("sentinel", 3, limited("2Gi"))}, want: `
never OverQuota: The order needs 12.3Gi and exceeds tenant quota (8Gi available)
  redis 3 × 2Gi, sentinel 3 × 2Gi, exporter 3 × 100Mi
  ask an administrator to raise limits.memory in quota budget by 4396Mi`},
		{name: "init container sets the size", cluster: eight,
			new: docs{deployment("app", 1, limited("1Gi", "initContainers: [{name: migrate, resources: {limits: {memory: 9Gi}}}]"))}, want: `
never OverQuota: Deployment app needs 9Gi and exceeds tenant quota (8Gi available)
  app 1 × 9Gi (init container migrate)
  ask an administrator to raise limits.memory in quota budget by 1Gi`},
		{name: "default from a LimitRange", cluster: docs{bigNode, memoryQuota("1Gi", "0"), limitRange("defaults", "{type: Container, default: {memory: 2Gi}}")},
			new: docs{deployment("app", 1, "containers: [{name: main}]")}, want: `
never OverQuota: Deployment app needs 2Gi and exceeds tenant quota (1Gi available)
  LimitRange defaults gives container main its memory limit of 2Gi
  ask an administrator to raise limits.memory in quota budget by 1Gi`},
		{name: "tightest key first", cluster: docs{bigNode, quota("limits.memory: 3Gi, pods: 1", "limits.memory: 0, pods: 0")},
			new: docs{deployment("app", 4, limited("1Gi"))}, want: `
never OverQuota: Deployment app needs 4 pods and exceeds tenant quota (1 pod available)
  app × 4
  ask an administrator to raise pods in quota budget by 3
never OverQuota: Deployment app needs 4Gi and exceeds tenant quota (3Gi available)
  app 4 × 1Gi
  ask an administrator to raise limits.memory in quota budget by 1Gi`},
		{name: "use that is not computed yet", cluster: docs{bigNode, quota("limits.memory: 8Gi", ""), pod("other", "big", limited("6Gi"))},
			new: docs{deployment("app", 1, limited("4Gi"))}, want: `
never OverQuota: Deployment app needs 4Gi and exceeds tenant quota (2Gi available)
  ask an administrator to raise limits.memory in quota budget by 2Gi`},
		{name: "out of scope", cluster: docs{bigNode, quota("pods: 0", "pods: 0", "scopes: [Terminating]")}, new: docs{deployment("app", 1, limited("1Gi"))}},
		{name: "a billion huge replicas", cluster: eight, new: docs{deployment("app", 1_000_000_000, limited("7Ei"))}, want: `
never OverQuota: Deployment app needs 7000000000Ei and exceeds tenant quota (8Gi available)
  app 1000000000 × 7Ei
  ask an administrator to raise limits.memory in quota budget by 7000000000Ei
never NoNodeFits: Deployment app fits no node: a pod needs 7Ei of memory, and the most that one could give is 256Gi
  The only node has too little memory
  ask an administrator to add a node with 7Ei of memory`},
		{name: "hooks count one at a time", cluster: eight, new: docs{
			deployment("app", 1, limited("4Gi")), job("a", "post-install", 1, limited("4Gi")), job("b", "post-install", 1, limited("4Gi")),
			job("c", "pre-install", 1, limited("8Gi")), job("d", "pre-delete", 1, limited("64Gi")),
		}},
		{name: "hook beside the steady pods", cluster: eight, new: docs{deployment("app", 1, limited("5Gi")), job("seed", "post-install", 1, limited("5Gi"))}, want: `
never OverQuota: The order needs 10Gi and exceeds tenant quota (8Gi available)
  app 1 × 5Gi, seed 1 × 5Gi (hook)
  ask an administrator to raise limits.memory in quota budget by 2Gi`},
		{name: "running Job", cluster: docs{bigNode, memoryQuota("8Gi", "6Gi"), pod("backup-1", "big", limited("6Gi"), ownedBy("Job", "backup"))},
			new: docs{deployment("app", 1, limited("4Gi"))}, want: `
not now QuotaBusy: Deployment app needs 4Gi and exceeds tenant quota (2Gi available)
  It fits once terminating pods and running Jobs, which hold 6Gi, have gone
  ask an administrator to raise limits.memory in quota budget by 2Gi`},
		{name: "estimate", cluster: eight, new: docs{deployment("app", 4, withExporter)},
			adjust: func(o *capacity.Order) { o.New.PodSets[0].EstimatedContainers = []string{"exporter"} }, want: `
unproved OverQuota: Deployment app needs 8592Mi and exceeds tenant quota (8Gi available)
  app 4 × 2Gi, exporter 4 × 100Mi
  This is not certain: container exporter of app is an estimate
  ask an administrator to raise limits.memory in quota budget by 400Mi`},
		{name: "missing value", cluster: eight, new: docs{deployment("app", 1, limited("1Gi", "initContainers: [{name: migrate}]"))}, want: `
never QuotaValueMissing: Deployment app leaves limits.memory unset in container migrate, which quota budget refuses
  give every container limits.memory, or ask an administrator for a LimitRange with defaults`},
		{name: "pod-level resources need no container values", cluster: eight,
			new: docs{deployment("app", 1, "resources: {limits: {memory: 8Gi}}, containers: [{name: main}]")}},
	})
}

func TestQuotaOnUpdate(t *testing.T) {
	app := func(replicas int, memory string) docs { return docs{deployment("app", replicas, limited(memory))} }
	running := func(hard string) docs {
		return docs{bigNode, memoryQuota(hard, "4Gi"), pod("app-1", "big", limited("2Gi")), pod("app-2", "big", limited("2Gi"))}
	}
	check(t, []scenario{
		{name: "charged the difference", cluster: running("6Gi"), old: app(2, "2Gi"), new: app(3, "2Gi")},
		{name: "too much more", cluster: running("6Gi"), old: app(2, "2Gi"), new: app(4, "2Gi"), want: `
never OverQuota: Deployment app needs 8Gi and exceeds tenant quota (6Gi available)
  app 4 × 2Gi
  ask an administrator to raise limits.memory in quota budget by 2Gi`},
		{name: "shrinks while over quota", cluster: running("1Gi"), old: app(2, "2Gi"), new: app(1, "2Gi")},
		{name: "snapshot without pods", cluster: docs{bigNode, memoryQuota("6Gi", "4Gi")}, old: app(2, "2Gi"), new: app(3, "2Gi")},
		{name: "stuck and partly repaired", cluster: docs{bigNode, memoryQuota("8Gi", "0")}, old: app(1, "16Gi"), new: app(1, "12Gi")},
		{name: "stuck holds nothing", cluster: docs{bigNode, memoryQuota("8Gi", "6Gi"), pod("other", "big", limited("6Gi"))},
			old: app(1, "4Gi"), new: app(1, "5Gi"), want: `
never OverQuota: Deployment app needs 5Gi and exceeds tenant quota (2Gi available)
  ask an administrator to raise limits.memory in quota budget by 3Gi`},
		{name: "kept pods cost nothing more under a later default",
			cluster: docs{bigNode, memoryQuota("1Gi", "0"), limitRange("defaults", "{type: Container, default: {memory: 1Gi}}"), pod("app-1", "big", "containers: [{name: main}]")},
			old:     docs{deployment("app", 1, "containers: [{name: main}]")}, new: docs{deployment("app", 2, "containers: [{name: main}]")}},
		{name: "a finished Job does not run again", cluster: running("6Gi"),
			old: append(app(2, "2Gi"), job("once", "", 1, limited("2Gi"))), new: append(app(3, "2Gi"), job("once", "", 1, limited("2Gi")))},
		{name: "surge", cluster: running("5Gi"), old: app(2, "2Gi"), new: app(2, "2100Mi"), want: `
not now SurgeOverQuota: Deployment app cannot roll out: its surge pod needs 2100Mi of memory beside the old pods, and tenant quota is 1128Mi short
  set the rollout's maxUnavailable to 1 or its strategy to Recreate, or ask an administrator to raise limits.memory in quota budget`},
		{name: "surge while over quota", cluster: running("3Gi"), old: app(2, "2Gi"), new: app(2, "2000Mi"), want: `
not now SurgeOverQuota: Deployment app cannot roll out: its surge pod needs 2000Mi of memory beside the old pods, and tenant quota is 3024Mi short
  ask an administrator to raise limits.memory in quota budget`},
		{name: "a rollout that may take a pod down", cluster: running("5Gi"), old: app(2, "2Gi"),
			new: docs{deployment("app", 2, limited("2100Mi"), "strategy: {rollingUpdate: {maxUnavailable: 1}}")}},
		{name: "stored defaults are no new template", cluster: running("6Gi"), new: app(3, "2Gi"),
			old: docs{deployment("app", 2, limited("2Gi", "dnsPolicy: ClusterFirst, terminationGracePeriodSeconds: 30"))}},
		{name: "judged as new with what runs", cluster: running("4Gi"), new: app(2, "2Gi"), adjust: func(o *capacity.Order) { o.Running = true }},
	})
}

func pendingApp(name, memory string) capacity.Pending {
	return capacity.Pending{Name: "App/" + name, Namespace: namespace, Footprint: docs{deployment(name, 1, limited(memory))}.footprint()}
}

func TestPendingOrders(t *testing.T) {
	behind := func(pending ...capacity.Pending) func(*capacity.Order) {
		return func(o *capacity.Order) { o.Pending = pending }
	}
	shrunk := pendingApp("a", "2Gi")
	shrunk.Old, shrunk.Bundled = pendingApp("a", "8Gi").Footprint, true
	bundled := pendingApp("a", "6Gi")
	bundled.Bundled = true
	order := docs{deployment("app", 1, limited("4Gi"))}
	check(t, []scenario{
		{name: "named in a denial", cluster: docs{bigNode, memoryQuota("8Gi", "0")}, new: order, adjust: behind(pendingApp("a", "4Gi"), pendingApp("b", "4Gi")), want: `
never OverQuota: Deployment app needs 4Gi and exceeds tenant quota (0 available)
  8Gi is held for App/a and App/b, admitted and not yet running
  ask an administrator to raise limits.memory in quota budget by 4Gi`},
		{name: "not counted twice", cluster: docs{bigNode, memoryQuota("8Gi", "4Gi"), pod("a-1", "big", limited("4Gi"))}, new: order, adjust: behind(pendingApp("a", "4Gi"))},
		{name: "nor while its pod is not seen yet", cluster: docs{bigNode, memoryQuota("8Gi", "4Gi")}, new: order, adjust: behind(pendingApp("a", "4Gi"))},
		{name: "one that can never run takes nothing", cluster: docs{bigNode, memoryQuota("8Gi", "0")}, new: order, adjust: behind(pendingApp("a", "16Gi"))},
		{name: "nor one that a LimitRange refuses", cluster: docs{bigNode, memoryQuota("8Gi", "0"), limitRange("caps", "{type: Container, max: {memory: 5Gi}}")},
			new: order, adjust: behind(pendingApp("a", "6Gi"))},
		{name: "a bundled update frees room", cluster: docs{bigNode, memoryQuota("8Gi", "8Gi"), pod("a-1", "big", limited("8Gi"))}, new: order, adjust: behind(shrunk)},
		{name: "bundled orders take nodes", cluster: docs{node("a", "memory: 8Gi", "", "")}, new: order, adjust: behind(bundled), want: `
not now NoRoomNow: Deployment app must wait for a node: a pod needs 4Gi of memory, and the most that is free on one is 2Gi
  The only node has too little memory
  wait for room, or ask an administrator to free or add a node`},
	})
}

func TestMemoChangesNoResult(t *testing.T) {
	view := docs{node("a", "memory: 10Gi", "", ""), memoryQuota("16Gi", "0")}.view()
	order := capacity.Order{Namespace: namespace, New: docs{deployment("app", 1, limited("4Gi"))}.footprint()}
	memo, seen := &capacity.Memo{}, map[string]bool{}
	for i := range 8 {
		next := pendingApp(fmt.Sprint("p", i), "3Gi")
		next.Bundled = true
		if order.Pending = append(order.Pending, next); i == 6 {
			order.Pending = order.Pending[4:]
		}
		remembered := order
		remembered.Memo = memo
		want := written(capacity.Check(t.Context(), view, order))
		if got := written(capacity.Check(t.Context(), view, remembered)); got != want {
			t.Fatalf("behind %d orders: got %q, want %q", len(order.Pending), got, want)
		}
		seen[want] = true
	}
	if len(seen) < 3 {
		t.Errorf("want an admission, a warning and a denial, got %v", seen)
	}
}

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
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestProblemsLocateTheirValue(t *testing.T) {
	view := docs{node("a", "memory: 1Gi", "", ""), memoryQuota("1Gi", "0")}.view()
	var got []string
	for _, p := range capacity.Check(t.Context(), view, capacity.Order{New: docs{database(1, "3Gi", "none", "1Gi")}.footprint()}) {
		got = append(got, fmt.Sprint(p.Key, " ", p.Path, " ", p.Excess))
	}
	want := []string{
		"quota/tenant/budget/limits.memory spec.template.spec.containers[0].resources.limits.memory 2.147483648e+09",
		"storage/tenant/StatefulSet/db/db/data/none spec.volumeClaimTemplates[0].spec.storageClassName 1",
		"placement/tenant/StatefulSet/db/db spec.template.spec.containers[0].resources.limits.memory 2",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
