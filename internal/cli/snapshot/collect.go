// Package snapshot saves what the checks and the diagnoser read of a cluster, without its secrets.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/version"
)

const parallelReads = 6

// Server is a cluster to save. *cluster.Direct is one.
type Server interface {
	cluster.Reader
	ListNamed(ctx context.Context, kind schema.GroupKind, namespace, name string) ([]*manifest.Object, error)
	Discover(ctx context.Context) (*cluster.APIs, error)
}

// Options say what to save.
type Options struct {
	// Namespace is where a kind is read that the caller may not list across the cluster.
	Namespace string
	// Kinds are saved besides those that Headroom reads by default.
	Kinds []schema.GroupKind
}

// Contents is a cluster as it was read. Its credentials are scrubbed only when it is written.
type Contents struct {
	Header  cluster.Header
	Objects []*manifest.Object
	// KeepValues writes releases' values and patches, and the ConfigMaps that they take values from, as they are.
	KeepValues bool
}

// Collect reads a cluster. A kind that the caller may not read is noted in the header; any other failure
// to read what checks need is an error, so that an outage never makes a snapshot of an empty cluster.
func Collect(ctx context.Context, server Server, options Options) (*Contents, error) {
	if slices.Contains(options.Kinds, cluster.SecretKind) {
		return nil, errors.New("a snapshot never holds Secrets")
	}
	apis, err := server.Discover(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	c := collection{server: server, namespace: options.Namespace, read: map[schema.GroupKind]bool{}}
	c.Header = cluster.Header{
		TypeMeta: ownType(cluster.HeaderKind), ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		FormatVersion: cluster.FormatVersion, Taken: metav1.NewTime(time.Now()), HeadroomVersion: version.String(),
		KubeVersion: apis.KubeVersion, APIs: apis.Versions, ClusterScoped: apis.ClusterScoped,
	}
	// Rules name further kinds. Quotas come before what they count, so that all of their use is in the file.
	if err := c.add(ctx, []schema.GroupKind{cluster.RuleKind, cluster.QuotaKind}, c.list); err != nil {
		return nil, err
	}
	if err := c.add(ctx, slices.Concat(kindsToSave(c.Objects), options.Kinds), c.list); err != nil {
		return nil, err
	}
	if err := c.addFurtherKinds(ctx); err != nil {
		return nil, err
	}
	if err := c.addValuesSources(ctx); err != nil {
		return nil, err
	}
	slices.Sort(c.Header.Unreadable)
	return &c.Contents, nil
}

// Source returns the contents, not scrubbed, for checks to read.
func (c *Contents) Source() (*cluster.Snapshot, error) {
	header, err := manifest.From(c.Header)
	if err != nil {
		return nil, err
	}
	return cluster.NewSnapshot(append([]*manifest.Object{header}, c.Objects...))
}

func ownType(kind schema.GroupKind) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind.Kind}
}

type collection struct {
	Contents
	server    Server
	namespace string
	read      map[schema.GroupKind]bool
}

type listing struct {
	objects              []*manifest.Object
	narrowed, unreadable bool
}

func (c *collection) add(ctx context.Context, kinds []schema.GroupKind, list func(context.Context, schema.GroupKind) (listing, error)) error {
	listings := make([]listing, len(kinds))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for i, kind := range kinds {
		if !c.read[kind] {
			c.read[kind] = true
			reads.Go(func() (err error) {
				listings[i], err = list(ctx, kind)
				return err
			})
		}
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	for i, found := range listings {
		c.Objects = append(c.Objects, found.objects...)
		if found.narrowed {
			c.Header.OnlyNamespace = c.namespace
		}
		if found.unreadable {
			c.Header.Unreadable = append(c.Header.Unreadable, kinds[i].String())
		}
	}
	return nil
}

func (c *collection) list(ctx context.Context, kind schema.GroupKind) (listing, error) {
	name := ""
	if kind == cluster.SecretKind {
		name = application.PlatformSecret
	}
	objects, err := c.server.ListNamed(ctx, kind, metav1.NamespaceAll, name)
	narrowed := apierrors.IsForbidden(err)
	if narrowed {
		objects, err = c.server.ListNamed(ctx, kind, c.namespace, name)
	}
	switch {
	case apierrors.IsForbidden(err):
		return listing{unreadable: true}, nil
	case err != nil:
		return listing{}, fmt.Errorf("listing %s: %w", kind, err)
	}
	for i, object := range objects {
		if objects[i], err = forValidation(object); err != nil {
			return listing{}, err
		}
	}
	return listing{objects: objects, narrowed: narrowed}, nil
}

// addFurtherKinds follows inventories and owner references, as a live diagnosis does, until they name no new kind.
func (c *collection) addFurtherKinds(ctx context.Context) error {
	for seen := 0; seen < len(c.Objects); {
		kinds := diagnose.FurtherKinds(c.Objects[seen:])
		seen = len(c.Objects)
		if err := c.add(ctx, kinds, c.listIfPossible); err != nil {
			return err
		}
	}
	return nil
}

// listIfPossible is for a kind that only deepens a diagnosis. Its operator's webhook may be the very thing that
// is broken, so it neither fails the snapshot nor narrows it to one namespace.
func (c *collection) listIfPossible(ctx context.Context, kind schema.GroupKind) (listing, error) {
	found, err := c.list(ctx, kind)
	if err != nil || found.narrowed && c.Header.OnlyNamespace == "" {
		return listing{unreadable: true}, ctx.Err()
	}
	return found, nil
}

// addValuesSources reads the ConfigMaps that releases take values from.
func (c *collection) addValuesSources(ctx context.Context) error {
	if c.read[cluster.ConfigMapKind] {
		return nil
	}
	seen := map[[2]string]bool{}
	for _, object := range c.Objects {
		for _, ref := range valuesFrom(object) {
			key := [2]string{object.Meta.Namespace, ref.Name}
			if ref.Kind != cluster.ConfigMapKind.Kind || seen[key] {
				continue
			}
			seen[key] = true
			source, err := c.server.Get(ctx, cluster.ConfigMapKind, object.Meta.Namespace, ref.Name)
			if err != nil && !apierrors.IsForbidden(err) {
				return fmt.Errorf("reading ConfigMap %s: %w", ref.Name, err)
			}
			if source != nil {
				c.Objects = append(c.Objects, source)
			}
		}
	}
	return nil
}

func valuesFrom(object *manifest.Object) []helmv2.ValuesReference {
	if object.GroupKind() != cluster.HelmReleaseKind {
		return nil
	}
	release, err := manifest.Decode[helmv2.HelmRelease](object)
	if err != nil {
		return nil
	}
	return release.Spec.ValuesFrom
}
