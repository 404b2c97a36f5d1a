package application

import (
	"github.com/fluxcd/pkg/chartutil"
	"github.com/opencontainers/go-digest"
)

// HaveDigest reports whether the merged values match a configDigest from a HelmRelease's history.
func (in *Inputs) HaveDigest(configDigest string) bool {
	merged, err := in.Merged()
	if err != nil {
		return false
	}
	fields, _ := merged.Native().(map[string]any)
	return chartutil.VerifyValues(digest.Digest(configDigest), fields)
}
