package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-k8s/headroom/internal/cli/gitops/download"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	parallelDownloads = 8
	longestCause      = 400
)

var errNoFetch = errors.New("it is downloaded only with --fetch")

// Flat is the output of objects that need no building. repository and reader may be nil.
func Flat(objects []*manifest.Object, namespace string, repository *Repository, reader cluster.Reader) *Output {
	output := &Output{sources: newSources(repository, reader)}
	for _, object := range objects {
		output.Objects = append(output.Objects, object)
		output.sources.add(object.InNamespace(namespace))
	}
	return output
}

// Charts gets the chart of each HelmRelease from the source that it names. Without a client, only those in the repository are had.
func (o *Output) Charts(ctx context.Context, namespace string, client *download.Client) map[types.NamespacedName]preflight.SuppliedChart {
	finder := &chartFinder{sources: o.sources, client: client, packed: map[packKey]func() ([]byte, error){}}
	supplied := map[types.NamespacedName]preflight.SuppliedChart{}
	var mutex sync.Mutex
	var downloads errgroup.Group
	downloads.SetLimit(parallelDownloads)
	for key, object := range o.sources.objects {
		if key.kind != cluster.HelmReleaseKind {
			continue
		}
		// The check reports a release that cannot be read.
		release, err := manifest.Decode[helmv2.HelmRelease](object.InNamespace(namespace))
		if err != nil || release.Spec.Suspend || release.Spec.KubeConfig != nil {
			continue
		}
		plan, ok := finder.plan(ctx, release)
		if !ok {
			continue
		}
		downloads.Go(func() error {
			found := finder.load(plan)
			mutex.Lock()
			defer mutex.Unlock()
			supplied[types.NamespacedName{Namespace: release.Namespace, Name: release.Name}] = found
			return nil
		})
	}
	_ = downloads.Wait() // Each failure is in its SuppliedChart.
	return supplied
}

type chartFinder struct {
	*sources
	client *download.Client
	packed map[packKey]func() ([]byte, error)
	loaded sync.Map
}

type packKey struct {
	files *artifact
	paths string
}

// A chartPlan says how to get one chart. Plans are made one at a time, and carried out together.
type chartPlan struct {
	name         string
	archive      func() ([]byte, error)
	inRepository bool
}

func failedPlan(name string, err error) chartPlan {
	return chartPlan{name: name, archive: func() ([]byte, error) { return nil, err }}
}

// plan returns false for a release whose chart only the cluster can have.
func (f *chartFinder) plan(ctx context.Context, release *helmv2.HelmRelease) (chartPlan, bool) {
	if template := release.Spec.Chart; template != nil {
		return f.planTemplate(ctx, template.Spec, cmp.Or(template.Spec.SourceRef.Namespace, release.Namespace))
	}
	if release.Spec.ChartRef == nil {
		return chartPlan{}, false
	}
	ref := sourceRef{release.Spec.ChartRef.Kind, release.Spec.ChartRef.Namespace, release.Spec.ChartRef.Name}.in(release.Namespace)
	if ref.Kind == cluster.ExternalArtifactKind.Kind {
		files, err := f.artifact(ref, ".")
		return f.planPath(files, "."), err == nil
	}
	source, _ := f.get(ctx, ref.key())
	if source == nil {
		return chartPlan{}, false
	}
	if ref.Kind == cluster.HelmChartKind.Kind {
		decoded, err := manifest.Decode[struct {
			Spec helmv2.HelmChartTemplateSpec `json:"spec"`
		}](source)
		if err != nil {
			return failedPlan(ref.String(), err), true
		}
		return f.planTemplate(ctx, decoded.Spec, ref.Namespace)
	}
	spec := source.Node().Field("spec")
	wanted := download.Artifact{
		URL: spec.Field("url").Text(), Insecure: spec.Field("insecure").Text() == "true", MediaType: spec.Field("layerSelector", "mediaType").Text(),
		Digest: spec.Field("ref", "digest").Text(), Tag: spec.Field("ref", "tag").Text(),
		Range: spec.Field("ref", "semver").Text(), Filter: spec.Field("ref", "semverFilter").Text(),
	}
	return f.planDownload(wanted.URL, func() ([]byte, error) { return f.client.Artifact(wanted) }), true
}

func (f *chartFinder) planTemplate(ctx context.Context, spec helmv2.HelmChartTemplateSpec, namespace string) (chartPlan, bool) {
	ref := sourceRef{Kind: spec.SourceRef.Kind, Namespace: namespace, Name: spec.SourceRef.Name}
	var plan chartPlan
	if ref.Kind != "HelmRepository" {
		files, err := f.checkout(ref, inArtifact(spec.Chart))
		if plan = failedPlan(spec.Chart, err); err == nil {
			plan = f.planPath(files, inArtifact(spec.Chart), spec.ValuesFiles...)
		}
	} else if source, _ := f.get(ctx, ref.key()); source == nil {
		plan = failedPlan(spec.Chart, fmt.Errorf("%s is not in the input, and was not found in the cluster", ref))
	} else {
		from := download.Repository{URL: source.Node().Field("spec", "url").Text(), Insecure: source.Node().Field("spec", "insecure").Text() == "true"}
		plan = f.planDownload(spec.Chart+" from "+from.URL, func() ([]byte, error) { return f.client.Chart(from, spec.Chart, spec.Version) })
	}
	return plan, true
}

func (f *chartFinder) planDownload(name string, get func() ([]byte, error)) chartPlan {
	switch {
	case hasVariable(name):
		return failedPlan(name, errors.New("its address has an unknown variable"))
	case f.client == nil:
		return failedPlan(name, errNoFetch)
	}
	return chartPlan{name: name, archive: get}
}

func (f *chartFinder) planPath(files *artifact, path string, valuesFiles ...string) chartPlan {
	key := packKey{files, fmt.Sprintf("%q %q", path, valuesFiles)}
	if f.packed[key] == nil {
		f.packed[key] = sync.OnceValues(func() ([]byte, error) { return packer{files: files, client: f.client}.archive(path, 0, valuesFiles...) })
	}
	return chartPlan{name: path, archive: f.packed[key], inRepository: true}
}

func (f *chartFinder) load(plan chartPlan) preflight.SuppliedChart {
	archive, err := plan.archive()
	var loaded *render.Chart
	if err == nil {
		once, _ := f.loaded.LoadOrStore(digest.FromBytes(archive), sync.OnceValues(func() (*render.Chart, error) { return chart.Load(archive, "") }))
		loaded, err = once.(func() (*render.Chart, error))()
	}
	if err != nil {
		cause := userInfo.ReplaceAllString(fmt.Sprintf("chart %s could not be had: %v", plan.name, err), "://")
		return preflight.SuppliedChart{Err: errors.New(text.Truncate(text.OneLine(cause), longestCause))}
	}
	return preflight.SuppliedChart{Chart: loaded, Published: !plan.inRepository}
}
