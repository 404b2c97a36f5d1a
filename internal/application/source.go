package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
)

// SourceRef names a Flux source that holds a chart.
type SourceRef struct {
	Kind, Namespace, Name string
}

// GroupKind is the source's kind.
func (s SourceRef) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: cluster.HelmChartKind.Group, Kind: s.Kind}
}

// Cozystack names a chart's artifact <package>-<variant>-<chart>.
const defaultVariant = "-default-"

// SharesPackageWith says whether a source of that name is this one, or another chart of its Cozystack package.
func (s SourceRef) SharesPackageWith(name string) bool {
	pack, _, ok := strings.Cut(s.Name, defaultVariant)
	return name == s.Name || (ok && strings.HasPrefix(name, pack+defaultVariant))
}

// Holds says whether the source's name is that of a chart, or Cozystack's name for its artifact.
func (s SourceRef) Holds(chart string) bool {
	return s.Name == chart || strings.HasSuffix(s.Name, defaultVariant+chart)
}

func sourceRef(ref *helmv2.CrossNamespaceSourceReference, namespace string) SourceRef {
	if ref == nil {
		return SourceRef{}
	}
	return SourceRef{Kind: ref.Kind, Namespace: cmp.Or(ref.Namespace, namespace), Name: ref.Name}
}

// ChartRef is the source of the chart for an application in a namespace.
func (d *Definition) ChartRef(namespace string) SourceRef {
	return sourceRef(d.Spec.Release.ChartRef, namespace)
}

// ChartRef is the source that the release names, if it names one.
func (r *Release) ChartRef() (SourceRef, bool) {
	return sourceRef(r.Stored.Spec.ChartRef, r.Namespace), r.Stored.Spec.ChartRef != nil
}

// Artifact is a chart archive that Flux serves.
type Artifact struct {
	URL      string `json:"url"`
	Digest   string `json:"digest"`
	Revision string `json:"revision"`
	// Source is the object that holds it.
	Source *manifest.Object `json:"-"`
	// Outdated says that the source was edited after the artifact was fetched.
	Outdated bool `json:"-"`
}

// versionMetadata is what helm-controller adds to the chart's version, so that a moved tag is an upgrade.
func (a Artifact) versionMetadata() string {
	const length = 12
	if _, digest, _ := strings.Cut(a.Revision, ":"); len(digest) >= length && a.Source.GroupKind() != cluster.HelmChartKind {
		return digest[:length]
	}
	return ""
}

type chartSource struct {
	Spec struct {
		helmv2.HelmChartTemplateSpec
		URL string            `json:"url"`
		Ref map[string]string `json:"ref"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64    `json:"observedGeneration"`
		Artifact           Artifact `json:"artifact"`
	} `json:"status"`
}

// ArtifactOf reads a source's status.artifact.
func ArtifactOf(source *manifest.Object) (Artifact, bool) {
	decoded, err := manifest.Shared[chartSource](source)
	if err != nil {
		return Artifact{}, false
	}
	artifact, observed := decoded.Status.Artifact, decoded.Status.ObservedGeneration
	// Flux takes an ExternalArtifact as it is, since another controller writes its status.
	artifact.Source, artifact.Outdated = source, observed > 0 && observed < source.Meta.Generation && source.GroupKind() != cluster.ExternalArtifactKind
	return artifact, artifact.URL != "" && artifact.Digest != ""
}

// SelectsOtherChart reports whether a submitted source selects a different chart than its stored version does.
func SelectsOtherChart(submitted, stored *manifest.Object) bool {
	a, errA := manifest.Shared[chartSource](submitted)
	b, errB := manifest.Shared[chartSource](stored)
	if errA != nil || errB != nil {
		return true
	}
	differs := func(x, y string) bool { return x != y && !text.HasStandIn(y) }
	return differs(a.Spec.URL, b.Spec.URL) || !maps.Equal(a.Spec.Ref, b.Spec.Ref) || !sameChart(a.Spec.HelmChartTemplateSpec, b.Spec.HelmChartTemplateSpec)
}

func sameChart(a, b helmv2.HelmChartTemplateSpec) bool {
	return a.Chart == b.Chart && cmp.Or(a.Version, "*") == cmp.Or(b.Version, "*") &&
		a.SourceRef.Kind == b.SourceRef.Kind && a.SourceRef.Name == b.SourceRef.Name && slices.Equal(a.ValuesFiles, b.ValuesFiles)
}

// AppliedWith says whether one Flux Kustomization applies both the release and the source that it names.
func (r *Release) AppliedWith(source *manifest.Object) bool {
	const name, namespace = "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"
	own, other := r.Stored.Labels, source.Meta.Labels
	return r.Stored.Spec.ChartRef != nil && own[name] != "" && own[name] == other[name] && own[namespace] == other[namespace]
}

// ValuesFiles names the files that replace the chart's values.yaml.
func (r *Release) ValuesFiles(ctx context.Context, reader cluster.Reader) (files []string, ignoreMissing bool) {
	if template := r.Stored.Spec.Chart; template != nil {
		return template.Spec.ValuesFiles, template.Spec.IgnoreMissingValuesFiles
	}
	if ref, _ := r.ChartRef(); ref.GroupKind() == cluster.HelmChartKind {
		if source, _ := reader.Get(ctx, ref.GroupKind(), ref.Namespace, ref.Name); source != nil {
			if decoded, err := manifest.Shared[chartSource](source); err == nil {
				return decoded.Spec.ValuesFiles, decoded.Spec.IgnoreMissingValuesFiles
			}
		}
	}
	return nil, false
}

// Artifact finds the release's chart. An error is worded as a clause of a message to the release's author.
func (r *Release) Artifact(ctx context.Context, reader cluster.Reader) (Artifact, error) {
	ref, ok := r.ChartRef()
	if !ok {
		return r.templateArtifact(ctx, reader)
	}
	if !slices.Contains(cluster.ChartSourceKinds, ref.GroupKind()) {
		return Artifact{}, fmt.Errorf("%s is not a kind of chart source", ref.Kind)
	}
	source, err := reader.Get(ctx, ref.GroupKind(), ref.Namespace, ref.Name)
	if err != nil {
		return Artifact{}, fmt.Errorf("%s %s could not be read", ref.Kind, ref.Name)
	}
	if source == nil {
		return Artifact{}, fmt.Errorf("%s %s does not exist", ref.Kind, ref.Name)
	}
	artifact, ok := ArtifactOf(source)
	if !ok {
		return Artifact{}, fmt.Errorf("%s %s has no artifact yet", ref.Kind, ref.Name)
	}
	return artifact, nil
}

// templateArtifact finds the chart for spec.chart. The release's own HelmChart exists only after the
// release is stored, so any HelmChart that selects the same chart is used.
func (r *Release) templateArtifact(ctx context.Context, reader cluster.Reader) (Artifact, error) {
	if r.Stored.Spec.Chart == nil {
		if r.IsApplication() {
			return Artifact{}, fmt.Errorf("no ApplicationDefinition names a chart for %s", r.Kind)
		}
		return Artifact{}, errors.New("it names no chart")
	}
	wanted := r.Stored.Spec.Chart.Spec
	sources, err := reader.List(ctx, cluster.HelmChartKind, cmp.Or(wanted.SourceRef.Namespace, r.Namespace))
	if err != nil {
		return Artifact{}, errors.New("its HelmChart could not be read")
	}
	for _, source := range sources {
		artifact, ok := ArtifactOf(source)
		if !ok {
			continue
		}
		if decoded, _ := manifest.Shared[chartSource](source); sameChart(decoded.Spec.HelmChartTemplateSpec, wanted) {
			return artifact, nil
		}
	}
	return Artifact{}, fmt.Errorf("chart %s has not been fetched by Flux yet", wanted.Chart)
}
