package capacity_test

import (
	"context"

	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var rules, _ = footprint.NewRules(nil)

func footprintOf(objects []*manifest.Object) *footprint.Footprint {
	return rules.Of(context.Background(), objects, nil)
}
