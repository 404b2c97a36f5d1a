package preflight

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
)

// Bundle is a set of objects that is judged together.
type Bundle struct {
	Objects []*manifest.Object
	// Namespace is for objects that name none.
	Namespace string
	// Nodes asks for the fit on each node.
	Nodes bool
	// May is the rights of a remote caller.
	May Access
}

// catalogueKinds describe how to judge, so a bundle's own count as present.
var catalogueKinds = []schema.GroupKind{cluster.DefinitionKind, cluster.RuleKind, cluster.PolicyKind}

// Describes says whether objects of a kind only set the scene for the rest of a bundle.
func Describes(kind schema.GroupKind) bool {
	return slices.Contains(surroundingKinds, kind) || slices.Contains(catalogueKinds, kind)
}

// An entry of a bundle gets one result: a release, or the plain manifests of a namespace.
type entry struct {
	namespace string
	objects   []*manifest.Object
	judgement *judgement
	err       error
}

// CheckBundle judges a bundle. Findings get a file and line from their object's Origin.
// An error means unusable input.
func (e *Engine) CheckBundle(ctx context.Context, bundle Bundle) (*v1alpha1.Report, error) {
	objects := make([]*manifest.Object, len(bundle.Objects))
	for i, object := range bundle.Objects {
		objects[i] = placed(object, bundle.Namespace)
		if err := ValidateConfig(object); err != nil {
			return nil, object.Fault("spec", object.String()+": "+err.Error())
		}
	}
	objects = lastOfEach(objects)
	r, err := e.bundleRun(ctx, objects, bundle.May)
	if err != nil {
		return nil, err
	}
	entries := r.entriesOf(ctx, objects)
	if err := r.renderAll(ctx, entries); err != nil {
		return nil, err
	}
	r.pinView()
	report := &v1alpha1.Report{Verdict: v1alpha1.VerdictAllow, Results: make([]v1alpha1.Result, len(entries))}
	pending := r.storedPending(ctx, entries)
	for _, i := range updatesFirst(entries) {
		entry := entries[i]
		result, taken := r.checkEntry(ctx, entry, pending[entry.namespace], bundle.Nodes)
		if taken != nil && result.Verdict != v1alpha1.VerdictDeny {
			taken.Bundled = true
			pending[entry.namespace] = append(pending[entry.namespace], *taken)
		}
		locate(&result, entry.objects...)
		report.Results[i], report.Verdict = result, report.Verdict.Worse(result.Verdict)
	}
	return report, nil
}

// ValidateConfig says what is wrong with a HeadroomPolicy or a FootprintRule. Any other object passes.
func ValidateConfig(object *manifest.Object) error {
	switch object.GroupKind() {
	case cluster.PolicyKind:
		return policy.Validate(object)
	case cluster.RuleKind:
		return footprint.ValidateRule(object)
	}
	return nil
}

// lastOfEach keeps the later of two objects with one name, as applying both would.
func lastOfEach(objects []*manifest.Object) []*manifest.Object {
	var kept []*manifest.Object
	at := map[objectKey]int{}
	for _, object := range objects {
		key := keyOf(object)
		if i, seen := at[key]; seen && key.name != "" {
			kept[i] = object
			continue
		}
		at[key], kept = len(kept), append(kept, object)
	}
	return kept
}

// bundleRun counts as present what the bundle brings. Never a chart source, whose address would be
// fetched; nor a claim or workload, which the checks would take for already there.
func (e *Engine) bundleRun(ctx context.Context, objects []*manifest.Object, may Access) (*run, error) {
	var described []*manifest.Object
	brought := map[objectKey]arrival{}
	for _, object := range objects {
		if kind := object.GroupKind(); Describes(kind) {
			described = append(described, object)
		} else if !isRelease(object) && !slices.Contains(cluster.ChartSourceKinds, kind) {
			brought[keyOf(object)] = arrival{object: object}
		}
	}
	source := e.config.Source
	if len(described) > 0 {
		var err error
		if source, err = cluster.Overlay(source, described); err != nil {
			return nil, err
		}
	}
	r := e.newRun(ctx, source, may)
	r.catalogue, _ = application.Definitions(ctx, e.config.Source)
	r.brought = brought
	return r, nil
}

func (r *run) entriesOf(ctx context.Context, objects []*manifest.Object) []*entry {
	var entries []*entry
	var releases []*application.Release
	plain := map[string]*entry{}
	for _, object := range objects {
		namespace := object.Meta.Namespace
		switch {
		case isRelease(object):
			next := &entry{namespace: namespace, objects: []*manifest.Object{object}}
			entries = append(entries, next)
			var release *application.Release
			if release, next.err = r.releaseOf(object); next.err == nil {
				next.judgement = r.judgementOf(release, r.previousOf(ctx, release, r.storedApplication(ctx, release)))
				releases = append(releases, release)
			}
		case Describes(object.GroupKind()) || footprint.ClusterScoped(object.GroupKind()):
		case plain[namespace] == nil:
			plain[namespace] = &entry{namespace: namespace, objects: []*manifest.Object{object}}
			entries = append(entries, plain[namespace])
		default:
			plain[namespace].objects = append(plain[namespace].objects, object)
		}
	}
	r.soleChart = r.soleChartFor(releases)
	return entries
}

// storedApplication finds an application in a snapshot that holds it as itself and not as a HelmRelease.
func (r *run) storedApplication(ctx context.Context, release *application.Release) *manifest.Object {
	if _, offline := r.config.Source.(*cluster.Snapshot); !offline || release.Kind == cluster.HelmReleaseKind.Kind {
		return nil
	}
	object, _ := r.reader.Get(ctx, schema.GroupKind{Group: application.Group, Kind: release.Kind}, release.Namespace, release.Name)
	return object
}

// renderAll renders each release, and again those that looked for something that another one makes.
func (r *run) renderAll(ctx context.Context, entries []*entry) error {
	var judgements []*judgement
	for _, entry := range entries {
		if j := entry.judgement; j != nil {
			j.render(ctx)
			judgements = append(judgements, j)
		}
	}
	for _, j := range judgements {
		for _, object := range slices.Concat(j.built.findable, j.built.surroundings) {
			r.brought[keyOf(object)] = arrival{object, j.release.Stored}
		}
	}
	var surroundings []*manifest.Object
	for _, j := range judgements {
		others := bundleReader{arrivals: r.brought, asker: j.release.Stored}
		if slices.ContainsFunc(j.built.reads, func(asked read) bool { return others.arrived(asked.objectKey) != nil }) {
			j.render(ctx)
		}
		surroundings = append(surroundings, j.built.surroundings...)
	}
	if len(surroundings) == 0 {
		return nil
	}
	// Only the checks see these: a chart's lookup must not find what the chart itself makes.
	var err error
	r.source, err = cluster.Overlay(r.source, surroundings)
	return err
}

// storedPending finds each namespace's pending use, less the releases that the bundle changes.
func (r *run) storedPending(ctx context.Context, entries []*entry) map[string][]capacity.Pending {
	changed := map[string][]string{}
	for _, entry := range entries {
		names := changed[entry.namespace]
		if j := entry.judgement; j != nil && !j.unchanged() {
			names = append(names, j.release.Stored.Name)
		}
		changed[entry.namespace] = names
	}
	pending := map[string][]capacity.Pending{}
	for namespace, names := range changed {
		pending[namespace] = r.pendingIn(ctx, r.source, namespace, names)
	}
	return pending
}

// updatesFirst puts updates before new orders, so that an edit is not blamed for a newcomer's use.
func updatesFirst(entries []*entry) []int {
	var updates, others []int
	for i, entry := range entries {
		if entry.judgement != nil && entry.judgement.previous != nil {
			updates = append(updates, i)
		} else {
			others = append(others, i)
		}
	}
	return append(updates, others...)
}

// checkEntry also returns what the entry takes from those after it, if anything.
func (r *run) checkEntry(ctx context.Context, entry *entry, pending []capacity.Pending, nodes bool) (v1alpha1.Result, *capacity.Pending) {
	j := entry.judgement
	switch {
	case entry.err != nil:
		return r.malformedResult(entry.objects[0], entry.err, ""), nil
	case j == nil:
		return r.checkPlain(ctx, entry, pending, nodes)
	}
	unchanged := j.unchanged()
	// An unchanged release may be among the pending ones, and must not count against itself.
	if j.pending = pending; unchanged {
		own := j.release.AsApplication().String()
		j.pending = slices.DeleteFunc(slices.Clone(pending), func(p capacity.Pending) bool { return p.Name == own })
	}
	skip := unchanged || entry.objects[0].Meta.DeletionTimestamp != nil
	result := j.report(ctx, skip, true, nodes)
	if skip || j.built.doubt != "" {
		return result, nil
	}
	taken := pendingOf(j.release, j.built)
	taken.Old = j.order(j.built).Old
	return result, &taken
}

// report is the full result of a rendered release. With skip it only describes.
func (j *judgement) report(ctx context.Context, skip, advise, nodes bool) v1alpha1.Result {
	var problems []capacity.Problem
	exempt := j.settings.ExemptsNamespace(j.release.Namespace)
	if !skip && !exempt {
		problems = j.problems(ctx, j.release, j.built)
	}
	result := j.result(ctx, problems, "", advise)
	order := j.order(j.built)
	if j.built.facts == nil {
		order.New = &stated(j.release, j.built.platform).footprint
		if j.previous != nil {
			order.Old = &stated(j.previous, j.built.platform).footprint
		}
	}
	describe(&result, j.view(j.built), order, nodes)
	if result.Notes = slices.Clone(j.built.notes); exempt {
		result.Notes = append(result.Notes, exemptNote)
	}
	return result
}

const exemptNote = "A policy exempts this namespace."
