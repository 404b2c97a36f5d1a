package preflight

import (
	"context"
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
	values                         values.Digest
	capabilities                   *render.Capabilities
	rules                          *footprint.Rules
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
	// schemaSkipped is set when a schema refers outside the chart, and so was not applied.
	schemaSkipped bool
	inspection    inspection
	// stoppedAt is set when the rendering was stopped, rather than refused by the chart.
	stoppedAt time.Time
}

func (b *builder) render(ctx context.Context, release *application.Release, chart *render.Chart, inputs *application.Inputs, reader cluster.Reader) *rendering {
	key := renderKey{
		chart: chart.Digest, release: release.HelmName(), namespace: release.Stored.GetReleaseNamespace(), upgrade: b.upgrade,
		values: inputs.Digest(), capabilities: b.helmCapabilities(), rules: b.rules,
	}
	if install := release.Stored.GetInstall(); !b.upgrade {
		key.skipSchema, key.skipHooks = install.DisableSchemaValidation, install.DisableHooks
	} else {
		upgrade := release.Stored.GetUpgrade()
		key.skipSchema, key.skipHooks = upgrade.DisableSchemaValidation, upgrade.DisableHooks
	}
	recorder := &lookupRecorder{reader: reader, kinds: b.config.LookupKinds}
	if cached, ok := b.renderings.Get(key); ok {
		usable := cached.stoppedAt.IsZero() || (b.pending && b.config.Now().Sub(cached.stoppedAt) < retrySlowAfter)
		if usable && recorder.unchanged(ctx, cached.lookups) {
			return cached
		}
	}
	merged, err := inputs.Merged()
	if err != nil {
		return &rendering{err: err}
	}
	output, err := b.config.Renderer.Render(ctx, render.Request{
		Chart: chart, Release: key.release, Namespace: key.namespace, Upgrade: key.upgrade, Values: merged.JSON(),
		SkipSchema: key.skipSchema, Capabilities: key.capabilities, Tenant: b.namespace, Lookup: recorder.forChart,
	})
	made, size := &rendering{err: err}, 0
	if err == nil {
		made.schemaSkipped = output.SchemaSkipped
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
		case slices.Contains(b.config.LookupKinds, kind):
			made.lookupTargets = append(made.lookupTargets, object)
		}
	}
	made.footprint = b.rules.Of(ctx, made.objects, resolve).For(key.upgrade)
	return size
}

// inNamespace gives an object a namespace, if its kind has one and it names none.
func inNamespace(object *manifest.Object, namespace string) *manifest.Object {
	if footprint.ClusterScoped(object.GroupKind()) {
		return object
	}
	return object.InNamespace(namespace)
}
