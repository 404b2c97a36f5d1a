package capacity

import (
	"github.com/headroom-k8s/headroom/internal/finding"
)

// Problem is the former name of finding.Finding.
type Problem = finding.Finding
