package diagnose

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// Flux runs Helm only once the chart's source has an artifact. The source's own error is the better message.

func sourceNotReady(x *explainer, it *item) *fault {
	source := it.source
	exists := source != nil && !source.absent
	if !notReadyFor(it, helmv2.ArtifactFailedReason, reasonSourceNotReady, reasonAccessDenied, "HelmChartNotReady") &&
		(!notReadyFor(it, ReasonProgressing) || !exists || !source.notReady() || attemptOf(it).running) {
		return nil
	}
	f := &fault{code: reason.ChartSourceNotReady, rank: rankBlocked, referred: true, headline: it.title() + " cannot get its chart" + because(it.ready.Message),
		fix: "Ask an administrator to check the chart's source."}
	if exists {
		f.command = describe(source)
		// A HelmChart only says that its repository has no index, and the repository says why.
		if at := slices.IndexFunc(source.children, func(repository *item) bool { return readOperator(repository).state == operatorFailing }); at >= 0 {
			source = source.children[at]
			f.command = describe(source)
		}
		if report := readOperator(source); report.state == operatorFailing {
			if containsAny(report.text(), "invalid chart reference", "invalidchartreference", "manifest_unknown", "no match found for semver") {
				f.fix, f.referred = "Correct the chart's name or version, or publish that version.", false
			}
			f.headline = it.title() + " cannot get its chart from " + source.title() + because(report.text())
			return f.with(source.String()+": "+quoteInFull(report.text()), readyEvidence(it))
		}
	}
	// A new release's source needs time to build its first artifact.
	if it.ready.Reason != helmv2.ArtifactFailedReason && !looksLikeError(it.ready.Message) && x.withinGrace(it.Created()) {
		return nil
	}
	return f.with(readyEvidence(it))
}
