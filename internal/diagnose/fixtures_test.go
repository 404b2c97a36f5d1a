package diagnose_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

const (
	appLabels = "labels: {apps.cozystack.io/application.kind: Postgres, apps.cozystack.io/application.name: db}"
	container = "containers: [{name: app, image: example.org/app:1, resources: {limits: {memory: 1Gi}, requests: {memory: 1Gi}}}]"
	onNode    = "nodeName: n1, " + container
	running   = `phase: Running, conditions: [{type: Ready, status: "True"}]`
	creating  = "phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]"
	unready   = `phase: Running, containerStatuses: [{name: app, ready: false, state: {running: {}}}]`
	mounts    = ", volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
)

var (
	installing = Release("app", "", "", Installing)
	installed  = Release("app", "", "", Installed)
	gaveUp     = Release("app", "", "", Failed("context deadline exceeded"))
	deployment = workload("Deployment/web", 1, 0)
	upNode     = node("n1", "", `status: "True"`)
)

func workload(name string, want, have int) string {
	return Object(name, MadeBy("app"), fmt.Sprintf(
		"spec: {replicas: %d, selector: {matchLabels: {app: web}}, template: {spec: {%s}}}, status: {observedGeneration: 1, readyReplicas: %d}", want, container, have))
}

func pod(spec, status string) string { return podOf("web-0", "labels: {app: web}", spec, status) }

func newPod(spec, status string) string {
	return podOf("web-0", "creationTimestamp: @-20s, labels: {app: web}", spec, status)
}

func podOf(name, meta, spec, status string) string {
	return Object("Pod/"+name, meta, "spec: {"+spec+"}, status: {"+status+"}")
}

func node(name, taint, ready string) string {
	if taint != "" {
		taint = "{key: " + taint + ", effect: NoSchedule}"
	}
	return Object("Node/"+name, "creationTimestamp: @-90h, labels: {kubernetes.io/hostname: "+name+"}", "spec: {taints: ["+taint+"]}, "+
		"status: {allocatable: {cpu: 8, memory: 8Gi, pods: 110}, conditions: [{type: Ready, lastTransitionTime: @-9m, "+ready+"}]}")
}

func claim(spec, status string) string {
	return Object("PersistentVolumeClaim/data", MadeBy("app"), "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}, "+spec+"}, status: {"+status+"}")
}

func class(name, mode string) string {
	return Object("StorageClass/"+name, "", "provisioner: csi.example.org, volumeBindingMode: "+mode)
}

func waits(reason, message string) string {
	return fmt.Sprintf("phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: %s, message: %q}}}]", reason, message)
}

func crashes(lastRun string) string {
	return "phase: Running, containerStatuses: [{name: app, restartCount: 7, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {" + lastRun + "}}}]"
}

func inInit(status string) string {
	return strings.Replace(strings.Replace(status, "containerStatuses", "initContainerStatuses", 1), "Running", "Pending", 1)
}

func unschedulable(message string) string {
	return fmt.Sprintf(`phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: %q}]`, message)
}

func diagnoseWith(t *testing.T, options diagnose.Options, objects ...string) *v1alpha1.DiagnosisStatus {
	t.Helper()
	options.Now = Now
	status, err := diagnose.One(t.Context(), World(t, objects...), diagnose.Target{Kind: "hr", Namespace: Namespace, Name: "app"}, options)
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func diagnosed(t *testing.T, objects ...string) *v1alpha1.DiagnosisStatus {
	t.Helper()
	return diagnoseWith(t, diagnose.Options{}, objects...)
}

// situation is a cluster with the code and first line of its only cause, or with no cause.
type situation struct {
	name    string
	objects []string
	want    string
}

func of(objects ...string) []string { return objects }

func headline(cause v1alpha1.Cause) string {
	line, _, _ := strings.Cut(cause.Message, "\n")
	return cause.Code + ": " + line
}

func check(t *testing.T, situations []situation) {
	t.Helper()
	for _, s := range situations {
		t.Run(s.name, func(t *testing.T) {
			var got []string
			for _, cause := range diagnosed(t, s.objects...).Causes {
				got = append(got, headline(cause))
				if len(cause.Evidence) == 0 || cause.Actions[0].Label == "" {
					t.Errorf("%s lacks evidence or a way out", cause.Code)
				}
			}
			if strings.Join(got, "\n") != s.want {
				t.Errorf("\n got %s\nwant %s", strings.Join(got, "\n  and "), s.want)
			}
		})
	}
}

// advised is a cluster with the code of its best cause, and words that the cause's message must have.
type advised struct {
	name        string
	objects     []string
	code, words string
}

func checkAdvice(t *testing.T, cases []advised) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			best := append(diagnosed(t, c.objects...).Causes, v1alpha1.Cause{})[0]
			if best.Code != c.code || !strings.Contains(best.Message, c.words) {
				t.Errorf("\n got %s: %s\nwant %s with %q", best.Code, best.Message, c.code, c.words)
			}
		})
	}
}
