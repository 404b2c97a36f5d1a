package engine

import (
	"github.com/headroom-k8s/headroom/internal/render"
)

const (
	maxOutputBytes = 16 * render.Mebibyte
	maxObjects     = 10_000
	maxLookups     = 1000
	maxViolations  = 100
	maxKeyBytes    = 256
	maxErrorBytes  = 16 << 10
	// maxIncludeDepth is Helm's own limit, so a chart that exceeds it fails in Flux too.
	maxIncludeDepth = 1000
	maxTplDepth     = 100
)

func tooMuchOutput() *render.LimitError {
	return &render.LimitError{Limit: "output", Message: "the chart rendered more than " + render.FormatLimit(maxOutputBytes)}
}
