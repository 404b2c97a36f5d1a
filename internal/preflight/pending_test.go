package preflight_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

const fourGi = "{resources: {memory: 4Gi}}"

func TestStoredReleasesCountUntilTheyRun(t *testing.T) {
	const six = "{preset: large}"
	itsPod := `{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: tenant-a, labels: {app: server-b}},
  spec: {nodeName: n1, containers: [{name: server, resources: {limits: {memory: 3Gi}}}]}}`
	for name, c := range map[string]struct {
		objects []string
		want    string
	}{
		"starting":             {[]string{pt.Stored("Server", "b", six, time.Minute, "")}, "deny OverQuota"},
		"past its timeout":     {[]string{pt.Stored("Server", "b", six, 11*time.Minute, "")}, "allow"},
		"suspended":            {[]string{pt.Stored("Server", "b", six, time.Minute, "suspend: true")}, "allow"},
		"never able to run":    {[]string{pt.Stored("Server", "b", "{preset: huge}", time.Minute, "")}, "allow"},
		"refused by its chart": {[]string{pt.Stored("Server", "b", "{preset: large, replicas: x}", time.Minute, "")}, "allow"},
		"running, so in use":   {[]string{pt.Stored("Server", "b", "{resources: {memory: 3Gi}}", time.Minute, ""), itsPod, pt.Quota("limits.memory: 8Gi", "limits.memory: 3Gi")}, "allow"},
	} {
		t.Run(name, func(t *testing.T) {
			result := create(t, tenant(t, c.objects...), "Server", fourGi)
			if expectCodes(t, result, c.want); c.want != "allow" && !strings.Contains(said(result), "6Gi is held for Server/b") {
				t.Errorf("the pending application is not named: %s", said(result))
			}
		})
	}
}

func TestHolds(t *testing.T) {
	admitted := func(engine *preflight.Engine, dryRun bool, prefix string) int32 {
		var count atomic.Int32
		var all sync.WaitGroup
		for i := range 5 {
			order := orderOf(t, pt.Application("Server", fmt.Sprint(prefix, i), fourGi))
			order.DryRun = dryRun
			all.Go(func() {
				if engine.Admit(t.Context(), order).Verdict == v1alpha1.VerdictAllow {
					count.Add(1)
				}
			})
		}
		all.Wait()
		return count.Load()
	}
	now, config := pt.Now, tenant(t).Config()
	config.Hold, config.Now = 5*time.Second, func() time.Time { return now }
	engine := preflight.New(config)
	got := []int32{admitted(engine, true, "dry"), admitted(engine, false, "real"), admitted(engine, true, "late")}
	now = now.Add(6 * time.Second)
	if got := fmt.Sprint(append(got, admitted(engine, false, "later"))); got != "[5 2 0 2]" {
		t.Errorf("admitted %s of five dry runs, five orders, five dry runs, and five orders after the hold; want [5 2 0 2]", got)
	}
}

// slowRead runs a function while a denial is being confirmed, after the releases were listed.
type slowRead struct {
	cluster.Source
	meanwhile func()
}

func (s slowRead) Confirmed(context.Context, string) (cluster.Source, error) {
	s.meanwhile()
	return s.Source, nil
}

func TestAHoldThatEndsDuringAConfirmationStillCounts(t *testing.T) {
	now, config := pt.Now, tenant(t).Config()
	config.Hold, config.Now = 5*time.Second, func() time.Time { return now }
	config.Source = slowRead{config.Source, func() { now = now.Add(config.Hold) }}
	engine := preflight.New(config)
	admit := func(name string) v1alpha1.Result {
		return engine.Admit(t.Context(), orderOf(t, pt.Application("Server", name, "{preset: large}"))).Result
	}
	expectCodes(t, admit("first"), "allow")
	expectCodes(t, admit("second"), "deny OverQuota")
	expectCodes(t, admit("after-the-hold"), "allow")
}
