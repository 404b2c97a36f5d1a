package diagnose

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/reason"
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
		lines = append(lines, f.fix)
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
		if e.warning && x.recent(e.last) && !f.at.isRelease() && (e.reason != "FailedScheduling" || !hasNode(f.at.pod())) {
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

func actionsFor(x *explainer, f *fault) []v1alpha1.CauseAction {
	fix := v1alpha1.CauseAction{Type: v1alpha1.ActionFix, Label: strings.TrimSuffix(text.OneLine(f.fix), "."), Command: f.command}
	if fix.Command == "" && f.edit {
		fix.Command = kubectl(x.root, "edit", editArgument(x))
	}
	actions := []v1alpha1.CauseAction{fix}
	if c := f.container; c != nil {
		args := []string{"logs", c.Pod, "-c", c.Name}
		if c.Previous {
			args = append(args, "--previous")
		}
		actions = append(actions, v1alpha1.CauseAction{Type: v1alpha1.ActionLogs, Label: "Read the log of container " + c.Name, Command: kubectl(f.at, args...)})
	}
	if release := f.at.nearestRelease(); !isTrue(release.ready) && !release.placeholder && !release.release().Spec.Suspend && attemptOf(release).givenUp() {
		actions = append(actions, v1alpha1.CauseAction{Type: v1alpha1.ActionRetry, Label: "Then have Flux try again", Command: retryCommand(release)})
	}
	return append(actions,
		v1alpha1.CauseAction{Type: v1alpha1.ActionRecheck, Label: "Watch it recover", Command: kubectl(x.root, "headroom", "diagnose", diagnoseArgument(x), "--watch")},
		v1alpha1.CauseAction{Type: v1alpha1.ActionLink, Label: "Read about " + string(f.code.Reason()), Command: reason.ExplainCommand(f.code.Reason())},
	)
}

// diagnoseArgument is the application as the diagnose command takes it.
func diagnoseArgument(x *explainer) string {
	if app, ok := ownership.ApplicationOf(&x.root.Meta); ok {
		return strings.ToLower(app.Kind) + "/" + app.Name
	}
	return "helmrelease/" + x.root.Meta.Name
}

// editArgument is the application as kubectl takes it, with the group, since kinds such as Ingress recur.
func editArgument(x *explainer) string {
	if app, ok := ownership.ApplicationOf(&x.root.Meta); ok {
		return cmp.Or(x.resource, strings.ToLower(app.Kind)) + "." + application.Group + "/" + app.Name
	}
	return diagnoseArgument(x)
}

// retryCommand clears the count of failures.
func retryCommand(release *item) string { return requestCommand(release, "resetAt") }

// forceCommand upgrades a release though nothing has changed.
func forceCommand(release *item) string { return requestCommand(release, "forceAt") }

// requestCommand sets two annotations to one token, which Flux wants to differ from the last.
func requestCommand(release *item, request string) string {
	status := release.release().Status
	token := fmt.Sprintf("retry-%08x", crc32.ChecksumIEEE([]byte(status.LastHandledReconcileAt+status.LastHandledResetAt)))
	return kubectl(release, "annotate", "helmrelease/"+release.Meta.Name, "--overwrite",
		"reconcile.fluxcd.io/requestedAt="+token, "reconcile.fluxcd.io/"+request+"="+token)
}

func describe(it *item) string {
	resource := strings.ToLower(it.Kind)
	if isCustom(it.kind) {
		resource += "." + it.kind.Group
	}
	return kubectl(it, "describe", resource+"/"+it.Meta.Name)
}

var shellWord = regexp.MustCompile(`^[\w./=:,@-]+$`)

// kubectl writes a command for an object's namespace that a shell takes as it is.
func kubectl(in *item, args ...string) string {
	words := slices.Concat([]string{"kubectl"}, args)
	if in != nil {
		words = append(words, "-n", in.Meta.Namespace)
	}
	for i, word := range words {
		if !shellWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(text.OneLine(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
