//go:build bench

package bench

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/worker"
	"github.com/headroom-k8s/headroom/test/checkout"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// TestNewSpec times whole decisions on specs that the engine has never seen, beside `helm template`
// on the same archive and values. The two take turns, so that the machine's load falls on both.
// A decision also renders nested releases, which helm does not; the second row gives helm those too.
func TestNewSpec(t *testing.T) {
	bench := newSpecBench(t)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "KIND\tCHARTS\tDECISION\tHELM, OWN CHART\tHELM, ALL CHARTS")
	var own, all []specTiming
	for _, application := range bench.applications {
		first, every := bench.measure(t, application)
		own, all = append(own, first), append(all, every)
		_, _ = fmt.Fprintf(table, "%s\t%d\t%s\t%s (%.1f×)\t%s (%.1f×)\n", application.Kind, len(bench.rendered), first.decision, first.helm, first.ratio(), every.helm, every.ratio())
	}
	_ = table.Flush()
	recordSpecs(fmt.Sprintf("a new spec, over %d %s charts", len(own), bench.catalogue), "helm template", own)
	recordSpecs("the same", "with nested charts too", all)
}

type specTiming struct {
	kind           string
	decision, helm time.Duration
}

func (s specTiming) ratio() float64 { return float64(s.helm) / float64(s.decision) }

func recordSpecs(work, beside string, timings []specTiming) {
	slices.SortFunc(timings, func(a, b specTiming) int { return cmp.Compare(a.ratio(), b.ratio()) })
	least, middle := timings[0], timings[(len(timings)-1)/2]
	record(row{
		Work: work, Ours: middle.decision.String(), Beside: beside + " " + middle.helm.String(),
		Result: fmt.Sprintf("median %.1f× faster, least %.1f× (%s)", middle.ratio(), least.ratio(), least.kind),
		Target: "median 15×, none under 4×", Met: middle.ratio() >= 15 && least.ratio() >= 4,
	})
}

// measure sets a decision beside helm on the application's own chart, and on all that it rendered.
func (b *specBench) measure(t *testing.T, application checkout.Application) (own, all specTiming) {
	const rounds, decisionsPerRound = 5, 5
	b.decide(t, application)
	var helms []func() time.Duration
	for _, request := range b.rendered {
		helms = append(helms, b.helmFor(t, request))
	}
	var decisions, firsts, sums []time.Duration
	for range rounds {
		sum := helms[0]()
		firsts = append(firsts, sum)
		for _, nested := range helms[1:] {
			sum += nested()
		}
		sums = append(sums, sum)
		for range decisionsPerRound {
			decisions = append(decisions, b.decide(t, application))
		}
	}
	decision := middleOf(decisions)
	return specTiming{application.Kind, decision, middleOf(firsts)}, specTiming{application.Kind, decision, middleOf(sums)}
}

func middleOf(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2].Round(10 * time.Microsecond)
}

// specBench stands between an engine and its cluster and renderer.
type specBench struct {
	cluster.Source
	pool         *worker.Pool
	engine       *preflight.Engine
	catalogue    string
	applications []checkout.Application
	apis         *cluster.APIs
	orders       int
	// rendered is what the last decision rendered, the application's own chart first.
	rendered []render.Request
}

func newSpecBench(t *testing.T) *specBench {
	b := &specBench{pool: worker.NewPool(worker.Options{}), catalogue: "example"}
	t.Cleanup(b.pool.Close)
	config := preflight.Config{Source: b, Renderer: b}
	objects := checkout.Tenant(t, checkout.RoomyQuota)
	if os.Getenv("COZYSTACK_CHECKOUT") != "" {
		platform := checkout.Load(t)
		b.catalogue, b.applications, config.Charts = "Cozystack", platform.Applications, platform
		objects = append(objects, platform.Platform...)
	} else {
		examples := filepath.Join(sandbox.Root(), "examples")
		definitions, err := manifest.Read([]string{filepath.Join(examples, "definitions")}, nil)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, definitions...)
		for name, kind := range map[string]string{"database": "Database", "vllm": "VllmInference"} {
			chart, err := chart.LoadPath(filepath.Join(examples, "charts", name))
			if err != nil {
				t.Fatal(err)
			}
			config.LocalCharts = append(config.LocalCharts, preflight.LocalChart{Key: kind, Chart: chart})
			b.applications = append(b.applications, checkout.Application{Kind: kind, Prefix: name + "-"})
		}
	}
	var err error
	if b.Source, err = cluster.NewSnapshot(objects); err != nil {
		t.Fatal(err)
	}
	b.engine = preflight.New(config)
	return b
}

func (b *specBench) APIs() *cluster.APIs { return b.apis }

func (b *specBench) Render(ctx context.Context, request render.Request) (*render.Output, error) {
	b.rendered = append(b.rendered, request)
	return b.pool.Render(ctx, request)
}

func (b *specBench) decide(t *testing.T, application checkout.Application) time.Duration {
	b.orders++
	spec := strings.Replace(application.DefaultSpec(), "{", fmt.Sprintf("{_unseen: %d, ", b.orders), 1)
	order := preflight.Order{Object: application.Order(t, spec)}
	// Renderings are cached by the address of the APIs, so a new one keeps nested releases out of the cache too.
	b.apis, b.rendered = &cluster.APIs{KubeVersion: "v1.34.3"}, nil
	began := time.Now()
	decision := b.engine.Admit(t.Context(), order)
	took := time.Since(began)
	if decision.Verdict != v1alpha1.VerdictAllow || len(b.rendered) == 0 {
		t.Fatalf("%s: %s after %d renderings: %+v", application.Kind, decision.Verdict, len(b.rendered), decision.Findings)
	}
	return took
}

// helmFor returns a function that times one process. A chart that needs a lookup fails in helm, and
// so takes less time than it should: that counts against Headroom.
func (b *specBench) helmFor(t *testing.T, request render.Request) func() time.Duration {
	helm, err := sandbox.Program("helm")
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	for name, data := range map[string][]byte{"chart.tgz": request.Chart.Archive, "values.json": request.Values} {
		if err := os.WriteFile(filepath.Join(directory, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return func() time.Duration {
		command := exec.Command(helm, "template", request.Release, "./chart.tgz", "-n", request.Namespace, "-f", "values.json", "--kube-version", "1.34.3")
		command.Dir, command.Env = directory, []string{"HOME=" + directory}
		began := time.Now()
		output, err := command.CombinedOutput()
		took := time.Since(began)
		if err != nil && !strings.Contains(string(output), "execution error") {
			t.Fatalf("helm template %s: %v\n%s", request.Chart.Name, err, output)
		}
		return took
	}
}
