package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A timeout is the cause only when no object explains it, and then it names what Flux waits for.

func helmTimedOut(x *explainer, it *item) *fault {
	if it.ready == nil || isTrue(it.ready) {
		return nil
	}
	a, failed := attemptOf(it), lastHelmFailure(x, it)
	f := &fault{fix: "Look at what it waits for; if that is merely slow, raise the release's timeout.", command: describe(it)}
	pending, first := unreadyObjects(it, failed)
	if first != nil {
		f.command = describe(first)
	}
	switch {
	case failed != nil && timedOut(failed.message):
		if removed := removedFault(x, it); removed != nil {
			return removed.with(failed.evidence)
		}
		f.code, f.rank = reason.HelmTimedOut, rankTimedOut
		message := helmPreamble.ReplaceAllString(failed.message, "")
		f.headline = fmt.Sprintf("Helm timed out, trying to %s %s%s", failed.action, it.Meta.Name, because(message))
		if len(pending) > 0 {
			f.headline = fmt.Sprintf("Helm timed out waiting for %s.", text.List(pending, 4))
			f.details = []string{"Helm said" + because(message)}
		}
		explainSilence(f, it, first)
		f.with(failed.evidence).withLogs(helmLogs(it))
	case it.ready.Reason == ReasonProgressing && x.now.Sub(readyChanged(it)) > a.timeout+x.grace/2 && !readyChanged(it).IsZero() && !makesProgress(x, it):
		f.code, f.rank, f.inferred = reason.HelmOverdue, rankOverdue, true
		if len(pending) == 0 {
			f.headline = fmt.Sprintf("%s has been in progress for longer than its timeout of %s, though nothing of it is waiting.", it.title(), a.timeout)
			f.fix, f.referred = "Ask an administrator whether helm-controller runs.", true
		} else {
			f.headline = fmt.Sprintf("%s has waited for %s for longer than its timeout of %s.", it.title(), text.List(pending, 4), a.timeout)
		}
		f.with(readyEvidence(it))
	default:
		return nil
	}
	for _, pod := range it.pods() {
		if e := activePull(x, pod); e != nil && pod.notReady() {
			f.details = append(f.details, pod.title()+" is still at its image"+because(e.message))
			break
		}
	}
	return f
}

// explainSilence adds what is known when Helm timed out and no object reports an error. first is the
// first object that is not ready, or nil.
func explainSilence(f *fault, release, first *item) {
	switch {
	case remediated(release):
		f.details = append(f.details, "The cause is unknown: Flux has undone the attempt, and no event of its pods is left.")
		f.fix = "Have Flux try again, and diagnose it while the attempt runs."
	case first == nil && slices.ContainsFunc(release.children, func(child *item) bool { return child.isWorkload() }):
		f.details = append(f.details, "Its workloads are ready now.")
	case first != nil && first.kind == deploymentKind && first.asWorkload().Spec.Paused:
		f.fix, f.command = "Resume "+first.title()+", which is paused.", kubectl(first, "rollout", "resume", "deployment/"+first.Meta.Name)
	default:
		f.details = append(f.details, "The cause is unknown: nothing below the release reports an error.")
	}
	if first == nil || first.kind != jobKind {
		return
	}
	for _, pod := range first.pods() {
		if at := slices.IndexFunc(containersOf(pod.pod()), func(c container) bool { return !c.init && c.State.Running != nil }); at >= 0 {
			f.container = containersOf(pod.pod())[at].log(pod, false)
			f.fix = "Read the log of pod " + pod.Meta.Name + ", which still runs, to see what it waits for."
		}
	}
}

// unreadyObjects lists the release's own objects that are not ready, and returns the first of them.
func unreadyObjects(it *item, failed *helmFailure) (names []string, first *item) {
	var known []string
	for _, child := range it.children {
		known = append(known, child.String())
		unfinished := child.kind == jobKind && !child.jobComplete()
		if child.external || child.superseded || !child.notReady() && !unfinished || child.kind == cluster.ServiceKind && child.summary != noAddress {
			continue
		}
		detail := child.summary
		if isCustom(child.kind) && readOperator(child).state >= operatorWaiting {
			detail = text.Truncate(quote(readOperator(child).text()), 200)
		} else if child.isWorkload() && len(child.pods()) == 0 && child.asWorkload().Status.Replicas == 0 {
			detail = "no pods"
		}
		if names = append(names, fmt.Sprintf("%s (%s)", child.title(), detail)); first == nil {
			first = child
		}
	}
	if failed != nil {
		for _, name := range awaited(failed.message) {
			if !slices.Contains(known, name) {
				names = append(names, strings.Replace(name, "/", " ", 1))
			}
		}
	}
	return names, first
}
