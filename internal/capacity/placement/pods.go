package placement

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// Pods is a group of identical pods. Copies of a Pods share its template, but may differ in their exported fields.
type Pods struct {
	*template
	// Count is how many need a node.
	Count int64
	// PerNode pods are a DaemonSet's.
	PerNode bool
	// Staying are further pods of the set, which keep the nodes that they have.
	Staying []*cluster.Pod
	Volumes []Volume
}

// Volume limits where the pods that mount it can run.
type Volume struct {
	Cause Cause
	// Passing marks a temporary limit, which is ignored in a Cleared scenario.
	Passing bool
	// Reads are the node labels that Pods depends on.
	Reads []string
	// Pods is how many of the pods a node can serve.
	Pods func(*cluster.Node) int64
}

// template is a pod with its constraints parsed.
type template struct {
	Pod      *corev1.Pod
	Requests cluster.Resources

	needs        []cluster.Amount
	ports        []cluster.HostPort
	nodeAffinity nodeaffinity.RequiredNodeAffinity
	// reads are the node labels that the pod selects by, with nameField if it selects by name.
	reads                  []string
	affinity, antiAffinity []term
	spreads                []spread
}

// NewPods takes a pod as the API server would store it.
func NewPods(pod *corev1.Pod, count int64) *Pods {
	t := &template{
		Pod:          pod,
		Requests:     cluster.NewResources(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})),
		ports:        cluster.HostPorts(&pod.Spec),
		nodeAffinity: nodeaffinity.GetRequiredNodeAffinity(pod),
		reads:        slices.Collect(maps.Keys(pod.Spec.NodeSelector)),
	}
	t.Requests.Pods = 1
	for name, amount := range t.Requests.All() {
		if amount > 0 {
			t.needs = append(t.needs, cluster.Amount{Name: name, Value: amount})
		}
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		t.reads = append(t.reads, LabelsRead(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)...)
	}
	if pod.Spec.NodeName != "" {
		// A pod with nodeName bypasses the scheduler, and the kubelet checks neither inter-pod affinity
		// nor topology spread.
		t.reads = append(t.reads, nameField)
	} else {
		t.parseTopology()
	}
	return &Pods{template: t, Count: count}
}

// Ignore drops the requests for extended resources that are provided by something other than node
// allocatable. It affects every Pods that shares the template.
func (t *template) Ignore(served func(corev1.ResourceName) bool) {
	ignored := func(amount cluster.Amount) bool { return served(amount.Name) }
	t.Requests.Extended, t.needs = slices.DeleteFunc(t.Requests.Extended, ignored), slices.DeleteFunc(t.needs, ignored)
}

// lasting returns the pods without their temporary volume limits.
func (p *Pods) lasting() *Pods {
	passing := func(volume Volume) bool { return volume.Passing }
	if !slices.ContainsFunc(p.Volumes, passing) {
		return p
	}
	pods := *p
	pods.Volumes = slices.DeleteFunc(slices.Clone(p.Volumes), passing)
	return &pods
}

// LabelsRead lists what a node selector looks at.
func LabelsRead(selector *corev1.NodeSelector) []string {
	if selector == nil {
		return nil
	}
	var keys []string
	for _, term := range selector.NodeSelectorTerms {
		for _, expression := range term.MatchExpressions {
			keys = append(keys, expression.Key)
		}
		if len(term.MatchFields) > 0 {
			keys = append(keys, nameField)
		}
	}
	return keys
}

func (t *template) selects(node *cluster.Node) bool {
	if name := t.Pod.Spec.NodeName; name != "" && name != node.Name {
		return false
	}
	// A term that does not parse matches nothing, as in the scheduler.
	matches, _ := t.nodeAffinity.Match(node.API)
	return matches
}

func (t *template) tolerates(taint *corev1.Taint) bool {
	if taint.Effect == corev1.TaintEffectPreferNoSchedule || (t.Pod.Spec.NodeName != "" && taint.Effect == corev1.TaintEffectNoSchedule) {
		return true
	}
	return corev1helpers.TolerationsTolerateTaint(logr.Discard(), t.Pod.Spec.Tolerations, taint, true)
}

// conflictingPort returns a host port that the pod wants and that is among taken.
func (t *template) conflictingPort(taken []cluster.HostPort) (cluster.HostPort, bool) {
	const anyAddress = "0.0.0.0"
	for _, want := range t.ports {
		for _, held := range taken {
			if want.Port == held.Port && want.Protocol == held.Protocol && (want.IP == held.IP || want.IP == anyAddress || held.IP == anyAddress) {
				return want, true
			}
		}
	}
	return cluster.HostPort{}, false
}

// DependsOnOtherPods says whether other pods can make room for these, through an affinity or a spread.
func (t *template) DependsOnOtherPods() bool { return len(t.affinity)+len(t.spreads) > 0 }
