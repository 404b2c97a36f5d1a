//go:build node

package node

import (
	"fmt"
	"path"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

const kind = "Web"

// tenant has one application, called app.
type tenant struct {
	*testing.T
	cluster *sandbox.Sandbox
	user    *sandbox.User
}

func newTenant(t *testing.T, cluster *sandbox.Sandbox) *tenant {
	user, err := cluster.AddTenant("tenant-"+path.Base(t.Name()), "")
	sandbox.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(cluster.Kubectl("", "get", "pods,events", "--namespace", user.Namespace))
		}
	})
	return &tenant{t, cluster, user}
}

func (t *tenant) order(spec string) {
	t.Helper()
	sandbox.Must(t.T, t.user.Apply(sandbox.Order(kind, "app", spec)))
}

// create applies objects in the tenant's namespace, as an administrator.
func (t *tenant) create(manifests string) {
	t.Helper()
	admin := *t.cluster.User
	admin.Namespace = t.user.Namespace
	sandbox.Must(t.T, admin.Apply(manifests))
}

func (t *tenant) label(key, value string) {
	t.Helper()
	namespace := &corev1.Namespace{}
	namespace.Name = t.user.Namespace
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, key, value))
	sandbox.Must(t.T, t.cluster.Client.Patch(t.Context(), namespace, patch))
}

// eventually waits longer and asks less often than sandbox.Eventually, since back-offs are real here.
func (t *tenant) eventually(check func() error) {
	t.Helper()
	sandbox.Must(t.T, sandbox.PollFor(2*sandbox.Patience, func() error {
		time.Sleep(time.Second)
		return check()
	}))
}

// awaitCause reads the Ready condition as the tenant does, on the application.
func (t *tenant) awaitCause(reason, says string) {
	t.Helper()
	t.eventually(func() error {
		app, err := t.user.Get(sandbox.AppsAPIVersion, kind, t.user.Namespace, "app")
		if err != nil {
			return err
		}
		ready := sandbox.Condition(app, "Ready")
		if ready.Reason != reason || sandbox.SaysAll(ready.Message, says, "kubectl headroom explain") != nil {
			return fmt.Errorf("want %s with %q, got %s: %s", reason, says, ready.Reason, ready.Message)
		}
		t.Logf("%s: %s", ready.Reason, ready.Message)
		return nil
	})
}

func (t *tenant) awaitHealthy() {
	t.Helper()
	t.eventually(func() error {
		diagnosis := &v1alpha1.Diagnosis{}
		if err := t.user.Client.Get(t.Context(), client.ObjectKey{Namespace: t.user.Namespace, Name: "web-app"}, diagnosis); err != nil {
			return err
		}
		if status := diagnosis.Status; status.State != v1alpha1.StateReady || len(status.Causes) > 0 || status.NotReadySince != "" {
			return fmt.Errorf("the Diagnosis is %+v", status)
		}
		return nil
	})
	sandbox.Must(t.T, t.user.AwaitReady(kind, "app"))
}
