package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// copySuffix renames an order whose name is taken, since the question is about more of it and not about an update.
const copySuffix = "-more"

// countCopies answers for each order by itself.
func (env *environment) countCopies(ctx context.Context, objects []*manifest.Object) ([]v1alpha1.CapacityResult, error) {
	entries := env.entriesOf(ctx, objects)
	results := make([]v1alpha1.CapacityResult, len(entries))
	for i, entry := range entries {
		first := entry.objects[0]
		results[i] = v1alpha1.CapacityResult{Kind: first.Kind, Namespace: entry.namespace, Name: first.Meta.Name}
		if len(entry.objects) > 1 {
			results[i].Kind, results[i].Name = bundleKind, entry.namespace
		}
		if entry.malformed != nil {
			return nil, first.Fault("spec", fmt.Sprintf("%s: %v", first, entry.malformed))
		}
		if env.isStored(ctx, entry) {
			copies, err := renamed(entry.objects)
			if err != nil {
				return nil, err
			}
			entries[i] = env.entriesOf(ctx, copies)[0]
		}
	}
	env, err := env.renderAll(ctx, entries)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		if err := env.count(ctx, entry, &results[i]); err != nil {
			return nil, fmt.Errorf("no answer for %s/%s: %w", results[i].Kind, results[i].Name, err)
		}
	}
	return results, nil
}

// isStored is also true of what cannot be looked up.
func (env *environment) isStored(ctx context.Context, entry *entry) bool {
	if entry.release != nil {
		return entry.prior.state != capacity.PriorNone
	}
	reader := releaseReader{env: env.withoutBundle()}
	return slices.ContainsFunc(entry.objects, func(object *manifest.Object) bool {
		made := env.rules.Of(ctx, []*manifest.Object{object}, nil)
		if len(made.PodSets)+len(made.Claims)+len(made.Services) == 0 {
			return false
		}
		stored, err := reader.Get(ctx, object.GroupKind(), object.Meta.Namespace, object.Meta.Name)
		return stored != nil || err != nil
	})
}

// renamed gives objects new names. Plain manifests also get them in the labels and references that repeat them.
func renamed(objects []*manifest.Object) ([]*manifest.Object, error) {
	copies := make([]*manifest.Object, len(objects))
	for i, object := range objects {
		tree, err := values.Parse(object.JSON)
		if err != nil {
			return nil, object.Fault("", fmt.Sprintf("%s %v", object, err))
		}
		for _, leaf := range tree.Leaves() {
			field := leaf.Path.String()
			repeatsName := !isRelease(object) && slices.ContainsFunc(objects, func(other *manifest.Object) bool { return other.Meta.Name == leaf.Text }) &&
				slices.ContainsFunc(leaf.Path, func(step values.Step) bool {
					return slices.Contains([]string{"labels", "selector", "labelSelector", "claimName"}, step.Key)
				})
			if field == "metadata.name" || field == "spec.releaseName" || repeatsName {
				tree = tree.With(leaf.Path, leaf.Like(leaf.Text+copySuffix), nil)
			}
		}
		if copies[i], err = manifest.FromJSON(tree.JSON()); err != nil {
			return nil, err
		}
		copies[i] = copies[i].InNamespace(object.Meta.Namespace)
	}
	return copies, nil
}

func (env *environment) count(ctx context.Context, entry *entry, result *v1alpha1.CapacityResult) error {
	p, names := entry.proposal, []string(nil)
	word := func(f *finding.Finding) v1alpha1.Finding { return f.InManifest(nil) }
	for _, object := range entry.objects {
		names = append(names, object.Meta.Name)
	}
	if p.release == nil {
		resolve := (&lookupRecorder{reader: releaseReader{env: env}, kinds: env.config.LookupKinds}).forRules(ctx)
		p.settings, p.built = env.settings(ctx, p.namespace, bundleKind), &build{footprint: env.rules.Of(ctx, entry.objects, resolve).For(false)}
	} else {
		names = append(names, p.release.HelmName())
		word = func(f *finding.Finding) v1alpha1.Finding { return f.InValues(p.release.ValuesField, nil) }
	}
	e := evaluate(ctx, env, p, env.pendingIn(ctx, p.namespace, nil, false))
	var first v1alpha1.Result
	env.record(&first, e.settings, "", e.findings, func(f *finding.Finding) v1alpha1.Finding { return word(e.withTenantSetting(f)) })
	result.Findings = first.Findings
	for _, ref := range e.order.New.NotCounted {
		result.NotCounted = append(result.NotCounted, ref.String())
	}
	count := capacity.Copies(ctx, e.view, e.order, names)
	if at := slices.IndexFunc(e.findings, e.stopsFirst); at >= 0 && (count.Copies > 0 || !isCounted(e.findings[at])) {
		count = capacity.Count{LimitedBy: limitOf(&e.findings[at])}
	}
	if at := slices.IndexFunc(e.findings, func(f finding.Finding) bool { return f.Outlook == finding.Unknown }); at >= 0 && count.Copies > 0 {
		// What was not rendered could take any amount, and what was not seen could be the only limit.
		if e.built.skipped() || len(e.order.New.Failed) > 0 || count.LimitedBy == "" {
			return errors.New(text.Sentences(word(&e.findings[at]).Message))
		}
	}
	if count.LimitedBy == "" && len(e.order.New.PodSets) == 0 && len(result.NotCounted) > 0 {
		return fmt.Errorf("no FootprintRule says what %s uses", text.List(result.NotCounted, 3))
	}
	result.Fits, result.LimitedBy, result.AtLeast = count.Copies, count.LimitedBy, count.LimitedBy == ""
	return nil
}

// stopsFirst says whether a finding keeps even one such order from running now. A policy cannot
// lift a quota, but it can lift a requirement.
func (e *evaluation) stopsFirst(f finding.Finding) bool {
	if f.Code.Reason() == reason.RequirementsNotMet {
		return e.settings.ActionFor(&f) == v1alpha1.ActionDeny
	}
	return f.Outlook <= finding.NotNow
}

// isCounted says whether a finding is about a limit that capacity.Copies names itself.
func isCounted(f finding.Finding) bool {
	return f.Code == reason.OverQuota || f.Code == reason.QuotaBusy || f.Code.Reason() == reason.SchedulingFailed
}

func limitOf(f *finding.Finding) string {
	if f.Resource != "" {
		return fmt.Sprintf("%s: %s (%s)", f.Resource, f.Code.Reason(), f.Code)
	}
	return fmt.Sprintf("%s (%s)", f.Code.Reason(), f.Code)
}
