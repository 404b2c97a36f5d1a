package diagnose_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func commands(status *v1alpha1.DiagnosisStatus) (all []string) {
	for _, action := range status.Causes[0].Actions {
		all = append(all, action.Command)
	}
	return all
}

func TestATenantIsOfferedOnlyWhatATenantMayDo(t *testing.T) {
	tenant, last := diagnose.Options{ForTenant: true}, []string{"kubectl headroom diagnose postgres/db --watch -n tenant-a", "kubectl headroom explain ContainerCrashing"}
	crash := of(Release("app", appLabels, "", Failed("context deadline exceeded")), deployment, pod(onNode, crashes("exitCode: 1")))
	if got := commands(diagnoseWith(t, tenant, crash...)); !slices.Equal(got, append([]string{"kubectl edit postgres.apps.cozystack.io/db -n tenant-a"}, last...)) {
		t.Errorf("got %q", got)
	}
	suspended := diagnoseWith(t, tenant, Release("app", appLabels, "suspend: true", Installed)).Causes[0].Actions[0]
	if suspended.Command != "" || !strings.Contains(suspended.Label, "Ask an administrator to run kubectl patch helmrelease/app") {
		t.Errorf("got %+v", suspended)
	}
	// Cozystack's roles do not bind the owner of a plain release.
	if got := commands(diagnoseWith(t, tenant, gaveUp, deployment, pod(onNode, crashes("exitCode: 1")))); len(got) != 5 {
		t.Errorf("got %q", got)
	}
}

func TestCommandsReachTheClusterThatWasDiagnosed(t *testing.T) {
	options := diagnose.Options{KubectlFlags: []string{"--kubeconfig=/my  files/config", "--context=prod"}}
	got := commands(diagnoseWith(t, options, gaveUp, deployment, pod(onNode, crashes("exitCode: 1"))))
	for _, command := range got[:len(got)-1] {
		if !strings.HasSuffix(command, " -n tenant-a '--kubeconfig=/my  files/config' --context=prod") {
			t.Errorf("got %s", command)
		}
	}
}

func TestATenantsQuotaIsRaisedInTheTenant(t *testing.T) {
	refused := Failed("exceeded quota: tenant-quota, requested: limits.memory=4Gi, used: limits.memory=6Gi, limited: limits.memory=8Gi")
	checkAdvice(t, []advised{
		{"an application", of(Release("app", appLabels, "", refused)), "RefusedByQuota", "raise spec.resourceQuotas.memory of the Tenant"},
		{"a plain release", of(Release("app", "", "", refused)), "RefusedByQuota", "raise limits.memory in quota tenant-quota"},
	})
}

func TestATenantIsSentToAnAdministratorOnce(t *testing.T) {
	app := Release("app", appLabels, "", Installed)
	for code, objects := range map[string][]string{
		"VolumeLost":          of(app, claim("", "phase: Lost")),
		"ClaimPending":        of(app, claim("storageClassName: a", "phase: Pending"), class("a", "Immediate")),
		"ClaimWithoutVolume":  of(app, claim("", "phase: Pending")),
		"PodsNotCreated":      of(app, deployment),
		"OperatorSilent":      of(app, Object("Cluster/db", MadeBy("app"), "spec: {}")),
		"OperatorNotReady":    of(app, Object("Cluster/db", MadeBy("app"), "status: {phase: Starting}")),
		"NeverReconciled":     of(Release("app", appLabels, "", "")),
		"HelmOverdue":         of(Release("app", appLabels, "", strings.Replace(Installing, "@-3m", "@-25m", 1))),
		"ChartSourceNotReady": of(Release("app", appLabels, "", NotReady("SourceNotReady", "no")), Object("ExternalArtifact/app", "namespace: cozy-system", "")),
	} {
		cause := diagnoseWith(t, diagnose.Options{ForTenant: true}, objects...).Causes[0]
		if cause.Code != code || strings.Count(strings.ToLower(cause.Message), "ask an administrator") != 1 {
			t.Errorf("want %s, got %s: %s", code, cause.Code, cause.Message)
		}
	}
}
