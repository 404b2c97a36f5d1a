package kubelet

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func summary(status corev1.PodStatus) string {
	words := []string{string(status.Phase)}
	for _, container := range append(status.InitContainerStatuses, status.ContainerStatuses...) {
		switch state := container.State; {
		case state.Waiting != nil && container.LastTerminationState.Terminated != nil:
			last := container.LastTerminationState.Terminated
			words = append(words, fmt.Sprintf("%s(%s %d)", state.Waiting.Reason, last.Reason, last.ExitCode))
		case state.Waiting != nil:
			words = append(words, state.Waiting.Reason)
		case state.Terminated != nil:
			words = append(words, state.Terminated.Reason)
		default:
			words = append(words, fmt.Sprint("ready=", container.Ready))
		}
	}
	return strings.Join(words, " ")
}

func TestPodStatus(t *testing.T) {
	for _, test := range []struct {
		name   string
		job    bool
		fault  Fault
		absent missing
		want   string
	}{
		{name: "healthy", want: "Running Completed ready=true"},
		{name: "pull", fault: Fault{Pull: "denied"}, want: "Pending Completed ImagePullBackOff"},
		{name: "crash", fault: Fault{ExitCode: 2}, want: "Running Completed CrashLoopBackOff(Error 2)"},
		{name: "out of memory", fault: Fault{OOM: true}, want: "Running Completed CrashLoopBackOff(OOMKilled 137)"},
		{name: "init crash", fault: Fault{Container: "init", ExitCode: 1}, want: "Pending CrashLoopBackOff(Error 1) PodInitializing"},
		{name: "readiness", fault: Fault{Readiness: "503"}, want: "Running Completed ready=false"},
		{name: "missing volume", absent: missing{mount: "gone"}, want: "Pending PodInitializing PodInitializing"},
		{name: "missing variable", absent: missing{env: map[string]string{"main": "gone"}}, want: "Pending Completed CreateContainerConfigError"},
		{name: "job", job: true, want: "Succeeded Completed Completed"},
		{name: "long job", job: true, fault: Fault{KeepRunning: true}, want: "Running Completed ready=true"},
		{name: "failed job", job: true, fault: Fault{ExitCode: 1}, want: "Failed Completed Error"},
	} {
		t.Run(test.name, func(t *testing.T) {
			pod := &corev1.Pod{Spec: corev1.PodSpec{InitContainers: []corev1.Container{{Name: "init"}}, Containers: []corev1.Container{{Name: "main"}}}}
			if test.job {
				pod.OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Controller: ptr.To(true)}}
				pod.Spec.RestartPolicy = corev1.RestartPolicyNever
			}
			pod.Status, _ = simulate(pod, faults{test.fault}, test.absent)
			if got := summary(pod.Status); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if again, _ := simulate(pod, faults{test.fault}, test.absent); !equality.Semantic.DeepEqual(again, pod.Status) {
				t.Errorf("a settled pod changed to %q", summary(again))
			}
			if healed, _ := simulate(pod, nil, missing{}); !test.job && summary(healed) != "Running Completed ready=true" {
				t.Errorf("once healed: %q", summary(healed))
			}
		})
	}
}

func TestAnEvictedPodLooksAsUnderARealKubelet(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}
	pod.Status, _ = simulate(pod, nil, missing{})
	status, _ := simulate(pod, faults{{Evict: "too much"}}, missing{})
	got := summary(status) + " " + status.Reason
	for _, condition := range status.Conditions {
		got += fmt.Sprintf(" %s=%s(%s)", condition.Type, condition.Status, condition.Reason)
	}
	if want := "Failed Error Evicted PodReadyToStartContainers=False() Initialized=True() ContainersReady=False(PodFailed) Ready=False(PodFailed)"; got != want {
		t.Errorf("got %s", got)
	}
}
