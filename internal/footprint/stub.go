package footprint

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Rules says what operators' kinds make. It is never changed once made.
type Rules struct{}

// NewRules returns the built-in rules with FootprintRule objects laid over them. A broken one is
// left out, and its error is returned under its name.
func NewRules(custom []*manifest.Object) (*Rules, map[string]error) { return &Rules{}, nil }

// ValidateRule says what is wrong with a FootprintRule.
func ValidateRule(rule *manifest.Object) error { return nil }

// Kinds lists the kinds that have a rule.
func (r *Rules) Kinds() []schema.GroupKind { return nil }

// Resolver finds an object that a rule refers to and that is not among the objects given, such
// as a VM's instance type. It returns nil when it has none.
type Resolver func(kind schema.GroupKind, namespace, name string) *manifest.Object

// Of returns the footprint of objects, whose namespaces are set. A HelmRelease among them is only
// counted as an object: its chart is the caller's to follow. resolve may be nil.
func (r *Rules) Of(ctx context.Context, objects []*manifest.Object, resolve Resolver) *Footprint {
	panic("todo")
}

// Misspelling says what is wrong with a quantity as typed, or returns nil. Only Value, Problem,
// Meant and Fault are set. memoryLimit also refuses amounts above 0 and under 1Mi.
func Misspelling(value string, memoryLimit bool) *Invalid { panic("todo") }

// ClusterScoped says whether a well-known kind has no namespace.
func ClusterScoped(kind schema.GroupKind) bool { panic("todo") }
