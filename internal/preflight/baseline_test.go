package preflight_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

const (
	installedStatus = `{observedGeneration: 1, conditions: [{type: Ready, status: "True", reason: InstallSucceeded}]}`
	failedStatus    = `{observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: InstallFailed}]}`
	waitingStatus   = `{observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: DependencyNotReady}]}`
)

// serverRelease is a HelmRelease of the chart server.
func serverRelease(name, values, more string) string {
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: tenant-a, generation: 1, creationTimestamp: %q},
  spec: {chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: server}, values: %s, %s}}`, name, pt.Now.Add(-time.Minute).Format(time.RFC3339), values, more)
}

func withFluxStatus(release, status string) string {
	return strings.TrimSuffix(release, "}") + ", status: " + status + "}"
}

func helmMarks(release string) string {
	return fmt.Sprintf("annotations: {meta.helm.sh/release-name: %s, meta.helm.sh/release-namespace: tenant-a}", release)
}

// liveServer is a Deployment of a release with its pods, of 1Gi each.
func liveServer(release, name string, replicas int) []string {
	const spec = `containers: [{name: server, image: server, resources: {limits: {cpu: 100m, memory: 1Gi}}}]`
	objects := []string{fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: tenant-a, %s},
  spec: {replicas: %d, strategy: {type: Recreate}, selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {%[4]s}}}}`,
		name, helmMarks(release), replicas, spec)}
	for i := range replicas {
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s-abc-%d, namespace: tenant-a, labels: {app: %[1]s},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-abc, controller: true}]}, spec: {nodeName: n1, %[3]s}}`, name, i, spec))
	}
	return objects
}

func usingOf8Gi(used string) string { return pt.Quota("limits.memory: 8Gi", "limits.memory: "+used) }

func TestLiveObjectsAreTheBaseline(t *testing.T) {
	six := append(liveServer("a", "a", 6), usingOf8Gi("6Gi"))
	stored := func(values, more, status string) string {
		return withFluxStatus(serverRelease("a", values, more), status)
	}
	for name, c := range map[string]struct {
		live                 []string
		stored, values, want string
	}{
		"resumed":                        {six, stored("{replicas: 6}", "suspend: true", installedStatus), "{replicas: 6}", "allow"},
		"resumed after growing too much": {six, stored("{replicas: 9}", "suspend: true", installedStatus), "{replicas: 9}", "deny OverQuota"},
		"resumed and never installed":    {nil, stored("{replicas: 9}", "suspend: true", "{}"), "{replicas: 9}", "deny OverQuota"},
		"adopted":                        {six, "", "{replicas: 8}", "allow"},
		"adopted and grown too much":     {six, "", "{replicas: 9}", "deny OverQuota"},
		"the chart has grown since":      {six, stored("{replicas: 9}", "", installedStatus), "{replicas: 9, port: 1}", "deny OverQuota"},
		"the chart has shrunk since":     {six, stored("{replicas: 1}", "", installedStatus), "{replicas: 7}", "allow"},
		"its chart refuses what is kept": {six, stored("{replicas: x}", "", installedStatus), "{replicas: 8}", "allow"},
		"the chart renamed its workload": {append(liveServer("a", "was", 6), usingOf8Gi("6Gi")), stored("{replicas: 6}", "", installedStatus), "{replicas: 7}", "allow"},
		"another release's workload":     {append(liveServer("b", "was", 6), usingOf8Gi("6Gi")), stored("{replicas: 6}", "", installedStatus), "{replicas: 7}", "deny OverQuota"},
		"half installed":                 {append(liveServer("a", "a", 2), usingOf8Gi("2Gi")), stored("{replicas: 6}", "", failedStatus), "{replicas: 8}", "allow"},
		"a file with pods alone":         {six[1:], "", "{replicas: 8}", "allow"},
	} {
		t.Run(name, func(t *testing.T) {
			w := tenant(t, c.live...).Add(c.stored)
			expectCodes(t, check(t, w, serverRelease("a", c.values, "")).Results[0], c.want)
			expectCodes(t, w.Engine().Admit(t.Context(), orderOf(t, serverRelease("a", c.values, ""))).Result, c.want)
		})
	}
}

func TestHelmsRecordDecidesBetweenInstallAndUpgrade(t *testing.T) {
	chart := pt.ServerChart(`{{ if and .Release.IsUpgrade (eq (int .Values.port) 1) }}{{ fail "the port is chosen at install" }}{{ end }}`)
	for name, c := range map[string]struct {
		objects []string
		want    string
	}{
		"waiting for a dependency": {[]string{withFluxStatus(serverRelease("a", "{}", ""), waitingStatus)}, "allow"},
		"failed without a record":  {[]string{withFluxStatus(serverRelease("a", "{}", ""), failedStatus)}, "allow"},
		"installed":                {[]string{withFluxStatus(serverRelease("a", "{}", ""), installedStatus)}, "deny TemplateFailed"},
		"installed under a name":   {[]string{withFluxStatus(serverRelease("a", "{}", "releaseName: other"), installedStatus)}, "allow"},
		"installed without Flux":   {liveServer("a", "a", 1), "deny TemplateFailed"},
	} {
		t.Run(name, func(t *testing.T) {
			expectCodes(t, check(t, tenant(t, c.objects...).Chart("server", chart), serverRelease("a", "{port: 1}", "")).Results[0], c.want)
		})
	}
}

func TestARenamedObjectNeedsRoomBesideTheOldOne(t *testing.T) {
	w := tenant(t, pt.Quota("services.loadbalancers: 1", "services.loadbalancers: 1"), withFluxStatus(serverRelease("a", "{port: 1}", ""), installedStatus),
		"{apiVersion: v1, kind: Service, metadata: {name: s1, namespace: tenant-a, "+helmMarks("a")+"}, spec: {type: LoadBalancer, ports: [{port: 80}]}}").
		Chart("server", pt.ServerChart(`{apiVersion: v1, kind: Service, metadata: {name: s{{ .Values.port }} }, spec: {type: LoadBalancer, ports: [{port: 80}]}}`))
	expectCodes(t, check(t, w, serverRelease("a", "{port: 2}", "")).Results[0], "deny OverQuota")
	expectCodes(t, check(t, w, serverRelease("a", "{port: 1, replicas: 2}", "")).Results[0], "allow")
}

func TestAnUnreadableStoredReleaseIsUnchecked(t *testing.T) {
	w := tenant(t, usingOf8Gi("6Gi"), `{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, metadata: {name: cluster}, formatVersion: 2,
  unreadable: [HelmRelease.helm.toolkit.fluxcd.io]}`)
	expectCodes(t, check(t, w, serverRelease("a", "{replicas: 7}", "")).Results[0], "warn InputUnanswered")
}

func TestALiveObjectIsReadWithTheCallersRights(t *testing.T) {
	chartsOnly := func(_ context.Context, _ string, kind schema.GroupKind, _, _ string) bool {
		return kind.Kind == "ExternalArtifact"
	}
	differs := func(may preflight.Access) bool {
		var answers [2]string
		for i, replicas := range []int{1, 9} {
			w := tenant(t, liveServer("a", "a", replicas)[0])
			answers[i] = said(review(t, w.Engine(), may, serverRelease("a", "{replicas: 9}", "")).Results[0])
		}
		return answers[0] != answers[1]
	}
	if admin, other := differs(administrator), differs(chartsOnly); !admin || other {
		t.Errorf("the answers differ for the administrator: %t, for a caller without rights: %t", admin, other)
	}
}

func TestRoomThatMayComeFreeOnlyWarns(t *testing.T) {
	six := append(liveServer("b", "b", 6), usingOf8Gi("6Gi"))
	b := func(values, more, status string) string {
		return withFluxStatus(serverRelease("b", values, more), status)
	}
	deleted := func(release string) string {
		return strings.Replace(release, "generation: 1", `generation: 1, deletionTimestamp: "2026-01-10T09:59:00Z"`, 1)
	}
	edited := func(release string) string { return strings.Replace(release, "generation: 1", "generation: 2", 1) }
	for name, c := range map[string]struct {
		live               []string
		stored, want, says string
	}{
		"deleted":                {six, deleted(b("{replicas: 6}", "", installedStatus)), "warn OverQuota", "HelmRelease/b is being deleted, and still holds 6Gi"},
		"deleted with its chart": {six, strings.Replace(deleted(b("{}", "", installedStatus)), "name: server", "name: gone", 1), "warn OverQuota", "is being deleted"},
		"deleted when suspended": {six, deleted(b("{replicas: 6}", "suspend: true", installedStatus)), "deny OverQuota", ""},
		"shrinking":              {six, edited(b("{replicas: 2}", "", installedStatus)), "warn OverQuota", "HelmRelease/b is being changed, and will give up 4Gi"},
		"shrinking too little":   {six, edited(b("{replicas: 5}", "", installedStatus)), "deny OverQuota", ""},
		"waiting":                {nil, b("{replicas: 6}", "", waitingStatus), "warn OverQuota", "HelmRelease/b waits to be installed"},
		"failed":                 {nil, b("{replicas: 6}", "", failedStatus), "allow", ""},
	} {
		t.Run(name, func(t *testing.T) {
			result := create(t, tenant(t, c.live...).Add(c.stored), "Server", fourGi)
			if expectCodes(t, result, c.want); !strings.Contains(said(result), c.says) {
				t.Errorf("%q is not in %s", c.says, said(result))
			}
		})
	}
}

func TestTheServicesOfADeletedReleaseMayComeFree(t *testing.T) {
	const (
		spec     = "spec: {type: LoadBalancer, ports: [{port: 80}]}"
		labelled = "labels: {helm.toolkit.fluxcd.io/name: %s, helm.toolkit.fluxcd.io/namespace: tenant-a}"
	)
	service := func(name, release string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: tenant-a, "+labelled+"}, %s}", name, release, spec)
	}
	of := func(chart, name string) string {
		return strings.Replace(serverRelease(name, "{}", ""), "name: server", "name: "+chart, 1)
	}
	deleted := func(chart string) string {
		return strings.Replace(withFluxStatus(of(chart, "b"), installedStatus), "generation: 1", `generation: 1, deletionTimestamp: "2026-01-10T09:59:00Z"`, 1)
	}
	chart := map[string]string{"templates/service.yaml": `{apiVersion: v1, kind: Service, metadata: {name: {{ .Release.Name }} }, ` + spec + ` }`}
	unrelated := `{apiVersion: v1, kind: Service, metadata: {name: internal, namespace: tenant-a}, spec: {ports: [{port: 80}]}}`
	for name, c := range map[string]struct {
		cluster []string
		want    string
	}{
		"still there":              {[]string{deleted("balancer"), service("b", "b")}, "warn OverQuota"},
		"gone since the quota":     {[]string{deleted("balancer"), unrelated}, "warn OverQuota"},
		"its chart is gone":        {[]string{deleted("gone"), service("b", "b")}, "warn OverQuota"},
		"made by an earlier chart": {[]string{deleted("server"), service("was", "b")}, "warn OverQuota"},
		"another release's":        {[]string{deleted("server"), service("c", "c")}, "deny OverQuota"},
	} {
		t.Run(name, func(t *testing.T) {
			w := tenant(t, c.cluster...).Add(pt.Quota(`services.loadbalancers: "1"`, `services.loadbalancers: "1"`)).Chart("balancer", chart)
			expectCodes(t, w.Engine().Admit(t.Context(), orderOf(t, of("balancer", "a"))).Result, c.want)
		})
	}
}

func TestANestedReleaseDoesNotCountAgainstItsParent(t *testing.T) {
	nested := serverRelease("inner", "{replicas: 5}", "")
	w := tenant(t).Kind("Outer", "", pt.ServerChart(nested))
	config := w.Config()
	config.Hold = time.Minute
	reserved := preflight.New(config)
	expectCodes(t, reserved.Admit(t.Context(), orderOf(t, pt.Application("Outer", "a", "{}"))).Result, "allow")
	for _, engine := range []*preflight.Engine{reserved, w.Add(pt.Stored("Outer", "a", "{}", time.Minute, "")).Engine()} {
		// The parent's own pod still counts.
		expectCodes(t, engine.Admit(t.Context(), orderOf(t, serverRelease("inner", "{replicas: 8}", ""))).Result, "deny OverQuota")
		expectCodes(t, engine.Admit(t.Context(), orderOf(t, nested)).Result, "allow")
	}
}

func TestABundleFreesRoomInAnyOrder(t *testing.T) {
	w := tenant(t, slices.Concat(liveServer("a", "a", 6), liveServer("b", "b", 2))...).Add(usingOf8Gi("8Gi"),
		withFluxStatus(serverRelease("a", "{replicas: 6}", ""), installedStatus), withFluxStatus(serverRelease("b", "{replicas: 2}", ""), installedStatus))
	for _, shrink := range []string{serverRelease("a", "{replicas: 2}", ""), liveServer("a", "a", 2)[0]} {
		bundle := []string{serverRelease("new", "{replicas: 2}", ""), serverRelease("b", "{replicas: 4}", ""), shrink}
		for range 2 {
			if report := check(t, w, bundle...); report.Verdict != "allow" {
				t.Errorf("%s\n%+v", verdicts(report), report)
			}
			slices.Reverse(bundle)
		}
		if report := check(t, w, serverRelease("b", "{replicas: 7}", ""), shrink); report.Verdict != "deny" {
			t.Errorf("growth beyond what is freed: %s", verdicts(report))
		}
	}
}

func TestAnEditedValuesConfigMapIsAnUpdate(t *testing.T) {
	values := func(replicas int) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: sizes, namespace: tenant-a}, data: {values.yaml: "replicas: %d"}}`, replicas)
	}
	release := serverRelease("a", "{}", "valuesFrom: [{kind: ConfigMap, name: sizes}]")
	w := tenant(t, values(6), usingOf8Gi("6Gi"), withFluxStatus(release, installedStatus))
	expectCodes(t, check(t, w, release, values(9)).Results[0], "deny OverQuota")
	expectCodes(t, check(t, w, release, values(8)).Results[0], "allow")
}

func TestAHookThatResizesAClaimIsCharged(t *testing.T) {
	w := tenant(t, pt.Quota("requests.storage: 50Gi", "requests.storage: 10Gi"),
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: csi.example.org, allowVolumeExpansion: true}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d, namespace: tenant-a}, spec: {storageClassName: local, resources: {requests: {storage: 10Gi}}}}`).
		Kind("Disk", "", map[string]string{"templates/disk.yaml": `
{apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, metadata: {name: d}, spec: {storage: {storageClassName: local, resources: {requests: {storage: 10Gi}}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: resize, annotations: {helm.sh/hook: pre-upgrade}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: resize
          image: kubectl
          args:
            - |
              kubectl patch pvc d -p '{"spec":{"resources":{"requests":{"storage":"{{ .Values.size }}"}}}}'`})
	expectCodes(t, update(t, w, "Disk", "{size: 10Gi}", "{size: 50Gi}"), "allow")
	expectCodes(t, update(t, w, "Disk", "{size: 10Gi}", "{size: 51Gi}"), "deny OverQuota")
}

func TestResumingWhatIsDeployedDoesNotUndoAScaleDown(t *testing.T) {
	status := fmt.Sprintf(`{observedGeneration: 1, conditions: [{type: Ready, status: "True"}], history: [{version: 1, status: deployed, configDigest: "sha256:%x"}]}`,
		sha256.Sum256([]byte("replicas: 6\n")))
	for values, want := range map[string]string{"{replicas: 6}": "warn OverQuota", "{replicas: 7}": "deny OverQuota"} {
		w := tenant(t, liveServer("a", "a", 0)[0], usingOf8Gi("4Gi"), withFluxStatus(serverRelease("a", values, "suspend: true"), status))
		expectCodes(t, check(t, w, serverRelease("a", values, "")).Results[0], want)
	}
}

func TestSuspendingFreesNothing(t *testing.T) {
	w := tenant(t, liveServer("a", "a", 6)...).Add(usingOf8Gi("6Gi"), withFluxStatus(serverRelease("a", "{replicas: 6}", ""), installedStatus))
	if got := verdicts(check(t, w, serverRelease("a", "{replicas: 6}", "suspend: true"), serverRelease("b", "{replicas: 3}", ""))); got != "a:allow b:deny" {
		t.Error(got)
	}
}

func TestADeletedReleaseGivesUpRoomInItsTargetNamespace(t *testing.T) {
	elsewhere := func(name, values string) string {
		return strings.Replace(serverRelease(name, values, "targetNamespace: tenant-a, releaseName: "+name), "namespace: tenant-a", "namespace: flux-system", 1)
	}
	old := strings.Replace(elsewhere("b", "{replicas: 6}"), "generation: 1", `generation: 1, deletionTimestamp: "2026-01-10T09:59:00Z"`, 1)
	w := tenant(t, liveServer("b", "b", 6)...).Add(usingOf8Gi("6Gi"), old)
	expectCodes(t, check(t, w, elsewhere("a", "{replicas: 4}")).Results[0], "warn OverQuota")
}

func TestALiveObjectShowsThatItsKindIsServed(t *testing.T) {
	const turbine = "{apiVersion: example.org/v1, kind: Turbine, metadata: {name: t, namespace: tenant-a}}"
	w := tenant(t, "{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, metadata: {name: cluster}, formatVersion: 2, apis: [v1, apps/v1]}")
	expectCodes(t, check(t, w, turbine).Results[0], "deny NotServed")
	expectCodes(t, check(t, w.Add(turbine), turbine).Results[0], "allow")
}

func TestWorkloadsLeftByAnEarlierReleaseOfTheSameName(t *testing.T) {
	for name, c := range map[string]struct{ owner, values, want string }{
		"its own":            {"a", "{replicas: 7}", "warn OverQuota"},
		"too large for that": {"a", "{replicas: 9}", "deny OverQuota"},
		"another release's":  {"b", "{replicas: 7}", "deny OverQuota"},
		"room beside them":   {"a", "{replicas: 2}", "allow"},
	} {
		t.Run(name, func(t *testing.T) {
			w := tenant(t, liveServer(c.owner, "was", 6)...).Add(usingOf8Gi("6Gi"))
			expectCodes(t, check(t, w, serverRelease("a", c.values, "")).Results[0], c.want)
			expectCodes(t, w.Engine().Admit(t.Context(), orderOf(t, serverRelease("a", c.values, ""))).Result, c.want)
		})
	}
}

func TestTakingBackAFailedEditRunsNoHook(t *testing.T) {
	chart := pt.ServerChart(`{apiVersion: batch/v1, kind: Job, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: hook, image: hook, resources: {limits: {memory: 1Gi}}}]}}}}`)
	answer := func(values, deployedVersion string) v1alpha1.Result {
		status := fmt.Sprintf(`{observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: RollbackSucceeded}],
  history: [{version: 3, status: deployed, chartName: server, chartVersion: %s, configDigest: "sha256:%x"}]}`, deployedVersion, sha256.Sum256([]byte("replicas: 8\n")))
		w := tenant(t, liveServer("a", "a", 8)...).Add(usingOf8Gi("8Gi"), withFluxStatus(serverRelease("a", "{replicas: 8, port: 1}", ""), status)).Chart("server", chart)
		return check(t, w, serverRelease("a", values, "")).Results[0]
	}
	expectCodes(t, answer("{replicas: 8}", "1.0.0"), "warn HookHasNoRoom")
	expectCodes(t, answer("{replicas: 8}", "0.0.9"), "deny HookHasNoRoom")
	expectCodes(t, answer("{replicas: 8, port: 2}", "1.0.0"), "deny HookHasNoRoom")
}

func TestAnEditIsWarnedOfAServiceThatWasNeverMade(t *testing.T) {
	w := tenant(t, liveServer("a", "a", 1)...).Add(pt.Quota("services.nodeports: 1", "services.nodeports: 1"), withFluxStatus(serverRelease("a", "{}", ""), failedStatus),
		"{apiVersion: v1, kind: Service, metadata: {name: other, namespace: tenant-a}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30000}]}}").
		Chart("server", pt.ServerChart(`{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: NodePort, ports: [{port: 80}]}}`))
	result := check(t, w, serverRelease("a", "{replicas: 2}", "")).Results[0]
	if expectCodes(t, result, "warn OverQuota"); strings.Contains(said(result), "replicas") {
		t.Errorf("fewer replicas would not help: %s", said(result))
	}
}
