package diagnose

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// Probes fail while any container starts. They are a fault only after the delay that they declare and a grace
// period.

func probeFailed(x *explainer, it *item) *fault {
	pod := it.pod()
	if podReady(pod) || finished(pod) {
		return nil
	}
	for _, c := range containersOf(pod) {
		if c.State.Running == nil || c.Ready || c.init && !c.sidecar() {
			continue
		}
		started := latest(c.State.Running.StartedAt.Time, it.since)
		if x.now.Before(started.Add(declaredStartTime(c))) || x.stillStarting(it, started.Add(declaredStartTime(c))) {
			return nil
		}
		if f := failingProbe(x, it, c); !f.inferred || !x.notYetStuck(started) {
			return f
		}
		return nil
	}
	return nil
}

// declaredStartTime is how long a container's probes say that it may take to start.
func declaredStartTime(c container) time.Duration {
	var seconds int64
	if probe := c.spec.ReadinessProbe; probe != nil {
		seconds = int64(probe.InitialDelaySeconds)
	}
	if probe := c.spec.StartupProbe; probe != nil && (c.Started == nil || !*c.Started) {
		seconds = max(seconds, int64(probe.InitialDelaySeconds)+int64(cmp.Or(probe.PeriodSeconds, 10))*int64(cmp.Or(probe.FailureThreshold, 3)))
	}
	const year = 365 * 24 * 3600
	return time.Duration(min(seconds, year)) * time.Second
}

func failingProbe(x *explainer, it *item, c container) *fault {
	f := &fault{code: reason.ReadinessProbeFailed, rank: rankProbe, container: c.log(it, false), edit: true,
		fix:      "Read its log to see what it waits for, and check the probe's port and path.",
		evidence: []string{fmt.Sprintf("%s, container %s: running, not ready", it, c.Name)}}
	e := x.activeEvent(it, func(e *event) bool { return e.reason == "Unhealthy" && c.concerns(e) })
	if e == nil {
		f.inferred, f.headline = true, c.title(it)+" runs, and its readiness probe"+probeTarget(c.spec.ReadinessProbe)+" does not pass."
		return f
	}
	if strings.HasPrefix(e.message, "Startup") {
		f.code = reason.StartupProbeFailed
	}
	f.headline = c.title(it) + " runs, and is not ready" + because(e.message)
	return f.with(e.evidence(it))
}

func probeTarget(probe *corev1.Probe) string {
	switch {
	case probe == nil:
	case probe.HTTPGet != nil:
		return fmt.Sprintf(" (GET %s on port %s)", cmp.Or(probe.HTTPGet.Path, "/"), probe.HTTPGet.Port.String())
	case probe.TCPSocket != nil:
		return " (port " + probe.TCPSocket.Port.String() + ")"
	}
	return ""
}
