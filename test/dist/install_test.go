//go:build node

package dist

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/browser"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

const (
	current, previous = "current", "previous"

	refusal = "spec.memory (2Gi) exceeds tenant quota"

	stored = `apiVersion: headroom.cozystack.io/v1alpha1
kind: HeadroomPolicy
metadata: {name: small}
spec:
  requirements: [{rule: "spec.memory != '77Mi'", message: The stored policy applies.}]
---
apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRule
metadata: {name: widgets}
spec: {group: example.com, kind: Widget}
`
)

var (
	fitting    = sandbox.Order("Web", "fitting", "{}")
	impossible = sandbox.Order("Web", "impossible", "{memory: 2Gi}")
	stuck      = sandbox.Order("Web", "stuck", "{image: '"+sandbox.Registry+"/busybox:absent'}")
)

func TestTheReleaseOnARealNode(t *testing.T) {
	releases := map[string]string{current: folderOf(t, "HEADROOM_DIST"), previous: folderOf(t, "HEADROOM_PREVIOUS_DIST")}
	prepare := func(dir string) {
		run(t, "tar", "-xzf", only(t, releases[current], pluginArchive), "-C", dir)
		for release, dist := range releases {
			run(t, "install", "-D", only(t, dist, "headroom-*.tgz"), filepath.Join(dir, release, "chart.tgz"))
			run(t, "install", only(t, dist, "headroom-image_*.oci.tar"), filepath.Join(dir, release, "image.tar"))
		}
	}
	sandbox.Isolate(t, prepare, func(dir string) {
		c := startCluster(t, dir)
		c.install()
		c.upgradeAndRollBack()
		t.Run("page", c.showsTheCause)
	})
}

func (c *cluster) install() {
	t := c.t
	c.deploy("install", current)
	for _, got := range []sandbox.Output{c.plugin(c.tenant, impossible, "check", "-f", "-"), c.tenant.Kubectl(impossible, "apply", "-f", "-")} {
		if got.Code != 1 || !strings.Contains(got.String(), refusal) {
			t.Errorf("want a refusal, got status %d: %s", got.Code, got)
		}
	}
	sandbox.Must(t, c.tenant.Apply(stuck))
	c.awaitDiagnosis()
	if got := c.plugin(c.User, "", "doctor"); got.Code != 0 || strings.Count("\n"+got.Stdout, "\nok ") != strings.Count(got.Stdout, "\n") {
		t.Errorf("doctor exits with %d:\n%s", got.Code, got)
	}
	sandbox.Must(t, c.Helm("test", "headroom", inHeadroom).Err())

	stop := c.streamOrders()
	c.renewCertificate()
	stop()
	sandbox.Must(t, c.Helm("uninstall", "headroom", inHeadroom, "--wait").Err())
}

func (c *cluster) upgradeAndRollBack() {
	t := c.t
	c.deploy("install", previous)
	sandbox.Must(t, c.Apply(stored))
	c.awaitDiagnosis()
	before := c.storedObjects()
	check := func() {
		t.Helper()
		sandbox.Must(t, c.tenant.AwaitAnswer(sandbox.Order("Web", "odd", "{memory: 77Mi}"), v1alpha1.VerdictDeny, "The stored policy applies."))
		c.awaitDiagnosis()
		if after := c.storedObjects(); after != before {
			t.Errorf("stored before:\n%s\nand now:\n%s", before, after)
		}
	}
	check()
	stop := c.streamOrders()
	c.deploy("upgrade", current)
	check()
	c.helm("rollback")
	check()
	stop()
}

func (c *cluster) storedObjects() string {
	got := c.Kubectl("", "get", "headroompolicies,footprintrules,diagnoses", "--all-namespaces",
		`--output=jsonpath={range .items[*]}{.kind} {.metadata.uid} {.spec}{"\n"}{end}`)
	sandbox.Must(c.t, got.Err())
	sandbox.Must(c.t, sandbox.SaysAll(got.Stdout, "HeadroomPolicy", "FootprintRule", "Diagnosis"))
	return got.Stdout
}

func (c *cluster) awaitDiagnosis() {
	c.t.Helper()
	sandbox.Eventually(c.t, func() error {
		return sandbox.SaysAll(c.tenant.Kubectl("", "get", "diagnoses", "--output=yaml").String(), "ImagePullFailed", "busybox:absent")
	})
}

// streamOrders previews an order that fits and one that cannot, until stop. Each must get its verdict throughout.
func (c *cluster) streamOrders() (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	var stream sync.WaitGroup
	stream.Go(func() {
		sent := 0
		for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
			for order, verdict := range map[string]v1alpha1.Verdict{fitting: v1alpha1.VerdictAllow, impossible: v1alpha1.VerdictDeny} {
				answer, err := c.tenant.Preview(order)
				if sent++; err != nil || answer.Verdict() != verdict {
					c.t.Errorf("order %d: want %s, got %s, error %v", sent, verdict, answer, err)
				}
			}
		}
		c.t.Logf("%d orders were sent meanwhile.", sent)
	})
	stop = func() {
		cancel()
		stream.Wait()
	}
	c.t.Cleanup(stop)
	return stop
}

func (c *cluster) showsTheCause(t *testing.T) {
	ui := c.NewProcess("ui", filepath.Join(c.dir, "kubectl-headroom"), "ui", "--kubeconfig", c.tenant.Kubeconfig)
	sandbox.Must(t, ui.Start())
	browser.Start(t).Open(t, browser.AwaitAddress(t, ui.Log)).See(".applications", "stuck", "ImagePullFailed", "stuck for")
}
