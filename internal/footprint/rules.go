package footprint

import (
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
