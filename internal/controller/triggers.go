package controller

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
)

// pace is how soon a change is looked at: after delay, so that a burst costs one pass, and no
// sooner than gap after the last pass.
type pace struct {
	delay, gap time.Duration
	priority   int
}

var (
	urgent  = pace{200 * time.Millisecond, time.Second, changeFirst}
	soon    = pace{500 * time.Millisecond, 2 * time.Second, changeFirst}
	relaxed = pace{2 * time.Second, 10 * time.Second, changeFirst}
)

// Changes share one priority, so that busy namespaces cannot starve quiet ones. The timer of a
// troubled namespace has the default, 0.
const (
	configFirst = 2
	changeFirst = 1
	whenIdle    = -1
)

var namespacedTriggers = []schema.GroupKind{cluster.PodKind, cluster.ClaimKind, cluster.ServiceKind, cluster.HelmReleaseKind}

// changed is called for every change in the cluster, so it does little.
func (s *scheduler) changed(change cluster.Change) {
	if !s.leading.Load() {
		return
	}
	if change.Kind == cluster.PolicyKind || change.Kind == cluster.RuleKind {
		s.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(configFirst)}, configKey)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.known[change.Namespace]
	switch {
	case change.Kind == cluster.NodeKind || change.Kind == cluster.StorageClassKind:
		if time.Since(s.nodesChanged) > relaxed.delay {
			s.nodesChanged = time.Now()
			for namespace := range s.troubled {
				s.enqueue(namespace, relaxed)
			}
		}
		return
	case change.Kind == cluster.DefinitionKind:
		// Its status informers may have changed.
		for namespace := range s.known {
			s.enqueue(namespace, pace{delay: wait.Jitter(time.Second, float64(len(s.known))*sweepGap.Seconds()), priority: whenIdle})
		}
		return
	case change.Kind == cluster.HelmReleaseKind, known && change.Kind == cluster.PodKind && s.unscheduled(change):
		s.enqueue(change.Namespace, urgent)
	case s.troubled[change.Namespace] && change.Kind != diagnose.DiagnosisKind:
		s.enqueue(change.Namespace, soon)
	case known && slices.Contains(namespacedTriggers, change.Kind):
		s.enqueue(change.Namespace, relaxed)
	}
	if slices.Contains(namespacedTriggers, change.Kind) {
		for _, parent := range s.parents[change.Namespace] {
			s.enqueue(parent, relaxed)
		}
	}
}

// unscheduled says whether the scheduler has had a pod before it and not placed it. A pod that has
// only just been made may count too, which costs a pass.
func (s *scheduler) unscheduled(change cluster.Change) bool {
	pod := s.source.View().Pod(change.Namespace, change.Name)
	return pod != nil && pod.Node == "" && !pod.Finished
}

func (s *scheduler) diagnosisRemoved(namespace string) {
	if s.leading.Load() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.enqueue(namespace, soon)
	}
}

// enqueue needs mu. The queue keeps the earlier of two times.
func (s *scheduler) enqueue(namespace string, p pace) {
	after := max(p.delay, time.Until(s.known[namespace].at.Add(p.gap)))
	s.queue.AddWithOpts(priorityqueue.AddOpts{After: after, Priority: &p.priority}, namespace)
}
