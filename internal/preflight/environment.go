package preflight

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/render"
)

// A catalog is the configuration that orders are judged by.
type catalog struct {
	definitions []*application.Definition
	rules       *footprint.Rules
	policies    *policy.Set
	// incomplete is set when policies or rules could not be read. Either might lift a denial, so nothing is denied.
	incomplete bool
}

// An environment is what one request is judged against. A step that needs another one derives it
// with a with... method, which returns a copy.
type environment struct {
	*Engine
	// catalog includes the request's drafts, and stored does not.
	catalog
	stored catalog
	// source gives the checks their view, and reader gives charts and rules their objects.
	source cluster.Source
	reader cluster.Reader
	may    Access
	// live reads what releases have installed, and never a bundle's objects.
	live *liveReader
	// tenantBudgets are the quotas that a bundle's Tenants will have, by their namespace.
	tenantBudgets map[string]corev1.ResourceList
	// draftKinds are the kinds of the definitions, rules and policies that the request brings.
	draftKinds []schema.GroupKind
	// bundled are the objects that a bundle adds for charts and rules to find.
	bundled map[objectKey]bundledObject
	// bundledSources are the bundle's chart sources, which Flux has yet to fetch.
	bundledSources []*manifest.Object
	// doubts hold for every order of the request.
	doubts []doubt
	// chartConstraints are what a bundle's charts add to source, and withoutCharts is the source before that.
	chartConstraints []*manifest.Object
	withoutCharts    cluster.Source
	// supplied are the charts that came with the bundle, by the submitted HelmRelease.
	supplied map[*helmv2.HelmRelease]SuppliedChart
	// writtenAPIs keeps what the bundle's own CustomResourceDefinitions serve, once it is known.
	writtenAPIs *[]string
	// variant is the other answer that charts are rendered with, to see what a doubt could change.
	variant answers
	// asInstalled is set for rendering what Helm has installed, and not what it will install next.
	asInstalled bool
	// harmless are the variants that changed nothing for an order, and so are not tried for its suggestions.
	harmless []answers
	// soleChart is used for a submitted release that no other chart is found for.
	soleChart     *render.Chart
	skipRendering bool
	// checkMemo lets the request's checks share their work on pending orders.
	checkMemo *capacity.Memo
	// bundledCRDs count as present for all of a bundle.
	bundledCRDs orderedCRDs
	validation  *validationMemo
}

func (e *Engine) newEnvironment(ctx context.Context, may Access) *environment {
	source := e.config.Source
	// Without definitions every application is of an unknown kind, which is reported as such.
	definitions, _ := application.Definitions(ctx, source)
	rules, rulesErr := source.List(ctx, cluster.RuleKind, "")
	policies, policiesErr := source.List(ctx, cluster.PolicyKind, "")
	stored := catalog{
		definitions: definitions, rules: e.storedRules.get(rules, validRules), policies: e.storedPolicies.get(policies, policy.NewSet),
		incomplete: rulesErr != nil || policiesErr != nil,
	}
	return &environment{
		Engine: e, catalog: stored, stored: stored, source: source, reader: newCachingReader(source), may: may, live: newLiveReader(source),
		checkMemo: &capacity.Memo{}, validation: newValidationMemo(), writtenAPIs: new([]string),
	}
}

func validRules(objects []*manifest.Object) *footprint.Rules {
	valid, _ := footprint.NewRules(objects)
	return valid
}

// withDrafts lays definitions, rules, policies and constraints over the stored ones. They bypass the
// engine's memos, so that one caller's drafts do not invalidate everyone's cached renderings.
func (env environment) withDrafts(ctx context.Context, drafts []*manifest.Object) (*environment, error) {
	source, err := cluster.Overlay(env.source, drafts)
	if err != nil {
		return nil, err
	}
	env.source, env.reader = source, newCachingReader(source)
	for _, draft := range drafts {
		kind := draft.GroupKind()
		if !slices.Contains(catalogKinds, kind) || slices.Contains(env.draftKinds, kind) {
			continue
		}
		env.draftKinds = append(env.draftKinds, kind)
		// A kind that cannot be listed has marked the catalog incomplete already.
		switch objects, _ := source.List(ctx, kind, ""); kind {
		case cluster.RuleKind:
			env.rules = validRules(objects)
		case cluster.PolicyKind:
			env.policies = policy.NewSet(objects)
		case cluster.DefinitionKind:
			env.definitions, _ = application.Definitions(ctx, source)
		}
	}
	return &env, nil
}

// withoutBundle is for rendering stored releases. A remote caller's drafts do not apply to them,
// since a draft rule could report their values as an amount of pending use.
func (env environment) withoutBundle() *environment {
	if env.bundled = nil; env.may != nil {
		env.catalog, env.draftKinds = env.stored, nil
	}
	return &env
}

// withSource reads everything from another source.
func (env environment) withSource(source cluster.Source) *environment {
	env.source, env.reader = source, newCachingReader(source)
	return &env
}

// withViewOf gives the checks another source. Charts and rules keep theirs.
func (env environment) withViewOf(source cluster.Source) *environment {
	env.source = source
	return &env
}

// withFixedView keeps the view as it is now, so that later checks agree with each other.
func (env *environment) withFixedView() *environment {
	if _, fixed := env.source.(fixedView); fixed {
		return env
	}
	return env.withViewOf(fixedView{env.source, env.source.View()})
}

type fixedView struct {
	cluster.Source
	view *cluster.View
}

func (f fixedView) View() *cluster.View { return f.view }

// settings resolves the policies for a kind in a namespace. A submitted Namespace's labels select
// policies only for a caller who may list them; any other could read those meant for other tenants.
func (env *environment) settings(ctx context.Context, namespace, kind string) policy.Settings {
	object := env.source.View().Namespace(namespace)
	if stored := env.config.Source.View().Namespace(namespace); stored != nil && stored != object && !env.may.allows(ctx, "list", cluster.PolicyKind, "", "") {
		object = stored
	}
	selectable := labels.Set{corev1.LabelMetadataName: namespace}
	if object != nil {
		selectable = labels.Merge(selectable, object.Labels)
	}
	return env.policies.For(selectable, kind)
}

func (env *environment) helmCapabilities() *render.Capabilities {
	apis := env.source.APIs()
	if snapshot, offline := env.config.Source.(*cluster.Snapshot); apis == nil && offline {
		// A snapshot may say the cluster's version and not its APIs.
		return env.capabilities.get(nil, func([]*cluster.APIs) *render.Capabilities {
			return &render.Capabilities{KubeVersion: snapshot.Header().KubeVersion}
		})
	}
	if apis == nil {
		return nil
	}
	return env.capabilities.get([]*cluster.APIs{apis}, func([]*cluster.APIs) *render.Capabilities {
		return &render.Capabilities{KubeVersion: apis.KubeVersion, APIVersions: apis.Versions}
	})
}
