package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A workload with too few pods has a fault even after the event that said why has expired.

func podsMissing(x *explainer, it *item) *fault {
	own := it.kind != replicaSetKind || it.parent.kind != deploymentKind
	reported := max(it.asWorkload().Status.Replicas, it.asWorkload().Status.CurrentNumberScheduled, it.asWorkload().Status.Active)
	// A StatefulSet makes each pod only once the one before is ready.
	waiting := slices.ContainsFunc(it.pods(), func(pod *item) bool { return !finished(pod.pod()) && (pod.notReady() || pod.terminating()) })
	short := it.notReady() && (it.state == missing || lacksPods(it)) && !slices.Contains(x.unread, cluster.PodKind)
	if !own || !short || waiting || x.stillStarting(it, it.since) {
		return nil
	}
	have := "has no pods"
	if len(it.pods()) > 0 {
		have = "has too few pods"
	}
	f := &fault{code: reason.PodsNotCreated, rank: rankNoError, inferred: true, referred: true, command: describe(it),
		headline: fmt.Sprintf("%s %s, and nothing says why.", it.title(), have),
		fix:      "Look at its events, or ask an administrator whether the controller manager runs.",
		evidence: []string{it.String() + ": " + it.summary}}
	switch {
	case it.asWorkload().Spec.Paused:
		f.headline, f.fix = fmt.Sprintf("%s is paused, and %s.", it.title(), have), "Resume it."
		f.command, f.referred = kubectl(it, "rollout", "resume", "deployment/"+it.Meta.Name), false
	case reported > 0 && len(it.pods()) == 0:
		f.headline = fmt.Sprintf("%s is not ready (%s), and its pods were not found.", it.title(), it.summary)
		f.code, f.fix, f.referred = reason.PodSlowToStart, "Look at its pods.", false
	default:
		if found := nextPodRefused(x, it); found != nil {
			f.code, f.rank, f.edit, f.command = found.Code, rankRefused, true, nil
			f.headline = fmt.Sprintf("%s %s: the next one %s.", it.title(), have, found.Statement())
			f.details, f.fix, f.shortage = found.Lines(), wayOut(found, "Ask for less."), found.Shortage
		}
	}
	return f
}

// nextPodRefused asks whether a quota or LimitRange would refuse one more pod of a workload, or a claim for it.
func nextPodRefused(x *explainer, it *item) *finding.Finding {
	spec := it.asWorkload().Spec
	if x.view == nil || len(spec.Template.Spec.Containers) == 0 {
		return nil
	}
	for _, template := range spec.VolumeClaimTemplates {
		if name := fmt.Sprintf("%s-%s-%d", template.Name, it.Meta.Name, len(it.pods())); x.view.Claim(it.Meta.Namespace, name) == nil {
			if found := claimRefusal(x, it, template.Spec); found != nil {
				return found
			}
		}
	}
	return podRefusal(x, it, it.Meta.Name, spec.Template.Spec)
}
