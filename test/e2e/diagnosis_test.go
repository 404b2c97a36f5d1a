//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

// whenSeen returns a function that waits for the time at which a watch first showed a match.
func whenSeen[T client.Object](p *patient, list client.ObjectList, matches func(T) bool) func() time.Time {
	watch, err := sb.Client.Watch(sb.Context(), list, client.InNamespace(p.tenant.Namespace), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	sandbox.Must(p.T, err)
	p.Cleanup(watch.Stop)
	seen := make(chan time.Time, 1)
	go func() {
		defer close(seen)
		for change := range watch.ResultChan() {
			if object, ok := change.Object.(T); ok && matches(object) {
				seen <- time.Now()
				return
			}
		}
	}()
	return func() time.Time { return <-seen }
}

func TestAnUnschedulablePodReachesTheReadyCondition(t *testing.T) {
	t.Parallel()
	p := newPatient(t, "Patient")
	node := p.ownNode("cpu=1,memory=2Gi")
	unschedulable := whenSeen(p, &corev1.PodList{}, func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
	})
	reported := whenSeen(p, &helmv2.HelmReleaseList{}, func(release *helmv2.HelmRelease) bool {
		return strings.Contains(fmt.Sprint(release.Status.Conditions), "SchedulingFailed")
	})
	p.order("{memory: 3Gi, node: " + node + "}")

	ready := p.awaitCondition("SchedulingFailed", "needs 3Gi of memory, and the most that one could give is 2Gi.", "Ask for less memory, or ask an administrator",
		"Attempt 1 to install times out at ", "(after 10m0s); Flux retries every 30s, for ever.")
	// The API server may end a watch, which costs only the figure.
	if from, to := unschedulable(), reported(); !from.IsZero() && !to.IsZero() {
		t.Logf("from unschedulable to the condition: %v", to.Sub(from).Round(time.Millisecond))
	}
	stored, _ := json.Marshal(p.awaitDiagnosis("SchedulingFailed"))
	if ready.Status != "Unknown" || strings.Contains(ready.Message+string(stored), node) {
		t.Errorf("the status changed, or a tenant is told the node's name: %+v\n%s", ready, stored)
	}

	snapshot := filepath.Join(t.TempDir(), "snapshot.json")
	saved := sb.Run(plugin, "", "snapshot")
	sandbox.Must(t, errors.Join(saved.Err(), os.WriteFile(snapshot, []byte(saved.Stdout), 0o600)))
	for who, out := range map[string]sandbox.Output{
		"the tenant":       p.tenant.Run(plugin, "", "diagnose", "patients", "app"),
		"an administrator": sb.Run(plugin, "", "diagnose", p.target(), "-n", p.tenant.Namespace),
		"a snapshot":       sb.Run(plugin, "", "diagnose", p.target(), "-n", p.tenant.Namespace, "--cluster", snapshot),
	} {
		err := sandbox.SaysAll(out.Stdout, "└─ HelmRelease/patient-app", "Deployment/web", "← SchedulingFailed", "could give is 2Gi",
			"Progressing: Running 'install' action", "kubectl edit patients.apps.cozystack.io/app -n "+p.tenant.Namespace)
		if err != nil || out.Code != 1 || strings.Contains(out.Stdout, "Could not read") != (who == "the tenant") {
			t.Errorf("%s: exit %d, %v\n%s", who, out.Code, err, out)
		}
	}
	sandbox.Must(t, sandbox.SaysAll(p.tenant.Kubectl("", "get", "diagnoses").Stdout, "STATE", "Patient", "Unavailable", "SchedulingFailed"))
	sandbox.Must(t, sandbox.SaysAll(p.tenant.Run(plugin, "", "diagnose").Stdout, "Patient/app", "SchedulingFailed: Pod web-", "Ask for less memory"))

	sandbox.Must(t, sb.UpdateNode(node, func(node *corev1.Node) { node.Status.Allocatable["memory"] = sandbox.Resources("memory=4Gi")["memory"] }))
	p.awaitRecovery()
	sandbox.Must(t, p.tenant.Run(plugin, "", "diagnose", p.target()).Err())

	sandbox.Must(t, p.tenant.Kubectl("", "delete", "patient", "app").Err())
	p.awaitNoDiagnosis()
}

func (p *patient) awaitNoDiagnosis() {
	p.Helper()
	sandbox.Eventually(p.T, func() error {
		if _, err := sb.Get(v1alpha1.GroupVersion.String(), "Diagnosis", p.tenant.Namespace, p.release()); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the Diagnosis is still there"), err)
		}
		return nil
	})
}

func TestDiagnoseShowsALogAndWatchesTheRecovery(t *testing.T) {
	t.Parallel()
	p := newPatient(t, "Patient")
	heal := injected(kubelet.Fault{ExitCode: 2, Logs: "starting\npanic: no such model\n"})(p)
	p.awaitDiagnosis("ContainerCrashing")
	p.paste(p.administratorsActions()[1].Command)

	watch := sb.Command(plugin, "diagnose", p.target(), "-n", p.tenant.Namespace, "--watch")
	stdout, err := watch.StdoutPipe()
	sandbox.Must(t, errors.Join(err, watch.Start()))
	defer time.AfterFunc(sandbox.Patience, func() { _ = watch.Process.Kill() }).Stop()
	lines := bufio.NewScanner(stdout)
	await := func(line string) {
		for lines.Scan() {
			if lines.Text() == line {
				return
			}
		}
		t.Fatalf("the watch ended without %q", line)
	}
	await("  panic: no such model")
	heal()
	await("Patient/app in " + p.tenant.Namespace + ": Ready")
	sandbox.Must(t, errors.Join(watch.Process.Signal(os.Interrupt), watch.Wait()))
}

func TestNothingIsWrittenWhileNothingChanges(t *testing.T) {
	t.Parallel()
	p := newPatient(t, "Patient")
	injected(kubelet.Fault{Pull: "not found"})(p)
	p.awaitCondition("ImagePullFailed")
	writes := func() (count int) {
		events, err := sb.AuditEvents()
		sandbox.Must(t, err)
		for _, e := range events {
			if e.ObjectRef.Namespace == p.tenant.Namespace && strings.Contains(e.User.Username, sandbox.HeadroomNamespace) {
				count++
			}
		}
		return count
	}
	// Each new label makes the controller look again, and changes nothing that it reports.
	quiet := 0
	for round := 0; quiet < 3; round++ {
		before := writes()
		sandbox.Must(t, sb.Kubectl("", "label", "--overwrite", "pods", "--all", "-n", p.tenant.Namespace, fmt.Sprint("round=", round)).Err())
		time.Sleep(2500 * time.Millisecond)
		if quiet++; writes() != before {
			quiet = 0
		}
		if before == 0 || round > 8 {
			t.Fatalf("after %d rounds, Headroom has written %d times", round, writes())
		}
	}
}

func TestAMissIsCountedAndFluxsTextComesBack(t *testing.T) {
	p := newPatient(t, "Patient")
	reinstall(t, "controller.stuckAfter=2s")
	defer sb.Provisioner.Fail(p.tenant.Namespace, "the pool is full")()
	sandbox.Must(t, p.tenant.AwaitAnswer(sandbox.Order(p.kind, "app", "{claim: true}"), v1alpha1.VerdictAllow))
	p.order("{claim: true}")
	p.awaitCondition("StorageNotAvailable")
	for _, metric := range []string{"headroom_missed_total", "headroom_applications_stuck", "headroom_applications"} {
		sandbox.Eventually(t, func() error {
			if count, err := headroom.Replicas[0].Metric(metric, `reason="StorageNotAvailable"`); err != nil || count < 1 {
				return errors.Join(fmt.Errorf("%s is %v", metric, count), err)
			}
			return nil
		})
	}

	reinstall(t, "controller.rewriteReady=false")
	if ready := p.awaitCondition("Progressing"); ready.Message != "Running 'install' action with timeout of 10m0s" {
		t.Errorf("got %q", ready.Message)
	}
	p.awaitDiagnosis("StorageNotAvailable")

	reinstall(t, "controller.enabled=false")
	p.awaitNoDiagnosis()
	if out := p.tenant.Run(plugin, "", "diagnose", p.target()); out.Code == 2 || !strings.Contains(out.Stdout, "found no stored Diagnosis") {
		t.Errorf("without the controller, a tenant gets exit %d:\n%s", out.Code, out)
	}
}
