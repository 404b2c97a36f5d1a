package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

const (
	// startingGrace is how long a failing probe, a pending claim and the like count as starting.
	startingGrace = 2 * time.Minute
	// configGrace is how long a new pod may wait for a Secret that an operator is about to make.
	configGrace = 10 * time.Second
	maxCauses   = 5
)

// explainer is what a cause may read: the evidence, and the time at which it is judged.
type explainer struct {
	*Evidence
	// causes is a field because some causes call examine, and using the package variable there would be
	// an initialization cycle.
	causes            []cause
	now               time.Time
	grace, stuckAfter time.Duration
}

// Explain ranks the causes that evidence shows. It reads no clock and no cluster, and changes nothing.
func Explain(evidence *Evidence, now time.Time, stuckAfter time.Duration) *v1alpha1.DiagnosisStatus {
	x := &explainer{Evidence: evidence, causes: causes, now: now, grace: min(startingGrace, stuckAfter), stuckAfter: stuckAfter}
	roots := x.rootCauses(x.root)
	status := &v1alpha1.DiagnosisStatus{
		Kind: x.root.Kind, Namespace: x.root.Meta.Namespace, Name: x.root.Meta.Name, State: x.state(),
		Causes: []v1alpha1.Cause{}, Timeline: buildTimeline(x, roots), Events: recentEvents(x),
		Release: releaseStatus(x.root), Notes: slices.Clone(x.notes),
	}
	if app, ok := ownership.ApplicationOf(&x.root.Meta); ok {
		status.Kind, status.Name = app.Kind, app.Name
	}
	if !x.root.placeholder && readyIsStale(x.root.release()) && !x.root.release().Spec.Suspend {
		status.Notes = append(status.Notes, unobservedNote)
	}
	for _, root := range roots[:min(len(roots), maxCauses)] {
		status.Causes = append(status.Causes, causeOf(x, root))
	}
	status.Tree = buildTree(x, status, roots)
	if since, failing := notReadySince(x, roots); !since.IsZero() {
		status.NotReadySince = since.UTC().Format(time.RFC3339)
		status.Stuck = failing && now.Sub(since) >= stuckAfter
	}
	if x.forTenant {
		hideNodes(x, status)
	}
	return status
}

// withinGrace says whether something began too recently to be expected to have finished.
func (x *explainer) withinGrace(t time.Time) bool { return !t.IsZero() && x.now.Sub(t) < x.grace }

// notYetStuck says whether something that reports no error may just need more time.
func (x *explainer) notYetStuck(t time.Time) bool { return !t.IsZero() && x.now.Sub(t) < x.stuckAfter }

// stillStarting is withinGrace, except that it is false once Helm has reported a failure since then.
func (x *explainer) stillStarting(it *item, began time.Time) bool {
	if failed := failedCondition(it.nearestRelease().release()); failed != nil && failed.LastTransitionTime.After(began) {
		return false
	}
	return x.withinGrace(began)
}

// rootCauses returns the faults at and below an item, best first, each with those that it explains.
func (x *explainer) rootCauses(top *item) []*fault {
	var found []*fault
	var visit func(*item)
	visit = func(it *item) {
		if f := x.examine(it); f != nil {
			f.at = cmp.Or(f.at, it)
			found = append(found, f)
		}
		for _, child := range it.children {
			// An external dependency's fault is reported by the release that waits for it.
			if child.external == it.external && (!child.external || !child.isRelease() || !slices.Contains(it.dependencies, child)) {
				visit(child)
			}
		}
	}
	visit(top)
	slices.SortStableFunc(found, func(a, b *fault) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), compareBool(a.inferred, b.inferred), cmp.Compare(b.at.depth(), a.at.depth()))
	})
	return fold(found)
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// fold attaches symptoms and duplicates to a better-ranked fault as its effects, and returns the remaining root causes.
func fold(sorted []*fault) []*fault {
	var roots []*fault
	for _, f := range sorted {
		at := slices.IndexFunc(roots, func(root *fault) bool { return explains(root, f) })
		if at < 0 && f.rank.symptom() && len(roots) > 0 {
			at = 0
		}
		if at < 0 {
			roots = append(roots, f)
		} else {
			roots[at].effects = append(roots[at].effects, f)
		}
	}
	return roots
}

func explains(root, f *fault) bool {
	if root.code == f.code && (root.at.workload() == f.at.workload() || root.at.below(f.at) || f.at.below(root.at)) {
		return true
	}
	return f.rank == rankOperator && root.at.below(f.at)
}

// notReadySince returns when the application stopped being ready, and whether anything is failing. A claim that
// waits for its first pod is not ready, but is not failing.
func notReadySince(x *explainer, roots []*fault) (since time.Time, failing bool) {
	if x.root.notReady() && (x.root.ready != nil || !x.root.placeholder) {
		since, failing = x.root.since, true
	}
	for _, root := range roots {
		if root.rank != rankInformational {
			since, failing = earliest(since, cmp.Or(root.since, root.at.since)), true
		}
	}
	for _, it := range x.counted() {
		if it.notReady() && (since.IsZero() || it.kind != cluster.ClaimKind && !it.placeholder) {
			since = earliest(since, it.since)
		}
	}
	if since.IsZero() && failing {
		since = readyChanged(x.root)
	}
	return since, failing
}
