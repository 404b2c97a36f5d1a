package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

// maxNested bounds the releases that one order is followed into.
const maxNested = 64

// A build is what a release and its nested releases will make.
type build struct {
	footprint *footprint.Footprint
	// failures say which charts could not be fetched or rendered.
	failures []finding.Finding
	// caveats say what went unchecked in a chart that was rendered.
	caveats                    []finding.Finding
	notes                      []string
	constraints, lookupTargets []*manifest.Object
	lookups                    []lookup
	// chart and facts are nil without the release's own chart.
	chart    *render.Chart
	facts    *chartFacts
	platform *values.Tree
	// trusted is set when the release was rendered with the server's rights.
	trusted bool
	// releases are the release and those nested in it, as far as they were rendered.
	releases []renderedRelease
	// manifests are set in place of releases for plain manifests. upgradesManifests says that some exist already.
	manifests         []*manifest.Object
	upgradesManifests bool
	doubts            []doubt
	// unknown are the release's own values that are not known. partial says that any that it does not write may be.
	unknown []application.Unknown
	partial bool
	// madeUp says that a chart was given a value or an object that Headroom made up.
	madeUp bool
	// uncertain says that the release may use much less than the footprint, which then reserves nothing.
	uncertain bool
}

// A renderedRelease is what one chart made. Its objects are shared, so they are never changed.
type renderedRelease struct {
	release *application.Release
	nested  bool
	// trusted is set when it was rendered with the server's rights.
	trusted   bool
	footprint *footprint.Footprint
	// objects include hooks, and have their namespace. templates names the file that made each.
	objects   []*manifest.Object
	templates []string
	// crds are those of the chart's crds folder, which Helm installs before it renders.
	crds      []*manifest.Object
	readsAPIs bool
	// inputs are the release's own, after those of the releases that it is nested in.
	inputs []*application.Inputs
	chart  *render.Chart
	// chartVersion is the one in Helm's record, which has Flux's digest.
	chartVersion string
	// redact hides, in a text that quotes the objects, the values that came from Secrets and ConfigMaps.
	redact func(string) string
	// missingValues names the sources of values that a nested release was rendered without.
	missingValues []string
	inspection    inspection
}

// faults lists what is wrong with the charts and their objects, whatever room the cluster has.
func (b *build) faults() []finding.Finding {
	return slices.Concat(b.failures, invalidValues(b.footprint))
}

// refused says whether a chart rejected the values.
func (b *build) refused() bool {
	return slices.ContainsFunc(b.failures, func(f finding.Finding) bool { return f.Outlook != finding.Unknown })
}

// skipped says whether some chart was not rendered, through no fault of the order.
func (b *build) skipped() bool {
	return slices.ContainsFunc(b.failures, func(f finding.Finding) bool { return f.Outlook == finding.Unknown })
}

// stopped says whether a rendering ran into one of Headroom's limits.
func (b *build) stopped() bool {
	return slices.ContainsFunc(b.failures, func(f finding.Finding) bool { return f.Code == reason.RenderStopped })
}

// build renders a release, and leaves out what it makes in namespaces that the caller may not see.
func (env *environment) build(ctx context.Context, release *application.Release, upgrade bool) *build {
	built := (&builder{environment: env, upgrade: upgrade}).build(ctx, release)
	hidden := env.hiddenNamespaces(ctx, release.Namespace, built.footprint, built.trusted)
	if len(hidden) == 0 {
		return built
	}
	notPermitted := unchecked(reason.NotPermitted, subjectOf(release), "it installs into namespace "+hidden[0]+", whose quotas its author may not read")
	if !built.trusted {
		return &build{footprint: &footprint.Footprint{}, failures: []finding.Finding{notPermitted}}
	}
	built.footprint, built.caveats = withoutNamespaces(*built.footprint, hidden), append(built.caveats, notPermitted)
	return built
}

// A builder renders one release and follows its nested releases.
type builder struct {
	*environment
	upgrade bool
	// pending is set for a stored release that only counts as pending use.
	pending bool

	namespace string
	built     *build
	parts     []*footprint.Footprint
	followed  int
}

// A level is what a release inherits from those that it is nested in.
type level struct {
	depth int
	// upgrade says whether Helm upgrades this release, rather than installs it.
	upgrade       bool
	reader        releaseReader
	valuesSources []*manifest.Object
	chart         *render.Chart
	// application is the nearest nested release that is an application itself, or nil.
	application *application.Release
	// inputs are those of each release so far. A parent may pass on values that it took from a Secret.
	inputs []*application.Inputs
	// apis are those that the parents' CustomResourceDefinitions serve.
	apis []string
	// ofPlatform is set below an application, whose nested releases the platform's authors wrote.
	ofPlatform bool
}

// redact hides every value that came from a Secret or a ConfigMap.
func (l level) redact(message string) string {
	for _, inputs := range l.inputs {
		message = inputs.Redact(message)
	}
	return message
}

func (b *builder) build(ctx context.Context, release *application.Release) *build {
	b.built, b.namespace = &build{trusted: b.trusts(release)}, release.Namespace
	b.add(ctx, release, level{upgrade: b.upgrade, reader: releaseReader{env: b.environment, release: release.Stored, trusted: b.built.trusted}})
	if len(b.parts) == 1 {
		b.built.footprint = b.parts[0]
	} else {
		b.built.footprint = footprint.Join(b.parts...)
	}
	return b.built
}

func (b *builder) add(ctx context.Context, release *application.Release, at level) {
	built, subject, nested := b.built, subjectOf(release), at.depth > 0
	if nested {
		subject = "Nested release " + release.Name
	}
	if skip := whyLeftOut(release); skip != "" {
		built.notes = append(built.notes, subject+" "+skip+" and was left out.")
		return
	}
	// A chart may be read for a release that the caller did not write, even if it is then not trusted.
	chartReader := at.reader
	chartReader.trusted = chartReader.trusted || b.pending
	at.reader.trusted = at.reader.trusted && (!nested || !usesChartIn(release, b.namespace))

	inputs := release.Inputs(ctx, valuesReader{at.reader, at.valuesSources})
	if !nested {
		inputs = b.withPlatform(ctx, release, inputs, at.reader)
	}
	j := &job{release: release, subject: subject, at: at, inputs: inputs}
	b.withPreserved(ctx, j)
	j.at.inputs = append(slices.Clip(at.inputs), j.inputs)
	if b.skipRendering {
		built.failures = append(built.failures, unchecked(reason.Overloaded, subject, "too many orders came at once to render its chart"))
		return
	}
	chart, artifact, err := b.chartOf(ctx, release, chartReader, !nested && !b.pending)
	if j.chart = chart; err == nil {
		err = b.prepare(ctx, j, artifact)
	}
	if err != nil {
		missing := unchecked(reason.ChartUnavailable, subject, err.Error())
		if nested {
			missing.Source = footprint.Ref{Group: cluster.HelmReleaseKind.Group, Kind: release.Kind, Namespace: release.Namespace, Name: release.Name}
		}
		built.failures = append(built.failures, missing)
		return
	}
	if chart == b.soleChart {
		built.notes = append(built.notes, "It was rendered with chart "+chart.Name+", the only one given, whose name is not its own.")
	}
	if j.at.chart = j.chart; !nested {
		built.chart, built.facts, built.unknown, built.partial = j.chart, b.factsOf(j.chart), j.unknown, j.inputs.Partial
	}
	made, ok := b.make(ctx, j)
	if !ok {
		return
	}
	at = j.at
	b.keep(j, made)
	at.depth, at.valuesSources = at.depth+1, slices.Concat(made.valuesSources, at.valuesSources)
	at.apis, at.ofPlatform = slices.Concat(at.apis, servedBy(made.lookupTargets)), at.ofPlatform || release.IsApplication()
	for _, object := range made.nested {
		b.follow(ctx, object, at)
	}
}

// make renders a job, and records its refusals and its doubts. It returns false if nothing was made.
func (b *builder) make(ctx context.Context, j *job) (*rendering, bool) {
	built, made := b.built, b.attempt(ctx, j)
	open := b.questions(j, made.rendering)
	whole, matter := j.whole, j.whole
	if made.err == nil && !j.at.ofPlatform {
		values, tried := b.weighGuesses(ctx, j, made)
		if matter = slices.Concat(matter, values); !tried {
			whole = matter
		}
	}
	if len(whole) > 0 && b.variant.leaveOut {
		return nil, false
	}
	made = b.underVariant(ctx, j, made, open)
	for _, d := range whole {
		open = append(open, question{Doubt: d, other: answers{leaveOut: true}})
	}
	built.ask(open)
	built.doubtDependencies(j, made.objects)
	built.lookups = append(built.lookups, made.lookups...)
	built.madeUp = built.madeUp || len(j.unknown) > 0 || made.given.present != ""
	// A chart that waits for an object takes nothing until it is there.
	waits := slices.ContainsFunc(made.refusals, func(f finding.Finding) bool { return f.Outlook != finding.Unknown })
	built.uncertain = built.uncertain || len(matter) > 0 || waits
	if j.at.depth == 0 {
		built.caveats = append(built.caveats, j.awaitedValues()...)
	}
	said := slices.ContainsFunc(made.refusals, func(f finding.Finding) bool { return f.Code == reason.InputUnanswered })
	if len(matter) > 0 && !said {
		built.caveats = append(built.caveats, unchecked(reason.InputUnanswered, j.subject, messagesOf(matter)))
	}
	if made.err != nil {
		built.failures = append(built.failures, made.refusals...)
		return nil, false
	}
	built.caveats = append(built.caveats, made.refusals...)
	return made.rendering, true
}

// withPlatform records the platform's values. An application that may not read them still gets the
// allocation ratios, which any of its pods would show and without which its requests would be wrong.
func (b *builder) withPlatform(ctx context.Context, release *application.Release, inputs *application.Inputs, reader releaseReader) *application.Inputs {
	if b.built.platform = inputs.Platform(); b.built.platform != nil || reader.trusted || !release.IsApplication() {
		return inputs
	}
	b.built.platform = allocationRatios(release.Inputs(ctx, b.reader).Platform())
	return release.WithValues(release.Values.Over(b.built.platform)).Inputs(ctx, reader)
}

func (b *builder) keep(j *job, made *rendering) {
	built, release, subject, at := b.built, j.release, j.subject, j.at
	if made.schemaSkipped {
		built.caveats = append(built.caveats, unchecked(reason.InputUnanswered, subject, "its chart's schema refers to a file or host, so it was not applied"))
	}
	part := redacted(made.footprint, at.redact)
	if at.application != nil {
		part = labelledAs(at.application, part)
	}
	built.releases = append(built.releases, renderedRelease{
		inspection: made.inspection, missingValues: at.missingValues(),
		trusted: at.reader.trusted, footprint: part, inputs: at.inputs, chart: at.chart, chartVersion: j.flux.ChartVersion(at.chart.Version),
		release: release, nested: at.depth > 0, objects: made.objects, templates: made.templates, crds: made.crds, readsAPIs: made.readsAPIs, redact: at.redact,
	})
	b.parts = append(b.parts, part)
	built.constraints = append(built.constraints, made.constraints...)
	built.lookupTargets = append(built.lookupTargets, made.lookupTargets...)
}

func (b *builder) follow(ctx context.Context, object *manifest.Object, at level) {
	subject := "Nested release " + object.Meta.Name
	nested, err := application.FromHelmRelease(object, b.definitions)
	if err != nil {
		b.built.failures = append(b.built.failures, unchecked(reason.UseUnknown, subject, at.redact(err.Error())))
		return
	}
	if whyLeftOut(nested) == "" {
		if b.followed++; at.depth > b.maxNesting || b.followed > maxNested {
			limit := fmt.Sprintf("only %d levels of nesting and %d releases are followed", b.maxNesting, maxNested)
			b.built.failures = append(b.built.failures, unchecked(reason.InputTooLarge, subject, limit))
			return
		}
	}
	if at.upgrade {
		// An upgrade of the parent installs a nested release that is new in it.
		stored, err := at.reader.Get(ctx, cluster.HelmReleaseKind, nested.Namespace, nested.Stored.Name)
		at.upgrade = err != nil || stored != nil
	}
	if nested.Owns() != nil {
		at.application = nested
	}
	b.add(ctx, nested, at)
}

func whyLeftOut(release *application.Release) string {
	switch {
	case release.Stored.Spec.KubeConfig != nil:
		return "runs in another cluster"
	case release.Stored.Spec.Suspend:
		return "is suspended"
	}
	return ""
}

// redacted hides values where a footprint quotes them: in invalid fields and in the errors of rules.
func redacted(made *footprint.Footprint, redact func(string) string) *footprint.Footprint {
	if len(made.Invalid)+len(made.Failed) == 0 {
		return made
	}
	hidden := *made
	hidden.Invalid, hidden.Failed = slices.Clone(made.Invalid), slices.Clone(made.Failed)
	for i, invalid := range hidden.Invalid {
		if value := redact(invalid.Value); value != invalid.Value {
			hidden.Invalid[i].Value, hidden.Invalid[i].Meant, hidden.Invalid[i].Candidates = value, "", nil
		}
	}
	for i, failed := range hidden.Failed {
		hidden.Failed[i].Cause = redact(failed.Cause)
	}
	return &hidden
}

func subjectOf(release *application.Release) string { return release.Kind + " " + release.Name }
