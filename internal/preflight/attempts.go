package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A chart that refuses for want of an input is rendered again with the input's other answer. A refusal
// that no doubt explains is proved. What renders under any answer is measured, since the order cannot
// run under the answers that fail.

// maxAttempts bounds the renderings that one release gets in search of one that succeeds.
const maxAttempts = 6

// An attempt is a rendering, with the answers that it was given.
type attempt struct {
	*rendering
	given answers
	// refusals are the chart's own, if it made nothing. Otherwise they are the doubtful ones that it got past.
	refusals []finding.Finding
}

// attempt renders a release, and gets past every refusal that it can lay on a doubtful input.
func (b *builder) attempt(ctx context.Context, j *job) attempt {
	now := attempt{rendering: b.render(ctx, j, answers{})}
	if now.err != nil {
		now.refusals = b.refusalsOf(j, now.rendering)
	}
	first := now
	for left := maxAttempts; isRefusal(now.err); {
		var next attempt
		for _, given := range b.answersFor(j, now) {
			if left--; left < 0 {
				break
			}
			if made := b.render(ctx, j, given); made.err == nil || (isRefusal(made.err) && made.err.Error() != now.err.Error()) {
				next = attempt{rendering: made, given: given}
				break
			}
		}
		if next.rendering != nil && next.err != nil {
			next.refusals = b.refusalsOf(j, next.rendering)
		}
		if next.rendering != nil && next.given.helm != now.given.helm {
			finding.KeepProved(now.refusals, next.refusals, j.helmQuestions(now.rendering)[0].Doubt)
		}
		if slices.ContainsFunc(now.refusals, finding.Finding.Proved) {
			// The chart has refused, so it must not also count as skipped.
			now.refusals = slices.DeleteFunc(now.refusals, func(f finding.Finding) bool { return f.Outlook == finding.Unknown })
			return now
		}
		if next.rendering == nil {
			return first
		}
		now = next
	}
	now.refusals = first.refusals
	return now
}

// answersFor lists the answers under which a refusal might not come about.
func (b *builder) answersFor(j *job, refused attempt) (worthTrying []answers) {
	add := func(other answers) {
		if given := refused.given.with(other); given != refused.given && !slices.Contains(worthTrying, given) {
			worthTrying = append(worthTrying, given)
		}
	}
	failure := refused.templateError()
	if slices.ContainsFunc(refused.refusals, finding.Finding.Proved) {
		for _, q := range j.helmQuestions(refused.rendering) {
			if refused.given.helm == render.HelmLatest {
				add(q.other)
			}
		}
	} else if failure == nil {
		add(answers{skipSchema: true})
	} else {
		for _, q := range b.questions(j, refused.rendering) {
			if q.explains(failure) {
				add(q.other)
			}
		}
	}
	return worthTrying
}

// underVariant is the attempt under the build's variant, where that concerns the release and its chart
// accepts it. A refusal shows nothing, as it may be due to what was made up.
func (b *builder) underVariant(ctx context.Context, j *job, made attempt, open []question) attempt {
	if b.variant == (answers{}) || !slices.ContainsFunc(open, func(q question) bool { return q.other == b.variant }) {
		return made
	}
	if made.err != nil && made.templateError() == nil && b.variant.guess != application.Likely {
		// A guess is rendered without the schema, which would lift the refusal of a value that is known.
		return made
	}
	given := made.given.with(b.variant)
	if other := b.render(ctx, j, given); other.err == nil {
		return attempt{rendering: other, given: given}
	}
	return made
}

// weighGuesses renders with the least and the most that the unknown values might be. It returns those
// values if they change what the release uses, and says whether both guesses were a fair trial.
func (b *builder) weighGuesses(ctx context.Context, j *job, made attempt) (matter []finding.Doubt, tried bool) {
	guessed := slices.DeleteFunc(slices.Clone(j.unknown), func(u application.Unknown) bool { return u.Platform })
	if len(guessed) == 0 {
		return nil, true
	}
	least := b.render(ctx, j, made.given.with(answers{guess: application.Least}))
	most := b.render(ctx, j, made.given.with(answers{guess: application.Most}))
	// A chart that refuses an empty text says nothing about its size.
	tried = most.err == nil && (least.err == nil || !slices.ContainsFunc(guessed, func(u application.Unknown) bool { return !u.IsText() }))
	differs := func(other *rendering) bool {
		return other.err == nil && amountsOf(other.footprint) != amountsOf(made.footprint)
	}
	if !tried || differs(least) || differs(most) {
		for _, u := range guessed {
			matter = append(matter, j.doubtOf(u))
		}
	}
	return matter, tried
}

// amountsOf is equal for footprints that have the same numbers and sizes of pods and claims.
func amountsOf(made *footprint.Footprint) string {
	var amounts strings.Builder
	write := func(lists ...corev1.ResourceList) {
		for _, list := range lists {
			spelt := map[corev1.ResourceName]string{}
			for name, amount := range list {
				spelt[name] = amount.String()
			}
			fmt.Fprint(&amounts, spelt)
		}
	}
	for i := range made.PodSets {
		set := &made.PodSets[i]
		fmt.Fprint(&amounts, set.Count)
		for _, container := range slices.Concat(set.Template.Spec.InitContainers, set.Template.Spec.Containers) {
			write(container.Resources.Requests, container.Resources.Limits)
		}
		for _, claim := range set.Claims {
			write(claim.Spec.Resources.Requests)
		}
	}
	for i := range made.Claims {
		write(made.Claims[i].Spec.Resources.Requests)
	}
	return amounts.String()
}

// withoutMadeUp replaces the findings that quote a text which Headroom made up.
func withoutMadeUp(found []finding.Finding, subject string) {
	for i, f := range found {
		if strings.Contains(f.Got+f.Subject+f.Predicate, render.MadeUp) {
			where := "what it makes"
			if f.Source.Kind != "" && len(f.Path) > 0 && !strings.Contains(f.Path.String(), render.MadeUp) {
				where = f.Path.String() + " of a " + f.Source.Kind
			}
			found[i] = unchecked(reason.InputUnanswered, subject, where+" depends on a value that is not known")
		}
	}
}

func messagesOf(doubts []finding.Doubt) string {
	messages := make([]string, len(doubts))
	for i, d := range doubts {
		messages[i] = d.Message
	}
	return text.List(messages, 3)
}
