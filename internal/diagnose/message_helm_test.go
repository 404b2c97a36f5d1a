package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestHelmsErrorsGetTheirOwnWayOut(t *testing.T) {
	said := func(message string) []string { return of(Release("app", "", "", Failed(message))) }
	checkAdvice(t, []advised{
		{"a template in Helm 4", said("app/templates/a.yaml:3:4\n  executing \"app/templates/a.yaml\" at <.Values.x.y>:\n    can't evaluate field y in type string"), "HelmRenderFailed", "chart rejects"},
		{"a template that mentions a Secret", said(`app/templates/a.yaml:3:4 executing "a" at <index>: secret "x" not found`), "HelmRenderFailed", "chart rejects"},
		{"kubeVersion", said("chart requires kubeVersion: >=1.40.0 which is incompatible with Kubernetes v1.34.3"), "HelmRenderFailed", "version of the chart"},
		{"a removed API", said(`no matches for kind "CronJob" in version "batch/v1beta1"`), "APIVersionNotServed", "no CronJob in batch/v1beta1"},
		{"an operator's API under k8s.io", said(`no matches for kind "VerticalPodAutoscaler" in version "autoscaling.k8s.io/v1"`), "KindNotServed", "install the operator"},
		{"a large record", said(`create: failed to create: Secret "sh.helm.release.v1.app.v1" is invalid: data: Too long`), "ReleaseRecordRefused", ".helmignore"},
		{"a StatefulSet", said(`StatefulSet.apps "db" is invalid: spec: Forbidden: updates to statefulset spec for fields other than 'replicas'`), "FieldImmutable", "--cascade=orphan"},
		{"a claim is never deleted", said(`PersistentVolumeClaim "data" is invalid: spec: Forbidden: spec is immutable after creation`), "FieldImmutable", "copy the data"},
		{"a cluster IP", said(`Service "web" is invalid: spec.clusterIPs[0]: Invalid value: ["None"]: may not change once set`), "FieldImmutable", "old value"},
		{"RBAC", said(`clusterroles "x" is forbidden: User "system:serviceaccount:a:b" cannot get resource "clusterroles"`), "HelmForbidden", "grant"},
		{"an aggregated API", said("unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1"), "APIUnavailable", "metrics.k8s.io"},
		{"a priority without a quota", said("insufficient quota to match these scopes: [{PriorityClass In [system-node-critical]}]"), "RefusedWithoutQuota", "PriorityClass"},
		{"an object's name is no error", said(`Service "immutable-store" is invalid: spec.ports: Required value`), "RefusedAsInvalid", "Correct the value"},
		{"a number for a label", said(`unable to decode "": json: cannot unmarshal number into Go struct field ObjectMeta.metadata.labels`), "RefusedAsInvalid", "Correct the value"},
		{"no name", said(`could not get information about the resource Secret "": resource name may not be empty`), "RefusedAsInvalid", "Correct the value"},
		{"a CRD drops a version", said(`CustomResourceDefinition "a.b.io" is invalid: status.storedVersions[0]: must appear in spec.versions`), "RefusedAsInvalid", "migrate"},
		{"a name twice", said("The order in patch list: [] doesn't match $setElementOrder list"), "HelmFailed", "duplicate"},
		{"half uninstalled", said("unable to determine state for release with status 'uninstalling'"), "ReleaseLocked", "unfinished record"},
		{"a silent API server", said(`query: failed to query with labels: Get "https://k:6443/api": context deadline exceeded`), "APIUnavailable", "API server"},
		{"etcd during a hook", said("pre-upgrade hooks failed: etcdserver: leader changed"), "HelmFailed", "control plane's"},
		{"a quota that nothing counts", said(`pods "a" is forbidden: status unknown for quota: q, resources: limits.cpu`), "RefusedByQuota", "controller manager"},
		{"a schema out of reach", said(`values don't meet the specifications of the schema(s): app: Get "https://example.org/a.json": no such host`), "RefusedBySchema", "cannot download"},
		{"a hook's last run", said(`warning: Hook pre-upgrade a.yaml failed: jobs.batch "migrate" already exists`), "OwnershipConflict", "before-hook-creation"},
		{"no node ports", said("failed to allocate a nodePort: range is full"), "HelmFailed", "widen the range"},
		{"a webhook is no hook", said("the conversion webhook gave no answer"), "HelmFailed", "Correct what"},
		{"a hook in Helm 4", said("pre-upgrade hooks failed: failed early due to stalled resources: [Job/tenant-a/migrate status: 'Failed']"), "HookFailed", "migrate"},
		{"the rate limiter meets the deadline", said("client rate limiter Wait returned an error: rate: Wait(n=1) would exceed context deadline"), "HelmTimedOut", "The cause is unknown"},
		{"Helm 4.1's wait", said("resource not ready, name: b, kind: Bucket, status: InProgress"), "HelmTimedOut", "waiting for Bucket b"},
	})
}

func TestAChartsRepositorySaysWhyItFails(t *testing.T) {
	release := Object("HelmRelease/app", "", "spec: {chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: r}}}}, status: {conditions: ["+NotReady("SourceNotReady", "not ready")+"]}")
	chart := Object("HelmChart/tenant-a-app", "", "spec: {sourceRef: {kind: HelmRepository, name: r}}, status: {conditions: ["+NotReady("NoSourceArtifact", "no artifact available")+"]}")
	repository := Object("HelmRepository/r", "", "status: {conditions: ["+NotReady("Failed", "401 Unauthorized")+"]}")
	check(t, []situation{{"credentials", of(release, chart, repository), "ChartSourceNotReady: HelmRelease app cannot get its chart from HelmRepository r: Failed: 401 Unauthorized."}})
}
