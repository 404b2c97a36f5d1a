package footprint

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Each file is a FootprintRuleList, named after the API group of its rules, so that it is read
// and compiled only when an object of that group turns up.
//
//go:embed rules/*.yaml
var ruleFiles embed.FS

type lazyRule func() (*rule, error)

// builtInRules holds the rules by group and kind.
var builtInRules = func() map[string]func() map[string]lazyRule {
	groups := map[string]func() map[string]lazyRule{}
	paths, _ := fs.Glob(ruleFiles, "rules/*.yaml")
	for _, path := range paths {
		group := path[len("rules/") : len(path)-len(".yaml")]
		groups[group] = sync.OnceValue(func() map[string]lazyRule { return readRuleFile(path) })
	}
	return groups
}()

func readRuleFile(path string) map[string]lazyRule {
	var list v1alpha1.FootprintRuleList
	data, err := ruleFiles.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(data, &list)
	}
	if err != nil {
		panic(fmt.Sprintf("built-in %s: %v", path, err))
	}
	kinds := map[string]lazyRule{}
	for _, item := range list.Items {
		kinds[item.Spec.Kind] = sync.OnceValues(func() (*rule, error) { return compileRule(&item) })
	}
	return kinds
}

// Rules describes what each operator's custom resources create. It is immutable. The zero value holds the
// built-in rules.
type Rules struct {
	custom map[schema.GroupKind]*rule
}

// NewRules returns the built-in rules with FootprintRule objects laid over them. A broken one is
// left out, and its error is returned under its name. If several cover one kind, the first by name applies.
func NewRules(custom []*manifest.Object) (*Rules, map[string]error) {
	rules, broken := &Rules{custom: map[schema.GroupKind]*rule{}}, map[string]error{}
	byName := func(a, b *manifest.Object) int { return cmp.Compare(a.Meta.Name, b.Meta.Name) }
	for _, object := range slices.SortedStableFunc(slices.Values(custom), byName) {
		compiled, err := compileObject(object)
		if err != nil {
			broken[object.Meta.Name] = err
		} else if first, taken := rules.custom[compiled.kind]; taken {
			broken[object.Meta.Name] = fmt.Errorf("FootprintRule %s already covers %s", first.name, compiled.kind)
		} else {
			rules.custom[compiled.kind] = compiled
		}
	}
	return rules, broken
}

// ValidateRule says what is wrong with a FootprintRule.
func ValidateRule(rule *manifest.Object) error {
	_, err := compileObject(rule)
	return err
}

func compileObject(object *manifest.Object) (*rule, error) {
	// Decoding is strict, since a misspelt field in a file would otherwise leave part of the footprint out.
	var typed v1alpha1.FootprintRule
	if err := decodeStrictly(object.JSON, &typed); err != nil {
		return nil, err
	}
	return compileRule(&typed)
}

// Kinds lists the kinds that have a rule.
func (r *Rules) Kinds() []schema.GroupKind {
	var kinds []schema.GroupKind
	if r != nil {
		kinds = slices.Collect(maps.Keys(r.custom))
	}
	for group, rules := range builtInRules {
		for kind := range rules() {
			kinds = append(kinds, schema.GroupKind{Group: group, Kind: kind})
		}
	}
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(kinds)
}

// find returns nil for a kind that has no rule.
func (r *Rules) find(kind schema.GroupKind) (*rule, error) {
	if r != nil && r.custom[kind] != nil {
		return r.custom[kind], nil
	}
	if rules := builtInRules[kind.Group]; rules != nil && rules()[kind.Kind] != nil {
		return rules()[kind.Kind]()
	}
	return nil, nil
}
