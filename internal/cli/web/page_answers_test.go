//go:build unix

package web

import (
	"context"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/test/browser"
)

func tryChange(namespace, kind, name string) string {
	return "#/fit?stored=yes&namespace=" + namespace + "&kind=" + kind + "&name=" + name
}

func testOneFix(t *testing.T, chromium *browser.Browser) {
	tab := chromium.Open(t, serve(t, clusterOver(t, testSnapshot()))+fitPage)
	tab.See(".verdict", "It fits", "There is room for ")
	tab.Fill("#spec", "resources:\n  cpu: 2\n  memory: 16Gi # weights\nstorage:\n  size: 90Gi\n")
	tab.See(".fix", "spec.resources.memory 16Gi → 8Gi", "spec.storage.size 90Gi → 70Gi")
	tab.Await(`document.querySelectorAll(".verdict button").length`, "1")
	tab.Screenshot("fix")
	tab.Click("#fix")
	tab.Await(typedSpec, "memory: 8Gi # weights\nstorage:\n  size: 70Gi")
	tab.See(".verdict h2", "It fits")
}

func testCapacity(t *testing.T, chromium *browser.Browser) {
	tab := chromium.Open(t, serve(t, clusterOver(t, testSnapshot())))
	tab.See("h1", "stuck")
	tab.Click("#nav-capacity")
	tab.See(".room", "3 nodes", "pending 24Gi", "8Gi left of 12Gi", "Largest pod that fits: 9 CPU and 8Gi of memory", "No quota limits this namespace.")
	tab.Screenshot("capacity")
	tab.Click(".rooms a")
	tab.Await(`document.getElementById("namespace").value`, "tenant-ml")
}

func testStillStuck(t *testing.T, chromium *browser.Browser) {
	const (
		values = "name: vllm}\n  install: {timeout: 10m, strategy: {name: RetryOnFailure, retryInterval: 30s}}\n  values: {"
		server = `containers: [{name: server, image: "registry.example/vllm:0.12", resources: {limits: {cpu: 1, memory: `
		status = "}}}]}\nstatus:\n  phase: Pending\n"
	)
	// In this cluster the application asks for more than any node has.
	tooLarge := testSnapshot(values+"}", values+"resources: {cpu: 1, memory: 48Gi}}",
		"nodeName: worker-1, "+server+"2Gi"+status, server+"48Gi"+status,
		`containerStatuses: [{name: server, state: {waiting: {reason: ErrImagePull, message: "registry.example/vllm:0.12: not found"}}}]`+"\n  conditions: [",
		`conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: "2026-03-02T11:31:00Z"}, `)
	search := tryChange("tenant-shop", "VllmInference", "search")
	tab := chromium.Open(t, serve(t, clusterOver(t, tooLarge))+search)
	tab.See(".verdict", "Admitted, but it still cannot run", "(48Gi) fits no node")
	tab.Fill("#spec", "resources: {cpu: 1, memory: 40Gi}")
	tab.See(".verdict", "(40Gi) fits no node", "Admitted, but it still cannot run")
	tab.Screenshot("stuck")
	tab.Fill("#spec", "resources: {cpu: 1, memory: 2Gi}")
	tab.See(".verdict h2", "It fits")

	// No check sees a missing image.
	tab = chromium.Open(t, serve(t, clusterOver(t, testSnapshot()))+search)
	tab.See(".verdict", "Admitted, but it still cannot run", "ImagePullFailed")
	tab.Fill("#spec", "model: other")
	tab.See(".verdict", "Admitted, but that may not be what it lacks", "ImagePullFailed")
}

func testGivenBack(t *testing.T, chromium *browser.Browser) {
	tab := chromium.Open(t, serve(t, clusterOver(t, testSnapshot()))+tryChange("tenant-ml", "VllmInference", "embeddings"))
	tab.See(".verdict h2", "It fits")
	tab.Fill("#spec", "model: bge-small\nresources: {cpu: 1, memory: 1Gi}")
	tab.See(".quota", "stays in use 3Gi", "given back 1Gi", "9Gi left of 12Gi")
	tab.Await(`document.querySelector(".bar .freed").offsetWidth > 0`, "true")
	tab.Screenshot("given-back")
}

func testDrafts(t *testing.T, chromium *browser.Browser) {
	const draft = "model: draft"
	tab := chromium.Open(t, serve(t, clusterOver(t, testSnapshot()))+tryChange("tenant-ml", "VllmInference", "embeddings"))
	reload := func() {
		tab.Eval("(window.stale = true) && location.reload()")
		tab.Await("window.stale", "undefined")
	}
	tab.Fill("#spec", draft)
	reload()
	tab.Await(typedSpec, draft)

	tab.Eval("location.assign('" + tryChange("tenant-ml", "VllmInference", "chat") + "')")
	tab.Await(`document.getElementById("name").value + "[" + `+typedSpec+` + "]"`, "chat[]")
	tab.Eval("history.back()")
	tab.Await(typedSpec, draft)
	tab.Click("#discard")
	tab.Await(typedSpec, "model: bge-small")

	tab.Fill("#spec", draft)
	tab.Fill("#name", "second")
	reload()
	tab.Await(`document.getElementById("name").value + " " + `+typedSpec, "second "+draft)
}

// hangingCluster answers nothing while it hangs, and never answers what it was asked then.
type hangingCluster struct {
	cluster.Reader
	hangs atomic.Bool
}

func (h *hangingCluster) wait(ctx context.Context) error {
	if h.hangs.Load() {
		<-ctx.Done()
	}
	return ctx.Err()
}

func (h *hangingCluster) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if err := h.wait(ctx); err != nil {
		return nil, err
	}
	return h.Reader.List(ctx, kind, namespace)
}

func testHangingCluster(t *testing.T, chromium *browser.Browser) {
	c := clusterOver(t, testSnapshot())
	hanging, check := &hangingCluster{Reader: c.Reader}, c.Check
	c.Reader, c.Check = hanging, func(ctx context.Context, bundle preflight.Bundle) (*v1alpha1.Report, error) {
		if err := hanging.wait(ctx); err != nil {
			return nil, err
		}
		return check(ctx, bundle)
	}
	page := serve(t, c)
	contents := map[*browser.Tab]string{}
	for address, content := range map[string]string{"": "ImagePullFailed", chatPage: "ContainerCrashing", fitPage: "It fits", "#/capacity": "3 nodes"} {
		tab := chromium.Open(t, page+address)
		tab.See("main", content)
		contents[tab] = content
	}
	hanging.hangs.Store(true)
	for tab, content := range contents {
		tab.See("main", "Not updated since", "s ago). The cluster is not answering.", content)
	}
	hanging.hangs.Store(false)
	for tab := range contents {
		tab.Await(`/Not updated/.test(document.body.innerText)`, "false")
	}
}
