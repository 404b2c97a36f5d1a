package diagnose

import (
	"slices"

	"github.com/headroom-k8s/headroom/internal/ownership"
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
	at := slices.IndexFunc(it.dependencies, func(dependency *item) bool { return dependency.external })
	if at < 0 {
		// A dependency inside the application is examined separately, and one that has just become ready is no fault.
		if len(it.dependencies) > 0 || x.withinGrace(it.unblocked) || it.parent != nil && !it.external && x.withinGrace(it.Created()) {
			return nil
		}
		return f
	}
	dependency := it.dependencies[at]
	prefix := it.title() + " waits for HelmRelease " + dependency.Meta.Namespace + "/" + dependency.Meta.Name
	// A tenant can diagnose only the releases that have a Diagnosis.
	if !x.forTenant || ownership.IsApplication(dependency.Object) {
		f.command = kubectl(dependency, "headroom", "diagnose", "helmrelease/"+dependency.Meta.Name)
	}
	var deeper []*fault
	if dependency.parent == it {
		deeper = x.rootCauses(dependency)
	}
	if len(deeper) == 0 && x.withinGrace(it.Created()) {
		return nil
	}
	if len(deeper) > 0 {
		f.headline, f.evidence = prefix+", which is not ready"+because(deeper[0].headline), slices.Clone(deeper[0].evidence)
	} else if f.headline = prefix + ", which is not ready."; dependency.ready != nil {
		f.headline = prefix + ", which is not ready" + because(dependency.ready.Message)
	}
	if dependency.ready != nil && !slices.Contains(f.evidence, readyEvidence(dependency)) {
		f.evidence = append(f.evidence, readyEvidence(dependency))
	}
	return f
}

// cycleFrom returns a chain of dependencies that leads back to start.
func cycleFrom(start, it *item, seen map[*item]bool) []*item {
	if seen == nil {
		seen = map[*item]bool{}
	}
	for _, dependency := range it.dependencies {
		if dependency == start {
			return []*item{dependency}
		}
		if !seen[dependency] {
			seen[dependency] = true
			if rest := cycleFrom(start, dependency, seen); rest != nil {
				return append([]*item{dependency}, rest...)
			}
		}
	}
	return nil
}
