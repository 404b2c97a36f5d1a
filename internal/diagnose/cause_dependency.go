package diagnose

import (
	"cmp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// Before Helm runs, Flux needs the release's dependencies, its chart and its values.

func (x *explainer) blocked(it *item) *finding {
	if it.ready == nil || isTrue(it.ready) {
		return nil
	}
	var f *finding
	switch it.ready.Reason {
	case reasonDependencyNotReady:
		f = x.waitsForRelease(it)
	case reasonValuesError:
		f = x.valuesUnresolved(it)
	case helmv2.ArtifactFailedReason, reasonSourceNotReady, reasonAccessDenied, "HelmChartNotReady":
		f = x.sourceNotReady(it)
	case ReasonProgressing:
		if it.source != nil && !it.source.absent && it.source.unwell() && !attemptOf(it).running {
			f = x.sourceNotReady(it)
		}
	}
	if f != nil {
		f.evidence = append(f.evidence, readyEvidence(it))
	}
	return f
}

func readyEvidence(it *item) string {
	return it.String() + ": " + it.ready.Reason + ": " + whole(it.ready.Message)
}

func (x *explainer) waitsForRelease(it *item) *finding {
	f := &finding{code: reason.ReleaseNotReady, rank: rankBlocked, headline: it.title() + " waits for another release" + because(it.ready.Message),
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
	var deeper []*finding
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

func (x *explainer) valuesUnresolved(it *item) *finding {
	f := cmp.Or(configFault(it.title(), it.ready.Message), &finding{code: reason.ValuesUnresolved, edit: true,
		headline: it.title() + " cannot read its values" + because(it.ready.Message), fix: "Create or correct the Secret or ConfigMap that valuesFrom names."})
	f.rank = rankBlocked
	// A nested release may take values from a Secret that its siblings make once they run.
	if it.parent != nil && !it.outside {
		if f.rank = rankFollower; x.young(it.Created()) {
			return nil
		}
	}
	return f
}

func (x *explainer) sourceNotReady(it *item) *finding {
	f := &finding{code: reason.ChartSourceNotReady, rank: rankBlocked, headline: it.title() + " cannot get its chart" + because(it.ready.Message),
		fix: "Ask an administrator to check the chart's source."}
	source := it.source
	if source == nil || source.absent {
		return x.unlessNew(it, f)
	}
	f.command = kubectl(source, "describe", source.Kind+"/"+source.Meta.Name)
	report := readOperator(source)
	if report.outlook != failing {
		return x.unlessNew(it, f)
	}
	f.headline = it.title() + " cannot get its chart from " + source.title() + because(report.says())
	return f.with(source.String() + ": " + whole(report.says()))
}

// unlessNew gives a new release's source time to build its first artifact.
func (x *explainer) unlessNew(it *item, f *finding) *finding {
	if it.ready.Reason != helmv2.ArtifactFailedReason && !soundsLikeError(it.ready.Message) && x.young(it.Created()) {
		return nil
	}
	return f
}
