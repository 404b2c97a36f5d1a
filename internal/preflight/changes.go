package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Changes are what an administrator is about to do to a cluster.
type Changes struct {
	// Objects replace those of their names, but a Node is merged into the stored one. An object with a
	// deletionTimestamp, or with `$patch: delete`, is deleted. Of a release, the quotas and classes that it makes count.
	Objects []*manifest.Object
	// Namespace is for objects that name none.
	Namespace string
	// WithoutNodes are drained.
	WithoutNodes []string
}

// CheckChanges is CheckExisting with only the findings that changes bring or make worse. today judges
// the cluster as it is, and differs from e in its charts, if at all.
func (e *Engine) CheckChanges(ctx context.Context, namespace string, today *Engine, changes Changes) (*v1alpha1.Report, error) {
	before := today.newEnvironment(ctx, nil).withFixedView()
	after, err := e.changedEnvironment(ctx, changes)
	if err != nil {
		return nil, err
	}
	objects, err := before.source.List(ctx, cluster.HelmReleaseKind, namespace)
	if err != nil {
		return nil, fmt.Errorf("listing HelmReleases: %w", err)
	}
	report := &v1alpha1.Report{Verdict: v1alpha1.VerdictAllow, Results: []v1alpha1.Result{}}
	for _, object := range objects {
		was, will := before.evaluateStored(ctx, object, before), after.evaluateStored(ctx, object, before)
		if was == nil || will == nil {
			continue
		}
		all := len(will.findings)
		will.findings = slices.DeleteFunc(will.findings, func(f finding.Finding) bool {
			return f.Outlook != finding.Unknown && slices.ContainsFunc(was.findings, func(old finding.Finding) bool {
				return old.Key == f.Key && old.Outlook <= f.Outlook && old.Excess >= f.Excess && was.settings.ActionFor(&old) == will.settings.ActionFor(&f)
			})
		})
		result := will.reportUnaided()
		if same := all - len(will.findings); same > 0 {
			result.Notes = append(result.Notes, "It has "+text.Count(same, "finding")+" with or without the changes; check --existing alone shows those.")
		}
		report.Results, report.Verdict = append(report.Results, result), report.Verdict.Worse(result.Verdict)
	}
	return report, ctx.Err()
}

// evaluateStored judges a stored release as if it were ordered today. It returns nil for one that
// cannot be read, is being deleted, or is counted with the release that it is nested in.
func (env *environment) evaluateStored(ctx context.Context, object *manifest.Object, before *environment) *evaluation {
	release, err := releaseOf(object, env.definitions)
	if err != nil || object.Meta.DeletionTimestamp != nil {
		return nil
	}
	if old, _ := releaseOf(object, before.definitions); release.Definition == nil && old.Definition != nil {
		// A definition that names another chart moves its applications to that chart.
		moved := *old
		moved.Definition, moved.Stored = application.Find(env.definitions, old.Definition.Kind()), old.Stored.DeepCopy()
		moved.Stored.Spec.ChartRef, release = moved.Definition.Spec.Release.ChartRef, &moved
	}
	if _, parent := release.Parent(); parent != "" && release.Definition == nil {
		return nil
	}
	e := evaluate(ctx, env, env.propose(ctx, release.AsApplication(), prior{state: capacity.PriorLive}).rendered(ctx, env), nil)
	e.findings = finding.WorstFirst(append(e.findings, without(capacity.Irreplaceable(ctx, e.view, e.order), e.findings)...))
	return e
}

// reportUnaided is a result without suggestions, which are for an order's author.
func (e *evaluation) reportUnaided() v1alpha1.Result {
	result := newResult(e.release.Kind, e.release.Namespace, e.release.Name)
	result.Notes = e.applyExemption()
	e.env.record(&result, e.settings, "", e.findings, func(f *finding.Finding) v1alpha1.Finding { return e.word(e.withTenantSetting(f), nil) })
	e.describe(&result, false)
	return result
}

func (e *Engine) changedEnvironment(ctx context.Context, changes Changes) (*environment, error) {
	env := e.newEnvironment(ctx, nil)
	var applied, deleted, releases []*manifest.Object
	for _, object := range changes.Objects {
		object = inNamespace(object, changes.Namespace)
		err := ValidateConfig(object)
		switch kind := object.GroupKind(); {
		case object.Meta.DeletionTimestamp != nil || string(object.Field("$patch")) == `"delete"`:
			err, deleted = env.checkDeletable(ctx, object), append(deleted, object)
		case isRelease(object):
			releases = append(releases, object)
		case kind == cluster.NodeKind:
			var node *manifest.Object
			node, err = env.mergedNode(ctx, object)
			applied = append(applied, node)
		default:
			applied = append(applied, object)
		}
		if err != nil {
			return nil, object.Fault("", fmt.Sprintf("%s: %v", object, err))
		}
	}
	env, err := env.withDrafts(ctx, lastOfEach(applied))
	if err != nil {
		return nil, err
	}
	if env, err = env.renderAll(ctx, env.entriesOf(ctx, releases)); err != nil {
		return nil, err
	}
	view := env.source.View()
	for _, object := range deleted {
		if kind := object.GroupKind(); kind == cluster.NodeKind {
			changes.WithoutNodes = append(slices.Clip(changes.WithoutNodes), object.Meta.Name)
		} else {
			view = view.Without(kind, cluster.Key{Namespace: object.Meta.Namespace, Name: object.Meta.Name})
		}
	}
	env, _, _, err = env.withViewOf(fixedView{env.source, view}).drained(ctx, changes.WithoutNodes)
	return env, err
}

func (env *environment) checkDeletable(ctx context.Context, object *manifest.Object) error {
	kind := object.GroupKind()
	if !cluster.HoldsWhole(kind) && kind != cluster.NodeKind {
		return fmt.Errorf("the deletion of a %s cannot be tried, only that of a node, a class, a quota or a LimitRange", kind.Kind)
	}
	if stored, _ := env.reader.Get(ctx, kind, object.Meta.Namespace, object.Meta.Name); stored == nil {
		return errors.New("it is to be deleted, but does not exist")
	}
	return nil
}

// mergedNode lets a change state only the taints or labels.
func (env *environment) mergedNode(ctx context.Context, change *manifest.Object) (*manifest.Object, error) {
	stored, _ := env.reader.Get(ctx, cluster.NodeKind, "", change.Meta.Name)
	if stored == nil && change.Field("status") == nil {
		return nil, errors.New("there is no such node, and a new one needs its status.allocatable")
	} else if stored == nil {
		return change, nil
	}
	was, wasErr := values.Parse(stored.JSON)
	patch, patchErr := values.Parse(change.JSON)
	if err := cmp.Or(wasErr, patchErr); err != nil {
		return nil, err
	}
	return manifest.FromJSON(patch.Over(was).JSON())
}
