package capacity

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
)

// Check returns every problem of an order, worst first. A problem that Old has just as badly is
// left out. ctx only ends a long search, which then counts as unproved.
func Check(ctx context.Context, view *cluster.View, order Order) []Problem { panic("todo") }

// Summarize describes an order's use.
func Summarize(view *cluster.View, order Order) Summary { panic("todo") }

// FitByNode says, for at most limit nodes, whether each takes one pod of each steady set.
func FitByNode(view *cluster.View, order Order, limit int) []v1alpha1.NodeFit { panic("todo") }

// ExplainPod says why a stored, unscheduled pod has no node, or returns nil when it finds one.
func ExplainPod(view *cluster.View, pod *corev1.Pod, options Options) *Problem { panic("todo") }
