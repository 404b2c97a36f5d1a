package footprint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

func parse(t testing.TB, yaml string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("test.yaml", []byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	for i, object := range objects {
		if !cluster.ClusterScoped(object.GroupKind()) {
			objects[i] = object.InNamespace("tenant")
		}
	}
	return objects
}

func of(t *testing.T, yaml string) *Footprint {
	t.Helper()
	rules, _ := NewRules(nil)
	got := rules.Of(t.Context(), parse(t, yaml), nil)
	if len(got.Failed) > 0 {
		t.Fatalf("failed: %v", got.Failed)
	}
	return got
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func workload(apiVersion, kind, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: app}\nspec: {%s}\n---\n", apiVersion, kind, spec)
}

const template = "template: {metadata: {labels: {app: a}}, spec: {containers: [{name: main}]}}"

func TestPodCounts(t *testing.T) {
	autoscaler := workload("autoscaling/v2", "HorizontalPodAutoscaler", "scaleTargetRef: {kind: Deployment, name: app}, minReplicas: 5, maxReplicas: 8")
	for name, test := range map[string]struct {
		yaml     string
		count    int64
		lifetime Lifetime
		rollout  *Rollout
	}{
		"default replicas":    {workload("apps/v1", "Deployment", template), 1, Steady, &Rollout{1, 0}},
		"surge rounds up":     {workload("apps/v1", "Deployment", "replicas: 10, "+template), 10, Steady, &Rollout{3, 2}},
		"no surge":            {workload("apps/v1", "Deployment", "strategy: {rollingUpdate: {maxSurge: 0}}, "+template), 1, Steady, nil},
		"recreate":            {workload("apps/v1", "Deployment", "strategy: {type: Recreate}, "+template), 1, Steady, nil},
		"autoscaler raises":   {autoscaler + workload("apps/v1", "Deployment", template), 5, Steady, &Rollout{2, 1}},
		"autoscaler lowers":   {autoscaler + workload("apps/v1", "Deployment", "replicas: 20, "+template), 8, Steady, &Rollout{2, 2}},
		"autoscaler off at 0": {autoscaler + workload("apps/v1", "Deployment", "replicas: 0, "+template), 0, Steady, nil},
		"replica set":         {workload("apps/v1", "ReplicaSet", "replicas: 2, "+template), 2, Steady, nil},
		"controller":          {workload("v1", "ReplicationController", "replicas: 2, "+template), 2, Steady, nil},
		"pod":                 {workload("v1", "Pod", "containers: [{name: main}]"), 1, Steady, nil},
		"few completions":     {workload("batch/v1", "Job", "parallelism: 4, completions: 2, "+template), 2, Finite, nil},
		"many completions":    {workload("batch/v1", "Job", "completions: 9, "+template), 1, Finite, nil},
		"suspended job":       {workload("batch/v1", "Job", "suspend: true, "+template), 0, Finite, nil},
		"cron job":            {workload("batch/v1", "CronJob", "jobTemplate: {spec: {parallelism: 2, "+template+"}}"), 2, Periodic, nil},
		"suspended cron job":  {workload("batch/v1", "CronJob", "suspend: true, jobTemplate: {spec: {"+template+"}}"), 0, Periodic, nil},
	} {
		t.Run(name, func(t *testing.T) {
			sets := of(t, test.yaml).PodSets
			equal(t, len(sets), 1)
			equal(t, sets[0].Count, test.count)
			equal(t, sets[0].Lifetime, test.lifetime)
			equal(t, sets[0].Rollout, test.rollout)
			equal(t, sets[0].Template.Spec.Containers[0].Name, "main")
		})
	}
}

func TestStatefulSetClaims(t *testing.T) {
	set := of(t, workload("apps/v1", "StatefulSet", `ordinals: {start: 4},
  volumeClaimTemplates: [{metadata: {name: data, annotations: {volume.beta.kubernetes.io/storage-class: old}}, spec: {resources: {requests: {storage: 1Gi}}}}],
  template: {spec: {volumes: [{name: data, emptyDir: {}}, {name: tmp, ephemeral: {volumeClaimTemplate: {spec: {}}}}]}}`)).PodSets[0]
	equal(t, set.Template.Labels, map[string]string{"statefulset.kubernetes.io/pod-name": "app-4", "apps.kubernetes.io/pod-index": "4"})
	equal(t, len(set.Template.Spec.Volumes), 1)
	data, tmp := set.Claims[0], set.Claims[1]
	equal(t, fmt.Sprint(data.NameFormat, " ", data.FirstOrdinal, " ", *data.Spec.StorageClassName, " ", data.Spec.Resources.Requests.Storage()), "data-app-{i} 4 old 1Gi")
	equal(t, tmp.Ephemeral, true)
}

func TestDaemonSetToleratesWhatItsControllerAdds(t *testing.T) {
	set := of(t, workload("apps/v1", "DaemonSet", "template: {spec: {hostNetwork: true}}")).PodSets[0]
	equal(t, set.PerNode, true)
	equal(t, len(set.Template.Spec.Tolerations), 7)
}

func TestObjectCounts(t *testing.T) {
	got := of(t, workload("apps/v1", "Deployment", template)+workload("v1", "Secret", "")+workload("v1", "Service", "")+
		workload("networking.k8s.io/v1", "NetworkPolicy", "")+workload("networking.k8s.io/v1", "Ingress", "")+
		workload("storage.k8s.io/v1", "StorageClass", "")+workload("example.com/v1", "Gateway", ""))
	var resources []string
	for _, counted := range got.Objects {
		resources = append(resources, counted.Resource.String())
	}
	equal(t, strings.Join(resources, " "),
		"deployments.apps replicasets.apps secrets networkpolicies.networking.k8s.io ingresses.networking.k8s.io gateways.example.com")
	equal(t, got.NotCounted, []Ref{{Group: "example.com", Kind: "Gateway", Namespace: "tenant", Name: "app"}})
	equal(t, len(got.Services), 1)
}

func TestHooks(t *testing.T) {
	for events, want := range map[string][2][]Lifetime{
		"pre-install":                {{PreHook}, nil},
		"post-install, post-upgrade": {{PostHook}, {PostHook}},
		"post-install,pre-upgrade":   {{PostHook}, {PreHook}},
		"post-upgrade,pre-upgrade":   {nil, {PostHook}},
		"test":                       {},
		"pre-delete,post-rollback":   {},
	} {
		whole := of(t, fmt.Sprintf("apiVersion: batch/v1\nkind: Job\nmetadata: {name: j, annotations: {helm.sh/hook: %q}}\nspec: {%s}", events, template))
		var got [2][]Lifetime
		for i, upgrade := range []bool{false, true} {
			for _, set := range whole.For(upgrade).PodSets {
				got[i] = append(got[i], set.Lifetime)
			}
		}
		equal(t, got, want)
	}
}

func describeInvalid(footprint *Footprint) string {
	var lines []string
	for _, invalid := range footprint.Invalid {
		lines = append(lines, fmt.Sprintf("%s (%s) %s [%s]", invalid.Path, invalid.Value, invalid.Problem, invalid.Meant))
	}
	return strings.Join(lines, "\n")
}

func TestInvalidValues(t *testing.T) {
	const at = "spec.template.spec.containers[0].resources"
	resources := func(value string) string { return "template: {spec: {containers: [{resources: " + value + "}]}}" }
	for spec, want := range map[string]string{
		resources("{limits: {memory: 16GB}}"):                           at + ".limits.memory (16GB) is not a quantity [16Gi]",
		resources("{limits: {memory: 128m}, requests: {memory: 64Mi}}"): at + ".limits.memory (128m) is under 1Mi: m means thousandths of a byte [128Mi]",
		resources("{limits: {memory: 512}}"):                            at + ".limits.memory (512) is under 1Mi, too little for any container to start [512Mi]",
		resources("{limits: {cpu: '1e999999999'}}"):                     at + ".limits.cpu (1e999999999) is out of range for a quantity []",
		resources("{limits: {cpu: -1}}"):                                at + ".limits.cpu (-1) is negative []",
		resources("{limits: {cpu: [1]}}"):                               at + ".limits.cpu (a list) is not a quantity []",
		resources("{limits: {cpu: 0.5}, requests: {cpu: 1}}"):           at + ".requests.cpu (1) is above its limit (0.5) []",
		resources("big"): at + " (big) is not an object []",
		resources("{limits: {memory: 0, cpu: null}, requests: null}"): "",
		resources("{requests: {memory: 128m}}"):                       "",
		"replicas: three":                                             "spec.replicas (three) is not a whole number []",
		"replicas: '3'":                                               "spec.replicas (3) is not a whole number [3]",
		"replicas: -1":                                                "spec.replicas (-1) is negative []",
		"replicas: 99999999999":                                       "spec.replicas (99999999999) is out of range []",
		"template: {spec: {nodeSelector: {gpu: true}}}":               `spec.template.spec.nodeSelector.gpu (true) is not a string ["true"]`,
		"template: {spec: {containers: {name: a}}}":                   "spec.template.spec.containers (an object) is not a list []",
		"template: {metadata: {creationTimestamp: null}}, unknown: 1": "",
	} {
		equal(t, describeInvalid(of(t, workload("apps/v1", "Deployment", spec))), want)
	}
}

func TestSpellingMeant(t *testing.T) {
	for typed, want := range map[string]string{
		"16GB": "16Gi", "16 Gi": "16Gi", "16gi": "16Gi", "512MiB": "512Mi", "2g": "2Gi", "1,5Gi": "1.5Gi", "1,024Mi": "1024Mi",
		"2 cores": "2", "500 m": "500m", "0.5": "0.5Gi", "4": "4Gi", "512Ki": "512Mi", "lots": "", "": "",
	} {
		equal(t, Misspelling(typed, true).Meant, want)
	}
	for _, fine := range []string{"1Mi", "0", "1e9", "1E", " 2Gi "} {
		equal(t, Misspelling(fine, true), nil)
	}
}
