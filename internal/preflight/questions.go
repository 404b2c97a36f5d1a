package preflight

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/render"
)

// answers say how a rendering departs from the likeliest reading of its doubtful inputs, which is the zero value.
type answers struct {
	guess application.Guess
	// present lists the kinds, each after a space, whose objects the chart finds though Headroom did not.
	present  string
	everyAPI bool
	// bundleAPIs adds the APIs that other releases of the bundle install.
	bundleAPIs bool
	helm       render.HelmVersion
	skipSchema bool
	// leaveOut drops the releases of which nothing is certain.
	leaveOut bool
}

func (a answers) with(more answers) answers {
	if !strings.Contains(a.present+" ", more.present+" ") {
		a.present += more.present
	}
	a.guess, a.helm = cmp.Or(more.guess, a.guess), cmp.Or(more.helm, a.helm)
	a.everyAPI, a.bundleAPIs, a.skipSchema = a.everyAPI || more.everyAPI, a.bundleAPIs || more.bundleAPIs, a.skipSchema || more.skipSchema
	return a
}

// A question is a doubtful input of one rendering.
type question struct {
	finding.Doubt
	// other is its other answer. It is zero if there is none to try.
	other answers
	// names are those by which a template reads the input. Without any, only a trial shows what it changes.
	names []string
	// awaited is set for an object that is absent and may be on its way.
	awaited bool
	// quiet keeps it out of a report unless a finding rests on it.
	quiet bool
}

// explains says whether the input had a part in a template's failure.
func (q question) explains(failure *render.TemplateError) bool {
	return len(q.names) > 0 && slices.ContainsFunc(failure.Reads, func(name string) bool {
		return name == render.ReadsAnything || slices.Contains(q.names, name)
	})
}

// questions lists what is in doubt about a rendering.
func (b *builder) questions(j *job, made *rendering) []question {
	return slices.Concat(j.lookupQuestions(made), j.valueQuestions(), b.apiQuestions(j, made), j.helmQuestions(made))
}

func (j *job) lookupQuestions(made *rendering) (open []question) {
	failure := made.templateError()
	// A lookup whose kind is computed could be of any.
	anyKind := failure != nil && !slices.ContainsFunc(made.lookups, func(l lookup) bool { return slices.Contains(failure.Reads, l.kind.Kind) })
	for _, asked := range made.lookups {
		name := j.at.redact(strings.TrimSpace(asked.kind.Kind + " " + asked.name))
		q := question{other: answers{present: " " + asked.kind.String()}, names: []string{asked.kind.Kind}}
		if anyKind {
			q.names = append(q.names, "lookup")
		}
		switch {
		case asked.byRule:
			continue
		case asked.answer == unanswered:
			q.Doubt = finding.Assumed(name, "its chart looks up "+name+", which was not read")
		case failure == nil:
			continue
		case asked.answer == absent && (asked.namespace != "" || len(j.dependencies) > 0):
			q.Doubt, q.awaited = finding.Changing(name, name+" may be on its way"), true
		case asked.hidden != "" && (anyKind || q.explains(failure)):
			q = question{Doubt: finding.Assumed(name, "the snapshot hides part of "+name), names: strings.Fields(asked.hidden), quiet: true}
		default:
			continue
		}
		open = append(open, q)
	}
	return open
}

func (j *job) valueQuestions() (open []question) {
	for _, u := range j.unknown {
		q := question{Doubt: j.doubtOf(u), names: []string{"Values", u.Path.Last()}, quiet: u.Platform}
		if u.Platform {
			open = append(open, q)
			continue
		}
		for _, step := range u.Path {
			if !step.IsIndex {
				q.names = append(q.names, step.Key)
			}
		}
		for _, guess := range []application.Guess{application.Least, application.Most} {
			q.other.guess = guess
			open = append(open, q)
		}
	}
	return open
}

func (j *job) doubtOf(u application.Unknown) finding.Doubt {
	field := u.Path.Under(j.release.ValuesField)
	switch {
	case u.Platform:
		field = "the platform's " + u.Path.String()
	case j.at.depth > 0:
		field = "value " + u.Path.String() + " of nested release " + j.release.Name
	}
	field = j.at.redact(field)
	return finding.Assumed(field, field+" "+u.Why)
}

func (b *builder) apiQuestions(j *job, made *rendering) (open []question) {
	if made.templateError() == nil && !made.readsAPIs {
		return nil
	}
	ask := func(d finding.Doubt) {
		open = append(open, question{Doubt: d, other: answers{everyAPI: true}, names: []string{"APIVersions", "Capabilities"}, quiet: made.err != nil})
	}
	if b.source.APIs() == nil {
		ask(finding.Assumed("the cluster's APIs", "the APIs that the cluster serves are not known"))
	}
	for _, dependency := range j.dependencies {
		ask(dependency)
	}
	if capabilities := b.helmCapabilities(); made.err != nil && (capabilities == nil || capabilities.KubeVersion == "") {
		unknown := finding.Assumed("the cluster's version", "the cluster's version is not known")
		open = append(open, question{Doubt: unknown, names: []string{"KubeVersion", "Capabilities"}, quiet: true})
	}
	if b.bundled != nil {
		brought := finding.Changing("the cluster's APIs", "another release of the bundle installs APIs")
		open = append(open, question{Doubt: brought, other: answers{bundleAPIs: true}, quiet: true})
	}
	return open
}

// helmQuestions are about what differs between the versions of Helm in helm-controller, which Headroom cannot see.
func (j *job) helmQuestions(made *rendering) (open []question) {
	const input = "Flux's version of Helm"
	null := []byte(":null")
	if made.err != nil {
		merged, _ := j.inputs.Merged()
		// A subchart's defaults are not at hand, and one of its nulls would be missed as a required value.
		if made.missesValue() || bytes.Contains(j.chart.Defaults, null) || bytes.Contains(merged.JSON(), null) {
			for _, version := range []render.HelmVersion{render.Helm41, render.Helm3} {
				open = append(open, question{Doubt: finding.Assumed(input, "versions of Helm differ in which null values they drop"), other: answers{helm: version}, quiet: true})
			}
		}
	}
	if len(j.flux.PostRenderers) > 0 && j.flux.PostRenderStrategy == "" {
		open = append(open, question{Doubt: finding.Assumed(input, "only Helm 4 applies post-renderers to hooks"), other: answers{helm: render.Helm3}, quiet: true})
	}
	return open
}
