package preflight

import (
	"cmp"
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

const (
	bundleKind = "Bundle"
	// Each trial checks all the manifests again, so only the first findings get a search.
	maxPlainSearches = 5
)

// A plainCheck evaluates the plain manifests of one namespace as one order.
type plainCheck struct {
	env     *environment
	base    proposal
	objects []*manifest.Object
	pending []capacity.Pending
	resolve footprint.Resolver
	upgrade bool
}

func (env *environment) checkPlain(ctx context.Context, entry *entry, pending []capacity.Pending, nodes bool) (v1alpha1.Result, *capacity.Pending) {
	result := newResult(bundleKind, entry.namespace, entry.namespace)
	if len(entry.objects) == 1 {
		result.Kind, result.Name = entry.objects[0].Kind, entry.objects[0].Meta.Name
	}
	check := &plainCheck{
		env: env, base: proposal{namespace: entry.namespace, settings: env.settings(ctx, entry.namespace, bundleKind)}, pending: pending,
		objects: slices.DeleteFunc(slices.Clone(entry.objects), func(o *manifest.Object) bool { return o.Meta.DeletionTimestamp != nil }),
		resolve: (&lookupRecorder{reader: releaseReader{env: env}, kinds: env.config.LookupKinds}).forRules(ctx),
	}
	check.findPrior(ctx)
	e := check.evaluate(ctx, check.objects)
	result.Notes = e.applyExemption()
	searches := 0
	findings := e.withWarnings(ctx)
	env.record(&result, e.settings, "", findings, func(f *finding.Finding) v1alpha1.Finding {
		var advice *finding.Advice
		if searches++; f.Outlook != finding.Unknown && searches <= maxPlainSearches {
			advice = check.advise(ctx, e, findings, f)
		}
		worded := e.withTenantSetting(f).InManifest(advice)
		worded.Object = f.Source.String()
		return worded
	})
	check.offerFix(ctx, e, findings, &result)
	e.describe(&result, nodes)
	return result, &capacity.Pending{Name: result.Kind + "/" + result.Name, Namespace: entry.namespace, Footprint: e.order.New, Old: e.order.Old}
}

// findPrior looks for the objects that exist already, which makes them updates.
func (c *plainCheck) findPrior(ctx context.Context) {
	// A draft rule would see the stored objects, so the caller must then be allowed to read them.
	reader := releaseReader{env: c.env.withoutBundle(), trusted: len(c.env.draftKinds) == 0}
	var stored []*manifest.Object
	for _, object := range c.objects {
		kind := object.GroupKind()
		if kind == cluster.SecretKind || object.Meta.Name == "" {
			continue
		}
		old, err := reader.Get(ctx, kind, object.Meta.Namespace, object.Meta.Name)
		switch {
		case err != nil && len(c.env.rules.Of(ctx, []*manifest.Object{object}, nil).PodSets) > 0:
			// It may exist. If so, the checks find its pods and credit the order with them.
			c.base.prior.state = capacity.PriorUnknown
		case old != nil && old.Meta.DeletionTimestamp == nil:
			stored = append(stored, old)
			c.upgrade = c.upgrade || old.Meta.Annotations[ownership.HookAnnotation] == ""
		}
	}
	if len(stored) > 0 {
		c.base.prior = prior{state: cmp.Or(c.base.prior.state, capacity.PriorLive), built: c.build(ctx, stored)}
	}
}

func (c *plainCheck) build(ctx context.Context, objects []*manifest.Object) *build {
	return &build{footprint: c.env.rules.Of(ctx, objects, c.resolve).For(c.upgrade), manifests: objects, upgradesManifests: c.upgrade}
}

func (c *plainCheck) evaluate(ctx context.Context, objects []*manifest.Object) *evaluation {
	p := c.base
	p.built = c.build(ctx, objects)
	return evaluate(ctx, c.env, p, c.pending)
}
