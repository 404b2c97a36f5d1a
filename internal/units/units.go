// Package units forwards to package quantity until its callers have moved.
package units

import "github.com/headroom-k8s/headroom/internal/quantity"

// These are the functions of package quantity.
var (
	Format   = quantity.Format
	FormatUp = quantity.FormatUp
	Exact    = quantity.Exact
	IsBytes  = quantity.IsBytes
)
