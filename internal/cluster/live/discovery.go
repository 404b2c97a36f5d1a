package live

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/panics"
)

const (
	discoveryTimeout = 15 * time.Second
	// missRefreshAge is how old discovery must be before a kind that it lacks is looked for again.
	missRefreshAge = 5 * time.Second
)

// apiResource says where a kind is read.
type apiResource struct {
	resource   schema.GroupVersionResource
	namespaced bool
}

// discovered is one answer of API discovery.
type discovered struct {
	apis  *cluster.APIs
	kinds map[schema.GroupKind]apiResource
	// failing are groups whose aggregated server did not answer, so their kinds are as last seen.
	failing map[string]bool
	taken   time.Time
	// replaced is closed when there is a newer answer.
	replaced chan struct{}
}

// discoverer keeps the newest answer.
type discoverer struct {
	client  *discovery.DiscoveryClient
	current atomic.Pointer[discovered]
	running singleflight.Group
}

// find returns nil and no error for a kind that the cluster does not serve.
func (d *discoverer) find(ctx context.Context, kind schema.GroupKind) (*apiResource, error) {
	known := d.current.Load()
	if known == nil || (known.kinds[kind] == apiResource{} && time.Since(known.taken) > missRefreshAge) {
		if err := d.refresh(ctx); err != nil {
			return nil, err
		}
		known = d.current.Load()
	}
	return known.find(kind)
}

func (d *discovered) find(kind schema.GroupKind) (*apiResource, error) {
	if where, found := d.kinds[kind]; found {
		return &where, nil
	}
	if d.failing[kind.Group] {
		return nil, fmt.Errorf("the server of %s does not answer", kind.Group)
	}
	return nil, nil
}

// refresh joins the discovery that is under way, or starts one, which outlives a caller that gives up.
func (d *discoverer) refresh(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case result := <-d.running.DoChan("", func() (any, error) { return nil, d.discover(context.WithoutCancel(ctx)) }):
		return result.Err
	}
}

func (d *discoverer) discover(ctx context.Context) (err error) {
	defer panics.Recover("discovery", &err)
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	version, err := d.client.ServerVersionWithContext(ctx)
	if err != nil {
		return err
	}
	groups, lists, err := d.client.ServerGroupsAndResourcesWithContext(ctx)
	partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err)
	if err != nil && !isPartial {
		return err
	}
	next, previous := newDiscovered(version.GitVersion, groups, lists), d.current.Load()
	if isPartial {
		for failed := range partial.Groups {
			next.keep(failed, previous)
		}
	}
	slices.Sort(next.apis.Versions)
	next.apis.Versions = slices.Compact(next.apis.Versions)
	for kind, where := range next.kinds {
		if !where.namespaced {
			next.apis.ClusterScoped = append(next.apis.ClusterScoped, kind.String())
		}
	}
	slices.Sort(next.apis.ClusterScoped)
	if previous != nil && reflect.DeepEqual(previous.apis, next.apis) {
		next.apis = previous.apis
	}
	d.current.Store(next)
	if previous != nil {
		close(previous.replaced)
	}
	return nil
}

func newDiscovered(kubeVersion string, groups []*metav1.APIGroup, lists []*metav1.APIResourceList) *discovered {
	d := &discovered{
		apis: &cluster.APIs{KubeVersion: kubeVersion}, kinds: map[schema.GroupKind]apiResource{}, failing: map[string]bool{},
		taken: time.Now(), replaced: make(chan struct{}),
	}
	preferred := map[string]bool{}
	for _, group := range groups {
		preferred[group.PreferredVersion.GroupVersion] = true
	}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			continue
		}
		d.apis.Versions = append(d.apis.Versions, list.GroupVersion)
		for _, resource := range list.APIResources {
			d.apis.Versions = append(d.apis.Versions, list.GroupVersion+"/"+resource.Kind)
			kind := schema.GroupKind{Group: version.Group, Kind: resource.Kind}
			if _, found := d.kinds[kind]; !strings.Contains(resource.Name, "/") && (!found || preferred[list.GroupVersion]) {
				d.kinds[kind] = apiResource{resource: version.WithResource(resource.Name), namespaced: resource.Namespaced}
			}
		}
	}
	return d
}

// keep carries over what was last known of a group version whose server is failing.
func (d *discovered) keep(failed schema.GroupVersion, previous *discovered) {
	d.failing[failed.Group] = true
	d.apis.Versions = append(d.apis.Versions, failed.String())
	if previous == nil {
		return
	}
	for _, entry := range previous.apis.Versions {
		if strings.HasPrefix(entry, failed.String()+"/") {
			d.apis.Versions = append(d.apis.Versions, entry)
		}
	}
	for kind, where := range previous.kinds {
		if _, found := d.kinds[kind]; !found && where.resource.GroupVersion() == failed {
			d.kinds[kind] = where
		}
	}
}
