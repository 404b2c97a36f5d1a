//go:build unix

package web

import (
	"context"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/test/browser"
)

const (
	listedNames = `"[" + [...document.querySelectorAll(".applications a")].map(a => a.id.split("/")[2]) + "]"`
	typedSpec   = `document.getElementById("spec").value`
	chatPage    = "#/application?namespace=tenant-ml&kind=VllmInference&name=chat"
	fitPage     = "#/fit?kind=VllmInference&name=llama"
)

func TestPage(t *testing.T) {
	chromium := browser.Start(t)
	for name, test := range map[string]func(*testing.T, *browser.Browser){
		"list and keyboard": testListAndKeyboard,
		"one application":   testOneApplication,
		"will it fit":       testWillItFit,
		"live updates":      testLiveUpdates,
		"one fix":           testOneFix,
		"capacity":          testCapacity,
		"still stuck":       testStillStuck,
		"given back":        testGivenBack,
		"drafts":            testDrafts,
		"a hanging cluster": testHangingCluster,
		"markup stays text": testMarkupStaysText,
		"few rights":        testFewRights,
		"empty and loading": testEmptyAndLoading,
		"theme and phone":   testThemeAndPhone,
	} {
		t.Run(name, func(t *testing.T) { test(t, chromium) })
	}
}

func testListAndKeyboard(t *testing.T, chromium *browser.Browser) {
	tab := chromium.Open(t, serve(t, clusterOver(t, testSnapshot())))
	tab.See("h1", "3 of 6 applications are stuck")
	tab.See(".applications li:nth-child(-n+3)", "SchedulingFailed", "ImagePullFailed", "ContainerCrashing", "stuck for 65m")
	tab.Screenshot("list")
	tab.Click(".segments button:last-child")
	tab.Await(listedNames, "[embeddings,orders]")
	tab.Press("/", "p", "u", "l", "l")
	tab.See("main", "Nothing matches")
	tab.Click(".segments button")
	tab.Await(listedNames, "[search]")
	tab.Press("j", "Enter")
	tab.See(".cause h2", "ImagePullFailed")
	tab.Press("Escape")
	tab.Await(listedNames, "[search]")
}

func testOneApplication(t *testing.T, chromium *browser.Browser) {
	page := serve(t, clusterOver(t, testSnapshot()))
	tab := chromium.Open(t, page+chatPage)
	tab.See(".cause", "ContainerCrashing", "2Gi", "kubectl logs")
	tab.See("pre", "shard 3 of 4", "waiting for resource")
	tab.See(".tree", "HelmRelease vllm-chat", "Pod vllm-chat-0")
	tab.See("table", "BackOff ×31", "vllm@0.1.0")
	tab.Screenshot("application")

	tab = chromium.Open(t, page+"#/application?namespace=tenant-ml&kind=VllmInference&name=embeddings")
	tab.See("main", "Nothing is wrong with this application.")
	tab.Click("#try")
	tab.Await(typedSpec, "replicas: 1\nmodel: bge-small\n")
	tab.See(".verdict h2", "It fits")

	chromium.Open(t, page+chatPage+"-gone").See(".blank h2", "Not found")
}

func testWillItFit(t *testing.T, chromium *browser.Browser) {
	tab := chromium.Open(t, serve(t, clusterOver(t, testSnapshot()))+fitPage)
	tab.See(".verdict h2", "It fits")
	tab.Await(typedSpec, "replicas: 1\nresourcesPreset: small\n")
	tab.Fill("#spec", "a: b: c")
	tab.See("#answer", "mapping values are not allowed")
	tab.Fill("#spec", "model: llama-3.1-8b\nresources:\n  cpu: 2\n  memory: 16Gi # weights and cache\nstorage:\n  size: 40Gi\n")
	tab.See(".verdict", "This order would be refused", "spec.resources.memory (16Gi) exceeds tenant quota (8Gi available).")
	tab.See(".quota", "8Gi over the limit of 12Gi", "in use 4Gi", "30Gi left of 100Gi")
	tab.See("td", "worker-2", "Never", "lost-quorum")
	tab.Screenshot("fit")
	tab.Click(".verdict button")
	tab.Await(typedSpec, "memory: 8Gi # weights and cache")
	tab.See(".verdict h2", "It fits")
}

func testLiveUpdates(t *testing.T, chromium *browser.Browser) {
	c := clusterOver(t, testSnapshot())
	reader := changeable(c)
	tab := chromium.Open(t, serve(t, c))
	tab.See("main", "ImagePullFailed")
	tab.Click("#search")
	tab.Press("s", "e", "a")
	reader.down.Store(true)
	tab.See("main", "Not updated since", "connection refused", "ImagePullFailed")
	reader.snapshot.Store(testSnapshot("ErrImagePull", "ContainerCreating"))
	reader.down.Store(false)
	tab.Await(`/Not updated|ImagePullFailed/.test(document.body.innerText)`, "false")
	tab.Await(`document.activeElement.value`, "sea")
}

func testMarkupStaysText(t *testing.T, chromium *browser.Browser) {
	const markup = `<img src=x class=injected><script>document.title='run'</script>`
	c := clusterOver(t, testSnapshot("Back-off restarting", markup, "waiting for resource", markup, "not found", markup, "worker-2", "'<b class=injected>'"))
	c.Name = markup
	c.TailLog = func(context.Context, v1alpha1.ContainerRef) (string, error) { return markup, nil }
	page := serve(t, c)
	for address, places := range map[string][]string{
		chatPage: {"#source", "pre", ".events"},
		"#/application?namespace=tenant-shop&kind=VllmInference&name=search": {".cause"},
		fitPage: {"td"},
	} {
		tab := chromium.Open(t, page+address)
		for _, place := range places {
			tab.See(place, "class=injected>")
		}
		tab.Await(`document.querySelector(".injected, main script") === null && document.title !== "run"`, "true")
	}
}

func testFewRights(t *testing.T, chromium *browser.Browser) {
	c := clusterOver(t, testSnapshot())
	changeable(c).only, c.Namespace = "tenant-ml", "tenant-ml"
	c.DiscoverKinds = func() ([]string, error) { return []string{"VllmInference"}, nil }
	page := serve(t, c)
	tab := chromium.Open(t, page)
	tab.See("main", "You may not list every namespace. These are the applications of tenant-ml.")
	tab.Await(listedNames, "[chat,embeddings]")
	tab.Click("#nav-fit")
	tab.See("main", "No schema could be read for this kind.", "It fits")

	tab = chromium.Open(t, page+"#/?namespace=tenant-shop")
	tab.See(".blank", "You may not see this", "not yours")
	tab.Screenshot("forbidden")
}

func testEmptyAndLoading(t *testing.T, chromium *browser.Browser) {
	tab := chromium.Open(t, serve(t, clusterOver(t, must(cluster.NewSnapshot(nil)))))
	tab.See(".blank h2", "No applications here")
	tab.Click(".blank a")
	tab.See(".blank", "This cluster has no ApplicationDefinitions.")

	slow := clusterOver(t, testSnapshot())
	slow.Check = func(ctx context.Context, _ preflight.Bundle) (*v1alpha1.Report, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	chromium.Open(t, serve(t, slow)+fitPage).See("#answer", "Checking…")
}

func testThemeAndPhone(t *testing.T, chromium *browser.Browser) {
	const background = "getComputedStyle(document.body).backgroundColor"
	page := serve(t, clusterOver(t, testSnapshot()))
	tab := chromium.Open(t, page+"#/fit?kind=Database")
	tab.See("#answer", "What it makes")
	tab.Await(background, "rgb(246, 246, 243)")
	tab.Click("#theme")
	tab.Await(background, "rgb(17, 20, 22)")
	tab.Screenshot("dark")
	for name, address := range map[string]string{"list": "", "application": chatPage, "fit": fitPage, "capacity": "#/capacity"} {
		tab := chromium.Open(t, page+address)
		tab.Resize(390, 800)
		tab.Await(`!!document.querySelector(".badge, .room")`, "true")
		tab.Await(background, "rgb(17, 20, 22)")
		tab.Await("document.documentElement.scrollWidth", "390")
		tab.Screenshot("phone-" + name)
	}
}
