package preflight

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	cachedRenderings = 1024
	// A larger rendering is not kept, which bounds the cache's memory.
	largestCachedBytes = 256 << 10
	// A pending release that was too slow is not rendered again for this long.
	retrySlowAfter = 30 * time.Second

	hookAnnotation = "helm.sh/hook"
)

// surroundingKinds are those that change what the checks see when a chart or a bundle brings them.
var surroundingKinds = []schema.GroupKind{
	{Kind: "Namespace"},
	{Kind: "ResourceQuota"},
	{Kind: "LimitRange"},
	{Kind: "PersistentVolume"},
	{Group: "storage.k8s.io", Kind: "StorageClass"},
	{Group: "storage.k8s.io", Kind: "CSIDriver"},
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

// A rendering is what one chart made of one set of values. It holds no verdict, and is never changed.
type rendering struct {
	err       error
	reads     []read
	footprint *footprint.Footprint
	nested    []*manifest.Object
	// siblings are the Secrets and ConfigMaps that nested releases may take values from.
	siblings     []*manifest.Object
	surroundings []*manifest.Object
	// findable are the objects that another chart could look up.
	findable []*manifest.Object
	// schemaSkipped is set when a schema refers outside the chart, and so was not applied.
	schemaSkipped bool
	// stoppedAt is set when the rendering failed for a passing cause.
	stoppedAt time.Time
}

func (b *builder) render(ctx context.Context, release *application.Release, chart *render.Chart, inputs *application.Inputs) *rendering {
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
	asked := &lookups{reader: b.reader, kinds: b.config.LookupKinds}
	if cached, ok := b.renderings.Get(key); ok {
		usable := cached.stoppedAt.IsZero() || (b.background && b.config.Now().Sub(cached.stoppedAt) < retrySlowAfter)
		if usable && asked.stillHold(ctx, cached.reads) {
			return cached
		}
	}
	merged, err := inputs.Merged()
	if err != nil {
		return &rendering{err: err}
	}
	output, err := b.config.Renderer.Render(ctx, render.Request{
		Chart: chart, Release: key.release, Namespace: key.namespace, Upgrade: key.upgrade, Values: merged.JSON(),
		SkipSchema: key.skipSchema, Capabilities: key.capabilities, Tenant: b.tenant, Lookup: asked.forChart,
	})
	made, size := &rendering{err: err}, 0
	if err == nil {
		made.schemaSkipped = output.SchemaSkipped
		cpuRatio := merged.Get(values.Keys("_cluster", "cpu-allocation-ratio")).Text
		size = b.digest(ctx, made, output.Objects, key, footprint.WithCPURatio(asked.forRules(ctx), cpuRatio))
	}
	made.reads = asked.reads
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

// digest keeps what later steps need of a chart's objects, and returns roughly how much that is.
func (b *builder) digest(ctx context.Context, made *rendering, rendered []*manifest.Object, key renderKey, resolve footprint.Resolver) (size int) {
	objects := make([]*manifest.Object, 0, len(rendered))
	for _, object := range rendered {
		if key.skipHooks && object.Meta.Annotations[hookAnnotation] != "" {
			continue
		}
		object = placed(object, key.namespace)
		objects = append(objects, object)
		size += len(object.JSON)
		kind := object.GroupKind()
		switch {
		case kind == cluster.HelmReleaseKind:
			made.nested = append(made.nested, object)
		case kind == cluster.SecretKind || kind == cluster.ConfigMapKind:
			made.siblings = append(made.siblings, object)
		case slices.Contains(surroundingKinds, kind):
			made.surroundings = append(made.surroundings, object)
		case slices.Contains(b.config.LookupKinds, kind):
			made.findable = append(made.findable, object)
		}
	}
	made.footprint = b.rules.Of(ctx, objects, resolve).For(key.upgrade)
	return size
}

func placed(object *manifest.Object, namespace string) *manifest.Object {
	if footprint.ClusterScoped(object.GroupKind()) {
		return object
	}
	return object.InNamespace(namespace)
}
