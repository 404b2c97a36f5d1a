package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A rollback, an uninstall or a controller may delete the object that failed. Its events still name the fault.

var pulledImage = regexp.MustCompile(`(?i)(?:failed to pull image|back-off pulling image|default image tag|container image) "([^"]+)"(?:: )?(.*)`)

// removedFault returns the best fault of the objects that a release's failed attempt made and that are gone.
func removedFault(x *explainer, release *item) *fault {
	ended := readyChanged(release)
	if failed := failedCondition(release.release()); failed != nil {
		ended = earliest(ended, failed.LastTransitionTime.Time)
	}
	began := ended.Add(-attemptOf(release).timeout - time.Minute)
	var best *fault
	for _, it := range release.removed {
		if f := faultInEvents(x, it, began); f != nil && (best == nil || f.rank < best.rank) {
			best = f
		}
	}
	if best == nil {
		return nil
	}
	best.rank, best.command, best.edit, best.missingSecret = rankRemoved, nil, true, ""
	if remediated(release) {
		best.details = append(best.details, "Flux has since undone the attempt, so this rests on events.")
	} else {
		best.details = append(best.details, "That run is over, so this rests on its events.")
	}
	return best
}

// podsKeepFailing reports the pods that the kubelet ends and that a StatefulSet or DaemonSet replaces at once.
func podsKeepFailing(x *explainer, it *item) *fault {
	var newest *fault
	var last time.Time
	count := 0
	for _, pod := range it.removed {
		for _, e := range pod.events {
			if f := kubeletFault(x, pod, e.reason, e.message); f != nil && e.warning && x.recent(e.last) {
				if count++; !e.last.Before(last) {
					newest, last = f.with(e.evidence(pod)), e.last
				}
			}
		}
	}
	// Report only repeated, recent failures, since a newer template may have fixed them. A failed pod
	// that still exists is reported on its own.
	if count < 2 || !x.withinGrace(last) || slices.ContainsFunc(it.pods(), func(pod *item) bool { return finished(pod.pod()) }) {
		return nil
	}
	newest.command, newest.edit = nil, true
	return newest
}

// faultInEvents returns the best-ranked fault in an object's events since a time, skipping any that a
// later event ended.
func faultInEvents(x *explainer, it *item, since time.Time) *fault {
	var best *fault
	for i, e := range it.events {
		if e.last.Before(since) {
			continue
		}
		f, ending := eventFault(x, it, &e)
		over := slices.ContainsFunc(it.events[i+1:], func(later event) bool {
			return slices.Contains(ending, later.reason) && later.uid == e.uid && (e.fieldPath == "" || later.fieldPath == e.fieldPath)
		})
		// Between faults of equal rank, prefer the longer message, which usually includes the underlying error.
		if f != nil && !over && (best == nil || f.rank < best.rank || f.rank == best.rank && len(f.headline) > len(best.headline)) {
			best = f.with(e.evidence(it))
		}
	}
	return best
}

// eventFault returns the fault that one event reports, or nil, and the reasons of the events that would end it.
func eventFault(x *explainer, it *item, e *event) (f *fault, ending []string) {
	said := func(code reason.Code, at rank, what, fix string) *fault {
		return &fault{code: code, rank: at, headline: it.title() + what + because(e.message), fix: fix}
	}
	switch pull := pulledImage.FindStringSubmatch(e.message); {
	case e.reason == "FailedCreate":
		prefix := it.title() + " could not create its pods"
		return cmp.Or(refusal(prefix, it.title(), e.message), otherRefusal(prefix, e.message, it)), []string{"SuccessfulCreate"}
	case e.reason == "ProvisioningFailed":
		return said(reason.ProvisioningFailed, rankStorage, " got no volume", provisioningFix(e.message)), []string{"ProvisioningSucceeded"}
	case it.kind != cluster.PodKind:
		return nil, nil
	case pull != nil && e.reason != "Pulled":
		return pullFault(it.title(), pull[1], e.reason, pull[2]), []string{"Pulled"}
	case e.reason == "FailedScheduling":
		if code := volumeComplaint(e.message); code != (reason.Code{}) {
			return said(code, rankScheduling, " could not get its volumes", "Check its claims' names, sizes and storage class."), append([]string{"Scheduled"}, setupDone...)
		}
		return said(reason.PodUnschedulable, rankScheduling, " could not be scheduled", schedulerFix(e.message)), append([]string{"Scheduled"}, setupDone...)
	case e.reason == "FailedMount":
		return cmp.Or(configFault(it.title(), e.message), mountFault(it, e)), volumesDone
	case e.reason == "FailedAttachVolume":
		return attachFault(it, e), volumesDone
	case e.reason == "FailedCreatePodSandBox":
		return sandboxFault(x, it, e), setupDone
	case e.reason == "Failed" && !containsAny(e.message, "imagepull", "errimage", "invalidimagename"):
		return cmp.Or(configFault(it.title(), e.message), said(reason.StartFailed, rankKilled, " could not be started", processFix(x, it, e.message, startAdvice, startFix))), []string{"Started"}
	case e.reason == "FailedPostStartHook":
		return said(reason.PostStartFailed, rankKilled, " was stopped after each start", postStartFix), nil
	case e.reason == "Killing" && containsAny(e.message, "failed liveness probe", "failed startup probe"):
		return said(reason.ProbeKilled, rankKilled, " was restarted because a probe failed", probeFix), nil
	case e.reason == "BackOff" && strings.Contains(e.fieldPath, "initContainers"):
		return said(reason.InitExitedWithError, rankInit, " had an init container that kept exiting", "Read its log during the next attempt."), nil
	case e.reason == "BackOff":
		return said(reason.ExitedWithError, rankCrash, " kept exiting", "Read its log during the next attempt."), nil
	case e.reason == "Unhealthy":
		return said(reason.ReadinessProbeFailed, rankProbe, " ran, and was not ready", "Check the probe's port and path, and read the log during the next attempt."), nil
	}
	return kubeletFault(x, it, e.reason, e.message), nil
}
