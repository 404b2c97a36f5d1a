package quantity

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTextAndJSONHaveOneBound(t *testing.T) {
	for text, inRange := range map[string]bool{
		"1Gi": true, " 250m ": true, "1e99": true, "1E": true, "1e002": true, strings.Repeat("1", 62) + "Ki": true,
		"1e100": false, " +1.5E-99999999 ": false, "1e0100": false, "e999": false, strings.Repeat("1", 63) + "Ki": false,
	} {
		if _, ok := Parse(text); ok != inRange {
			t.Errorf("Parse(%q) = %t", text, ok)
		}
		for _, form := range []string{
			`{"overhead": {"cpu": %q}}`, `{"OVERHEAD": {"cpu": %q}}`, `{"overhead": {"cpu": %q, "cpu": "1"}}`,
			`{"priority": "high", "volumes": [{"emptyDir": {"sizeLimit": %q}}]}`,
		} {
			data := fmt.Appendf(nil, form, text)
			if err := CheckJSON[corev1.PodSpec](data); (err == nil) != inRange {
				t.Errorf("%s: %v", data, err)
			}
		}
	}
}

func TestOnlyQuantitiesAreChecked(t *testing.T) {
	for data, accepted := range map[string]bool{
		`{"nodeName": "1e99999999", "unknown": 1.7e308}`: true,
		`{"overhead": {"cpu": 1e-99999999}}`:             false,
	} {
		if err := CheckJSON[corev1.PodSpec]([]byte(data)); (err == nil) != accepted {
			t.Errorf("%s: %v", data, err)
		}
	}
}
