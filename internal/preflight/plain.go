package preflight

import (
	"context"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/suggest"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	bundleKind = "Bundle"
	// Each trial checks all the manifests again, so only the first findings get a search.
	maxPlainSearches = 5
)

// A plainCheck judges the plain manifests of one namespace as one order.
type plainCheck struct {
	*run
	objects []*manifest.Object
	order   capacity.Order
	resolve footprint.Resolver
	upgrade bool
}

func (r *run) checkPlain(ctx context.Context, entry *entry, pending []capacity.Pending, nodes bool) (v1alpha1.Result, *capacity.Pending) {
	result := newResult(bundleKind, entry.namespace, entry.namespace)
	if len(entry.objects) == 1 {
		result.Kind, result.Name = entry.objects[0].Kind, entry.objects[0].Meta.Name
	}
	settings := r.settings(entry.namespace, bundleKind)
	reader := r.reader
	if r.may != nil {
		reader = guardedReader{r}
	}
	check := &plainCheck{
		run: r, objects: slices.DeleteFunc(slices.Clone(entry.objects), func(o *manifest.Object) bool { return o.Meta.DeletionTimestamp != nil }),
		order:   capacity.Order{Namespace: entry.namespace, Pending: pending, Options: settings.Capacity, Memo: r.worked},
		resolve: (&lookups{reader: bundleReader{Reader: reader, arrivals: r.brought}, kinds: r.config.LookupKinds}).forRules(ctx),
	}
	check.findStored(ctx)
	order, problems := check.problems(ctx, check.objects)
	if settings.ExemptsNamespace(entry.namespace) {
		problems, result.Notes = nil, []string{exemptNote}
	}
	searches := 0
	r.record(&result, settings, "", problems, func(problem *capacity.Problem, worthTrials bool) v1alpha1.Finding {
		var advice *suggest.Advice
		if searches++; worthTrials && searches <= maxPlainSearches {
			advice = check.advise(ctx, problem, problems)
		}
		finding := problem.InManifest(advice)
		finding.Object = problem.Source.String()
		return finding
	})
	describe(&result, r.source.View(), order, nodes)
	return result, &capacity.Pending{Name: result.Kind + "/" + result.Name, Namespace: entry.namespace, Footprint: order.New, Old: order.Old}
}

// findStored makes an update of each object that exists already.
func (c *plainCheck) findStored(ctx context.Context) {
	var stored []*manifest.Object
	for _, object := range c.objects {
		kind := object.GroupKind()
		if kind == cluster.SecretKind || object.Meta.Name == "" {
			continue
		}
		old, err := c.reader.Get(ctx, kind, object.Meta.Namespace, object.Meta.Name)
		switch {
		case err != nil && len(c.rules.Of(ctx, []*manifest.Object{object}, nil).PodSets) > 0:
			// It may exist; its pods then show it.
			c.order.Prior = capacity.PriorUnknown
		case old != nil && old.Meta.DeletionTimestamp == nil:
			stored = append(stored, old)
			c.upgrade = c.upgrade || old.Meta.Annotations[hookAnnotation] == ""
		}
	}
	if len(stored) > 0 {
		c.order.Old = c.rules.Of(ctx, stored, c.resolve).For(c.upgrade)
	}
}

func (c *plainCheck) problems(ctx context.Context, objects []*manifest.Object) (capacity.Order, []capacity.Problem) {
	order := c.order
	order.New = c.rules.Of(ctx, objects, c.resolve).For(c.upgrade)
	problems := flaws(order.New)
	if order.Old != nil {
		problems = without(problems, flaws(order.Old))
	}
	return order, worstFirst(append(problems, checked(ctx, c.source.View(), order)...))
}

// advise searches the object that a problem blames. A manifest states a size twice, as request and as
// limit, so the lack of one field that fits does not mean that nothing does.
func (c *plainCheck) advise(ctx context.Context, problem *capacity.Problem, problems []capacity.Problem) *suggest.Advice {
	at := slices.IndexFunc(c.objects, func(object *manifest.Object) bool { return object.String() == problem.Source.String() })
	if at < 0 {
		return nil
	}
	tree, err := values.Parse(c.objects[at].JSON)
	if err != nil {
		return nil
	}
	advice := suggest.New(suggest.Space{
		Written: tree, Defaulted: tree, Original: suggest.Trial{Problems: problems, Measured: true},
		Only: func(path values.Path) bool {
			spelt := path.String()
			return path.Equal(problem.Path) || strings.Contains(spelt, ".resources.") ||
				(path[0].Key == "spec" && slices.Contains([]string{"replicas", "instances", "size", "storageClassName", "storageClass"}, path.Last()))
		},
		Try: func(ctx context.Context, variant *values.Tree) suggest.Trial {
			changed, err := manifest.FromJSON(variant.JSON())
			if err != nil {
				return suggest.Trial{}
			}
			objects := slices.Clone(c.objects)
			objects[at] = changed.InNamespace(c.order.Namespace)
			order, problems := c.problems(ctx, objects)
			return suggest.Trial{Problems: problems, Measured: len(order.New.Invalid)+len(order.New.Failed) == 0}
		},
	}).For(ctx, problem)
	if advice == nil || advice.Value.Text == "" {
		return nil
	}
	return advice
}
