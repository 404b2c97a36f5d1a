package preflight

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/validate"
)

const cachedSchemas = 64

// MutatingWebhookKind is read to learn which objects may be changed before they are validated.
var MutatingWebhookKind = schema.GroupKind{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"}

// A schemaCache keeps compiled definitions by their content, since a chart's come anew with each rendering.
type schemaCache struct {
	seed    maphash.Seed
	schemas *lru.Cache[uint64, *validate.Schema]
}

func newSchemaCache() schemaCache {
	schemas, _ := lru.New[uint64, *validate.Schema](cachedSchemas) // New fails only on a size below 1.
	return schemaCache{seed: maphash.MakeSeed(), schemas: schemas}
}

func (c schemaCache) get(crd *manifest.Object) *validate.Schema {
	key := maphash.Bytes(c.seed, crd.JSON)
	compiled, ok := c.schemas.Get(key)
	if !ok {
		compiled = validate.NewSchema(crd)
		c.schemas.Add(key, compiled)
	}
	return compiled
}

// A validationMemo holds what all evaluations of one request share.
type validationMemo struct {
	inspected    map[*manifest.Object]*validate.Object
	definitions  map[schema.GroupKind]*manifest.Object
	schemas      map[*manifest.Object]*validate.Schema
	missingFiles map[*render.Chart][]string
	// webhooks is nil until they are first needed.
	webhooks func() ([]*manifest.Object, error)
}

func newValidationMemo() *validationMemo {
	return &validationMemo{
		inspected: map[*manifest.Object]*validate.Object{}, definitions: map[schema.GroupKind]*manifest.Object{},
		schemas: map[*manifest.Object]*validate.Schema{}, missingFiles: map[*render.Chart][]string{},
	}
}

func (m *validationMemo) inspect(manifests []*manifest.Object) []*validate.Object {
	inspected := make([]*validate.Object, len(manifests))
	for i, object := range manifests {
		if m.inspected[object] == nil {
			m.inspected[object] = validate.Inspect(object, render.Omitted{})
		}
		inspected[i] = m.inspected[object]
	}
	return inspected
}

// A validationCluster is the validate.Cluster of one release, or of plain manifests.
type validationCluster struct {
	ctx      context.Context
	e        *evaluation
	rendered renderedRelease
	stored   map[objectKey]counterpart
}

// read gets live objects in parallel. One that is not the release's own takes the caller's rights.
func (c *validationCluster) read(objects []*manifest.Object) {
	if len(objects) == 0 {
		return
	}
	var release *helmv2.HelmRelease
	if c.rendered.release != nil {
		release = c.rendered.release.Stored
	}
	env := c.e.env
	for i, found := range env.counterparts(c.ctx, release, c.rendered.trusted, objects) {
		key := keyOf(objects[i])
		if found.object != nil && !found.owned && !env.may.allows(c.ctx, "get", key.kind, key.namespace, key.name) {
			found = counterpart{}
		}
		c.stored[key] = found
	}
}

func (c *validationCluster) Stored(object *manifest.Object) (*manifest.Object, bool) {
	if _, asked := c.stored[keyOf(object)]; !asked {
		c.read([]*manifest.Object{object})
	}
	found := c.stored[keyOf(object)]
	return found.object, found.known
}

// Schemas prefers a definition that is applied with the order. One in a chart's crds folder replaces the
// cluster's only under some of Flux's settings, so then either may hold.
func (c *validationCluster) Schemas(kind schema.GroupKind) (schemas []*validate.Schema) {
	env := c.e.env
	applied, installed := slices.Clone(env.bundledCRDs.applied), slices.Clone(env.bundledCRDs.installed)
	own := c.e.built.crds()
	crds := definitionsOf(kind, append(applied, own.applied...))
	if len(crds) == 0 {
		crds = append(definitionsOf(kind, append(installed, own.installed...)), env.storedDefinition(c.ctx, kind))
	}
	for _, crd := range crds {
		if _, compiled := env.validation.schemas[crd]; crd != nil && !compiled {
			env.validation.schemas[crd] = env.schemas.get(crd)
		}
		if compiled := env.validation.schemas[crd]; compiled != nil {
			schemas = append(schemas, compiled)
		}
	}
	return schemas
}

func (c *validationCluster) DefinedOnlyByTemplate(kind schema.GroupKind) bool {
	// A bundle's definitions include the order's own.
	for _, crds := range []orderedCRDs{c.e.env.bundledCRDs, c.e.built.crds()} {
		if len(definitionsOf(kind, crds.applied)) > 1 || len(definitionsOf(kind, crds.installed)) > 0 {
			return false
		}
	}
	var own orderedCRDs
	own.add(c.rendered.objects, nil)
	return len(definitionsOf(kind, own.applied)) > 0 && c.e.env.storedDefinition(c.ctx, kind) == nil
}

func (c *validationCluster) Holds(kind schema.GroupKind, apiVersion string) bool {
	_, offline := c.e.env.config.Source.(*cluster.Snapshot)
	return offline && slices.ContainsFunc(c.e.env.live.list(c.ctx, kind, ""), func(object *manifest.Object) bool { return object.APIVersion == apiVersion })
}

// Mutates also holds where the webhooks cannot be read.
func (c *validationCluster) Mutates(resource schema.GroupResource) bool {
	covers := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return n == name || n == "*" || n == "*/*" || text.HasStandIn(n) })
	}
	env := c.e.env
	if env.validation.webhooks == nil {
		env.validation.webhooks = sync.OnceValues(func() ([]*manifest.Object, error) {
			step, cancel := withTimeShare(c.ctx, 0.2)
			defer cancel()
			return env.live.source.List(step, MutatingWebhookKind, "")
		})
	}
	configurations, unread := env.validation.webhooks()
	for _, object := range configurations {
		configuration, err := manifest.Shared[admissionv1.MutatingWebhookConfiguration](object)
		if err == nil && slices.ContainsFunc(configuration.Webhooks, func(webhook admissionv1.MutatingWebhook) bool {
			return slices.ContainsFunc(webhook.Rules, func(rule admissionv1.RuleWithOperations) bool {
				return covers(rule.APIGroups, resource.Group) && covers(rule.Resources, resource.Resource)
			})
		}) {
			return true
		}
	}
	return unread != nil
}

func (c *validationCluster) Changes(ref manifest.Ref) bool {
	key := objectKey{schema.GroupKind{Group: ref.Group, Kind: ref.Kind}, ref.Namespace, ref.Name}
	has := func(objects []*manifest.Object) bool {
		return slices.ContainsFunc(objects, func(object *manifest.Object) bool { return keyOf(object) == key })
	}
	_, bundled := c.e.env.bundled[key]
	return (bundled && !has(c.e.built.manifests)) || slices.ContainsFunc(c.e.built.releases, func(other renderedRelease) bool {
		return other.release != c.rendered.release && has(other.objects)
	})
}

// orderedCRDs are the CustomResourceDefinitions that come with an order or a bundle.
type orderedCRDs struct {
	// applied are manifests and templates, and installed are in charts' crds folders.
	applied, installed []*manifest.Object
}

func (b *build) crds() (crds orderedCRDs) {
	for _, rendered := range b.releases {
		crds.add(rendered.objects, rendered.crds)
	}
	return crds
}

func (o *orderedCRDs) add(objects, installed []*manifest.Object) {
	for _, object := range objects {
		if object.Kind == cluster.CRDKind.Kind {
			o.applied = append(o.applied, object)
		}
	}
	o.installed = append(o.installed, installed...)
}

// withCRDsOf counts the definitions of a bundle's manifests and charts as present for all of it.
func (env environment) withCRDsOf(objects []*manifest.Object, entries []*entry) *environment {
	env.bundledCRDs.add(objects, nil)
	for _, entry := range entries {
		if entry.built != nil {
			crds := entry.built.crds()
			env.bundledCRDs.add(crds.applied, crds.installed)
		}
	}
	return &env
}

// definitionsOf picks the definitions of a kind.
func definitionsOf(kind schema.GroupKind, crds []*manifest.Object) (found []*manifest.Object) {
	type names struct {
		Spec struct {
			Group string `json:"group"`
			Names struct {
				Kind string `json:"kind"`
			} `json:"names"`
		} `json:"spec"`
	}
	for _, crd := range crds {
		if !strings.HasSuffix(crd.Meta.Name, "."+kind.Group) || slices.Contains(found, crd) {
			continue
		}
		if read, err := manifest.Shared[names](crd); err == nil && read.Spec.Group == kind.Group && read.Spec.Names.Kind == kind.Kind {
			found = append(found, crd)
		}
	}
	return found
}

// storedDefinition returns nil for a kind without one that can be read. Every user may see a cluster's schemas, through OpenAPI.
func (env *environment) storedDefinition(ctx context.Context, kind schema.GroupKind) *manifest.Object {
	crd, asked := env.validation.definitions[kind]
	if asked {
		return crd
	}
	// A live source can find one definition without listing them all.
	if finder, ok := env.config.Source.(interface {
		DefinitionOf(context.Context, schema.GroupKind) (*manifest.Object, error)
	}); ok {
		step, cancel := withTimeShare(ctx, 0.2)
		defer cancel()
		crd, _ = finder.DefinitionOf(step, kind)
	} else if found := definitionsOf(kind, env.live.list(ctx, cluster.CRDKind, "")); len(found) > 0 {
		crd = found[0]
	}
	env.validation.definitions[kind] = crd
	return crd
}
