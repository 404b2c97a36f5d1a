// Package validity mutates the objects that real charts render, and compares Headroom's verdict on each
// with a real API server's dry run. Its tests carry the build tag e2e.
package validity
