package diagnose

import (
	"slices"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// Flux runs Helm only once every release in dependsOn is Ready. A dependency outside the application
// is reported here with its own root cause; one inside it is examined like any other release.

func dependencyNotReady(x *explainer, it *item) *fault {
	if !notReadyFor(it, reasonDependencyNotReady) {
		return nil
	}
	return dependencyFault(x, it).with(readyEvidence(it))
}

func dependencyFault(x *explainer, it *item) *fault {
	f := &fault{code: reason.ReleaseNotReady, rank: rankBlocked, headline: it.title() + " waits for another release" + because(it.ready.Message),
		fix: "Install or repair that release first, or ask an administrator to."}
	if cycle := cycleFrom(it, it, nil); cycle != nil {
		f.code, f.fix = reason.DependencyCycle, "Remove one of the dependsOn entries."
		f.headline = it.title()
		for _, step := range cycle {
			f.headline += " waits for " + step.Meta.Name + ", which"
		}
		f.headline += " closes a circle."
		return f
	}
	at := slices.IndexFunc(it.needs, func(needed *item) bool { return needed.outside })
	if at < 0 {
		// A release of the same application speaks for itself, and one that has just become ready is no fault.
		if len(it.needs) > 0 || it.parent != nil && !it.outside && x.young(it.Created()) {
			return nil
		}
		return f
	}
	needed := it.needs[at]
	lead := it.title() + " waits for HelmRelease " + needed.Meta.Namespace + "/" + needed.Meta.Name
	f.command = kubectl(needed, "headroom", "diagnose", "helmrelease/"+needed.Meta.Name)
	var deeper []*fault
	if needed.parent == it {
		deeper = x.rootCauses(needed)
	}
	if len(deeper) == 0 && x.young(it.Created()) {
		return nil
	}
	if len(deeper) > 0 {
		f.headline, f.evidence = lead+", which is not ready"+because(deeper[0].headline), slices.Clone(deeper[0].evidence)
	} else if f.headline = lead + ", which is not ready."; needed.ready != nil {
		f.headline = lead + ", which is not ready" + because(needed.ready.Message)
	}
	if needed.ready != nil && !slices.Contains(f.evidence, readyEvidence(needed)) {
		f.evidence = append(f.evidence, readyEvidence(needed))
	}
	return f
}

// cycleFrom returns a chain of dependencies that leads back to start.
func cycleFrom(start, it *item, seen map[*item]bool) []*item {
	if seen == nil {
		seen = map[*item]bool{}
	}
	for _, needed := range it.needs {
		if needed == start {
			return []*item{needed}
		}
		if !seen[needed] {
			seen[needed] = true
			if rest := cycleFrom(start, needed, seen); rest != nil {
				return append([]*item{needed}, rest...)
			}
		}
	}
	return nil
}
