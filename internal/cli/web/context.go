package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
)

// tenantNamespaceKind is the kind through which Cozystack shows users the namespaces that they may use.
var tenantNamespaceKind = schema.GroupKind{Group: "core.cozystack.io", Kind: "TenantNamespace"}

// pageContext is what the page needs before it shows anything.
type pageContext struct {
	Source        string   `json:"source"`
	Snapshot      bool     `json:"snapshot"`
	Namespace     string   `json:"namespace"`
	AllNamespaces bool     `json:"allNamespaces"`
	Namespaces    []string `json:"namespaces"`
	Kinds         []kind   `json:"kinds"`
	KindsProblem  string   `json:"kindsProblem,omitempty"`
}

func (c *Cluster) context(r *http.Request) (pageContext, error) {
	page := pageContext{Source: c.Name, Snapshot: c.Snapshot, AllNamespaces: c.AllNamespaces}
	page.Namespaces = c.namespaces(r.Context())
	page.Namespace = c.homeNamespace(page.Namespaces)
	var err error
	if page.Kinds, err = c.kinds(r.Context()); err != nil {
		page.KindsProblem = err.Error()
	}
	return page, nil
}

// namespaces lists every namespace if the user may, or else the tenant's, or else only the user's current one.
func (c *Cluster) namespaces(ctx context.Context) []string {
	for _, kind := range []schema.GroupKind{cluster.NamespaceKind, tenantNamespaceKind} {
		objects, _ := c.Reader.List(ctx, kind, "")
		var names []string
		for _, object := range objects {
			names = append(names, object.Meta.Name)
		}
		if len(names) > 0 {
			return names
		}
	}
	return []string{c.Namespace}
}

// homeNamespace prefers a tenant's namespace to "default", in which Cozystack takes no orders.
func (c *Cluster) homeNamespace(namespaces []string) string {
	if c.AllNamespaces && c.Namespace == "default" {
		for _, name := range namespaces {
			if strings.HasPrefix(name, "tenant-") {
				return name
			}
		}
	}
	return c.Namespace
}

func (c *Cluster) kinds(ctx context.Context) ([]kind, error) {
	kinds := []kind{}
	definitions, err := application.Definitions(ctx, c.Reader)
	for _, definition := range definitions {
		kinds = append(kinds, describeKind(definition))
	}
	if err != nil && c.DiscoverKinds != nil {
		var names []string
		names, err = c.DiscoverKinds()
		for _, name := range names {
			kinds = append(kinds, kind{Kind: name, Fields: []field{}})
		}
	}
	slices.SortFunc(kinds, func(a, b kind) int { return cmp.Compare(a.Kind, b.Kind) })
	return kinds, err
}

// definition returns a kind's ApplicationDefinition, or nil when there is none that the user may read.
func (c *Cluster) definition(ctx context.Context, kind string) *application.Definition {
	definitions, _ := application.Definitions(ctx, c.Reader)
	return application.Find(definitions, kind)
}
