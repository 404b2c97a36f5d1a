package preflight

import (
	"context"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/validate"
	"github.com/headroom-k8s/headroom/internal/values"
)

// An inspection is the part of validation that depends only on a rendering, and is cached with it.
// It is made on first use, since a release that only counts as pending is never validated.
type inspection struct {
	objects    func() []*validate.Object
	recordSize int
}

func newInspection(objects []*manifest.Object, templates []string, output *render.Output) inspection {
	omitted := output.Omitted
	return inspection{recordSize: output.RecordSize, objects: sync.OnceValue(func() []*validate.Object {
		byName := make(map[[3]string]render.Omitted, len(omitted))
		for _, o := range omitted {
			byName[[3]string{o.Template, o.Kind, o.Name}] = o
		}
		inspected := make([]*validate.Object, len(objects))
		for i, object := range objects {
			own := byName[[3]string{templates[i], object.Kind, object.Meta.Name}]
			own.Template = templates[i]
			inspected[i] = validate.Inspect(object, own)
		}
		return inspected
	})}
}

// validated adds to the findings of the other checks what the API server or Helm would refuse.
func (e *evaluation) validated(ctx context.Context, others []finding.Finding) []finding.Finding {
	found := e.misspelt()
	if len(e.built.manifests) > 0 {
		order := validate.Order{Objects: e.env.validation.inspect(e.built.manifests), Upgrade: e.built.upgradesManifests}
		found = append(found, e.validate(ctx, order, renderedRelease{})...)
	}
	for _, rendered := range e.built.releases {
		found = append(found, e.validateRelease(ctx, rendered)...)
	}
	// The footprint reads the fields that it needs, and may have found the same fault.
	found = slices.DeleteFunc(found, func(f finding.Finding) bool {
		return slices.ContainsFunc(slices.Concat(others, e.built.faults()), func(other finding.Finding) bool {
			sameField := other.Code.Reason() == reason.ValidationFailed && len(f.Path) > 0 && other.Path.Equal(f.Path)
			return other.Proved() && other.Source == f.Source && (sameField || (isOfClaims(f) && isOfClaims(other)))
		})
	})
	others = slices.DeleteFunc(others, func(other finding.Finding) bool {
		return other.Code == reason.ClaimCannotChange && slices.ContainsFunc(found, func(f finding.Finding) bool { return isOfClaims(f) && f.Source == other.Source })
	})
	return append(others, found...)
}

func isOfClaims(f finding.Finding) bool {
	return f.Code == reason.ClaimCannotChange || f.Code == reason.ClaimShrinks || f.Code == reason.ClaimCannotGrow
}

func (e *evaluation) validateRelease(ctx context.Context, rendered renderedRelease) []finding.Finding {
	hidden := e.env.hiddenNamespaces(ctx, e.namespace, rendered.footprint, rendered.trusted)
	order := validate.Order{Redact: rendered.redact, Upgrade: !e.installs}
	order.Objects = slices.DeleteFunc(slices.Clone(rendered.inspection.objects()), func(o *validate.Object) bool { return slices.Contains(hidden, o.Meta.Namespace) })
	if before := e.prior.rendered; before != nil {
		if i := slices.IndexFunc(before.releases, func(old renderedRelease) bool {
			return old.nested == rendered.nested && old.release.Namespace == rendered.release.Namespace && old.release.Stored.Name == rendered.release.Stored.Name
		}); i >= 0 {
			order.Previous = before.releases[i].inspection.objects()
		} else if rendered.nested && !before.skipped() && !before.refused() {
			order.Upgrade = false
		}
	}
	order.Release = howApplied(rendered, order.Upgrade)
	found := e.validate(ctx, order, rendered)
	e.excuseMissingFiles(rendered.chart, found)
	if len(rendered.missingValues) > 0 {
		for i := range found {
			found[i].RestsOn(finding.Assumed(rendered.missingValues[0], "release "+rendered.release.Name+" also takes values from "+rendered.missingValues[0]))
		}
	}
	return found
}

// excuseMissingFiles doubts the empty fields of a chart that was packed without files that its templates
// read, as a checkout is before its build has written the images' tags.
func (e *evaluation) excuseMissingFiles(packed *render.Chart, found []finding.Finding) {
	for i, f := range found {
		if !f.Proved() || f.Got != "" || (f.Code != reason.ObjectInvalid && f.Code != reason.CustomResourceInvalid) {
			continue
		}
		missing, listed := e.env.validation.missingFiles[packed]
		if !listed {
			missing = chart.MissingFiles(packed)
			e.env.validation.missingFiles[packed] = missing
		}
		if len(missing) > 0 {
			found[i].RestsOn(finding.Assumed("chart "+packed.Name, "the chart lacks "+text.List(missing, 2)+", which its templates read"))
		}
	}
}

// missingValues is empty for the release itself, whose missing values put all of its findings in doubt.
func (l level) missingValues() []string {
	if l.depth == 0 {
		return nil
	}
	return l.inputs[len(l.inputs)-1].Missing
}

func howApplied(rendered renderedRelease, upgrade bool) *validate.Release {
	stored := rendered.release.Stored
	onInstall, onUpgrade := stored.GetInstall(), stored.GetUpgrade()
	how := &validate.Release{
		Name: rendered.release.HelmName(), Namespace: stored.GetReleaseNamespace(), RecordSize: rendered.inspection.recordSize,
		ReadsAPIs: rendered.readsAPIs, Adopts: !onInstall.DisableTakeOwnership, ClientSide: !ptr.Deref(onInstall.ServerSideApply, true),
		RetriesAsUpgrade: rendered.release.IsApplication() || onInstall.GetRetry(false) != nil,
	}
	if !upgrade {
		return how
	}
	how.Adopts, how.ClientSide = !onUpgrade.DisableTakeOwnership, how.ClientSide || onUpgrade.ServerSideApply == helmv2.ServerSideApplyDisabled
	if onUpgrade.Force {
		how.Replaces = "spec.upgrade.force"
	} else if onUpgrade.GetRemediation().GetStrategy() == helmv2.UninstallRemediationStrategy {
		how.Replaces = "spec.upgrade.remediation.strategy"
	}
	return how
}

// validate completes an order with the cluster. rendered has no release for plain manifests.
func (e *evaluation) validate(ctx context.Context, order validate.Order, rendered renderedRelease) []finding.Finding {
	answers := &validationCluster{ctx: ctx, e: e, rendered: rendered, stored: map[objectKey]counterpart{}}
	order.View, order.APIs, order.KubeVersion, order.Cluster = e.view, e.env.source.APIs(), e.env.kubeVersion(), answers
	var compared []*manifest.Object
	for _, object := range order.Objects {
		if object.ComparedWithLive(order.Upgrade) || (order.Release != nil && !order.Release.Adopts) {
			compared = append(compared, object.Object)
		}
	}
	answers.read(compared)
	return validate.Check(ctx, order)
}

func (env *environment) kubeVersion() string {
	if apis := env.source.APIs(); apis != nil {
		return apis.KubeVersion
	}
	if snapshot, offline := env.config.Source.(*cluster.Snapshot); offline {
		return snapshot.Header().KubeVersion
	}
	return ""
}

// misspelt warns of the unknown values that the order adds and no requirement reads.
// Cozystack generates a definition's schema from all of a chart's values.
func (e *evaluation) misspelt() []finding.Finding {
	if e.release == nil || e.built.refused() || e.prior.audited() {
		return nil
	}
	var schema *values.Schema
	var defaults *values.Tree
	if facts := e.built.facts; facts != nil {
		schema, defaults = facts.schema, facts.defaults
	}
	complete := e.release.Definition != nil && e.release.Definition.Schema() != nil
	if complete && schema == nil {
		schema = e.release.Definition.Schema()
	}
	unknown := schema.Unknown(e.release.Values, defaults)
	if len(unknown) == 0 {
		return nil
	}
	var excused []values.Path
	for _, requirement := range e.requirements.now {
		excused = append(excused, application.FieldsOf(requirement.When)...)
	}
	if e.prior.release != nil {
		for _, old := range schema.Unknown(e.prior.release.Values, defaults) {
			excused = append(excused, old.Path)
		}
	}
	unknown = slices.DeleteFunc(unknown, func(u values.Unknown) bool { return slices.ContainsFunc(excused, u.Path.Equal) })
	return validate.Misspelt(unknown, e.release.ValuesField, complete)
}
