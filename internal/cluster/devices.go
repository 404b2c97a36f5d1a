package cluster

import (
	"iter"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DeviceClass has the fields of a DeviceClass that all of its API versions share.
type DeviceClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ExtendedResourceName corev1.ResourceName `json:"extendedResourceName,omitempty"`
	} `json:"spec"`
}

// DeviceClass returns one class.
func (v *View) DeviceClass(name string) *DeviceClass { return v.deviceClasses.get("", name) }

// DeviceClasses yields every class.
func (v *View) DeviceClasses() iter.Seq[*DeviceClass] { return v.deviceClasses.all() }

// AttachLimits are how many volumes each CSI driver attaches to one node, from the node's CSINode.
type AttachLimits []attachLimit

type attachLimit struct {
	driver  string
	volumes int64
}

func newAttachLimits(node *storagev1.CSINode) *AttachLimits {
	var limits AttachLimits
	for _, driver := range node.Spec.Drivers {
		if driver.Allocatable != nil && driver.Allocatable.Count != nil {
			limits = append(limits, attachLimit{names.share(driver.Name, driver.Name), int64(*driver.Allocatable.Count)})
		}
	}
	return &limits
}

// AttachLimit is how many volumes a CSI driver attaches to a node, if it states a limit.
func (v *View) AttachLimit(node, driver string) (volumes int64, limited bool) {
	if limits := v.attachLimits.get("", node); limits != nil {
		for _, limit := range *limits {
			if limit.driver == driver {
				return limit.volumes, true
			}
		}
	}
	return 0, false
}

// unhealthyDevices are those that a node has and does not offer now. A kubelet that restarts
// reports a capacity of zero until the plugin registers again, so such a count is taken to be large.
func unhealthyDevices(capacity, allocatable corev1.ResourceList) Resources {
	const unknownCount = "1Mi"
	unhealthy := corev1.ResourceList{}
	for name, amount := range capacity {
		if !strings.Contains(string(name), "/") {
			continue
		}
		if amount = amount.DeepCopy(); amount.IsZero() {
			amount = resource.MustParse(unknownCount)
		}
		if amount.Sub(allocatable[name]); amount.Sign() > 0 {
			unhealthy[name] = amount
		}
	}
	return NewResources(unhealthy)
}
