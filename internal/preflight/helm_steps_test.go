package preflight_test

import (
	"fmt"
	"strings"
	"testing"

	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

func deployedStatus(chart string, revision int) string {
	return fmt.Sprintf(`{observedGeneration: 1, conditions: [{type: Ready, status: "True", reason: UpgradeSucceeded}],
  history: [{version: %d, status: deployed, chartName: %s, chartVersion: 0.9.0}]}`, revision, chart)
}

// oneJob is a Job whose pod has 1Gi.
func oneJob(metadata, image string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: { %s }, spec: {template: {spec: {restartPolicy: Never,
  containers: [{name: c, image: %q, resources: {limits: {memory: 1Gi} } }]} } } }`, metadata, image)
}

func TestAJobThatIsNamedByRevisionIsNewInEachUpgrade(t *testing.T) {
	chart := pt.ServerChart(oneJob(`name: "migrate-{{ .Release.Revision }}"`, "c:{{ .Values.port }}"))
	for _, revision := range []int{1, 2, 7} {
		w := tenant(t, liveServer("a", "a", 1)...).Chart("server", chart).Add(usingOf8Gi("1Gi"),
			withFluxStatus(serverRelease("a", "{port: 1}", ""), deployedStatus("server", revision)),
			oneJob(fmt.Sprintf("name: migrate-%d, namespace: tenant-a, %s", revision, helmMarks("a")), "c:1"))
		expectCodes(t, check(t, w, serverRelease("a", "{port: 2}", "")).Results[0], "allow")
		expectCodes(t, check(t, w, serverRelease("a", "{port: 1, replicas: 8}", "")).Results[0], "deny OverQuota")
	}
}

func TestFluxUninstallsAReleaseWhoseTargetChanges(t *testing.T) {
	chart := pt.ServerChart(`{{ if .Release.IsUpgrade }}{{ if eq (int .Values.port) 1 }}{{ fail "the port is chosen at install" }}{{ end }}{{ end }}` +
		oneJob("name: init, annotations: {helm.sh/hook: pre-install}", "c"))
	claim := "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, namespace: tenant-a, " + helmMarks("a") +
		"}, spec: {accessModes: [ReadWriteOnce], storageClassName: local, resources: {requests: {storage: 9Gi}}}}"
	for name, c := range map[string]struct{ installed, values, more, want string }{
		"the same chart":            {"server", "{port: 1}", "", "deny TemplateFailed"},
		"another chart":             {"older", "{port: 1}", "", "allow"},
		"another chart, in place":   {"older", "{port: 1}", "upgrade: {chartNameChangeStrategy: InPlaceUpdate}", "deny TemplateFailed"},
		"another storage namespace": {"server", "{port: 1}", "storageNamespace: store", "allow"},
		"a smaller claim":           {"older", "{size: 1Gi}", "", "warn ClaimShrinks"},
		"too large all the same":    {"older", "{replicas: 9}", "", "deny OverQuota"},
	} {
		t.Run(name, func(t *testing.T) {
			w := tenant(t, liveServer("a", "a", 8)...).Chart("server", chart).Add(usingOf8Gi("8Gi"), claim, "{apiVersion: v1, kind: Namespace, metadata: {name: store}}",
				withFluxStatus(serverRelease("a", "{replicas: 8, size: 9Gi}", ""), deployedStatus(c.installed, 1)))
			expectCodes(t, check(t, w, serverRelease("a", c.values, c.more)).Results[0], c.want)
		})
	}
}

func TestAHookMayRunBeforePodsThatHelmDoesNotWaitFor(t *testing.T) {
	hook := oneJob("name: init, annotations: {helm.sh/hook: post-install}", "c")
	const noWait = "install: {disableWait: true}, "
	judgeAll(t, map[string]situation{
		"Helm waits":             {template: hook, spec: "values: {replicas: 8}", want: "deny OverQuota"},
		"it does not":            {template: hook, spec: noWait + "values: {replicas: 8}", want: "warn OverQuota"},
		"the pods are too large": {template: hook, spec: noWait + "values: {replicas: 9}", want: "deny OverQuota"},
		"the hook is too large":  {template: strings.Replace(hook, "1Gi", "9Gi", 1), spec: noWait, want: "deny OverQuota"},
	})
	w := tenant(t).Chart("server", pt.ServerChart(hook)).Add(`{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition,
  metadata: {name: server, annotations: {release.cozystack.io/helm-install-disable-wait: "true"}}, spec: {application: {kind: Server, plural: servers},
    release: {prefix: server-, chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: server}}}}`)
	expectCodes(t, create(t, w, "Server", "{replicas: 8}"), "warn OverQuota")
}

func TestTheJobsOfAReleaseTakeTurnsBesideItsPods(t *testing.T) {
	job := strings.Replace(oneJob("name: work", "c"), "spec: {", "spec: {parallelism: 6, completions: 6, ", 1)
	judgeAll(t, map[string]situation{
		"room for all":  {template: job, spec: "values: {replicas: 2}", want: "allow"},
		"room for one":  {template: job, spec: "values: {replicas: 7}", want: "warn OverQuota"},
		"room for none": {template: job, spec: "values: {replicas: 8}", want: "deny OverQuota"},
	})
}

func TestATestThatFluxRunsNeedsRoom(t *testing.T) {
	test := oneJob("name: smoke, annotations: {helm.sh/hook: test}", "c")
	judgeAll(t, map[string]situation{
		"off":     {template: test, spec: "values: {replicas: 8}", want: "allow"},
		"on":      {template: test, spec: "values: {replicas: 8}, test: {enable: true}", want: "warn OverQuota"},
		"it fits": {template: test, spec: "values: {replicas: 7}, test: {enable: true}", want: "allow"},
		"ignored": {template: test, spec: "values: {replicas: 8}, test: {enable: true, ignoreFailures: true}", want: "allow"},
	})
}

func TestEveryNamespaceThatAReleaseNeedsMustExist(t *testing.T) {
	taken := []string{"{apiVersion: v1, kind: Namespace, metadata: {name: default}}",
		"{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, metadata: {name: cluster}, formatVersion: 2, taken: '2026-01-10T10:00:00Z'}"}
	const elsewhere = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: other} }"
	judgeAll(t, map[string]situation{
		"Helm's storage":        {spec: "storageNamespace: other", want: "warn ObjectAwaited"},
		"an object's":           {template: elsewhere, cluster: taken, want: "warn ObjectAwaited"},
		"the chart makes it":    {template: elsewhere + "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: other} }", cluster: taken, want: "allow"},
		"Flux makes it":         {spec: "targetNamespace: other, install: {createNamespace: true}", cluster: taken, want: "allow"},
		"a file leaves it open": {template: elsewhere, want: "allow"},
	})
}

func TestANewReleaseAdoptsWhatTheQuotaCountsAlready(t *testing.T) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: tenant-a} }"
	full := pt.Quota(`configmaps: "1"`, `configmaps: "1"`)
	judgeAll(t, map[string]situation{
		"the same name": {template: settings, cluster: []string{full, settings}, want: "allow"},
		"another name":  {template: settings, cluster: []string{full, strings.Replace(settings, "settings", "other", 1)}, want: "deny OverQuota"},
	})
}
