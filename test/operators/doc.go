// Package operators compares Headroom's footprints with the quota that real operators use. Run it with `make operators`.
package operators
