package diagnose_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestStateIsTheWorstObject(t *testing.T) {
	whole := workload("Deployment/web", 2, 2)
	inventory := Object("HelmRelease/app", "", "status: {conditions: ["+Installed+"], inventory: {entries: [{id: tenant-a_gone_apps_Deployment, v: v1}, {id: tenant-a_x__Secret, v: v1}]}}")
	for name, c := range map[string]struct {
		objects []string
		want    v1alpha1.State
	}{
		"all ready":               {of(installed, whole, claim("", "phase: Bound")), "Ready"},
		"nothing to run":          {of(installed), "Ready"},
		"some ready":              {of(installed, workload("StatefulSet/db", 3, 1), whole), "Degraded"},
		"a DaemonSet":             {of(installed, Object("DaemonSet/d", MadeBy("app"), "status: {desiredNumberScheduled: 3, numberReady: 2}")), "Degraded"},
		"an operator's pods":      {of(installed, Object("Cluster/db", MadeBy("app"), ""), podOf("a", OwnedBy("Cluster/db"), onNode, running), podOf("b", OwnedBy("Cluster/db"), onNode, unready)), "Degraded"},
		"none ready":              {of(installed, deployment), "Unavailable"},
		"no address":              {of(installed, whole, Object("Service/s", MadeBy("app"), "spec: {type: LoadBalancer}")), "Unavailable"},
		"a Service without a pod": {of(installed, whole, Object("Service/ro", MadeBy("app"), "spec: {selector: {role: replica}}")), "Ready"},
		"a pending claim":         {of(installed, whole, claim("", "phase: Pending")), "Unavailable"},
		"nothing reported":        {of(installing, whole, Object("Deployment/new", MadeBy("app"), "spec: {}")), "Missing"},
		"nothing installed":       {of(installing), "Missing"},
		"deleted":                 {of(inventory, whole), "Missing"},
	} {
		if got := diagnosed(t, c.objects...).State; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOneCauseWithItsEffectsAndActions(t *testing.T) {
	status := diagnosed(t, Release("app", appLabels, "", Failed("context deadline exceeded")), workload("Deployment/web", 2, 0),
		pod(onNode, crashes("exitCode: 2, reason: Error, message: bad flag")), podOf("web-1", "labels: {app: web}", onNode, crashes("exitCode: 2")),
		podOf("client", MadeBy("app"), onNode, unready))
	want := []v1alpha1.Cause{{
		Reason: "ContainerCrashing", Code: "ExitedWithError", Confidence: "high", Object: "Pod/web-0",
		Message: "Container app in pod web-0 exits with code 2: bad flag.\n  Read its log to see why it exits.",
		Evidence: []string{"Pod/web-0, container app: Error, exit code 2, restart count 7", "Termination message: bad flag",
			"HelmRelease/app: InstallFailed: Helm install failed for release tenant-a/app with chart app@1.0.0: context deadline exceeded"},
		Effects: []string{"The same fault stops Pod/web-1.", "Container app in pod client runs, and its readiness probe does not pass.",
			"Deployment web is not ready: 0/2 ready.", "HelmRelease app is not ready: InstallFailed."},
		Container: &v1alpha1.ContainerRef{Namespace: Namespace, Pod: "web-0", Name: "app", Previous: true},
		Actions: []v1alpha1.CauseAction{
			{Type: "fix", Label: "Read its log to see why it exits", Command: "kubectl edit postgres.apps.cozystack.io/db -n tenant-a"},
			{Type: "logs", Label: "Read the log of container app", Command: "kubectl logs web-0 -c app --previous -n tenant-a"},
			{Type: "retry", Label: "Then have Flux try again", Command: "kubectl annotate helmrelease/app --overwrite reconcile.fluxcd.io/requestedAt=retry-00000000 reconcile.fluxcd.io/resetAt=retry-00000000 -n tenant-a"},
			{Type: "recheck", Label: "Watch it recover", Command: "kubectl headroom diagnose postgres/db --watch -n tenant-a"},
			{Type: "link", Label: "Read about ContainerCrashing", Command: "kubectl headroom explain ContainerCrashing"},
		},
	}}
	if diff := cmp.Diff(want, status.Causes); diff != "" {
		t.Error(diff)
	}
	if status.Kind != "Postgres" || status.Name != "db" || !status.Stuck || status.NotReadySince != "2026-01-10T10:00:00Z" {
		t.Errorf("got %s/%s, stuck %v since %s", status.Kind, status.Name, status.Stuck, status.NotReadySince)
	}
}

func TestStuckNeedsTimeAndTrouble(t *testing.T) {
	for name, objects := range map[string][]string{
		"a new fault":                   of(installed, deployment, newPod(onNode, crashes("exitCode: 1"))),
		"a claim that waits for a pod":  of(installed, claim("storageClassName: local", "phase: Pending"), class("local", "WaitForFirstConsumer")),
		"a suspended release that runs": of(Release("app", "", "suspend: true", Installed), workload("Deployment/web", 1, 1)),
	} {
		if diagnosed(t, objects...).Stuck {
			t.Errorf("%s counts as stuck", name)
		}
	}
	retrying := Object("HelmRelease/app", "", "status: {conditions: ["+Installing+"], history: [{version: 2, status: failed, lastDeployed: @-17m}, {version: 1, status: failed, lastDeployed: @-27m}]}")
	if status := diagnosed(t, retrying); !status.Stuck || status.NotReadySince != "2026-01-10T10:00:00Z" {
		t.Errorf("a retry reset the clock to %s", status.NotReadySince)
	}
}

func TestProgressTellsTheAttempt(t *testing.T) {
	const forever = "install: {strategy: {name: RetryOnFailure, retryInterval: 30s}}"
	for _, c := range []struct{ spec, status, want string }{
		{forever, "failures: 2, conditions: [" + Installing + "]", "Attempt 3 to install times out at 2026-01-10T10:35:00Z (after 10m0s); Flux retries every 30s, for ever."},
		{forever, "failures: 2, conditions: [" + Failed("x") + "]", "Attempt 2 to install failed; Flux retries every 30s, for ever."},
		{"install: {remediation: {retries: 3}}", "failures: 3, installFailures: 2, conditions: [" + Failed("x") + "]", "Attempt 2 to install failed; Flux will try 2 more times."},
		{"install: {remediation: {retries: -1}}", "conditions: [" + Failed("x") + "]", "Attempt 1 to install failed; Flux retries for ever."},
		{"", "conditions: [" + Failed("x") + "]", "Attempt 1 to install failed; Flux will not retry by itself."},
		{forever, "conditions: [" + Installed + "]", ""},
	} {
		if got := diagnosed(t, Object("HelmRelease/app", "", "spec: {"+c.spec+"}, status: {"+c.status+"}")).Release.Progress; got != c.want {
			t.Errorf("\n got %s\nwant %s", got, c.want)
		}
	}
}

func TestLongTextIsCutOnACharacterAndKeepsItsEnd(t *testing.T) {
	cause := diagnosed(t, installing, deployment, pod(onNode, crashes(`exitCode: 1, message: "\e[31m`+strings.Repeat("ошибка ", 9000)+`the real error"`))).Causes[0]
	line := headline(cause)
	if !utf8.ValidString(cause.Message) || len(line) > 800 || strings.Contains(line, "\x1b") || !strings.HasSuffix(line, "the real error.") ||
		!strings.HasPrefix(line, "ExitedWithError: Container app in pod web-0 exits with code 1: ") {
		t.Errorf("got %d bytes: %q", len(line), line)
	}
}

func TestALargeApplicationFitsInOneObject(t *testing.T) {
	objects := of(installing, workload("Deployment/web", 600, 0))
	for i := range 600 {
		name := fmt.Sprint("web-", i)
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: tenant-a, labels: {app: web}}, spec: {%s}, status: {%s}}`, name, onNode, crashes("exitCode: 1")))
	}
	status := diagnosed(t, objects...)
	if data, _ := json.Marshal(status); len(data) > 20<<10 || len(status.Causes) != 1 || status.Tree.Children[0].Summary != "0/600 ready; 560 more objects not shown" {
		t.Errorf("%d bytes, %d causes, %q", len(data), len(status.Causes), status.Tree.Children[0].Summary)
	}
}

func TestTenantsSeeNoNodeNameAndNoOtherTenant(t *testing.T) {
	offline := node("n1", "", "status: Unknown, message: n1 is silent")
	needs := Release("app", "", "dependsOn: [{name: db, namespace: tenant-b}]", NotReady("DependencyNotReady", "dependency 'tenant-b/db' is not ready"))
	for secret, objects := range map[string][]string{
		"n1":     of(installed, deployment, offline, pod(onNode, unready), Event("Pod/web-0", "FailedMount", `not attached to node "n1".`, "1m")),
		"theirs": of(needs, Release("db", "namespace: tenant-b", "", Failed("theirs"))),
	} {
		admin, _ := json.Marshal(diagnosed(t, objects...))
		status := diagnoseWith(t, diagnose.Options{ForTenant: true}, objects...)
		if tenant, _ := json.Marshal(status); !strings.Contains(string(admin), secret) || strings.Contains(string(tenant), secret) || len(status.Causes) != 1 {
			t.Errorf("only an administrator may see %q:\n%s", secret, tenant)
		}
	}
}

func TestTheOrderOfObjectsChangesNothing(t *testing.T) {
	objects := of(gaveUp, deployment, upNode, pod(onNode, crashes("exitCode: 1")), podOf("web-1", "labels: {app: web}", onNode, waits("ErrImagePull", "denied")),
		claim("", "phase: Pending"), Event("Pod/web-0", "BackOff", "a", "1m"), Event("Pod/web-0", "Unhealthy", "b", "1m"), Object("Service/s", MadeBy("app"), "spec: {selector: {app: web}}"))
	want, random := diagnosed(t, objects...), rand.New(rand.NewPCG(1, 2))
	for range 10 {
		random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		if diff := cmp.Diff(want, diagnosed(t, objects...)); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestCommandsSurviveAShell(t *testing.T) {
	words := func(command string) []string {
		out, err := exec.Command("sh", "-c", `printf '%s\n' `+command).Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(strings.TrimSpace(string(out)), "\n")
	}
	if got := words(diagnosed(t, Release("app", "", "suspend: true", "")).Causes[0].Actions[0].Command); !slices.Contains(got, `{"spec":{"suspend":false}}`) {
		t.Errorf("got %q", got)
	}
	odd := strings.Replace(crashes("exitCode: 1"), "name: app", `name: "it's $(echo x)"`, 1)
	if got := words(diagnosed(t, installing, deployment, pod(onNode, odd)).Causes[0].Actions[1].Command); !slices.Contains(got, "it's $(echo x)") {
		t.Errorf("got %q", got)
	}
}
