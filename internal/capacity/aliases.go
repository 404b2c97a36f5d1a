package capacity

import (
	"github.com/headroom-k8s/headroom/internal/finding"
)

// Problem is the former name of finding.Finding.
type Problem = finding.Finding

// The former names of finding's outlooks.
const (
	Never    = finding.Never
	NotNow   = finding.NotNow
	Unproved = finding.Unproved
	Unknown  = finding.Unknown
)
