package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
)

// drained returns the environment once nodes are gone and their pods have moved.
func (env *environment) drained(ctx context.Context, nodes []string) (_ *environment, _ *v1alpha1.Drain, notes []string, _ error) {
	if len(nodes) == 0 {
		return env, nil, nil, nil
	}
	view := env.source.View()
	if !view.Known(cluster.NodeKind) || !view.Known(cluster.PodKind) {
		return nil, nil, nil, fmt.Errorf("%w list the nodes and all of their pods, which a drain needs", ErrForbidden)
	}
	nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
	var evicted []*corev1.Pod
	var unowned []string
	for _, name := range nodes {
		node := view.Node(name)
		if node == nil {
			return nil, nil, nil, fmt.Errorf("there is no node %s", name)
		}
		for _, pod := range node.Pods {
			if pod.OfDaemonSet() || pod.Terminating {
				continue
			}
			whole, err := env.wholePod(ctx, pod)
			if err != nil {
				return nil, nil, nil, err
			}
			if evicted = append(evicted, whole); pod.Owner.Kind == "" {
				unowned = append(unowned, pod.Namespace+"/"+pod.Name)
			}
		}
	}
	if len(unowned) > 0 {
		notes = []string{"Room is kept for these pods, but no controller would make them again: " + text.List(unowned, 5) + "."}
	}
	view, drain := capacity.Drain(ctx, view, nodes, evicted)
	return env.withViewOf(fixedView{env.source, view}), drain, notes, nil
}

func (env *environment) wholePod(ctx context.Context, pod *cluster.Pod) (*corev1.Pod, error) {
	object, err := env.reader.Get(ctx, cluster.PodKind, pod.Namespace, pod.Name)
	if object == nil {
		return nil, errors.Join(fmt.Errorf("pod %s/%s could not be read", pod.Namespace, pod.Name), err)
	}
	return manifest.Decode[corev1.Pod](object)
}
