//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

func TestTheStandInStoresWhatCozystackWouldAndMirrorsItsTimeout(t *testing.T) {
	t.Parallel()
	sandbox.Must(t, sb.AddKind("Impatient", sandbox.Chart(deploymentChart), map[string]string{"release.cozystack.io/helm-install-timeout": "2s"}))
	tenant := newTenant(t, "")
	sandbox.Must(t, tenant.Apply(sandbox.Order("Impatient", "app", "{image: 'registry.example/app:not-ready'}")))
	sandbox.Eventually(t, func() error {
		application, err := tenant.Get(sandbox.AppsAPIVersion, "Impatient", tenant.Namespace, "app")
		if released := sandbox.Condition(application, "Released"); err == nil && released.Reason != "InstallFailed" {
			return fmt.Errorf("the application says %+v", released)
		}
		return err
	})

	var release helmv2.HelmRelease
	sandbox.Must(t, sb.Client.Get(t.Context(), client.ObjectKey{Namespace: tenant.Namespace, Name: "impatient-app"}, &release))
	spec := release.Spec
	got := fmt.Sprintln(release.Labels, spec.ValuesFrom[0].Name, spec.Interval.Duration, *spec.MaxHistory,
		spec.Install.Strategy.Name, spec.Install.Strategy.RetryInterval.Duration, spec.Upgrade.Timeout.Duration)
	want := "map[apps.cozystack.io/application.group:apps.cozystack.io apps.cozystack.io/application.kind:Impatient apps.cozystack.io/application.name:app]" +
		" cozystack-values 5m0s 5 RetryOnFailure 30s 2s\n"
	if got != want {
		t.Errorf("the release has\n%swant\n%s", got, want)
	}
}
