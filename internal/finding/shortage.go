package finding

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/text"
)

// Limit is a kind of bound on a resource.
type Limit int

// The limits.
const (
	// Quota is one key of a ResourceQuota.
	Quota Limit = iota + 1
	// LimitRange is the maximum of a LimitRange.
	LimitRange
	// EmptyNode is the most that one node could give a pod if nothing else ran on it.
	EmptyNode
	// FreeNode is the most that is free on one node now.
	FreeNode
	// AllNodes is the sum over the nodes that could take the order's pods.
	AllNodes
	// StorageClass is the largest volume that a class can make.
	StorageClass
)

// Shortage is a need that exceeds what a limit leaves.
type Shortage struct {
	Resource        corev1.ResourceName
	Need, Available resource.Quantity
	// Overdrawn is how far a quota is exceeded without the order.
	Overdrawn resource.Quantity

	Limit Limit
	// Namespace and Name are those of the quota, the LimitRange or the class, and Key is the quota's key.
	Namespace, Name string
	Key             corev1.ResourceName
	// Setting is set for a quota that a controller writes, since an edit of the quota itself would be undone.
	Setting *Setting
}

// Setting is what a quota's key is derived from.
type Setting struct {
	// Name is the field and its object: "spec.resourceQuotas.memory of Tenant a".
	Name string
	// Missing is how much it must be raised for the need to fit.
	Missing resource.Quantity
}

// Missing is how much the limit must be raised for the need to fit.
func (s *Shortage) Missing() resource.Quantity {
	missing := s.Need.DeepCopy()
	missing.Add(s.Overdrawn)
	missing.Sub(s.Available)
	return missing
}

func (s *Shortage) predicate(surge bool) string {
	need, available := Needed(s.Resource, s.Need), quantity.Format(s.Resource, s.Available)
	switch s.Limit {
	case Quota:
		if surge {
			return fmt.Sprintf("cannot roll out: its surge pod needs %s beside the old pods, and tenant quota is %s short",
				need, quantity.FormatUp(s.Resource, s.Missing()))
		}
		if s.Resource != corev1.ResourceMemory {
			available = WithNoun(s.Resource, available)
		}
		return fmt.Sprintf("exceeds tenant quota (%s available)", available)
	case EmptyNode:
		return fmt.Sprintf("fits no node: a pod needs %s, and the most that one could give is %s", need, available)
	case FreeNode:
		return fmt.Sprintf("must wait for a node: a pod needs %s, and the most that is free on one is %s", need, available)
	case AllNodes:
		return fmt.Sprintf("does not fit the nodes: its pods need %s in all, and the nodes that could take them have %s", need, available)
	case StorageClass:
		return fmt.Sprintf("asks for %s, and the largest volume that StorageClass %s can make is %s",
			quantity.FormatUp(s.Resource, s.Need), s.Name, available)
	default:
		return fmt.Sprintf("needs %s, and the maximum in LimitRange %s is %s", need, s.Name, available)
	}
}

// ask returns what to ask an administrator for. It is empty if that depends on more than the amounts, as
// for a single node.
func (s *Shortage) ask() string {
	switch s.Limit {
	case Quota:
		if s.Setting != nil {
			return "to raise " + s.Setting.Name
		}
		return toRaise(s.Name, string(s.Key))
	case AllNodes:
		return "to add nodes"
	case StorageClass:
		return "to add capacity to StorageClass " + s.Name
	default:
		return ""
	}
}

func (s *Shortage) shortfall() string {
	missing := s.Missing()
	switch s.Limit {
	case Quota:
		if s.Setting != nil {
			missing = s.Setting.Missing.DeepCopy()
		}
		// Round up to 1Ki, since a smaller amount would be printed without a unit.
		if quantity.IsBytes(s.Resource) && missing.CmpInt64(1<<10) < 0 {
			missing.Set(1 << 10)
		}
		return "by " + quantity.FormatUp(s.Resource, missing)
	case AllNodes:
		return "with at least " + Needed(s.Resource, missing)
	default:
		return ""
	}
}

// RaiseQuota returns a lower-case clause that says to ask an administrator to raise keys of a quota.
func RaiseQuota(quota string, keys ...string) string {
	return askAnAdministrator + toRaise(quota, keys...)
}

func toRaise(quota string, keys ...string) string {
	const mostKeys = 4
	return fmt.Sprintf("to raise %s in quota %s", text.List(keys, mostKeys), quota)
}

// nouns are the resources that people do not call by their key.
var nouns = map[corev1.ResourceName]string{
	corev1.ResourceCPU:              "CPU",
	corev1.ResourceEphemeralStorage: "ephemeral storage",
}

// objectNouns are the resources that count objects, in the singular.
var objectNouns = map[corev1.ResourceName]string{
	corev1.ResourcePods:                   "pod",
	corev1.ResourcePersistentVolumeClaims: "claim",
	corev1.ResourceServices:               "Service",
	corev1.ResourceServicesLoadBalancers:  "load balancer",
	corev1.ResourceServicesNodePorts:      "node port",
}

// CountsObjects says whether a resource is a number of pods, claims, Services or ports.
func CountsObjects(name corev1.ResourceName) bool { return objectNouns[name] != "" }

// Noun is what people call a resource: "CPU", "load balancers".
func Noun(name corev1.ResourceName) string {
	if CountsObjects(name) {
		return objectNouns[name] + "s"
	}
	if noun, found := nouns[name]; found {
		return noun
	}
	return strings.TrimPrefix(string(name), "count/")
}

// WithNoun adds its resource to a formatted amount: "16Gi of memory", "2 CPU", "1 pod".
func WithNoun(name corev1.ResourceName, amount string) string {
	switch {
	case quantity.IsBytes(name):
		return amount + " of " + Noun(name)
	case amount == "1" && CountsObjects(name):
		return amount + " " + objectNouns[name]
	}
	return amount + " " + Noun(name)
}

// Needed writes an amount with its resource, rounded up so that a need is never understated.
func Needed(name corev1.ResourceName, amount resource.Quantity) string {
	return WithNoun(name, quantity.FormatUp(name, amount))
}
