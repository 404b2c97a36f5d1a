package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	maxReservePercent = 90
	maxPoolNodes      = 5000
)

// Validate reports everything that is wrong with a HeadroomPolicy. It repeats the CRD's validation,
// because a policy read from a file has not been through the API server.
func Validate(object *manifest.Object) error {
	spec, err := decodeSpec(object)
	if err != nil {
		return err
	}
	root := field.NewPath("spec")
	problems := validateActions(root.Child("actions"), spec.Actions)
	problems = append(problems, validateCodeActions(root.Child("codeActions"), spec.CodeActions)...)
	if _, err := metav1.LabelSelectorAsSelector(spec.NamespaceSelector); err != nil {
		problems = append(problems, fmt.Errorf("spec.namespaceSelector: %w", err))
	}
	if reserve := spec.NodeReservePercent; reserve != nil && (*reserve < 0 || *reserve > maxReservePercent) {
		problems = append(problems, fmt.Errorf("spec.nodeReservePercent: must be from 0 to %d", maxReservePercent))
	}
	for i := range spec.NodePools {
		problems = append(problems, validatePool(root.Child("nodePools").Index(i), spec.NodePools[i], spec.NodePools[:i])...)
	}
	problems = append(problems, validatePatterns(root.Child("passingTaints"), spec.PassingTaints),
		validatePatterns(root.Child("exempt", "namespaces"), spec.Exempt.Namespaces),
		validatePatterns(root.Child("exempt", "users"), spec.Exempt.Users),
		validatePatterns(root.Child("exempt", "groups"), spec.Exempt.Groups),
		application.ValidateRequirements("spec.requirements", spec.Requirements),
		application.ValidateRequirements("spec.additionalRequirements", spec.AdditionalRequirements))
	return errors.Join(problems...)
}

func decodeSpec(object *manifest.Object) (*v1alpha1.PolicySpec, error) {
	var spec v1alpha1.PolicySpec
	if raw := object.Field("spec"); len(raw) > 0 {
		if err := quantity.CheckJSON[v1alpha1.PolicySpec](raw); err != nil {
			return nil, fmt.Errorf("spec: %w", err)
		}
		unknown, err := kjson.UnmarshalStrict(raw, &spec)
		for _, actions := range []struct{ goField, name string }{{"Actions", "actions"}, {"PolicySpec.codeActions", "codeActions"}} {
			if err != nil && strings.Contains(err.Error(), "bool into Go struct field "+actions.goField) {
				return nil, fmt.Errorf(`spec.%s: YAML reads a bare off as false; write "off" in quotes`, actions.name)
			}
		}
		if err = errors.Join(append(unknown, err)...); err != nil {
			return nil, fmt.Errorf("spec: %w", err)
		}
	}
	_, err := manifest.Shared[v1alpha1.HeadroomPolicy](object)
	return &spec, err
}

func validateActions(path *field.Path, actions v1alpha1.Actions) []error {
	var problems []error
	byKey := actionsByKey(actions)
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if action := byKey[key]; action != "" && !slices.Contains(strictestFirst, action) {
			problems = append(problems, field.NotSupported(path.Child(key), action, strictestFirst))
		}
	}
	return problems
}

func validateCodeActions(path *field.Path, actions map[string]v1alpha1.Action) []error {
	var codes []string
	for _, r := range reason.All() {
		for _, code := range r.Codes() {
			codes = append(codes, code.String())
		}
	}
	var problems []error
	for _, code := range slices.Sorted(maps.Keys(actions)) {
		if !slices.Contains(codes, code) {
			problems = append(problems, fmt.Errorf("%s: is not a finding's code; the nearest is %s", path.Key(code), text.Nearest(code, codes)[0]))
		}
		if !slices.Contains(strictestFirst, actions[code]) {
			problems = append(problems, field.NotSupported(path.Key(code), actions[code], strictestFirst))
		}
	}
	return problems
}

func validatePool(path *field.Path, pool v1alpha1.NodePool, earlier []v1alpha1.NodePool) []error {
	var problems []error
	if pool.Name == "" || slices.ContainsFunc(earlier, func(other v1alpha1.NodePool) bool { return other.Name == pool.Name }) {
		problems = append(problems, fmt.Errorf("%s: each pool needs a name of its own", path.Child("name")))
	}
	if pool.MaxNodes < 1 || pool.MaxNodes > maxPoolNodes {
		problems = append(problems, fmt.Errorf("%s: must be from 1 to %d", path.Child("maxNodes"), maxPoolNodes))
	}
	if pool.Allocatable.Cpu().Sign() <= 0 || pool.Allocatable.Memory().Sign() <= 0 {
		problems = append(problems, fmt.Errorf("%s: needs cpu and memory", path.Child("allocatable")))
	} else if err := application.NotNegative(pool.Allocatable); err != nil {
		problems = append(problems, fmt.Errorf("%s: %w", path.Child("allocatable"), err))
	}
	for _, problem := range metavalidation.ValidateLabels(pool.Labels, path.Child("labels")) {
		problems = append(problems, problem)
	}
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, taint := range pool.Taints {
		if !slices.Contains(effects, taint.Effect) {
			problems = append(problems, field.NotSupported(path.Child("taints").Index(i).Child("effect"), taint.Effect, effects))
		}
	}
	return problems
}

func validatePatterns(path *field.Path, patterns []string) error {
	for i, pattern := range patterns {
		if pattern == "" || strings.Contains(strings.TrimSuffix(pattern, "*"), "*") {
			return fmt.Errorf("%s: must be a name, with * only at its end", path.Index(i))
		}
	}
	return nil
}
