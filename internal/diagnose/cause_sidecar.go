package diagnose

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A Job's pod finishes only when all its containers exit, and a sidecar such as a proxy never exits.

func jobHeldBySidecar(x *explainer, it *item) *fault {
	pod := it.pod()
	if !ownedByJob(pod) || pod.Status.Phase != corev1.PodRunning {
		return nil
	}
	var done, running []string
	var ended time.Time
	for _, c := range containersOf(pod) {
		switch exit := c.State.Terminated; {
		case c.init:
		case exit != nil && exit.ExitCode == 0:
			done, ended = append(done, c.Name), latest(ended, exit.FinishedAt.Time)
		case c.State.Running != nil && (injected(it, c) || containsAny(c.Name, "proxy", "sidecar", "envoy", "agent", "exporter", "daprd", "fluent")):
			running = append(running, c.Name)
		default:
			return nil
		}
	}
	if len(done) == 0 || len(running) == 0 || x.stillStarting(it, ended) {
		return nil
	}
	f := &fault{code: reason.JobHeldBySidecar, rank: rankOperator, edit: true, since: ended,
		headline: fmt.Sprintf("%s has done its work, and container %s keeps it from ending.", it.title(), text.List(running, 3)),
		fix:      "Turn off the sidecar for this Job, or run it as an init container with restartPolicy: Always.",
		evidence: []string{fmt.Sprintf("%s: completed: %s; running: %s", it, text.List(done, 3), text.List(running, 3))}}
	if it.parent.parent != nil && it.parent.parent.kind == cronJobKind {
		f.rank = rankCronJob
	}
	return f
}

// injected says whether a container was added to a Job's pod on admission.
func injected(pod *item, c container) bool {
	written := pod.parent.asWorkload().Spec.Template.Spec.Containers
	return len(written) > 0 && !slices.ContainsFunc(written, func(spec corev1.Container) bool { return spec.Name == c.Name })
}
