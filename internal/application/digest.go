package application

import (
	"github.com/fluxcd/pkg/chartutil"
	"github.com/opencontainers/go-digest"
)

// HaveDigest says whether the merged values are those of a configDigest in a HelmRelease's history.
func (in *Inputs) HaveDigest(configDigest string) bool {
	merged, err := in.Merged()
	if err != nil {
		return false
	}
	fields, _ := merged.Native().(map[string]any)
	return chartutil.VerifyValues(digest.Digest(configDigest), fields)
}
