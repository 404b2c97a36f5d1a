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

var eventKind = schema.GroupKind{Kind: "Event"}

// onlyExplain are the kinds whose changes cannot make a healthy application fail.
var onlyExplain = []schema.GroupKind{eventKind, cluster.QuotaKind, cluster.LimitRangeKind, cluster.SecretKind, cluster.StorageCapacityKind}

// changed is called for every change in the cluster, so it does little.
func (s *scheduler) changed(change cluster.Change) {
	if !s.leading() || change.Kind == diagnose.DiagnosisKind {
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
		// The definition names the objects that decide its applications' status.
		for namespace := range s.known {
			s.enqueue(namespace, pace{delay: wait.Jitter(time.Second, float64(len(s.known))*sweepGap.Seconds()), priority: whenIdle})
		}
		return
	case change.Kind == cluster.NamespaceKind:
		// The namespace's labels decide whether its plain HelmReleases are diagnosed.
		s.enqueue(change.Name, soon)
		return
	case change.Kind == cluster.HelmReleaseKind, known && change.Kind == cluster.PodKind && s.unscheduled(change):
		s.enqueue(change.Namespace, urgent)
	case s.troubled[change.Namespace]:
		s.enqueue(change.Namespace, soon)
	case known && !slices.Contains(onlyExplain, change.Kind):
		s.enqueue(change.Namespace, relaxed)
	}
	for _, parent := range s.parents[change.Namespace] {
		if s.troubled[parent] {
			s.enqueue(parent, soon)
		} else if !slices.Contains(onlyExplain, change.Kind) {
			s.enqueue(parent, relaxed)
		}
	}
}

// unscheduled says whether a pod has no node. That is also true of a pod that was just created,
// which only costs an extra pass.
func (s *scheduler) unscheduled(change cluster.Change) bool {
	pod := s.source.View().Pod(change.Namespace, change.Name)
	return pod != nil && pod.Node == "" && !pod.Finished
}

func (s *scheduler) diagnosisRemoved(namespace string) {
	if s.leading() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.enqueue(namespace, soon)
	}
}

// enqueue must be called with mu held. If the namespace is queued already, the earlier time wins.
func (s *scheduler) enqueue(namespace string, p pace) {
	after := max(p.delay, time.Until(s.known[namespace].at.Add(p.gap)))
	s.queue.AddWithOpts(priorityqueue.AddOpts{After: after, Priority: &p.priority}, namespace)
}
