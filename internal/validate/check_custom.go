package validate

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// A custom resource must satisfy its CRD's schema and CEL rules after pruning and defaulting. On an
// update, transition rules see the live object, and validation ratcheting exempts unchanged fields. This
// runs the API server's own packages, in the order of its custom resource strategy.
var customCheck = check{run: checkCustom, judgesChange: true}

const maxNodes = 200_000

// A verdict is the result of validating an object against a schema as a create.
type verdict struct {
	schema *versionSchema
	faults []fault
}

func checkCustom(ctx context.Context, order *Order, object *Object) []fault {
	if _, isBuiltIn := builtInKinds[object.api()]; isBuiltIn {
		return nil
	}
	var faults []fault
	schemas := order.Cluster.Schemas(object.GroupKind())
	for i, s := range schemas {
		if found := order.faultsUnder(ctx, s, object); i == 0 {
			faults = found
		} else {
			faults = both(faults, found)
		}
	}
	if !slices.ContainsFunc(faults, fault.proved) {
		return faults
	}
	resource := schemas[0].resource
	mutated, scrubbed := order.Cluster.Mutates(resource), text.HasStandIn(string(object.JSON))
	for i, f := range faults {
		if mutated && f.mendable {
			faults[i].doubts = append(slices.Clip(f.doubts), finding.Assumed(resource.String(), "a webhook may change "+resource.String()+" before they are validated"))
		} else if scrubbed && f.got == "" {
			faults[i].doubts = append(slices.Clip(f.doubts), finding.Assumed(object.subject(), "the snapshot hides some of its values"))
		}
	}
	return faults
}

// both returns a copy of the faults that are among the others too.
func both(faults, others []fault) []fault {
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !slices.ContainsFunc(others, f.noWorseThan) })
}

// faultsUnder validates an object against one schema. The caller may modify the result.
func (o *Order) faultsUnder(ctx context.Context, s *Schema, object *Object) []fault {
	compiled := s.version(object.APIVersion)
	if compiled == nil {
		return nil
	}
	asNew := object.asCustom.Load()
	if asNew == nil || asNew.schema != compiled {
		if asNew = (&verdict{compiled, compiled.validate(ctx, object, nil, nil)}); ctx.Err() == nil {
			object.asCustom.Store(asNew)
		}
	}
	if object.isHook() || (!slices.ContainsFunc(asNew.faults, fault.proved) && (!s.comparesWithOld || !o.Upgrade)) {
		return slices.Clone(asNew.faults)
	}
	old, guess := o.before(object)
	if old == nil || old.APIVersion != object.APIVersion {
		return slices.Clone(asNew.faults)
	}
	// Fields that only the live object has stay if another manager set them, and go if the order did.
	merged := compiled.validate(ctx, object, old, func(before, tree map[string]any) any { return over(before, o.previousTree(object), tree) })
	var faults []fault
	for _, f := range compiled.validate(ctx, object, old, nil) {
		isNew, stays := slices.ContainsFunc(asNew.faults, f.noWorseThan), slices.ContainsFunc(merged, f.noWorseThan)
		switch {
		case !isNew && (!stays || object.isForced()):
			continue
		case !isNew:
			f.code, f.absent, f.remedy = reason.ChangeForbidden, false, "undo the change, or delete "+object.subject()+" so that it is made anew"
			f.doubts = slices.Concat(guess, o.replacers(object))
		case !stays:
			f.doubts = mayKeep(object)
		}
		faults = append(faults, f)
	}
	return faults
}

// validate judges a new object if old is nil. The object replaces the old one, unless merge combines their trees.
func (v *versionSchema) validate(ctx context.Context, object, old *Object, merge func(before, tree map[string]any) any) []fault {
	tree, unknown := v.prepare(object, treeOf(object))
	if tree == nil {
		return nil
	}
	r := &rules{object: object}
	r.subdomain(namePath, object.name())
	for _, spelt := range unknown {
		path := values.ParsePath(spelt)
		r.faults = append(r.faults, unknownField(path, siblingsOf(v.structure, path)))
	}
	var before map[string]any
	if old != nil {
		before, _ = withoutStandIns(treeOf(old), treeOf(object)).(map[string]any)
		before, _ = v.prepare(old, before)
	}
	if before != nil && merge != nil {
		tree, _ = merge(before, tree).(map[string]any)
	}
	for _, err := range v.errors(ctx, tree, before) {
		if f, conclusive := faultOf(err, tree); conclusive && ctx.Err() == nil {
			r.faults = append(r.faults, f)
		}
	}
	slices.SortStableFunc(r.faults, func(a, b fault) int { return a.path.Compare(b.path) })
	return r.faults
}

// prepare prunes and defaults an object's tree, and lists the fields that were pruned. It returns nil for one that cannot be judged.
func (v *versionSchema) prepare(object *Object, tree map[string]any) (_ map[string]any, unknown []string) {
	if tree == nil || !defaultsFit(tree, v.structure, new(maxNodes)) {
		return nil, nil
	}
	if v.hasStatus {
		delete(tree, "status")
	}
	_ = unstructured.SetNestedField(tree, object.name(), "metadata", "name") // It fails only where metadata is null.
	if !v.keepsUnknown {
		unknown = pruning.PruneWithOptions(tree, v.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		defaulting.PruneNonNullableNullsWithoutDefaults(tree, v.structure)
	}
	if defaulting.Default(tree, v.structure); v.hasStatus {
		delete(tree, "status")
	}
	return tree, unknown
}

func (v *versionSchema) errors(ctx context.Context, tree, old map[string]any) (errors field.ErrorList) {
	var oldValue any
	var options []cel.Option
	if old == nil {
		errors = validation.ValidateCustomResource(nil, tree, v.openAPI)
	} else {
		correlated := common.NewCorrelatedObject(tree, old, &model.Structural{Structural: v.structure})
		errors = validation.ValidateCustomResourceUpdate(nil, tree, old, v.openAPI, validation.WithRatcheting(correlated))
		oldValue, options = old, []cel.Option{cel.WithRatcheting(correlated)}
	}
	if old == nil || len(listtype.ValidateListSetsAndMaps(nil, v.structure, old)) == 0 {
		errors = append(errors, listtype.ValidateListSetsAndMaps(nil, v.structure, tree)...)
	}
	// The API server skips CEL rules when the object has structural errors, such as a wrong type or a missing field.
	if v.rules == nil || slices.ContainsFunc(errors, func(err *field.Error) bool {
		return err.Type != field.ErrorTypeInvalid && err.Type != field.ErrorTypeDuplicate
	}) {
		return errors
	}
	broken, _ := v.rules.Validate(ctx, nil, v.structure, tree, oldValue, celconfig.RuntimeCELCostBudget, options...)
	return append(errors, broken...)
}

var (
	boundPattern  = regexp.MustCompile(`^should be (?:greater|less) than or equal to (\S+)$`)
	optionPattern = regexp.MustCompile(`"([^"]*)"`)
	// inconclusive errors come from this build's CEL library and limits, which need not be the cluster's.
	inconclusive = regexp.MustCompile(`rule compil|rule could not be|cost (limit|budget)|interrupted`)
)

func faultOf(err *field.Error, tree map[string]any) (f fault, conclusive bool) {
	f = fault{code: reason.CustomResourceInvalid, absent: true, problem: err.Detail, mendable: err.Type != field.ErrorTypeTypeInvalid}
	if err.Field != "<nil>" {
		f.path = values.ParsePath(err.Field)
	}
	f.got = scalarText(valueAt(tree, f.path))
	_, said, bySchema := strings.Cut(err.Detail, " in body ")
	switch {
	case bySchema:
		// Mutating webhooks usually fill in missing values, and rarely correct explicit ones.
		f.problem, f.mendable = said, f.mendable && (f.got == "" || f.got == "0")
		if bound := boundPattern.FindStringSubmatch(said); bound != nil {
			f.candidates = bound[1:]
		}
	case err.Type == field.ErrorTypeRequired && err.Detail == "":
		f.problem = "is required"
	case err.Type == field.ErrorTypeDuplicate:
		f.problem = "is given twice"
	case err.Type == field.ErrorTypeNotSupported:
		for _, option := range optionPattern.FindAllStringSubmatch(err.Detail, -1) {
			f.candidates = append(f.candidates, option[1])
		}
		f.problem, f.mendable = "is not among the "+err.Detail, f.got == ""
		f.candidates = text.Nearest(f.got, f.candidates)
	case err.Type != field.ErrorTypeTooLong && err.Type != field.ErrorTypeTooMany:
		f.problem = "breaks a rule: " + strings.TrimSuffix(err.Detail, ".")
	}
	return f, !inconclusive.MatchString(err.Detail)
}

func siblingsOf(s *structural.Structural, path values.Path) []string {
	for _, step := range path[:max(0, len(path)-1)] {
		if step.IsIndex {
			s = s.Items
		} else {
			s = childOf(s, step.Key)
		}
		if s == nil {
			return nil
		}
	}
	return slices.Sorted(maps.Keys(s.Properties))
}
