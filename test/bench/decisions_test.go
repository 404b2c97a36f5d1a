//go:build bench

package bench

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/worker"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// The server's defaults.
const (
	serverDeadline = 3 * time.Second
	serverHold     = 5 * time.Second
)

// A judge is the server's engine in this process, where no HTTPS blurs a ratio.
type judge struct {
	t      *testing.T
	engine *preflight.Engine
	orders int
}

func startJudge(t *testing.T, nodes int) *judge {
	cache := must(live.New(&rest.Config{Host: startAPIServer(t, nodes).URL}, []live.Watch{
		{Kind: cluster.DefinitionKind}, {Kind: cluster.HelmReleaseKind}, {Kind: cluster.PolicyKind}, {Kind: cluster.RuleKind},
		{Kind: cluster.ExternalArtifactKind}, {Kind: cluster.SecretKind, Name: application.PlatformSecret},
	}, logr.Discard()))
	var running sync.WaitGroup
	running.Go(func() { _ = cache.Start(t.Context()) })
	t.Cleanup(running.Wait)
	sandbox.Eventually(t, cache.Synced)
	pool := worker.NewPool(worker.Options{})
	t.Cleanup(pool.Close)
	return &judge{t: t, engine: preflight.New(preflight.Config{Source: cache, Charts: chart.NewFetcher(), Renderer: pool, Hold: serverHold})}
}

// order makes an application. Each %d in its spec, which is JSON, becomes a number that no other has.
func (j *judge) order(tenantIndex int, kind, name, spec string) *manifest.Object {
	j.orders++
	return must(manifest.FromJSON(fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"namespace":%q,"name":%q},"spec":%s}`,
		application.APIVersion, kind, tenant(tenantIndex), name, strings.ReplaceAll(spec, "%d", fmt.Sprint(j.orders)))))
}

// decide returns work that admits an order, or that is denied it for a reason, with a suggestion.
func (j *judge) decide(tenantIndex int, kind, spec string, denied reason.Reason) func() {
	work := func() {
		ctx, cancel := context.WithTimeout(j.t.Context(), serverDeadline)
		defer cancel()
		decision := j.engine.Admit(ctx, preflight.Order{Object: j.order(tenantIndex, kind, "new", spec)})
		findings := decision.Findings
		if (denied == "" && decision.Verdict != v1alpha1.VerdictAllow) ||
			(denied != "" && (decision.Verdict != v1alpha1.VerdictDeny || findings[0].Reason != string(denied) || findings[0].Suggestion == nil)) {
			j.t.Fatalf("%s %s: %s, %+v", kind, spec, decision.Verdict, findings)
		}
	}
	work() // The first one starts workers and downloads the chart.
	return work
}

func TestDenialBesideAdmission(t *testing.T) {
	j := startJudge(t, mediumCluster)
	for _, kind := range []string{"VllmInference", "Database"} {
		const spec = `{"image":"registry.example/app:%%d","replicas":3,"resources":{"cpu":1,"memory":%q}}`
		var slowest time.Duration
		deny := j.decide(1, kind, fmt.Sprintf(spec, "48Gi"), reason.QuotaExceeded)
		times := alternate(60, j.decide(1, kind, fmt.Sprintf(spec, "4Gi"), ""), func() {
			began := time.Now()
			deny()
			slowest = max(slowest, time.Since(began))
		})
		recordAtMost("Denial with suggestion, beside admission: "+kind, inMillis(times[1]), inMillis(times[0]), float64(times[1])/float64(times[0]), 10)
		record(row{Work: "The slowest of those denials", Ours: inMillis(slowest), Target: "< " + serverDeadline.String(), Met: slowest < serverDeadline})
	}
}

func TestLargestClusterBesideSmall(t *testing.T) {
	small, largest := startJudge(t, smallCluster), startJudge(t, largestCluster)
	runtime.GC()
	for _, c := range []struct {
		work, spec string
		denied     reason.Reason
		rounds     int
		limit      float64
	}{
		{"Admission", fittingSpec, "", 2000, 2},
		{"Node denial", `{"resources":{"cpu":2,"memory":"512Gi"}}`, reason.SchedulingFailed, 100, 5},
	} {
		times := alternate(c.rounds, small.decide(0, "VllmInference", c.spec, c.denied), largest.decide(0, "VllmInference", c.spec, c.denied))
		recordAtMost(c.work+" at 5,000 nodes, beside 50", inMillis(times[1]), inMillis(times[0]), float64(times[1])/float64(times[0]), c.limit)
	}
}

func TestTenTimesTheInput(t *testing.T) {
	j := startJudge(t, mediumCluster)
	for _, c := range []struct {
		name  string
		usual int
		work  func(size int) func()
	}{
		{"users in a spec", 20, func(size int) func() {
			users := make([]string, size)
			for i := range users {
				users[i] = fmt.Sprintf(`{"name":"user-%d","role":"reader-%%d"}`, i)
			}
			return j.decide(0, "Directory", `{"users":[`+strings.Join(users, ",")+`]}`, "")
		}},
		{"applications in a bundle", 10, j.bundle},
		{"replicas that keep apart", 10, func(size int) func() {
			return j.decide(0, "Directory", fmt.Sprintf(`{"replicas":%d,"nonce":%%d}`, size), "")
		}},
	} {
		usual, tenfold := c.work(c.usual), c.work(10*c.usual)
		work := fmt.Sprintf("%d %s, beside %d", 10*c.usual, c.name, c.usual)
		times := alternate(9, usual, tenfold)
		recordAtMost(work+": time", inMillis(times[1]), inMillis(times[0]), float64(times[1])/float64(times[0]), 10)
		less, more := allocatedBy(usual), allocatedBy(tenfold)
		recordAtMost(work+": allocated", inMebibytes(more), inMebibytes(less), more/less, 10)
	}
}

func (j *judge) bundle(size int) func() {
	return func() {
		var bundle preflight.Bundle
		for i := range size {
			bundle.Objects = append(bundle.Objects, j.order(0, "Database", fmt.Sprint("db-", i), `{"image":"registry.example/app:%d"}`))
		}
		if report := must(j.engine.CheckBundle(j.t.Context(), bundle)); report.Verdict != v1alpha1.VerdictAllow || len(report.Results) != size {
			j.t.Fatalf("a bundle of %d: %+v", size, report)
		}
	}
}

// allocatedBy is the least that work allocates in this process, whose other goroutines can only add to it.
func allocatedBy(work func()) float64 {
	var samples []float64
	for range 5 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		samples = append(samples, float64(after.TotalAlloc-before.TotalAlloc))
	}
	return percentile(samples, 0)
}
