package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A failing exit is InitContainerFailed in an init container and ContainerCrashing elsewhere. A
// container in a crash loop runs for a moment between exits, and is still crashing then.

const (
	// crashLoopWindow is how long an exit counts as recent. It exceeds the kubelet's longest back-off of five minutes.
	crashLoopWindow = 10 * time.Minute
	// A crashing container has recovered once it runs recoveryMargin longer than its last run, or for recoveredAfter.
	recoveryMargin       = 5 * time.Second
	recoveredAfter       = time.Minute
	limitRangeAnnotation = "kubernetes.io/limit-ranger"
	// probePeriod is the default time between two probes.
	probePeriod = 10 * time.Second
)

const (
	exitFix      = "Read its log to see why it exits."
	postStartFix = "Correct or remove the container's PostStart hook, under lifecycle."
	probeFix     = "Give the container more time to answer, as a startupProbe does, or more CPU, or correct the probe's port and path."
)

var exitMeanings = map[int32]string{
	126: "its command cannot be run", 127: "its command was not found", 132: "an instruction that the CPU lacks",
	134: "aborted", 137: "killed", 139: "a segmentation fault", 143: "told to stop",
}

// failedRun returns the exit to judge, or nil when the container is not failing.
func failedRun(x *explainer, it *item, c container) *corev1.ContainerStateTerminated {
	last, pod := c.LastTerminationState.Terminated, it.pod()
	switch {
	case interrupted(c.State.Terminated) && !finished(pod) && x.withinGrace(c.State.Terminated.FinishedAt.Time):
	case c.State.Waiting != nil && interrupted(last) && x.withinGrace(last.FinishedAt.Time):
	case c.State.Terminated != nil:
		restarts := c.RestartCount > 0 && !finished(pod) && (!c.init || c.sidecar()) && !ownedByJob(pod) &&
			cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways
		stoppedWithPod := c.sidecar() && finished(pod)
		if (c.State.Terminated.ExitCode != 0 || restarts) && !stoppedWithPod {
			return c.State.Terminated
		}
	case c.waiting().Reason == "CrashLoopBackOff":
		return cmp.Or(last, &corev1.ContainerStateTerminated{ExitCode: -1})
	case last == nil || c.State.Running == nil || interrupted(last):
	case c.Ready:
		if c.RestartCount >= 3 && !recovered(x, it, c, last) {
			return last
		}
	case c.RestartCount >= 2 && !ranLong(last) || last.Reason == "OOMKilled" || killingProbe(x, it, c) != nil:
		if ended := latest(last.FinishedAt.Time); ended.IsZero() || x.now.Sub(ended) < crashLoopWindow {
			return last
		}
	}
	return nil
}

// recovered says whether a running container has left its crash loop. A liveness probe takes minutes to end
// each run, so one that fails again means that it has not.
func recovered(x *explainer, it *item, c container, last *corev1.ContainerStateTerminated) bool {
	started := latest(c.State.Running.StartedAt.Time, last.FinishedAt.Time)
	failsAgain := it.lastEvent(func(e *event) bool {
		return c.concerns(e) && strings.HasPrefix(e.message, "Liveness probe failed") && e.last.After(started) && x.now.Sub(e.last) < recoveredAfter
	})
	if failsAgain != nil && x.now.Sub(started) < crashLoopWindow && !ranLong(last) && killingProbe(x, it, c) != nil {
		return false
	}
	lasted := min(last.FinishedAt.Sub(cmp.Or(last.StartedAt, last.FinishedAt).Time), recoveredAfter)
	return x.now.Sub(started) >= min(lasted+recoveryMargin, recoveredAfter, x.grace)
}

// interrupted says whether a run ended because its node or runtime restarted.
func interrupted(run *corev1.ContainerStateTerminated) bool {
	return run != nil && (run.Reason == "Unknown" || run.Reason == "ContainerStatusUnknown")
}

// ranLong says whether a run lasted so long that the kubelet does not count its end as part of a loop.
func ranLong(run *corev1.ContainerStateTerminated) bool {
	return run.StartedAt.Unix() > 0 && run.FinishedAt.Sub(run.StartedAt.Time) > crashLoopWindow
}

func containerCrashed(x *explainer, it *item, c container) *fault {
	run := failedRun(x, it, c)
	if run == nil {
		return nil
	}
	f := exitFault(x, it, c, run)
	if f.rank == rankConnection && startsWithOthers(x, it) {
		return nil
	}
	f.container, f.edit = c.log(it, c.State.Terminated == nil), true
	evidence := fmt.Sprintf("%s, container %s: %s, exit code %d, restart count %d", it, c.Name, cmp.Or(run.Reason, "terminated"), run.ExitCode, c.RestartCount)
	if run.ExitCode < 0 {
		evidence = c.waitingEvidence(it)
	}
	f.evidence = append([]string{evidence}, f.evidence...)
	if run.Message != "" {
		f.evidence = append(f.evidence, "Termination message: "+quoteInFull(run.Message))
	}
	if c.Ready {
		f.inferred, f.since = true, run.FinishedAt.Time
	}
	if c.init && f.code.Reason() == reason.ContainerCrashing {
		if f.code = reason.InitExitedWithError; run.Reason == "OOMKilled" {
			f.code = reason.InitOOMKilled
		} else {
			f.rank = max(f.rank, rankInit)
		}
	}
	return f
}

// startsWithOthers says whether a new pod may only be waiting for another new part of its application.
func startsWithOthers(x *explainer, pod *item) bool {
	return x.stillStarting(pod, pod.Created()) && !finished(pod.pod()) && slices.ContainsFunc(x.root.pods(), func(other *item) bool {
		return other.workload() != pod.workload() && x.withinGrace(other.Created())
	})
}

func exitFault(x *explainer, it *item, c container, run *corev1.ContainerStateTerminated) *fault {
	if run.Reason == "OOMKilled" {
		return outOfMemory(it, c)
	}
	if f := memoryTooLow(c.title(it), run.Message, c.spec.Resources.Limits); f != nil {
		return f
	}
	// A PostStart hook also fails when the container crashes, so blame it only if the container was
	// stopped from outside.
	if e := it.lastEvent(func(e *event) bool { return e.reason == "FailedPostStartHook" && c.concerns(e) }); e != nil && stoppedFromOutside(run) && !ranLong(run) {
		return &fault{code: reason.PostStartFailed, rank: rankCrash, evidence: []string{e.evidence(it)}, fix: postStartFix,
			headline: c.title(it) + " is stopped after each start" + because(e.message)}
	}
	if e := killingProbe(x, it, c); e != nil && !containsAny(run.Message, "no space left") {
		probe := it.lastEvent(func(e *event) bool {
			return c.concerns(e) && e.reason == "Unhealthy" && !strings.HasPrefix(e.message, "Readiness")
		})
		e = cmp.Or(probe, e)
		return &fault{code: reason.ProbeKilled, rank: rankCrash, evidence: []string{e.evidence(it)},
			headline: c.title(it) + " is restarted because a probe fails" + because(e.message),
			fix:      probeFix}
	}
	exit := fmt.Sprintf("exits with code %d", run.ExitCode)
	if meaning := exitMeanings[run.ExitCode]; meaning != "" {
		exit += " (" + meaning + ")"
	}
	f := &fault{code: reason.ExitedWithError, rank: rankCrash, fix: processFix(x, it, run.Message, exitAdvice, exitFix)}
	switch {
	case containsAny(run.Message, "no space left", "disk full", "disk is full", "disk quota exceeded", "not enough disk space", "low-disk space"):
		f.code, f.rank, f.fix = reason.DiskFull, rankKilled, "Raise the volume's size, or delete data from it."
		exit += ", as its disk is full"
		if claims := claimsOf(it); len(claims) > 0 {
			f.details = []string{"It mounts claim " + strings.Join(claims, ", ") + "."}
		}
	case run.Reason == "StartError" || run.Reason == "ContainerCannotRun":
		f.code, exit, f.fix = reason.StartFailed, "cannot be started", processFix(x, it, run.Message, startAdvice, startFix)
	case run.ExitCode == 0:
		f.code, exit, f.fix = reason.ExitedEarly, "exits with code 0 where it should keep running", "Give it a command that stays in the foreground."
	case run.ExitCode < 0:
		exit = "keeps exiting"
	case containsAny(run.Message, "connection refused", "no such host", "could not connect", "can't connect", "econnrefused", "could not translate host", "waiting for"):
		f.rank, f.fix = rankConnection, "Check that what it connects to is running, under that name."
	}
	f.headline = c.title(it) + " " + exit + because(run.Message)
	return f
}

// stoppedFromOutside reports whether a signal may have ended a run. Exit code 2 is included because Go
// programs can exit with it on a signal.
func stoppedFromOutside(run *corev1.ContainerStateTerminated) bool {
	return slices.Contains([]int32{0, 2, 137, 143}, run.ExitCode) && run.Message == ""
}

// killingProbe returns the event that shows a liveness or startup probe ending a container.
func killingProbe(x *explainer, it *item, c container) *event {
	run := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated, &corev1.ContainerStateTerminated{})
	killed := x.activeEvent(it, func(e *event) bool {
		return c.concerns(e) && e.reason == "Killing" && containsAny(e.message, "failed liveness probe", "failed startup probe")
	})
	// A probe also fails when the container crashes, so blame it only if the container was stopped from outside.
	if killed == nil && stoppedFromOutside(run) {
		return x.activeEvent(it, func(e *event) bool {
			return c.concerns(e) && e.reason == "Unhealthy" && containsAny(e.message, "liveness probe", "startup probe")
		})
	}
	// Events are throttled, so one about an earlier run still counts, unless the last run failed too soon for a probe.
	if killed != nil && killed.last.Before(run.StartedAt.Time) && !stoppedFromOutside(run) && run.FinishedAt.Sub(run.StartedAt.Time) < probePeriod {
		return nil
	}
	return killed
}

func outOfMemory(it *item, c container) *fault {
	f := &fault{code: reason.OOMKilled, rank: rankKilled, fix: "Raise the application's memory."}
	limit, limited := c.spec.Resources.Limits[corev1.ResourceMemory]
	if pod := it.pod().Spec.Resources; !limited && pod != nil {
		limit, limited = pod.Limits[corev1.ResourceMemory]
	}
	if !limited {
		f.headline = c.title(it) + " was OOMKilled: it has no memory limit, and its node ran out of memory."
		f.fix = "Give the container a memory request as large as its use."
		return f
	}
	f.headline = fmt.Sprintf("%s was OOMKilled at its memory limit of %s.", c.title(it), limit.String())
	if note := it.Meta.Annotations[limitRangeAnnotation]; limitWasDefaulted(note, c) || note == "" && templateLacksLimit(it, c) {
		f.code, f.fix = reason.OOMKilledByDefault, "Give the container a memory limit of its own, above "+limit.String()+"."
		f.headline = strings.TrimSuffix(f.headline, ".") + ", a default that it got from the namespace's LimitRange."
		if note != "" {
			f.evidence = []string{fmt.Sprintf("%s, annotation %s: %s", it, limitRangeAnnotation, quoteInFull(note))}
		}
	}
	return f
}

// limitWasDefaulted reads "LimitRanger plugin set: cpu request for container a; cpu, memory limit for container a".
func limitWasDefaulted(note string, c container) bool {
	for clause := range strings.SplitSeq(note, ";") {
		resources, name, ok := strings.Cut(clause, " limit for ")
		if ok && strings.Contains(resources, "memory") && strings.HasSuffix(strings.TrimSpace(name), "container "+c.Name) {
			return true
		}
	}
	return false
}

// templateLacksLimit says whether the limit was added on admission, for a pod without annotations.
func templateLacksLimit(it *item, c container) bool {
	if len(it.Meta.Annotations) > 0 || !it.parent.isWorkload() {
		return false
	}
	template := it.parent.asWorkload().Spec.Template.Spec
	return slices.ContainsFunc(slices.Concat(template.InitContainers, template.Containers), func(spec corev1.Container) bool {
		return spec.Name == c.Name && spec.Resources.Limits.Memory().IsZero()
	})
}
