package capacity_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

func TestAKeptPodNeverOutlivesWhatWentIntoIt(t *testing.T) {
	const application = "apps.cozystack.io/application.name"
	overhead := func(memory string) string {
		return "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {memory: " + memory + "}}}"
	}
	defaults := func(memory string) string {
		return limitRange("defaults", "{type: Container, default: {memory: "+memory+"}}")
	}
	plain := docs{
		bigNode, overhead("1Mi"),
		quota("requests.memory: 1Gi", "requests.memory: 0", "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [gold]}]}"),
	}
	but := func(more ...string) docs { return slices.Concat(plain, more) }
	situations := map[string]struct {
		cluster docs
		owns    map[string]string
	}{
		"plain":            {cluster: plain},
		"large default":    {cluster: but(defaults("300Gi"))},
		"larger default":   {cluster: but(defaults("400Gi"))},
		"overhead":         {cluster: docs{bigNode, overhead("500Gi")}},
		"default priority": {cluster: but("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: gold}, globalDefault: true}")},
		"scheduling class": {cluster: but(
			"{apiVersion: v1, kind: Namespace, metadata: {name: tenant, labels: {scheduler.cozystack.io/scheduling-class: arm}}}",
			"{apiVersion: cozystack.io/v1alpha1, kind: SchedulingClass, metadata: {name: arm}, spec: {nodeSelector: {arch: arm64}}}")},
		"owner's label": {cluster: plain, owns: map[string]string{application: "shop"}},
	}
	order := docs{deployment("app", 2, with("runtimeClassName: kata", "containers: [{name: main, image: v1}]",
		between("podAntiAffinity", application+": shop", hostname)))}
	judge := func(situation string, f *footprint.Footprint) string {
		s := situations[situation]
		return written(capacity.Check(t.Context(), s.cluster.view(), capacity.Order{Namespace: namespace, New: f, Owns: s.owns}))
	}

	for second := range situations {
		want := judge(second, order.footprint())
		for first := range situations {
			kept := order.footprint()
			kept.PodSets[0].Derived = new(atomic.Value)
			if before := judge(first, kept); first != second && before == want {
				t.Errorf("%s and %s have the same problems, so neither tests anything: %s", first, second, want)
			}
			if got := judge(second, kept); got != want {
				t.Errorf("%s after %s:\n%s\nwant:\n%s", second, first, got, want)
			}
		}
	}
}
