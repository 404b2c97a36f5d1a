//go:build e2e

// Package e2e tests Headroom, installed from its chart, on one shared sandbox.
//
// A test works in a tenant of its own and runs in parallel. One that changes the nodes or restarts
// Headroom does not call t.Parallel, and puts things back.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

var (
	sb       *sandbox.Sandbox
	headroom *sandbox.Headroom
	// plugin is the path of kubectl-headroom.
	plugin string
)

// headroomValues give a busy machine time, so that no verdict is lost to the deadline.
var headroomValues = []string{"webhooks.timeoutSeconds=30", "server.deadline=25s"}

// The scheduler spreads pods, so it takes this many for a large pod always to find room.
const sharedNodeCount = 24

func sharedNodes() []*corev1.Node {
	var nodes []*corev1.Node
	for i := range sharedNodeCount {
		nodes = append(nodes, sandbox.Node(fmt.Sprint("node-", i), "cpu=16,memory=12Gi"))
	}
	return nodes
}

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	// Tests mostly wait, so more can run at once than there are cores.
	if err := flag.Set("test.parallel", "16"); err != nil {
		return 0, err
	}
	if plugin, err = sandbox.Build("kubectl-headroom"); err != nil {
		return 0, err
	}
	if sb, err = sandbox.Start(sandbox.Options{Examples: true, Audit: true}); err != nil {
		return 0, err
	}
	defer sb.Stop()
	if err := sb.AddNodes(sharedNodes()...); err != nil {
		return 0, err
	}
	if headroom, err = sb.InstallHeadroom(sandbox.HeadroomOptions{Set: headroomValues}); err != nil {
		return 0, err
	}
	return m.Run(), checkPermissions()
}

// checkPermissions catches a permission that the chart lacks and that Headroom does without.
func checkPermissions() error {
	for line := range strings.Lines(headroom.Log()) {
		if strings.Contains(line, `is forbidden: User \"system:serviceaccount:`+sandbox.HeadroomNamespace) {
			return fmt.Errorf("the chart lacks a permission: %s", line)
		}
	}
	return nil
}

var (
	tenants   atomic.Int32
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// newTenant makes a tenant with a quota such as "limits.memory=8Gi", or none, and returns its
// administrator. Its workloads are deleted when the test ends, to free the nodes.
func newTenant(t *testing.T, quota string) *sandbox.User {
	t.Helper()
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	tenant, err := sb.AddTenant(fmt.Sprintf("tenant-%.30s-%d", name, tenants.Add(1)), quota)
	sandbox.Must(t, err)
	t.Cleanup(func() {
		// Deleting the namespace would cost a request for every kind, and a release that still waits
		// for its pods would not be uninstalled before its timeout.
		for _, kind := range []client.Object{&appsv1.Deployment{}, &appsv1.StatefulSet{}} {
			sandbox.Must(t, sb.Client.DeleteAllOf(sb.Context(), kind, client.InNamespace(tenant.Namespace)))
		}
	})
	return tenant
}
