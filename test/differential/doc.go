// Package differential submits seeded random orders to a real control plane, and compares what
// happens with Headroom's verdict and footprint. It does the same with sequences of writes to
// HelmReleases, through helm-controller. Its tests carry the build tag e2e.
package differential
