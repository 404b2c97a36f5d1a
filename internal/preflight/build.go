package preflight

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// maxNested bounds the releases that one order is followed into.
const maxNested = 64

// A build is what a release and its nested releases will make.
type build struct {
	footprint *footprint.Footprint
	// problems are those of getting and rendering the charts.
	problems []capacity.Problem
	// caveats are what went unchecked in a chart whose footprint is known all the same.
	caveats      []capacity.Problem
	notes        []string
	surroundings []*manifest.Object
	findable     []*manifest.Object
	reads        []read
	// facts is nil without the release's own chart.
	facts    *chartFacts
	platform *values.Tree
	// doubt, when not empty, says why what was rendered may not be what Flux applies.
	doubt string
}

// refused says whether a chart turned the values down.
func (b *build) refused() bool {
	return slices.ContainsFunc(b.problems, func(p capacity.Problem) bool { return p.Outlook != capacity.Unknown })
}

// skipped says whether some chart went unrendered for a cause that is not the author's.
func (b *build) skipped() bool {
	return slices.ContainsFunc(b.problems, func(p capacity.Problem) bool { return p.Outlook == capacity.Unknown })
}

// stopped says whether a rendering ran into one of Headroom's limits.
func (b *build) stopped() bool {
	return slices.ContainsFunc(b.problems, func(p capacity.Problem) bool { return p.Code == reason.RenderStopped })
}

type builder struct {
	*run
	reader  cluster.Reader
	tenant  string
	upgrade bool
	// background is set for the releases of others, which only count as pending use.
	background bool

	built    *build
	parts    []*footprint.Footprint
	followed int
}

// build renders a release with its author's rights.
func (r *run) build(ctx context.Context, release *application.Release, upgrade bool) *build {
	built := (&builder{run: r, reader: r.readerFor(release), upgrade: upgrade}).all(ctx, release)
	if r.trusts(release) {
		return built
	}
	for _, namespace := range namespacesOf(built.footprint) {
		if namespace != release.Namespace && !r.may(ctx, "list", schema.GroupKind{Kind: "ResourceQuota"}, namespace, "") {
			return &build{footprint: &footprint.Footprint{}, problems: []capacity.Problem{
				unchecked(reason.NotPermitted, subjectOf(release), "it installs into namespace "+namespace+", whose quotas its author may not read"),
			}}
		}
	}
	return built
}

func (b *builder) all(ctx context.Context, release *application.Release) *build {
	b.built, b.tenant = &build{}, release.Namespace
	b.add(ctx, release, nil, 0)
	if len(b.parts) == 1 {
		b.built.footprint = b.parts[0]
	} else {
		b.built.footprint = footprint.Join(b.parts...)
	}
	return b.built
}

func (b *builder) add(ctx context.Context, release *application.Release, siblings []*manifest.Object, depth int) {
	built, subject := b.built, subjectOf(release)
	if depth > 0 {
		subject = "Nested release " + release.Name
	}
	if skip := whyLeftOut(release); skip != "" {
		built.notes = append(built.notes, subject+" "+skip+" and was left out.")
		return
	}
	inputs := release.Inputs(ctx, siblingReader{b.reader, siblings})
	if depth == 0 {
		built.platform = inputs.Platform()
	}
	if b.shed {
		built.problems = append(built.problems, unchecked(reason.Overloaded, subject, "too many orders came at once to render its chart"))
		return
	}
	chart, err := b.chartOf(ctx, release, b.reader, depth == 0 && !b.background)
	if err != nil {
		built.problems = append(built.problems, unchecked(reason.ChartUnavailable, subject, err.Error()))
		return
	}
	if depth == 0 {
		built.facts = b.factsOf(chart)
	}
	made := b.render(ctx, release, chart, inputs)
	built.reads = append(built.reads, made.reads...)
	if made.err != nil {
		failed := failure{release: release, subject: subject, nested: depth > 0, inputs: inputs, rendering: made}
		built.problems = append(built.problems, failed.problems()...)
		return
	}
	b.keep(release, subject, inputs, made, depth)
	for _, object := range made.nested {
		b.follow(ctx, object, slices.Concat(made.siblings, siblings), depth+1)
	}
}

func (b *builder) keep(release *application.Release, subject string, inputs *application.Inputs, made *rendering, depth int) {
	built := b.built
	// A chart's author chose its nested releases' sources, and controllers fill those in with credentials.
	if depth == 0 && inputs.Partial {
		built.problems = append(built.problems, unchecked(reason.InputUnanswered, subject,
			"its values from "+text.List(inputs.Missing, 3)+" could not be read"))
		built.doubt = "This is not certain: some values could not be read"
	}
	if made.schemaSkipped {
		built.caveats = append(built.caveats, unchecked(reason.InputUnanswered, subject, "its chart's schema refers to a file or host, so it was not applied"))
	}
	if release.Patched() {
		built.notes = append(built.notes, subject+" has post-renderer patches, which were not applied.")
		built.doubt = "This is not certain: post-renderer patches were not applied"
	}
	b.parts = append(b.parts, redacted(made.footprint, inputs))
	built.surroundings = append(built.surroundings, made.surroundings...)
	built.findable = append(built.findable, made.findable...)
}

func (b *builder) follow(ctx context.Context, object *manifest.Object, siblings []*manifest.Object, depth int) {
	subject := "Nested release " + object.Meta.Name
	nested, err := application.FromHelmRelease(object, b.definitions)
	if err != nil {
		b.built.problems = append(b.built.problems, unchecked(reason.UseUnknown, subject, err.Error()))
		return
	}
	if whyLeftOut(nested) == "" {
		if b.followed++; depth > b.maxNesting || b.followed > maxNested {
			limit := fmt.Sprintf("only %d levels of nesting and %d releases are followed", b.maxNesting, maxNested)
			b.built.problems = append(b.built.problems, unchecked(reason.InputTooLarge, subject, limit))
			return
		}
	}
	b.add(ctx, nested, siblings, depth)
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

// redacted hides values from Secrets in the only place where a footprint quotes a value.
func redacted(made *footprint.Footprint, inputs *application.Inputs) *footprint.Footprint {
	if len(made.Invalid) == 0 {
		return made
	}
	hidden := *made
	hidden.Invalid = slices.Clone(made.Invalid)
	for i, invalid := range hidden.Invalid {
		if value := inputs.Redact(invalid.Value); value != invalid.Value {
			hidden.Invalid[i].Value, hidden.Invalid[i].Meant = value, ""
		}
	}
	return &hidden
}

func namespacesOf(made *footprint.Footprint) []string {
	var namespaces []string
	for i := range made.PodSets {
		namespaces = append(namespaces, made.PodSets[i].Source.Namespace)
	}
	for i := range made.Claims {
		namespaces = append(namespaces, made.Claims[i].Source.Namespace)
	}
	for i := range made.Services {
		namespaces = append(namespaces, made.Services[i].Source.Namespace)
	}
	for i := range made.Objects {
		namespaces = append(namespaces, made.Objects[i].Source.Namespace)
	}
	slices.Sort(namespaces)
	return slices.DeleteFunc(slices.Compact(namespaces), func(namespace string) bool { return namespace == "" })
}

func subjectOf(release *application.Release) string { return release.Kind + " " + release.Name }
