package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// These limits stop a Kustomization that makes a renamed copy of itself.
const (
	maxKustomizations = 5000
	maxNesting        = 20
)

// Options say how a repository is built.
type Options struct {
	// Namespace is for objects that name none.
	Namespace string
	// Variables override those of every Kustomization that has a postBuild.
	Variables map[string]string
	// Fetch allows remote bases to be downloaded.
	Fetch bool
	// Cluster has the ConfigMaps and sources that the repository lacks. It may be nil.
	Cluster cluster.Reader
}

type builder struct {
	*sources
	options Options
	scratch string
	output  Output
	// waiting are the Kustomizations that have been seen and not yet built.
	waiting []*kustomization
	seen    map[objectKey]bool
}

// Build builds the directory that the repository was opened at, and every Flux Kustomization that
// follows from it. An error means unusable input.
func (r *Repository) Build(ctx context.Context, options Options) (*Output, error) {
	scratch, err := os.MkdirTemp("", "headroom-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	b := &builder{sources: newSources(r, options.Cluster), options: options, scratch: scratch, seen: map[objectKey]bool{}}
	b.output = Output{
		sources: b.sources, appliedBy: map[objectKey]*kustomization{},
		releasesOf: map[*kustomization][]types.NamespacedName{}, built: map[objectKey]*kustomization{},
	}
	if err := b.buildStart(ctx); err != nil {
		return nil, err
	}
	for len(b.waiting) > 0 && ctx.Err() == nil {
		next, err := b.takeNext()
		if err == nil {
			err = b.follow(ctx, next)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(b.output.Strays)
	b.output.Strays = slices.Compact(b.output.Strays)
	return &b.output, ctx.Err()
}

// buildStart builds the first directory. A cluster's directory usually holds the Kustomization that
// applies it, and is then built again with that one's patches and variables.
func (b *builder) buildStart(ctx context.Context) error {
	start := b.repository.start
	built, err := b.run(ctx, &artifact{repository: b.repository}, entry{start, start, true}, nil)
	if err != nil {
		return err
	}
	probe := newSources(b.repository, nil)
	for _, object := range built.Objects {
		probe.add(object)
	}
	for _, object := range built.Objects {
		if object.GroupKind() != kustomizationKind || inArtifact(object.Node().Field("spec", "path").Text()) != start {
			continue
		}
		k, err := decodeKustomization(object, nil)
		if err != nil {
			return err
		}
		if own, err := probe.checkout(k.source(), start); err == nil && k.Spec.KubeConfig == nil {
			b.seen[keyOf(object)] = true
			if built, err = b.run(ctx, own, entry{start, start, true}, k); err != nil {
				return err
			}
			break
		}
	}
	return b.keep(built, nil)
}

func (b *builder) keep(built *Output, by *kustomization) error {
	b.output.Gaps = append(b.output.Gaps, built.Gaps...)
	b.output.Strays = append(b.output.Strays, built.Strays...)
	for _, object := range built.Objects {
		b.add(object)
		b.record(object, by)
		if kind := object.GroupKind(); kind.Group == kustomizationKind.Group && kind != kustomizationKind {
			return object.Fault("kind", fmt.Sprintf("%s has no kind %s, only %s", kind.Group, kind.Kind, kustomizationKind.Kind))
		}
		if object.GroupKind() != kustomizationKind || b.seen[keyOf(object)] {
			continue
		}
		if b.seen[keyOf(object)] = true; len(b.seen) > maxKustomizations || by.depth() >= maxNesting {
			return object.Fault("", fmt.Sprintf("only %d Kustomizations are followed, nested at most %d deep", maxKustomizations, maxNesting))
		}
		k, err := decodeKustomization(object, by)
		if err != nil && hasVariable(err.Error()) {
			b.output.Gaps = append(b.output.Gaps, gapAt(object, "spec", "its spec has an unknown variable"))
			continue
		} else if err != nil {
			return err
		}
		b.waiting, b.output.built[keyOf(object)] = append(b.waiting, k), k
	}
	return nil
}

// record leaves out the objects that only tell Flux what to apply. A chart's own source stays, since a change to it changes a release.
func (b *builder) record(object *manifest.Object, by *kustomization) {
	kind := object.GroupKind()
	if kind == kustomizationKind || kind == generatorKind || (kind.Group == cluster.HelmChartKind.Group && !slices.Contains(cluster.ChartSourceKinds, kind)) {
		return
	}
	b.output.Objects, b.output.appliedBy[keyOf(object)] = append(b.output.Objects, object), by
	for above := by; kind == cluster.HelmReleaseKind && above != nil; above = above.parent {
		b.output.releasesOf[above] = append(b.output.releasesOf[above], types.NamespacedName{Namespace: object.Meta.Namespace, Name: object.Meta.Name})
	}
}

// takeNext keeps the order of dependsOn. It puts off a Kustomization whose source or variables another
// may yet make, as Flux would try it again later.
func (b *builder) takeNext() (*kustomization, error) {
	waiting := map[objectKey]*kustomization{}
	for _, k := range b.waiting {
		waiting[keyOf(k.object)] = k
	}
	best, fewest := -1, 0
	for i, k := range b.waiting {
		if slices.ContainsFunc(k.dependencies(), func(key objectKey) bool { return waiting[key] != nil }) {
			continue
		}
		if missing := b.missingInputs(k); best < 0 || missing < fewest {
			best, fewest = i, missing
		}
		if fewest == 0 {
			break
		}
	}
	if best < 0 {
		return nil, cycleFrom(b.waiting[0], waiting)
	}
	next := b.waiting[best]
	b.waiting = slices.Delete(b.waiting, best, best+1)
	return next, nil
}

func (b *builder) missingInputs(k *kustomization) (missing int) {
	if source := k.source(); b.artifacts[source] == nil && source.Name != bootstrapName && b.objects[source.key()] == nil {
		if _, err := b.generated(source); err != nil {
			// Without its source nothing is built, which is worse than an unknown variable.
			missing += maxKustomizations
		}
	}
	if k.Spec.PostBuild != nil {
		for _, ref := range k.Spec.PostBuild.SubstituteFrom {
			if b.objects[k.variableKey(ref)] == nil {
				missing++
			}
		}
	}
	return missing
}

func cycleFrom(k *kustomization, waiting map[objectKey]*kustomization) error {
	var chain []*kustomization
	for !slices.Contains(chain, k) {
		chain = append(chain, k)
		keys := k.dependencies()
		k = waiting[keys[slices.IndexFunc(keys, func(key objectKey) bool { return waiting[key] != nil })]]
	}
	var names []string
	for _, member := range append(chain[slices.Index(chain, k):], k) {
		names = append(names, member.object.Meta.Name)
	}
	return k.object.Fault("spec.dependsOn", "these Kustomizations wait for each other, so Flux applies none: "+strings.Join(names, " -> "))
}

func (b *builder) follow(ctx context.Context, k *kustomization) error {
	skip := func(field, cause string, intended bool) error {
		gap := gapAt(k.object, field, cause)
		gap.Intended = intended
		b.output.Gaps = append(b.output.Gaps, gap)
		return nil
	}
	dir := inArtifact(k.Spec.Path)
	switch {
	case k.Spec.Suspend:
		return skip("spec.suspend", "is suspended", true)
	case k.Spec.KubeConfig != nil:
		return skip("spec.kubeConfig", "runs in another cluster", true)
	case hasVariable(dir):
		return skip("spec.path", "its path "+k.Spec.Path+" has an unknown variable", false)
	}
	files, err := b.artifact(k.source(), dir)
	if cause, ok := errors.AsType[unavailable](err); ok {
		return skip("spec.sourceRef", string(cause), false)
	} else if err != nil {
		return err
	}
	found, err := files.find(dir)
	switch {
	case files.copies == nil && b.repository.excludes(dir, true):
		return nil
	case errors.Is(err, errMissing) && files.copies == nil:
		return k.object.Fault("spec.path", fmt.Sprintf("%s does not exist in the repository at %s (--repository-root names another root)", k.Spec.Path, b.repository.root))
	case err != nil:
		return k.object.Fault("spec.path", fmt.Sprintf("%s %v", k.Spec.Path, err))
	case !found.isDir:
		return k.object.Fault("spec.path", k.Spec.Path+" is not a directory")
	}
	built, err := b.run(ctx, files, found, k)
	if err != nil {
		return err
	}
	return b.keep(built, k)
}

// run builds one directory. If a download fails, it builds what it can without downloads.
func (b *builder) run(ctx context.Context, files *artifact, dir entry, k *kustomization) (*Output, error) {
	run := &kustomizeRun{artifact: files, dir: dir, flux: k, fetch: b.options.Fetch, scratch: b.scratch}
	built, err := run.build(ctx)
	why := ", and is downloaded only with --fetch"
	failure, failed := errors.AsType[unavailable](err)
	if failed && run.fetch && len(run.remotes) > 0 {
		why = ", and the build failed with it: " + string(failure)
		run = &kustomizeRun{artifact: files, dir: dir, flux: k, scratch: b.scratch}
		built, err = run.build(ctx)
	}
	whole := Gap{Kind: kustomizationKind.Kind, Name: b.repository.shown(dir.source)}
	if k != nil {
		whole = gapAt(k.object, "spec.path", "")
	}
	if _, unbuilt := errors.AsType[unavailable](err); unbuilt {
		if whole.Cause = string(failure); len(run.remotes) > 0 {
			last := run.remotes[len(run.remotes)-1]
			whole.File, whole.Line, whole.Cause = cmp.Or(last.File, whole.File), cmp.Or(last.Line, whole.Line), last.Cause+why
		}
		return &Output{Gaps: []Gap{whole}}, nil
	} else if err != nil {
		return nil, err
	}
	output, err := b.postBuild(ctx, run, built)
	if err != nil || run.fetch {
		return output, err
	}
	for _, remote := range run.remotes {
		whole.File, whole.Line, whole.Cause = remote.File, remote.Line, remote.Cause+why
		output.Gaps = append(output.Gaps, whole)
	}
	return output, nil
}
