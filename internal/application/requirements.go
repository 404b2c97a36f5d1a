package application

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

const maxRequirementsBytes = 64 << 10

// ParseRequirements reads one requirement or a list of them, as YAML or JSON.
func ParseRequirements(data []byte) ([]v1alpha1.Requirement, error) {
	if len(data) > maxRequirementsBytes {
		return nil, fmt.Errorf("requirements take more than %d KiB", maxRequirementsBytes>>10)
	}
	converted, err := yaml.YAMLToJSONStrict(data)
	if err != nil {
		return nil, err
	}
	var wrapped map[string]json.RawMessage
	if json.Unmarshal(converted, &wrapped) == nil && len(wrapped) == 1 && wrapped["requirements"] != nil {
		converted = wrapped["requirements"]
	}
	if bytes.HasPrefix(converted, []byte("{")) {
		converted = fmt.Appendf(nil, "[%s]", converted)
	}
	if err := quantity.CheckJSON[[]v1alpha1.Requirement](converted); err != nil {
		return nil, err
	}
	var requirements []v1alpha1.Requirement
	decoder := json.NewDecoder(bytes.NewReader(converted))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&requirements); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	if err := ValidateRequirements("requirements", requirements); err != nil {
		return nil, err
	}
	return requirements, nil
}

// ValidateRequirements returns everything that is wrong with the requirements at a path.
func ValidateRequirements(path string, requirements []v1alpha1.Requirement) error {
	var problems []error
	for i, requirement := range requirements {
		report := func(field string, err error) {
			if err != nil {
				problems = append(problems, fmt.Errorf("%s[%d].%s: %w", path, i, field, err))
			}
		}
		report("when", validateCondition(requirement.When))
		report("rule", validateCondition(requirement.Rule))
		report("allocatable", NotNegative(requirement.Allocatable))
		report("minimum", NotNegative(requirement.Minimum))
		if requirement.Nodes < 0 {
			report("nodes", errors.New("must not be negative"))
		}
	}
	return errors.Join(problems...)
}

// NotNegative refuses a list with a negative amount.
func NotNegative(amounts corev1.ResourceList) error {
	for name, amount := range amounts {
		if amount.Sign() < 0 {
			return fmt.Errorf("%s must not be negative", name)
		}
	}
	return nil
}

// Requirements returns spec.requirements, or else those of the annotation.
func (d *Definition) Requirements() ([]v1alpha1.Requirement, error) {
	d.parse()
	return d.requirements, d.requirementsErr
}
