package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

const (
	discoveryTimeout = 15 * time.Second
	// missRefreshAge is how old discovery must be before a kind that it lacks is looked for again.
	missRefreshAge = 5 * time.Second
)

// served says where a kind is read.
type served struct {
	resource   schema.GroupVersionResource
	namespaced bool
}

// catalogue is one answer of API discovery.
type catalogue struct {
	apis  *APIs
	kinds map[schema.GroupKind]served
	// failing are groups whose aggregated server did not answer, so their kinds are as last seen.
	failing map[string]bool
	taken   time.Time
	// replaced is closed when a newer catalogue is there.
	replaced chan struct{}
}

// discoverer keeps the newest catalogue.
type discoverer struct {
	client  *discovery.DiscoveryClient
	current atomic.Pointer[catalogue]
	mu      sync.Mutex
	running chan struct{}
	lastErr error
}

// find returns nil and no error for a kind that the cluster does not serve.
func (d *discoverer) find(ctx context.Context, kind schema.GroupKind) (*served, error) {
	known := d.current.Load()
	if known == nil || (known.kinds[kind] == served{} && time.Since(known.taken) > missRefreshAge) {
		if err := d.refresh(ctx); err != nil {
			return nil, err
		}
		known = d.current.Load()
	}
	return known.find(kind)
}

func (c *catalogue) find(kind schema.GroupKind) (*served, error) {
	if where, found := c.kinds[kind]; found {
		return &where, nil
	}
	if c.failing[kind.Group] {
		return nil, fmt.Errorf("the server of %s does not answer", kind.Group)
	}
	return nil, nil
}

// refresh joins the discovery that is under way, or starts one, which outlives a caller that gives up.
func (d *discoverer) refresh(ctx context.Context) error {
	d.mu.Lock()
	if d.running == nil {
		d.running = make(chan struct{})
		go func() {
			err := d.discover(context.WithoutCancel(ctx))
			d.mu.Lock()
			defer d.mu.Unlock()
			close(d.running)
			d.running, d.lastErr = nil, err
		}()
	}
	done := d.running
	d.mu.Unlock()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-done:
		d.mu.Lock()
		defer d.mu.Unlock()
		return d.lastErr
	}
}

func (d *discoverer) discover(ctx context.Context) error {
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
	next, previous := newCatalogue(version.GitVersion, groups, lists), d.current.Load()
	if isPartial {
		for failed := range partial.Groups {
			next.keep(failed, previous)
		}
	}
	slices.Sort(next.apis.Versions)
	next.apis.Versions = slices.Compact(next.apis.Versions)
	if previous != nil && previous.apis.KubeVersion == next.apis.KubeVersion && slices.Equal(previous.apis.Versions, next.apis.Versions) {
		next.apis = previous.apis
	}
	d.current.Store(next)
	if previous != nil {
		close(previous.replaced)
	}
	return nil
}

func newCatalogue(kubeVersion string, groups []*metav1.APIGroup, lists []*metav1.APIResourceList) *catalogue {
	c := &catalogue{
		apis: &APIs{KubeVersion: kubeVersion}, kinds: map[schema.GroupKind]served{}, failing: map[string]bool{},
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
		c.apis.Versions = append(c.apis.Versions, list.GroupVersion)
		for _, resource := range list.APIResources {
			c.apis.Versions = append(c.apis.Versions, list.GroupVersion+"/"+resource.Kind)
			kind := schema.GroupKind{Group: version.Group, Kind: resource.Kind}
			if _, found := c.kinds[kind]; !strings.Contains(resource.Name, "/") && (!found || preferred[list.GroupVersion]) {
				c.kinds[kind] = served{resource: version.WithResource(resource.Name), namespaced: resource.Namespaced}
			}
		}
	}
	return c
}

// keep carries over what was last known of a group version whose server is failing.
func (c *catalogue) keep(failed schema.GroupVersion, previous *catalogue) {
	c.failing[failed.Group] = true
	c.apis.Versions = append(c.apis.Versions, failed.String())
	if previous == nil {
		return
	}
	for _, entry := range previous.apis.Versions {
		if strings.HasPrefix(entry, failed.String()+"/") {
			c.apis.Versions = append(c.apis.Versions, entry)
		}
	}
	for kind, where := range previous.kinds {
		if _, found := c.kinds[kind]; !found && where.resource.GroupVersion() == failed {
			c.kinds[kind] = where
		}
	}
}
