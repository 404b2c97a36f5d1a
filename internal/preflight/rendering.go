package preflight

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	cachedRenderings = 512
	// A larger rendering is not kept, which bounds the cache's memory.
	largestCachedBytes = 256 << 10
	// A pending release that was too slow is not rendered again for this long.
	retrySlowAfter = 30 * time.Second
)

// constraintKinds limit or enable workloads. The checks count those of a chart or a bundle as present.
var constraintKinds = []schema.GroupKind{
	{Kind: "Namespace"},
	{Kind: "ResourceQuota"},
	{Kind: "LimitRange"},
	{Kind: "PersistentVolume"},
	{Group: "storage.k8s.io", Kind: "StorageClass"},
	{Group: "storage.k8s.io", Kind: "CSIDriver"},
	cluster.DeviceClassKind,
	cluster.KarpenterPoolKind,
	{Group: "node.k8s.io", Kind: "RuntimeClass"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"},
	{Group: "cozystack.io", Kind: "SchedulingClass"},
}

type renderKey struct {
	chart, release, namespace      string
	upgrade, skipSchema, skipHooks bool
	tests                          bool
	values                         values.Digest
	flux                           [sha256.Size]byte
	answers                        answers
	// unknown counts the values that were guessed, which are taken as written in an admission request.
	unknown      int
	capabilities *render.Capabilities
	rules        *footprint.Rules
}

// A rendering is the output of one chart for one set of values. It is cached and shared, so it is never changed.
type rendering struct {
	err       error
	lookups   []lookup
	footprint *footprint.Footprint
	objects   []*manifest.Object
	templates []string
	nested    []*manifest.Object
	// valuesSources are the Secrets and ConfigMaps that nested releases may take values from.
	valuesSources []*manifest.Object
	constraints   []*manifest.Object
	// lookupTargets are the objects that another chart could look up.
	lookupTargets []*manifest.Object
	crds          []*manifest.Object
	readsAPIs     bool
	// schemaSkipped is set when a schema refers outside the chart, and so was not applied.
	schemaSkipped bool
	inspection    inspection
	// stoppedAt is set when the rendering was stopped, rather than refused by the chart.
	stoppedAt time.Time
}

func (made *rendering) templateError() *render.TemplateError {
	failure, _ := errors.AsType[*render.TemplateError](made.err)
	return failure
}

func (made *rendering) missesValue() bool {
	refusal, ok := errors.AsType[*render.SchemaError](made.err)
	return ok && slices.ContainsFunc(refusal.Violations, func(v render.Violation) bool { return v.Keyword == "required" })
}

// render renders a job's chart, with answers to what is in doubt about its inputs.
func (b *builder) render(ctx context.Context, j *job, given answers) *rendering {
	release, flux := j.release, *j.flux
	if given.bundleAPIs {
		flux.APIVersions, given.bundleAPIs = slices.Concat(flux.APIVersions, b.bundleAPIs(true)), false
	}
	// All of it was decoded from JSON.
	fluxJSON, _ := json.Marshal(flux)
	key := renderKey{
		chart: j.chart.Digest, release: release.HelmName(), namespace: release.Stored.GetReleaseNamespace(), upgrade: j.at.upgrade,
		values: j.inputs.Digest(), flux: sha256.Sum256(fluxJSON),
		answers: given, unknown: len(j.unknown), capabilities: b.helmCapabilities(), rules: b.rules,
	}
	key.tests = release.Stored.GetTest().Enable && !release.Stored.GetTest().IgnoreFailures
	if install := release.Stored.GetInstall(); !j.at.upgrade {
		key.skipSchema, key.skipHooks = install.DisableSchemaValidation, install.DisableHooks
	} else {
		upgrade := release.Stored.GetUpgrade()
		key.skipSchema, key.skipHooks = upgrade.DisableSchemaValidation, upgrade.DisableHooks
	}
	recorder := &lookupRecorder{reader: j.at.reader, kinds: b.config.LookupKinds, present: given.present, standIns: b.placeholders().StandIns}
	if cached, ok := b.renderings.Get(key); ok {
		usable := cached.stoppedAt.IsZero() || (b.pending && b.config.Now().Sub(cached.stoppedAt) < retrySlowAfter)
		if usable && recorder.unchanged(ctx, cached.lookups) {
			return cached
		}
	}
	merged, err := j.inputs.Merged()
	if err != nil {
		return &rendering{err: err}
	}
	merged = given.guess.Fill(merged, j.unknown)
	output, err := b.config.Renderer.Render(ctx, render.Request{
		Chart: j.chart, Release: key.release, Namespace: key.namespace, Upgrade: key.upgrade, Values: merged.JSON(),
		Capabilities: key.capabilities, Tenant: b.namespace, Lookup: recorder.forChart, Flux: &flux, Helm: given.helm, EveryAPI: given.everyAPI,
		SkipSchema: key.skipSchema || given.skipSchema || given.guess != application.Likely,
	})
	made, size := &rendering{err: err}, 0
	if err == nil {
		made.schemaSkipped, made.crds, made.readsAPIs = output.SchemaSkipped, output.CRDs, output.ReadsAPIs
		cpuRatio := merged.Get(ratioPath(corev1.ResourceCPU)).Text
		size = b.extract(ctx, made, output, key, footprint.WithCPURatio(recorder.forRules(ctx), cpuRatio))
		made.inspection = newInspection(made.objects, made.templates, output)
	}
	made.lookups = recorder.made
	if ctx.Err() != nil || (err != nil && !isRefusal(err)) {
		made.stoppedAt = b.config.Now()
	}
	if size <= largestCachedBytes {
		b.renderings.Add(key, made)
	}
	return made
}

// isRefusal says whether the chart itself refused the values.
func isRefusal(err error) bool {
	return errors.As(err, new(*render.SchemaError)) || errors.As(err, new(*render.TemplateError))
}

// extract fills in a rendering from a chart's objects, and returns their size in bytes.
func (b *builder) extract(ctx context.Context, made *rendering, output *render.Output, key renderKey, resolve footprint.Resolver) (size int) {
	for i, object := range output.Objects {
		if key.skipHooks && object.Meta.Annotations[ownership.HookAnnotation] != "" {
			continue
		}
		object = inNamespace(object, key.namespace)
		made.objects, made.templates = append(made.objects, object), append(made.templates, output.Templates[i])
		size += len(object.JSON)
		kind := object.GroupKind()
		switch {
		case kind == cluster.HelmReleaseKind:
			made.nested = append(made.nested, object)
		case kind == cluster.SecretKind || kind == cluster.ConfigMapKind:
			made.valuesSources = append(made.valuesSources, object)
		case slices.Contains(constraintKinds, kind):
			made.constraints = append(made.constraints, object)
		case kind == cluster.CRDKind || slices.Contains(b.config.LookupKinds, kind):
			made.lookupTargets = append(made.lookupTargets, object)
		}
	}
	for _, crd := range output.CRDs {
		size, made.lookupTargets = size+len(crd.JSON), append(made.lookupTargets, crd)
	}
	made.footprint = b.rules.Of(ctx, made.objects, resolve).For(key.upgrade)
	if key.tests {
		made.footprint = footprint.Join(made.footprint, b.testsOf(ctx, made.objects))
	}
	return size
}

// inNamespace gives an object a namespace, if its kind has one and it names none.
func inNamespace(object *manifest.Object, namespace string) *manifest.Object {
	if cluster.ClusterScoped(object.GroupKind()) {
		return object
	}
	return object.InNamespace(namespace)
}
