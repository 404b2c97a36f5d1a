package sandbox

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Resources parses "cpu=8,memory=16Gi". It panics on a typing mistake.
func Resources(list string) corev1.ResourceList {
	resources := corev1.ResourceList{}
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, amount, _ := strings.Cut(entry, "=")
		resources[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return resources
}

// Node describes a Linux node with 110 pod slots and 100Gi of ephemeral storage, unless
// allocatable says otherwise. Each taint is a key with the effect NoSchedule.
func Node(name, allocatable string, taints ...string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
		corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
	}}}
	node.Status.Allocatable = Resources("pods=110,ephemeral-storage=100Gi")
	maps.Copy(node.Status.Allocatable, Resources(allocatable))
	for _, key := range taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	return node
}

// AddNodes registers nodes with the fake kubelet. They are Ready unless they bring conditions,
// and have only the taints that they bring.
func (s *Sandbox) AddNodes(nodes ...*corev1.Node) error {
	for _, wanted := range nodes {
		node := wanted.DeepCopy()
		if node.Status.Capacity == nil {
			node.Status.Capacity = node.Status.Allocatable
		}
		if node.Status.Conditions == nil {
			node.Status.Conditions = []corev1.NodeCondition{nodeReady(true)}
		}
		if s.Kubelet != nil {
			node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
			node.Status.DaemonEndpoints.KubeletEndpoint.Port = s.Kubelet.Port()
		}
		if err := s.Client.Create(s.ctx, node); err != nil {
			return err
		}
		// Admission adds the not-ready taint, which the node lifecycle controller would clear.
		if err := s.UpdateNode(node.Name, func(node *corev1.Node) { node.Spec.Taints = wanted.Spec.Taints }); err != nil {
			return err
		}
	}
	return nil
}

// UpdateNode changes a node's labels, spec or status.
func (s *Sandbox) UpdateNode(name string, change func(*corev1.Node)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node := &corev1.Node{}
		if err := s.Client.Get(s.ctx, client.ObjectKey{Name: name}, node); err != nil {
			return err
		}
		change(node)
		status := *node.Status.DeepCopy()
		if err := s.Client.Update(s.ctx, node); err != nil {
			return err
		}
		node.Status = status
		return s.Client.Status().Update(s.ctx, node)
	})
}

// RemoveNodes deletes nodes. Their pods stay until the controller manager collects them.
func (s *Sandbox) RemoveNodes(names ...string) error {
	for _, name := range names {
		if err := s.Client.Delete(s.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// SetNodeOnline takes a node offline or brings it back. An offline node is Ready=Unknown and
// tainted unreachable, and its pods are not ready and are neither started nor finished.
func (s *Sandbox) SetNodeOnline(name string, online bool) error {
	return s.UpdateNode(name, func(node *corev1.Node) {
		node.Status.Conditions = []corev1.NodeCondition{nodeReady(online)}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return taint.Key == corev1.TaintNodeUnreachable
		})
		if !online {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule})
		}
	})
}

func nodeReady(online bool) corev1.NodeCondition {
	condition := corev1.NodeCondition{
		Type: corev1.NodeReady, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status",
	}
	if !online {
		condition.Status, condition.Reason, condition.Message = corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status."
	}
	return condition
}
