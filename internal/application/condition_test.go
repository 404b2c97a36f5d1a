package application_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/expression"
	"github.com/headroom-k8s/headroom/internal/values"
)

func TestAConditionsMemoryIsLimited(t *testing.T) {
	const rule = "spec.note.split('').join(spec.note).replace('y', spec.note) != ''"
	for length, want := range map[int]error{10: nil, 22_000: expression.ErrMemory} {
		spec, _ := values.Parse([]byte(`{"note":"` + strings.Repeat("y", length) + `"}`))
		if holds, err := application.Holds(t.Context(), rule, spec); !errors.Is(err, want) || holds != (want == nil) {
			t.Errorf("%d characters: got %t, %v", length, holds, err)
		}
	}
}
