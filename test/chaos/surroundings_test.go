//go:build chaos

package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

func TestTheAPIServerRestarts(t *testing.T) {
	s := shared.startStream(t)
	sandbox.Must(t, shared.APIServer.Restart())
	s.flow(8)
	// A replica knows of this tenant only if its watches have resumed.
	late := shared.newTenant(t, "late")
	sandbox.Must(t, late.AwaitAnswer(sandbox.Order(kind, "app", "{weight: 3Gi}"), v1alpha1.VerdictDeny, "exceeds tenant quota"))
	s.finish()
}

func TestTheAPIServerHangsForLongerThanTheLease(t *testing.T) {
	// The lease lasts 15 s. A leader tries to renew it for 10 s, and then to release it for another 10 s.
	const hang, hangs = 25 * time.Second, 3
	for _, replicas := range []string{"replicas=1", "replicas=2"} {
		t.Run(replicas, func(t *testing.T) {
			shared.reinstall(t, replicas)
			s := shared.startStream(t)
			awaitLeader(t)
			for range hangs {
				sandbox.Must(t, shared.APIServer.Hang(hang))
				awaitLeader(t)
				expectDiagnosis(t, shared)
			}
			if terms := strings.Count(shared.headroom.Log(), `"msg":"leading"`); terms <= hangs {
				t.Errorf("there were %d terms, so a hang did not end one", terms)
			}
			// Nothing restarts a replica, so these checks are answered by the processes that were there at first.
			s.finish()
		})
	}
}

func TestTheChartServerFails(t *testing.T) {
	for _, test := range []struct {
		name  string
		fault sandbox.ChartFault
	}{{"down", sandbox.ChartsDown}, {"slow", sandbox.ChartsSlow}, {"wrong digest", sandbox.ChartsCorrupt}} {
		t.Run(test.name, func(t *testing.T) {
			s := shared.startStream(t)
			shared.Charts.SetFault(test.fault)
			defer shared.Charts.SetFault(sandbox.ChartsHealthy)
			sandbox.Must(t, shared.publish())
			sandbox.Must(t, s.greedy.AwaitAnswer(sized("app", "1Gi"), v1alpha1.VerdictWarn, "Unchecked"))
			s.flow(4)
			shared.Charts.SetFault(sandbox.ChartsHealthy)
			s.finishUnnoticed()
		})
	}
}

func TestThePlatformsCRDsArriveLate(t *testing.T) {
	r, err := newRig(sandbox.Options{Releases: releases})
	if r != nil {
		t.Cleanup(r.Stop)
	}
	sandbox.Must(t, err)
	sandbox.Must(t, r.InstallFlux())
	sandbox.Must(t, r.publish())
	s := r.newStream(t)
	s.start()
	s.finish()
	expectDiagnosis(t, r)
}

// expectDiagnosis checks that some replica runs the controller.
func expectDiagnosis(t *testing.T, r *rig) {
	t.Helper()
	tenant, order := r.newTenant(t, "stuck"), sandbox.Order(kind, "app", "{image: 'registry.example/worker:not-found'}")
	sandbox.Must(t, tenant.Apply(order))
	sandbox.Eventually(t, func() error {
		application, err := tenant.Get(sandbox.AppsAPIVersion, kind, tenant.Namespace, "app")
		if ready := sandbox.Condition(application, "Ready"); err == nil && ready.Reason != "ImagePullFailed" {
			return fmt.Errorf("the application says %s: %s", ready.Reason, ready.Message)
		}
		return err
	})
	sandbox.Must(t, tenant.Delete(order))
}

func TestAPermissionIsMissing(t *testing.T) {
	for _, missing := range []string{"nodes", "resourcequotas", "secrets", "externalartifacts", "helmreleases"} {
		t.Run(missing, func(t *testing.T) {
			s := shared.startStream(t)
			restore := revoke(t, missing)
			// A watch outlives its permission, so the replicas start again without it.
			for _, replica := range shared.headroom.Replicas {
				replica.Kill()
				sandbox.Must(t, replica.Launch())
			}
			sandbox.Eventually(t, func() error {
				if !strings.Contains(shared.headroom.Log(), `resource \"`+missing+`\"`) {
					return errors.New("the log does not name the missing permission")
				}
				return nil
			})
			s.flow(16)
			restore()
			s.finish()
		})
	}
}

// revoke takes a resource out of Headroom's ClusterRoles.
func revoke(t *testing.T, name string) (restore func()) {
	t.Helper()
	var roles rbacv1.ClusterRoleList
	sandbox.Must(t, shared.Client.List(t.Context(), &roles, client.MatchingLabels{"app.kubernetes.io/name": "headroom"}))
	write := func(keep func(resource string) bool) {
		for _, original := range roles.Items {
			role := original.DeepCopy()
			role.ResourceVersion, role.ManagedFields, role.Rules = "", nil, nil
			for _, rule := range original.Rules {
				rule.Resources = slices.DeleteFunc(slices.Clone(rule.Resources), func(resource string) bool { return !keep(resource) })
				if len(rule.Resources) > 0 {
					role.Rules = append(role.Rules, rule)
				}
			}
			sandbox.Must(t, shared.Client.Update(shared.Context(), role))
		}
	}
	write(func(resource string) bool { return resource != name })
	restore = func() { write(func(string) bool { return true }) }
	t.Cleanup(restore)
	return restore
}
