package preflight

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/reason"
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
	Supplied
}

// inNamespaces returns the objects, each with a namespace if its kind has one.
func (b Bundle) inNamespaces() []*manifest.Object {
	objects := make([]*manifest.Object, len(b.Objects))
	for i, object := range b.Objects {
		objects[i] = inNamespace(object, b.Namespace)
	}
	return objects
}

// catalogKinds configure how orders are judged.
var catalogKinds = []schema.GroupKind{cluster.DefinitionKind, cluster.RuleKind, cluster.PolicyKind}

// IsContext says whether a bundle's objects of a kind count as present for the rest of it, and get no result themselves.
func IsContext(kind schema.GroupKind) bool {
	return slices.Contains(constraintKinds, kind) || slices.Contains(catalogKinds, kind)
}

// An entry of a bundle gets one result. It is a release, or the plain manifests of a namespace.
type entry struct {
	proposal
	objects []*manifest.Object
	// malformed is set for a release that cannot be read.
	malformed error
	// awaited are the doubts about what other parts of the bundle will install first.
	awaited []doubt
}

// CheckBundle judges a bundle. Findings get a file and line from their object's Origin.
// An error means unusable input.
func (e *Engine) CheckBundle(ctx context.Context, bundle Bundle) (*v1alpha1.Report, error) {
	objects := bundle.inNamespaces()
	env, err := e.bundleEnvironment(ctx, objects, bundle.May)
	if err != nil {
		return nil, err
	}
	entries := env.entriesOf(ctx, lastOfEach(objects))
	if env, err = env.withSuppliedCharts(ctx, entries, bundle.Charts).renderAll(ctx, entries); err != nil {
		return nil, err
	}
	env = env.withCRDsOf(objects, entries)
	bundle.doubtAwaited(entries)
	report := &v1alpha1.Report{Verdict: v1alpha1.VerdictAllow, Results: make([]v1alpha1.Result, len(entries))}
	pending := env.storedPending(ctx, entries)
	queue := updatesFirst(entries)
	for at := 0; at < len(queue); at++ {
		entry := entries[queue[at]]
		result, taken := env.checkEntry(ctx, entry, pending[entry.namespace], bundle.Nodes)
		// A bundle is one change, so an entry that lacks room is tried again after those that may free some.
		if at < len(entries) && lacksQuota(result) && slices.ContainsFunc(queue[at+1:], func(i int) bool { return entries[i].mayFreeRoomIn(entry.namespace) }) {
			queue = append(queue, queue[at])
			continue
		}
		if taken != nil && result.Verdict != v1alpha1.VerdictDeny {
			taken.Bundled = true
			for _, namespace := range namespacesOf(taken) {
				pending[namespace] = append(pending[namespace], *taken)
			}
		}
		locate(&result, entry.objects...)
		report.Results[queue[at]], report.Verdict = result, report.Verdict.Worse(result.Verdict)
	}
	bundle.showRendered(entries, report.Results)
	return report, nil
}

func lacksQuota(result v1alpha1.Result) bool {
	return slices.ContainsFunc(result.Findings, func(f v1alpha1.Finding) bool {
		return f.Code == reason.OverQuota.String() || f.Code == reason.SurgeOverQuota.String()
	})
}

// mayFreeRoomIn holds for an update, and for plain manifests, which may be one.
func (e *entry) mayFreeRoomIn(namespace string) bool {
	return e.namespace == namespace && e.malformed == nil && (e.release == nil || (e.prior.built != nil && !e.unchanged()))
}

// namespacesOf lists where an order is stored and where it makes pods, claims or Services.
func namespacesOf(order *capacity.Pending) []string {
	namespaces := sets.New(order.Namespace)
	for source := range sourcesOf(order.Footprint) {
		namespaces.Insert(source.Namespace)
	}
	return sets.List(namespaces)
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

// bundleEnvironment counts a bundle's objects as present. Claims and workloads are visible only to
// charts and rules, since the checks would credit the order with them. Chart sources are left out,
// since their address would be fetched.
func (e *Engine) bundleEnvironment(ctx context.Context, objects []*manifest.Object, may Access) (*environment, error) {
	var drafts []*manifest.Object
	env := e.newEnvironment(ctx, may)
	env.bundled = map[objectKey]bundledObject{}
	for _, object := range objects {
		if err := ValidateConfig(object); err != nil {
			return nil, object.Fault("spec", object.String()+": "+err.Error())
		}
		if kind := object.GroupKind(); IsContext(kind) {
			drafts = append(drafts, object)
		} else if slices.Contains(cluster.ChartSourceKinds, kind) {
			env.bundledSources = append(env.bundledSources, object)
		} else if !isRelease(object) {
			env.bundled[keyOf(object)] = bundledObject{object: object}
		}
	}
	return env.withDrafts(ctx, lastOfEach(drafts))
}

func (env *environment) entriesOf(ctx context.Context, objects []*manifest.Object) []*entry {
	var entries []*entry
	plain := map[string]*entry{}
	for _, object := range objects {
		namespace := object.Meta.Namespace
		next := &entry{proposal: proposal{namespace: namespace}, objects: []*manifest.Object{object}}
		switch {
		case isRelease(object):
			var release *application.Release
			if release, next.malformed = releaseOf(object, env.definitions); next.malformed == nil {
				next.proposal = env.propose(ctx, release, env.priorOf(ctx, release, env.storedApplication(ctx, release)))
			}
			entries = append(entries, next)
		case IsContext(object.GroupKind()) || cluster.ClusterScoped(object.GroupKind()):
		case plain[namespace] == nil:
			plain[namespace], entries = next, append(entries, next)
		default:
			plain[namespace].objects = append(plain[namespace].objects, object)
		}
	}
	return entries
}

// storedApplication finds an application in a snapshot that holds it as itself and not as a HelmRelease.
func (env *environment) storedApplication(ctx context.Context, release *application.Release) *manifest.Object {
	if _, offline := env.config.Source.(*cluster.Snapshot); !offline || release.Kind == cluster.HelmReleaseKind.Kind {
		return nil
	}
	object, _ := env.reader.Get(ctx, schema.GroupKind{Group: application.Group, Kind: release.Kind}, release.Namespace, release.Name)
	return object
}

// renderAll renders each release, and again those that looked up something that another one makes.
// It returns the environment with everything that the releases make.
func (env environment) renderAll(ctx context.Context, entries []*entry) (*environment, error) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry *entry) bool { return entry.release == nil })
	releases := make([]*application.Release, len(entries))
	for i, entry := range entries {
		releases[i] = entry.release
	}
	env.soleChart = env.soleChartFor(releases)
	for _, entry := range entries {
		entry.proposal = entry.rendered(ctx, &env)
	}
	env.bundled, env.tenantBudgets = maps.Clone(env.bundled), tenantBudgetsOf(entries)
	for _, entry := range entries {
		for _, object := range slices.Concat(entry.built.lookupTargets, entry.built.constraints) {
			env.bundled[keyOf(object)] = bundledObject{object: object, madeBy: entry.release.Stored, privileged: entry.built.trusted}
		}
	}
	var constraints []*manifest.Object
	for _, entry := range entries {
		reader := releaseReader{env: &env, release: entry.release.Stored}
		if slices.ContainsFunc(entry.built.lookups, func(l lookup) bool { _, found := reader.bundled(l.objectKey); return found }) {
			entry.proposal = entry.rendered(ctx, &env)
		}
		constraints = append(constraints, entry.built.constraints...)
	}
	shares, doubts := env.sharesInBundle(entries)
	constraints = append(constraints, shares...)
	env.withoutCharts, env.chartConstraints = env.source, constraints
	// Only the checks see these, since a chart's lookup must not find what the chart itself makes.
	source, err := cluster.Overlay(env.source, constraints)
	if err != nil {
		return nil, err
	}
	return env.withViewOf(source).withDoubts(doubts...).withFixedView(), nil
}

// storedPending finds each namespace's pending use, except for the releases that the bundle changes.
func (env *environment) storedPending(ctx context.Context, entries []*entry) map[string][]capacity.Pending {
	changed := map[string][]string{}
	for _, entry := range entries {
		names := changed[entry.namespace]
		if entry.release != nil && !entry.unchanged() {
			names = append(names, entry.release.Stored.Name)
		}
		changed[entry.namespace] = names
	}
	pending := map[string][]capacity.Pending{}
	for namespace, names := range changed {
		pending[namespace] = env.pendingIn(ctx, namespace, names, true)
	}
	return pending
}

// updatesFirst puts updates before new orders, so that an edit is not blamed for a newcomer's use.
func updatesFirst(entries []*entry) []int {
	var updates, others []int
	for i, entry := range entries {
		if entry.prior.release != nil || entry.prior.adopted {
			updates = append(updates, i)
		} else {
			others = append(others, i)
		}
	}
	return append(updates, others...)
}

// checkEntry also returns what the entry takes from those after it, if anything.
func (env *environment) checkEntry(ctx context.Context, entry *entry, pending []capacity.Pending, nodes bool) (v1alpha1.Result, *capacity.Pending) {
	switch env = env.withDoubts(entry.awaited...); {
	case entry.malformed != nil:
		return env.malformedResult(ctx, entry.objects[0], entry.malformed, ""), nil
	case entry.release == nil:
		return env.checkPlain(ctx, entry, pending, nodes)
	case entry.unchanged():
		// An unchanged release may be among the pending ones, and must not count against itself.
		own := entry.release.AsApplication().String()
		pending = slices.DeleteFunc(slices.Clone(pending), func(p capacity.Pending) bool { return p.Name == own })
		return unevaluated(env, entry.proposal, pending).report(ctx, nodes), nil
	case entry.objects[0].Meta.DeletionTimestamp != nil:
		return unevaluated(env, entry.proposal, pending).report(ctx, nodes), nil
	}
	e := evaluate(ctx, env, entry.proposal, pending)
	if e.built.uncertain {
		return e.report(ctx, nodes), nil
	}
	return e.report(ctx, nodes), new(e.asPending())
}
