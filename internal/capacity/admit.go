package capacity

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// side is one half of a container's resources, spelled as in a manifest.
type side string

const (
	requests side = "requests"
	limits   side = "limits"
)

func (s side) of(resources *corev1.ResourceRequirements) corev1.ResourceList {
	if s == limits {
		return resources.Limits
	}
	return resources.Requests
}

func (s side) noun() string { return strings.TrimSuffix(string(s), "s") }

// resourceField is one request or limit of one container.
type resourceField struct {
	container string
	side      side
	name      corev1.ResourceName
}

// admitted is a pod after the API server's defaults and its mutating admission plugins.
type admitted struct {
	pod *corev1.Pod
	// use and demand are what a quota sees of the pod.
	use    corev1.ResourceList
	demand *cluster.Demand
	// supplied names the LimitRange that gave each value. contested is set if another would have given a different one.
	supplied  map[resourceField]string
	contested bool
	// selectedByNamespace is set if the pod has the node selector of its namespace.
	selectedByNamespace bool
}

// defaulters is all that admit reads besides the set.
type defaulters struct {
	ranges        []*corev1.LimitRange
	priorityClass string
	runtimeClass  *nodev1.RuntimeClass
	namespace     *corev1.Namespace
	quotas        []*corev1.ResourceQuota
	kubeVersion   string
	certain       bool
}

func defaultersOf(view *cluster.View, set *footprint.PodSet, how assumptions) defaulters {
	d := defaulters{
		ranges: view.LimitRanges(set.Source.Namespace), priorityClass: defaultPriorityClass(view),
		namespace: view.Namespace(set.Source.Namespace), kubeVersion: view.KubeVersion(), certain: how.certain,
	}
	if set.Operator != nil && len(set.Operator.QuotaLimits) > 0 {
		d.quotas = view.Quotas(set.Source.Namespace)
	}
	if how.lastRangeFirst {
		slices.Reverse(d.ranges)
	}
	if name := set.Template.Spec.RuntimeClassName; name != nil {
		d.runtimeClass = view.RuntimeClass(*name)
	}
	return d
}

// admit follows the API server's order: defaulting, LimitRanger, DefaultTolerationSeconds, Priority, RuntimeClass,
// and the plugins that may be off.
func admit(set *footprint.PodSet, by defaulters) *admitted {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: set.Source.Namespace, Labels: set.Template.Labels}, Spec: set.Template.Spec}
	spec := &pod.Spec
	guessed := func(c corev1.Container) bool { return by.certain && slices.Contains(set.EstimatedContainers, c.Name) }
	spec.Containers = slices.DeleteFunc(slices.Clone(spec.Containers), guessed)
	spec.InitContainers = slices.DeleteFunc(slices.Clone(spec.InitContainers), guessed)
	for _, c := range containersOf(spec) {
		c.Resources.Limits = rounded(c.Resources.Limits)
		c.Resources.Requests = fill(rounded(c.Resources.Requests), c.Resources.Limits)
		addQuotaLimits(c, set.Operator, by.quotas)
	}
	defaultsLate := defaultPodResourcesEarly(pod, by.kubeVersion)

	result := &admitted{pod: pod}
	for _, limitRange := range by.ranges {
		result.supplyDefaults(limitRange)
	}
	tolerateOutages(spec)
	spec.PriorityClassName = cmp.Or(spec.PriorityClassName, by.priorityClass)
	applyRuntimeClass(by.runtimeClass, spec)
	// The DaemonSet controller picks nodes by the template, before any plugin sees a pod.
	if !set.PerNode {
		result.applyOptionalPlugins(by)
	}
	if defaultsLate {
		defaultPodResourcesLate(pod)
	}

	options := resourcehelper.PodResourcesOptions{}
	result.use = podUse(resourcehelper.PodRequests(pod, options), resourcehelper.PodLimits(pod, options))
	result.demand = cluster.ScopesOf(pod)
	return result
}

// addQuotaLimits gives a container the limits that its operator sets for the sake of a quota.
func addQuotaLimits(c *corev1.Container, operator *footprint.Operator, quotas []*corev1.ResourceQuota) {
	for _, quota := range quotas {
		for name, amount := range operator.QuotaLimits[c.Name] {
			if _, counted := hardOf(quota)["limits."+name]; counted {
				fill(c.Resources.Limits, corev1.ResourceList{name: amount})
			}
		}
	}
}

// containersOf lists the containers and then the init containers.
func containersOf(spec *corev1.PodSpec) []*corev1.Container {
	all := make([]*corev1.Container, 0, len(spec.Containers)+len(spec.InitContainers))
	for _, containers := range [...][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			all = append(all, &containers[i])
		}
	}
	return all
}

// rounded copies a list, rounded up to thousandths as the API server stores it.
func rounded(list corev1.ResourceList) corev1.ResourceList {
	copied := make(corev1.ResourceList, len(list))
	for name, amount := range list {
		amount.RoundUp(resource.Milli)
		copied[name] = amount
	}
	return copied
}

// fill gives list the entries of fallback that it lacks.
func fill(list, fallback corev1.ResourceList) corev1.ResourceList {
	for name, amount := range fallback {
		if _, set := list[name]; !set {
			list[name] = amount
		}
	}
	return list
}

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

func (a *admitted) supplyDefaults(limitRange *corev1.LimitRange) {
	defaults := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, item := range limitRange.Spec.Limits {
		if item.Type == corev1.LimitTypeContainer {
			maps.Copy(defaults.Requests, item.DefaultRequest)
			maps.Copy(defaults.Limits, item.Default)
		}
	}
	for _, c := range containersOf(&a.pod.Spec) {
		for _, s := range [...]side{requests, limits} {
			for name, amount := range s.of(&defaults) {
				at := resourceField{c.Name, s, name}
				if has, set := s.of(&c.Resources)[name]; set {
					a.contested = a.contested || (a.supplied[at] != "" && !has.Equal(amount))
					continue
				}
				if a.supplied == nil {
					a.supplied = map[resourceField]string{}
				}
				s.of(&c.Resources)[name], a.supplied[at] = amount, limitRange.Name
			}
		}
	}
}

func tolerateOutages(spec *corev1.PodSpec) {
	spec.Tolerations = slices.Clip(spec.Tolerations)
	for _, key := range [...]string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
	}
}

// defaultPriorityClass is the lowest of the global defaults.
func defaultPriorityClass(view *cluster.View) string {
	var lowest *schedulingv1.PriorityClass
	for class := range view.PriorityClasses() {
		if class.GlobalDefault && (lowest == nil || class.Value < lowest.Value) {
			lowest = class
		}
	}
	if lowest == nil {
		return ""
	}
	return lowest.Name
}

func applyRuntimeClass(class *nodev1.RuntimeClass, spec *corev1.PodSpec) {
	if class == nil {
		return
	}
	if class.Overhead != nil {
		spec.Overhead = class.Overhead.PodFixed
	}
	if class.Scheduling != nil {
		spec.NodeSelector = merged(class.Scheduling.NodeSelector, spec.NodeSelector)
		spec.Tolerations = append(spec.Tolerations, class.Scheduling.Tolerations...)
	}
}

// merged returns a new map, in which over wins.
func merged(under, over map[string]string) map[string]string {
	both := make(map[string]string, len(under)+len(over))
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}
