// Package provisioner is a fake CSI driver that answers to every provisioner name. It makes,
// expands and deletes volumes; binding them is left to the real controller manager and scheduler.
//
// A volume of a WaitForFirstConsumer class is tied to the node that the scheduler chose, and one
// of an Immediate class to the class's allowedTopologies, if any.
package provisioner

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// The StorageClass parameters that the provisioner reads.
const (
	// TopologyKeyParameter ties a volume to the chosen node's value of this label, such as its
	// zone, instead of to the node itself.
	TopologyKeyParameter = "topologyKey"
	// FailParameter fails every claim of the class with this error.
	FailParameter = "fail"
)

const retryFailed = 300 * time.Millisecond

// Provisioner acts on every claim that the controller manager hands to a provisioner.
type Provisioner struct {
	client   client.Client
	failures sync.Map
}

// Setup adds the provisioner to a manager.
func Setup(mgr manager.Manager) (*Provisioner, error) {
	p := &Provisioner{client: mgr.GetClient()}
	err := builder.ControllerManagedBy(mgr).Named("provisioner").For(&corev1.PersistentVolumeClaim{}).
		Complete(reconcile.AsReconciler(p.client, p))
	if err != nil {
		return nil, err
	}
	return p, builder.ControllerManagedBy(mgr).Named("deleter").For(&corev1.PersistentVolume{}).
		Complete(reconcile.AsReconciler(p.client, deleter{p.client}))
}

// Fail refuses the claims of a namespace with an error, until heal is called.
func (p *Provisioner) Fail(namespace, message string) (heal func()) {
	p.failures.Store(namespace, message)
	return func() { p.failures.Delete(namespace) }
}

// Reconcile provisions or expands one claim.
func (p *Provisioner) Reconcile(ctx context.Context, claim *corev1.PersistentVolumeClaim) (reconcile.Result, error) {
	if claim.DeletionTimestamp != nil || claim.Annotations[volume.AnnStorageProvisioner] == "" {
		return reconcile.Result{}, nil
	}
	if claim.Spec.VolumeName != "" {
		return reconcile.Result{}, p.expand(ctx, claim)
	}
	class := &storagev1.StorageClass{}
	if err := p.client.Get(ctx, client.ObjectKey{Name: volume.GetPersistentVolumeClaimClass(claim)}, class); err != nil {
		return reconcile.Result{}, err
	}
	failure := class.Parameters[FailParameter]
	if message, ok := p.failures.Load(claim.Namespace); ok {
		failure = message.(string)
	}
	if failure != "" {
		return reconcile.Result{RequeueAfter: retryFailed}, p.reportFailure(ctx, claim, class, failure)
	}
	affinity, err := p.affinity(ctx, claim, class)
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, client.IgnoreAlreadyExists(p.client.Create(ctx, newVolume(claim, class, affinity)))
}

func newVolume(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, affinity *corev1.VolumeNodeAffinity) *corev1.PersistentVolume {
	name := "pvc-" + string(claim.UID)
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: class.Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			ClaimRef:                      ptr.To(referenceTo(claim)),
			NodeAffinity:                  affinity,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "csi.sandbox.example", VolumeHandle: name},
			},
		},
	}
}

func referenceTo(claim *corev1.PersistentVolumeClaim) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
}

func (p *Provisioner) affinity(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) (*corev1.VolumeNodeAffinity, error) {
	topologies := class.AllowedTopologies
	if selected := claim.Annotations[volume.AnnSelectedNode]; selected != "" {
		node := &corev1.Node{}
		if err := p.client.Get(ctx, client.ObjectKey{Name: selected}, node); err != nil {
			return nil, err
		}
		key := cmp.Or(class.Parameters[TopologyKeyParameter], corev1.LabelHostname)
		if value, ok := node.Labels[key]; ok {
			topologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: key, Values: []string{value}}}}}
		}
	}
	if len(topologies) == 0 {
		return nil, nil
	}
	selector := &corev1.NodeSelector{}
	for _, topology := range topologies {
		var term corev1.NodeSelectorTerm
		for _, label := range topology.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: label.Key, Operator: corev1.NodeSelectorOpIn, Values: label.Values})
		}
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, term)
	}
	return &corev1.VolumeNodeAffinity{Required: selector}, nil
}

func (p *Provisioner) reportFailure(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, failure string) error {
	return client.IgnoreAlreadyExists(p.client.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name + "." + string(claim.UID)},
		InvolvedObject: referenceTo(claim),
		Type:           corev1.EventTypeWarning,
		Reason:         "ProvisioningFailed",
		Message:        fmt.Sprintf("failed to provision volume with StorageClass %q: %s", class.Name, failure),
		Source:         corev1.EventSource{Component: class.Provisioner},
		FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(), Count: 1,
	}))
}

func (p *Provisioner) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	wanted := *claim.Spec.Resources.Requests.Storage()
	if claim.Status.Phase != corev1.ClaimBound || wanted.Cmp(*claim.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	bound := &corev1.PersistentVolume{}
	if err := p.client.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, bound); err != nil {
		return err
	}
	bound.Spec.Capacity[corev1.ResourceStorage] = wanted
	if err := p.client.Update(ctx, bound); err != nil {
		return err
	}
	claim.Status.Capacity = bound.Spec.Capacity
	return p.client.Status().Update(ctx, claim)
}

type deleter struct{ client client.Client }

func (d deleter) Reconcile(ctx context.Context, released *corev1.PersistentVolume) (reconcile.Result, error) {
	if released.Status.Phase != corev1.VolumeReleased || released.Annotations[volume.AnnDynamicallyProvisioned] == "" ||
		released.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(d.client.Delete(ctx, released))
}
