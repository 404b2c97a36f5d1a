// Package differential submits seeded random orders to a real control plane, and compares what
// happens with Headroom's verdict and footprint. Its tests carry the build tag e2e.
package differential
