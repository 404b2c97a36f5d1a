package capacity_test

import (
	"fmt"
	"testing"

	"github.com/headroom-k8s/headroom/internal/capacity"
)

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
