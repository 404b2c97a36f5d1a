package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	maxMessage       = 4096
	maxEvidenceLines = 8
	maxEffects       = 12
)

func causeOf(x *explainer, f *fault) v1alpha1.Cause {
	lines := append([]string{f.headline}, f.details...)
	if f.fix != "" {
		lines = append(lines, fixFor(x, f))
	}
	for i, line := range lines {
		lines[i] = text.OneLine(line)
	}
	cause := v1alpha1.Cause{
		Reason: string(f.code.Reason()), Code: f.code.String(), Confidence: v1alpha1.ConfidenceHigh,
		Message: text.Truncate(strings.Join(lines, "\n  "), maxMessage),
		Object:  f.at.String(), Container: f.container, Actions: actionsFor(x, f), Effects: effects(f),
		Evidence: evidenceFor(x, f),
	}
	if f.inferred {
		cause.Confidence = v1alpha1.ConfidenceMedium
	}
	return cause
}

// evidenceFor returns a fault's evidence, its object's recent warnings, and the errors of the operator and release
// above it.
func evidenceFor(x *explainer, f *fault) []string {
	lines := append([]string{}, f.evidence...)
	add := func(message, line string) {
		if !slices.ContainsFunc(lines, func(have string) bool { return strings.Contains(have, quoteInFull(message)) }) {
			lines = append(lines, line)
		}
	}
	var warnings []string
	for _, e := range f.at.events {
		// A controller repeats a refusal for each name that it generates, and one of those is enough.
		repeat := e.reason == "FailedCreate" && f.rank == rankRefused
		if e.warning && x.recent(e.last) && !repeat && !f.at.isRelease() && (e.reason != "FailedScheduling" || !hasNode(f.at.pod())) {
			warnings = append(warnings, e.reason+" on "+f.at.String()+": "+quoteInFull(e.message))
		}
	}
	// The warnings are sorted by text, since their order in time changes with each repeat.
	for _, warning := range slices.Sorted(slices.Values(warnings)) {
		_, message, _ := strings.Cut(warning, ": ")
		add(message, "Event "+warning)
	}
	for above := range f.at.ancestors() {
		if report := readOperator(above); isCustom(above.kind) && report.state >= operatorWaiting {
			add(report.text(), above.String()+": "+quoteInFull(report.text()))
		} else if failed := lastHelmFailure(x, above); failed != nil && above == f.at.nearestRelease() {
			add(failed.message, failed.evidence)
		}
	}
	return lines[:min(len(lines), maxEvidenceLines)]
}

// effects lists what fails with a cause: the faults that it explains, then the objects above it.
func effects(f *fault) []string {
	var alike, lines []string
	listed := map[*item]bool{}
	for _, effect := range f.effects {
		if effect.code == f.code && effect.at.kind == f.at.kind {
			alike = append(alike, effect.at.String())
		} else if !f.at.below(effect.at) || effect.rank == rankOperator {
			lines, listed[effect.at] = append(lines, text.Truncate(text.OneLine(effect.headline), maxQuote)), true
		}
	}
	if len(alike) > 0 {
		lines = append([]string{"The same fault stops " + text.List(alike, 5) + "."}, lines...)
	}
	for above := range f.at.ancestors() {
		if above.notReady() && !listed[above] && above.kind != replicaSetKind && !above.placeholder {
			lines = append(lines, fmt.Sprintf("%s is not ready: %s.", above.title(), above.summary))
		}
	}
	return lines[:min(len(lines), maxEffects)]
}
