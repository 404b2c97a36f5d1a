package preflight

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/text"
)

// maxGuesses limits how many values are guessed, because each guess copies the maps on the value's path.
const maxGuesses = 256

// mostDependencies limits how many of a release's dependencies are read.
const mostDependencies = 32

// A job is one release that is ready to be rendered, with what is in doubt about its inputs.
type job struct {
	release *application.Release
	subject string
	at      level
	chart   *render.Chart
	inputs  *application.Inputs
	flux    *render.Flux

	unknown []application.Unknown
	// dependencies are the releases that Flux still waits for, which may install anything.
	dependencies []finding.Doubt
	// whole are the doubts that could change all that the release makes.
	whole []finding.Doubt
	// refusal are those that could lift any refusal by the chart.
	refusal []finding.Doubt
}

// prepare gathers the rest of a job's inputs, from the chart that was found for it.
func (b *builder) prepare(ctx context.Context, j *job, artifact application.Artifact) error {
	if artifact.Source == nil {
		if err := b.applyValuesFiles(ctx, j); err != nil {
			return err
		}
	} else {
		b.doubtSource(j, artifact)
	}
	j.flux = j.release.Flux(j.at.upgrade, artifact, j.inputs)
	j.flux.Revision = b.revisionOf(ctx, j)
	j.flux.SkipKustomize = b.supplied[j.release.Stored].WithoutFlux
	j.flux.APIVersions = slices.Concat(b.bundleAPIs(false), j.at.apis)
	placeholders := b.placeholders()
	placeholders.Files = placeholders.Files && j.at.depth == 0 && !j.flux.SkipKustomize
	j.unknown = j.inputs.Unknowns(placeholders, b.factsOf(j.chart).defaults)
	if len(j.unknown) > maxGuesses {
		j.unknown = j.unknown[:maxGuesses]
		j.whole = append(j.whole, finding.Assumed("its values", fmt.Sprintf("more than %d values of %s are not known", maxGuesses, j.release.Name)))
	}
	if len(j.flux.PostRenderers) > 0 {
		// They were decoded from JSON.
		patches, _ := json.Marshal(j.flux.PostRenderers)
		if what := placeholders.Explain(string(patches)); what != "" {
			j.whole = append(j.whole, finding.Assumed("spec.postRenderers", "a post-renderer of "+j.release.Name+" holds "+what))
		}
	}
	if j.at.ofPlatform {
		// The platform has installed its charts' dependencies, and its controllers fill in their values, with credentials.
		return nil
	}
	if missing := text.List(j.inputs.Missing, 3); j.inputs.Partial {
		j.whole = append(j.whole, finding.Assumed(missing, "its values from "+missing+" could not be read"))
	}
	b.doubtDependencies(ctx, j)
	return nil
}

// revisionOf is .Release.Revision for an upgrade, or 0 without Flux's history. Charts put it in a Job's name to get a new Job.
func (b *builder) revisionOf(ctx context.Context, j *job) int {
	if !j.at.upgrade {
		return 0
	}
	switch latest := latestRecord(j.at.reader.helmRelease(ctx, releaseKey(j.release))); {
	case latest == nil:
		return 0
	case b.asInstalled:
		return latest.Version
	default:
		return latest.Version + 1
	}
}

func (env *environment) placeholders() application.Placeholders {
	_, offline := env.config.Source.(*cluster.Snapshot)
	return application.Placeholders{Files: env.bundled != nil, StandIns: offline}
}

// applyValuesFiles does for a local chart what source-controller has done for an artifact.
func (b *builder) applyValuesFiles(ctx context.Context, j *job) error {
	files, ignoreMissing := j.release.ValuesFiles(ctx, valuesReader{j.at.reader, b.bundledSources})
	if len(files) == 0 {
		return nil
	}
	key := fmt.Sprintf("%s%q%t", j.chart.Digest, files, ignoreMissing)
	packed, ok := b.repacked.Get(key)
	if !ok {
		var err error
		if packed, err = chart.WithValuesFiles(j.chart, files, ignoreMissing); err != nil {
			return err
		}
		b.repacked.Add(key, packed)
	}
	j.chart = packed
	return nil
}

// doubtSource notes when Flux will render another chart than the one that its source holds now.
func (b *builder) doubtSource(j *job, artifact application.Artifact) {
	source := artifact.Source
	name := source.Kind + " " + source.Meta.Name
	i := slices.IndexFunc(b.bundledSources, func(submitted *manifest.Object) bool { return keyOf(submitted) == keyOf(source) })
	switch {
	case i >= 0 && application.SelectsOtherChart(b.bundledSources[i], source):
		j.whole = append(j.whole, finding.Changing(name, name+" changes with it, and Flux has not fetched the new chart"))
	case artifact.Outdated:
		j.whole = append(j.whole, finding.Changing(name, name+" was changed, and Flux has not fetched the new chart"))
	case b.bundled == nil && j.at.upgrade && j.at.depth == 0 && j.release.AppliedWith(source):
		// A Kustomization dry-runs all of its objects before it applies any, so a denial would keep the new chart out for good.
		j.refusal = append(j.refusal, finding.Changing(name, "the same commit may move "+name+" to another chart"))
	}
}

func (b *builder) doubtDependencies(ctx context.Context, j *job) {
	dependencies := j.release.Dependencies()
	for _, dependency := range dependencies[:min(len(dependencies), mostDependencies)] {
		name := "HelmRelease " + dependency.Name
		const clause = "%s, which it depends on, %s and may install what is missing"
		switch stored, err := j.at.reader.Get(ctx, cluster.HelmReleaseKind, dependency.Namespace, dependency.Name); {
		case err != nil:
			j.dependencies = append(j.dependencies, finding.Assumed(name, fmt.Sprintf(clause, name, "was not read")))
		case stored == nil || !application.IsReady(stored):
			j.dependencies = append(j.dependencies, finding.Changing(name, fmt.Sprintf(clause, name, "is not ready yet")))
		}
	}
}

// withPreserved lays an upgrade's values over the stored ones, where the release asks Helm to reuse those.
func (b *builder) withPreserved(ctx context.Context, j *job) {
	if !j.at.upgrade || !j.release.Stored.GetUpgrade().PreserveValues {
		return
	}
	earlier := finding.Assumed("its earlier values", "preserveValues keeps earlier values, which only Helm's record has")
	object, err := j.at.reader.Get(ctx, cluster.HelmReleaseKind, j.release.Namespace, j.release.Stored.Name)
	if err == nil && object == nil {
		return
	}
	var stored *application.Release
	if err == nil {
		stored, err = application.FromHelmRelease(object, nil)
	}
	if err != nil {
		j.whole = append(j.whole, earlier)
		return
	}
	j.inputs = j.inputs.Over(stored.Inputs(ctx, j.at.reader))
	if stored.Stored.Generation > 1 && stored.Stored.GetUpgrade().PreserveValues {
		j.whole = append(j.whole, earlier)
	}
}

// bundleAPIs lists what the bundle's own CustomResourceDefinitions serve, or else those that its releases make.
func (env *environment) bundleAPIs(made bool) []string {
	if env.bundled == nil {
		return nil
	}
	if !made && *env.writtenAPIs != nil {
		return *env.writtenAPIs
	}
	var crds []*manifest.Object
	for key, bundled := range env.bundled {
		if key.kind == cluster.CRDKind && made == (bundled.madeBy != nil) {
			crds = append(crds, bundled.object)
		}
	}
	served := append([]string{}, servedBy(crds)...)
	if slices.Sort(served); !made {
		*env.writtenAPIs = served
	}
	return served
}

func servedBy(objects []*manifest.Object) (served []string) {
	for _, object := range objects {
		if object.GroupKind() != cluster.CRDKind {
			continue
		}
		if crd, err := manifest.Shared[render.CRD](object); err == nil {
			served = append(served, render.APIVersionsOf(*crd)...)
		}
	}
	return served
}

// lacksNamespace holds only for a snapshot that was taken of a cluster. A written one may leave namespaces
// out, and a live cluster refuses the request itself.
func (env *environment) lacksNamespace(view *cluster.View, name string) bool {
	snapshot, offline := env.config.Source.(*cluster.Snapshot)
	return offline && !snapshot.Header().Taken.Time.IsZero() && view.Known(cluster.NamespaceKind) && view.Namespace(metav1.NamespaceDefault) != nil &&
		view.Namespace(name) == nil && len(view.Quotas(name)) == 0
}

// awaitedNamespaces reports the namespaces that an order needs, that do not exist and that nothing creates.
func (e *evaluation) awaitedNamespaces(ctx context.Context) (found []finding.Finding) {
	if e.env.lacksNamespace(e.view, e.namespace) {
		found = append(found, finding.Finding{
			Code: reason.ObjectAwaited, Outlook: finding.NotNow, Key: "namespace/" + e.namespace, Excess: 1, Absent: true,
			Subject: "Namespace " + e.namespace, Predicate: "is not in the snapshot, so no quota was checked", Remedy: "correct its name, or create it",
		})
	}
	// A view without the release's own namespace is no evidence about another.
	if e.view.Namespace(e.namespace) == nil {
		return found
	}
	settled := map[string]bool{"": true}
	for _, rendered := range e.built.releases {
		if stored := rendered.release.Stored; stored.GetInstall().CreateNamespace {
			settled[stored.GetReleaseNamespace()] = true
		}
	}
	_, offline := e.env.config.Source.(*cluster.Snapshot)
	for _, rendered := range e.built.releases {
		need := func(namespace, remedy string) {
			if !settled[namespace] && e.view.Namespace(namespace) == nil && e.env.may.allows(ctx, "get", cluster.NamespaceKind, "", namespace) {
				found = append(found, finding.Finding{
					Code: reason.ObjectAwaited, Outlook: finding.NotNow, Key: "namespace/" + namespace, Excess: 1, Absent: true,
					Subject: subjectOf(rendered.release), Predicate: "installs into namespace " + rendered.redact(namespace) + ", which does not exist",
					Remedy: remedy + "; Flux retries",
				})
			}
			settled[namespace] = true
		}
		need(rendered.release.Stored.Spec.TargetNamespace, "create it, or set spec.install.createNamespace")
		need(rendered.release.Stored.Spec.StorageNamespace, "create it")
		for _, object := range rendered.objects {
			if !cluster.ClusterScoped(object.GroupKind()) && (!offline || e.env.lacksNamespace(e.view, object.Meta.Namespace)) {
				need(object.Meta.Namespace, "create it")
			}
		}
	}
	return found
}
