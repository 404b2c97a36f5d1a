// Package kubelet is a fake kubelet for every node. It runs no container: it writes the statuses
// and events that a real one would, finishes Jobs, completes deletions and serves logs.
package kubelet

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const retryMissing = 300 * time.Millisecond

// Kubelet acts on every pod that is bound to a node.
type Kubelet struct {
	client   client.Client
	live     client.Reader
	listener net.Listener
	changed  chan event.GenericEvent

	mu         sync.Mutex
	injections []*injection
}

// Setup adds the kubelet to a manager. The certificate is for its log server.
func Setup(mgr manager.Manager, certificate tls.Certificate) (*Kubelet, error) {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err != nil {
		return nil, err
	}
	k := &Kubelet{client: mgr.GetClient(), live: mgr.GetAPIReader(), listener: listener, changed: make(chan event.GenericEvent, 1)}
	if err := mgr.Add(manager.RunnableFunc(k.serveLogs)); err != nil {
		return nil, err
	}
	pods := handler.EnqueueRequestsFromMapFunc(k.podsOn)
	return k, builder.ControllerManagedBy(mgr).Named("kubelet").For(&corev1.Pod{}).
		Watches(&corev1.Node{}, pods).WatchesRawSource(source.Channel(k.changed, pods)).Complete(k)
}

// Inject gives a fault to the matching pods, present and future, until heal is called.
func (k *Kubelet) Inject(match Match, fault Fault) (heal func()) {
	fault.image = match.Image
	added := &injection{match, fault}
	k.change(func() { k.injections = append(k.injections, added) })
	return func() {
		k.change(func() {
			k.injections = slices.DeleteFunc(k.injections, func(other *injection) bool { return other == added })
		})
	}
}

func (k *Kubelet) change(edit func()) {
	k.mu.Lock()
	edit()
	k.mu.Unlock()
	select {
	case k.changed <- event.GenericEvent{Object: &corev1.Node{}}:
	default:
	}
}

// podsOn lists the pods of a node, or of all nodes for one without a name.
func (k *Kubelet) podsOn(ctx context.Context, node client.Object) []reconcile.Request {
	var pods corev1.PodList
	_ = k.client.List(ctx, &pods, client.UnsafeDisableDeepCopy)
	var requests []reconcile.Request
	for i := range pods.Items {
		if pod := &pods.Items[i]; node.GetName() == "" || node.GetName() == pod.Spec.NodeName {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pod)})
		}
	}
	return requests
}

func (k *Kubelet) faultsOf(pod *corev1.Pod) (faults, error) {
	var injected faults
	k.mu.Lock()
	for _, injection := range slices.Backward(k.injections) {
		if injection.match.picks(pod) {
			injected = append(injected, injection.fault)
		}
	}
	k.mu.Unlock()
	own, err := ownFaults(pod)
	return append(injected, own...), err
}

// Reconcile brings one pod to the state that its spec and its faults lead to.
func (k *Kubelet) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pod, node := &corev1.Pod{}, &corev1.Node{}
	if err := k.client.Get(ctx, request.NamespacedName, pod); err != nil || pod.Spec.NodeName == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	err := k.client.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, node)
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	// A pod whose node is gone is deleted at once, where the garbage collector would take a minute.
	nodeExists := err == nil
	faults, err := k.faultsOf(pod)
	if err != nil && pod.DeletionTimestamp == nil {
		return reconcile.Result{}, reconcile.TerminalError(fmt.Errorf("annotation %s: %w", FaultAnnotation, err))
	}
	var result reconcile.Result
	switch {
	case nodeExists && !online(node):
		err = k.write(ctx, pod, unreachable(pod), nil)
	case pod.DeletionTimestamp != nil && !faults.ofPod().HoldTerminating:
		err = k.finishDeletion(ctx, pod)
	case nodeExists && pod.DeletionTimestamp == nil && !finished(pod):
		result, err = k.run(ctx, pod, faults)
	}
	// A conflict means that a newer version of the pod is on its way to the cache.
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		err = nil
	}
	return result, err
}

func (k *Kubelet) run(ctx context.Context, pod *corev1.Pod, faults faults) (reconcile.Result, error) {
	var absent missing
	if pod.Status.Phase == corev1.PodPending {
		var err error
		if absent, err = findMissing(ctx, k.live, pod); err != nil {
			return reconcile.Result{}, err
		}
	}
	status, notices := simulate(pod, faults, absent)
	if err := k.write(ctx, pod, status, notices); err != nil || absent.none() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: retryMissing}, nil
}

func (k *Kubelet) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	if !finished(pod) {
		status := unreachable(pod)
		status.Phase = corev1.PodFailed
		if err := k.write(ctx, pod, status, nil); err != nil {
			return err
		}
	}
	return k.client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
}

// write stores a status that has changed, and then its events.
func (k *Kubelet) write(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus, notices []notice) error {
	if equality.Semantic.DeepEqual(pod.Status, status) {
		return nil
	}
	pod.Status = status
	if err := k.client.Status().Update(ctx, pod); err != nil {
		return err
	}
	for _, notice := range notices {
		err := k.client.Create(ctx, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: pod.Name + "."},
			InvolvedObject: corev1.ObjectReference{
				APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: notice.fieldPath,
			},
			Type: corev1.EventTypeWarning, Reason: notice.reason, Message: notice.message,
			Source:         corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName},
			FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(), Count: notice.count,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func online(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
	})
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
