package diagnose

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A release that helm-controller has not reconciled reports no error; only its observed generation reveals it.

func releaseUnreconciled(x *explainer, it *item) *fault {
	release := it.release()
	if it.placeholder || it.terminating() || !Unobserved(release) {
		return nil
	}
	f := &fault{rank: rankBlocked, referred: true, command: describe(it), fix: "Ask an administrator whether helm-controller runs, and watches this namespace and shard."}
	if shard := it.Meta.Labels["sharding.fluxcd.io/key"]; shard != "" {
		f.details = []string{"It belongs to shard " + shard + "."}
	}
	if it.ready == nil {
		if x.withinGrace(it.Created()) || len(release.Status.History) > 0 {
			return nil
		}
		f.code, f.headline = reason.NeverReconciled, it.title()+" has never been reconciled: helm-controller has not looked at it."
		return f.with(it.String() + " has no conditions")
	}
	// helm-controller finishes its current install or upgrade before it reconciles a change.
	if it.ready.Status == metav1.ConditionUnknown {
		return nil
	}
	f.code, f.inferred, f.rank = reason.ChangeNotSeen, true, rankOperator
	f.headline = fmt.Sprintf("%s was changed, and helm-controller has not looked at generation %d.", it.title(), release.Generation)
	// Nothing records when the change was made.
	f.since = x.now
	if !isTrue(it.ready) {
		f.since = it.since
	}
	return f.with(fmt.Sprintf("%s: generation %d, observed %d", it, release.Generation, release.Status.ObservedGeneration))
}
