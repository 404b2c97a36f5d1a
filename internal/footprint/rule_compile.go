package footprint

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/expression"
	"github.com/headroom-k8s/headroom/internal/text"
)

const maxExpressions = 1000

var (
	placeholderPattern = regexp.MustCompile(`\$\{([^}]*)\}`)
	variablePattern    = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]*$`)
	reservedNames      = []string{"object", "spec", "name", "item", "index"}
)

// rule is a FootprintRule whose expressions all compile.
type rule struct {
	name string
	kind schema.GroupKind
	spec *v1alpha1.RuleSpec
	// programs are keyed by their text, which is enough since every variable is dynamically typed.
	programs map[v1alpha1.Expression]expression.Program
}

func decodeStrictly(data []byte, into *v1alpha1.FootprintRule) error {
	unknown, err := strictjson.UnmarshalStrict(data, into, strictjson.DisallowUnknownFields)
	return errors.Join(append(unknown, err)...)
}

func compileRule(from *v1alpha1.FootprintRule) (*rule, error) {
	spec := &from.Spec
	compiled := &rule{
		name: from.Name, kind: schema.GroupKind{Group: spec.Group, Kind: spec.Kind},
		spec: spec, programs: map[v1alpha1.Expression]expression.Program{},
	}
	c := compiler{rule: compiled, variables: []string{"object", "spec", "name"}, path: "spec", faults: new([]error), expressions: new(int)}
	c.required("group", spec.Group)
	c.required("kind", spec.Kind)
	if builtInKinds[compiled.kind] != nil {
		c.fault("kind", "%s is one of Kubernetes' own kinds, which need no rule", spec.Kind)
	}
	c = c.declare(spec.Variables)
	for i, pods := range spec.Pods {
		c.part("pods", i, pods.RulePart).pods(pods)
	}
	for i, claim := range spec.Claims {
		c.part("claims", i, claim.RulePart).claim(claim)
	}
	for i, service := range spec.Services {
		in := c.part("services", i, service.RulePart)
		in.name("name", service.Name)
		in.expression("count", service.Count, types.IntKind)
		in.expression("spec", service.Spec, types.MapKind)
	}
	for i, object := range spec.Objects {
		in := c.part("objects", i, object.RulePart)
		in.required("object", string(object.Object))
		in.expression("object", object.Object, types.MapKind)
		in.expression("count", object.Count, types.IntKind)
		in.expression("maxCount", object.MaxCount, types.IntKind)
		in.expression("selector", object.Selector, types.MapKind)
	}
	for i, refusal := range spec.Refusals {
		in := c.part("refusals", i, refusal.RulePart)
		in.required("when", string(refusal.When))
		in.name("message", refusal.Message)
		in.text("path", refusal.Path)
		in.text("value", refusal.Value)
		in.expression("candidates", refusal.Candidates, types.ListKind)
	}
	if len(*c.faults) > 0 {
		return nil, errors.Join(*c.faults...)
	}
	return compiled, nil
}

// compiler compiles the fields at one path of a rule, with the variables that are in scope there.
type compiler struct {
	rule      *rule
	variables []string
	path      string
	faults    *[]error
	// expressions counts the expressions of the whole rule.
	expressions *int
}

func (c compiler) pods(pods v1alpha1.RulePods) {
	c.name("component", pods.Component)
	c.text("countPath", pods.CountPath)
	c.expression("count", pods.Count, types.IntKind)
	c.expression("maxCount", pods.MaxCount, types.IntKind)
	if !slices.Contains([]v1alpha1.PodUpdate{"", v1alpha1.UpdateRolling, v1alpha1.UpdateNewPodsOnly, v1alpha1.UpdateReplace}, pods.Update) {
		c.fault("update", "must be Rolling, NewPodsOnly or Replace")
	}
	c.expression("perNode", pods.PerNode, types.BoolKind)
	c.expression("selector", pods.Selector, types.MapKind)
	c.expression("labels", pods.Labels, types.MapKind)
	c.expression("spec", pods.Spec, types.MapKind)
	c.expression("rollout", pods.Rollout, types.MapKind)
	if len(pods.Containers) == 0 && pods.Spec == "" {
		c.fault("containers", "pods need containers or a spec")
	}
	c.containers("containers", pods.Containers)
	c.containers("initContainers", pods.InitContainers)
	for i, claim := range pods.Claims {
		in := c.part("claims", i, claim.RulePart)
		in.claim(claim.RuleClaim)
		in.text("nameFormat", claim.NameFormat)
		if claim.NameFormat != "" && !strings.Contains(string(claim.NameFormat), ordinalMark) && !wholePlaceholder(claim.NameFormat) {
			in.fault("nameFormat", "needs {i} for the pod's ordinal")
		}
	}
}

func wholePlaceholder(template v1alpha1.Text) bool {
	return placeholderPattern.FindString(string(template)) == string(template)
}

func (c compiler) containers(field string, containers []v1alpha1.RuleContainer) {
	for i, container := range containers {
		in := c.part(field, i, container.RulePart)
		in.name("name", container.Name)
		in.expression("resources", container.Resources, types.MapKind)
		in.expression("quotaLimits", container.QuotaLimits, types.MapKind)
	}
}

func (c compiler) claim(claim v1alpha1.RuleClaim) {
	c.name("name", claim.Name)
	if claim.Spec == "" && claim.Size == "" {
		c.fault("size", "a claim needs a size or a spec")
	}
	c.expression("spec", claim.Spec, types.MapKind)
	c.expression("size", claim.Size, types.StringKind, types.IntKind)
	c.expression("storageClass", claim.StorageClass, types.StringKind)
	c.expression("resizes", claim.Resizes, types.BoolKind)
}

// part compiles the fields that every entry has, and returns the compiler for its other fields.
func (c compiler) part(field string, i int, part v1alpha1.RulePart) compiler {
	c.path = fmt.Sprintf("%s.%s[%d]", c.path, field, i)
	if part.ForEach != "" {
		c.expression("forEach", part.ForEach, types.ListKind)
		c = c.with("item").with("index")
	}
	c = c.declare(part.Variables)
	c.expression("when", part.When, types.BoolKind)
	c.text("estimate", part.Estimate)
	return c
}

func (c compiler) declare(variables []v1alpha1.RuleVariable) compiler {
	for i, variable := range variables {
		in := c
		in.path = fmt.Sprintf("%s.variables[%d]", c.path, i)
		if (variable.Expression == "") == (variable.Lookup == nil) {
			in.fault("expression", "a variable needs either an expression or a lookup")
		}
		in.expression("expression", variable.Expression)
		if lookup := variable.Lookup; lookup != nil {
			in.required("lookup.kind", lookup.Kind)
			in.name("lookup.name", lookup.Name)
			in.text("lookup.namespace", lookup.Namespace)
			if lookup.Group == "" && lookup.Kind == "Secret" {
				in.fault("lookup.kind", "a rule may not read Secrets")
			}
		}
		if !variablePattern.MatchString(variable.Name) || slices.Contains(reservedNames, variable.Name) {
			in.fault("name", "%q cannot name a variable", variable.Name)
		} else if *c.expressions <= maxExpressions {
			c = c.with(variable.Name)
		}
	}
	return c
}

func (c compiler) with(name string) compiler {
	c.variables = append(slices.Clip(c.variables), name)
	return c
}

func (c compiler) name(field string, name v1alpha1.Text) {
	c.required(field, string(name))
	c.text(field, name)
}

func (c compiler) text(field string, template v1alpha1.Text) {
	for _, match := range placeholderPattern.FindAllStringSubmatch(string(template), -1) {
		c.required(field+" ${}", match[1])
		c.expression(field, v1alpha1.Expression(match[1]), types.StringKind, types.IntKind)
	}
	if strings.Contains(placeholderPattern.ReplaceAllString(string(template), ""), "${") {
		c.fault(field, "${ is not closed")
	}
}

var kindNames = map[types.Kind]string{
	types.IntKind: "a whole number", types.BoolKind: "true or false", types.StringKind: "a string",
	types.MapKind: "a map", types.ListKind: "a list",
}

// expression compiles source. If kinds are given, its result must be of one of them.
func (c compiler) expression(field string, source v1alpha1.Expression, wanted ...types.Kind) {
	if source == "" {
		return
	}
	if *c.expressions++; *c.expressions > maxExpressions {
		if *c.expressions == maxExpressions+1 {
			c.fault(field, "a rule may have at most %d expressions", maxExpressions)
		}
		return
	}
	program, result, err := ruleLanguage.Compile(string(source), c.variables...)
	if err != nil {
		message := strings.TrimSuffix(err.Error(), " (in container '')")
		c.fault(field, "%s", text.Truncate(text.OneLine(message), 200))
		return
	}
	if result.TypeName() == types.OptionalType.TypeName() {
		result = result.Parameters()[0]
	}
	if len(wanted) > 0 && result.Kind() != types.DynKind && !slices.Contains(wanted, result.Kind()) {
		c.fault(field, "gives %s, not %s", result, kindNames[wanted[0]])
		return
	}
	c.rule.programs[source] = program
}

func (c compiler) required(field, value string) {
	if value == "" {
		c.fault(field, "is required")
	}
}

func (c compiler) fault(field, format string, args ...any) {
	*c.faults = append(*c.faults, fmt.Errorf("%s.%s: %s", c.path, field, fmt.Sprintf(format, args...)))
}
