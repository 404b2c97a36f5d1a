//go:build e2e

package differential

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

// An order counts as stuck after some beats without a move. Before the test takes that against
// Headroom, it waits out the longest back-off of the scheduler too.
const (
	stuckBeats = 4
	sureBeats  = 20
)

// run is one scenario on a plane.
type run struct {
	*plane
	*scenario
	helmDone atomic.Bool
}

// fate is what the control plane did with an order.
type fate struct {
	verdict v1alpha1.Verdict
	said    string
}

func (r *run) setUp() error {
	r.helmDone.Store(true)
	if !r.hasHooks {
		r.Kubelet.Inject(kubelet.Match{Namespace: r.name}, kubelet.Fault{KeepRunning: true})
	}
	if err := errors.Join(r.AddNamespace(r.name, nil), r.AddNodes(r.nodes...)); err != nil {
		return err
	}
	isQuota := func(object client.Object) bool { _, is := object.(*corev1.ResourceQuota); return is }
	isNoQuota := func(object client.Object) bool { return !isQuota(object) }
	// Quotas come last, so that their first count has everything.
	for _, objects := range [][]client.Object{slices.DeleteFunc(slices.Clone(r.setting), isQuota), r.running, slices.DeleteFunc(slices.Clone(r.setting), isNoQuota)} {
		if err := r.submit(objects, r.hasHooks && len(r.running) > 0 && len(objects) > 0 && objects[0] == r.running[0]); err != nil {
			return err
		}
		if seen, err := r.settle(objects, sureBeats); err != nil || !seen.runs {
			return errors.Join(err, fmt.Errorf("the setting does not run: %s", seen.said))
		}
	}
	// The admission plugins and the scheduler have caches of their own.
	return r.awaitBeat()
}

func (r *run) awaitBeat() error {
	next := r.beats.Load() + 2
	return sandbox.Poll(func() error {
		if r.beats.Load() < next {
			return errors.New("the canary does not run")
		}
		return nil
	})
}

func (r *run) submit(objects []client.Object, throughHelm bool) error {
	if throughHelm {
		return r.startHelm(objects)
	}
	for _, object := range objects {
		updates := func(old client.Object) bool { return old != object && old.GetName() == object.GetName() }
		err := errors.ErrUnsupported
		for attempt := 0; attempt == 0 || (attempt < 10 && apierrors.IsConflict(err)); attempt++ {
			if slices.ContainsFunc(r.running, updates) {
				err = r.patch(object, string(must(json.Marshal(object))))
			} else {
				err = r.create(object)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) patch(object client.Object, patch string) error {
	return r.Client.Patch(r.ctx, object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, []byte(patch)))
}

// startHelm has real Helm apply objects as a chart. It keeps waiting if they never run, until the sandbox stops.
func (r *run) startHelm(objects []client.Object) error {
	chart := filepath.Join(r.Dir, r.name)
	err := errors.Join(os.MkdirAll(filepath.Join(chart, "templates"), 0o700),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: order, version: 1.0.0}"), 0o600))
	for _, object := range objects {
		err = errors.Join(err, os.WriteFile(filepath.Join(chart, "templates", object.GetName()+".yaml"), manifestOf(object).JSON, 0o600))
	}
	helm := r.Command(must(sandbox.Program("helm")), "upgrade", "--install", "order", chart, "--namespace", r.name, "--wait", "--disable-openapi-validation")
	r.helmDone.Store(false)
	if err = errors.Join(err, helm.Start()); err == nil {
		go func() { r.helmDone.Store(helm.Wait() == nil) }()
	}
	return err
}

// play submits the order. expected only decides how long a stuck order is waited for.
func (r *run) play(expected v1alpha1.Verdict) (fate, error) {
	if err := r.submit(r.order, r.hasHooks); err != nil {
		if reasonsFor(err.Error()) == nil {
			return fate{}, err
		}
		return r.playRefused(err.Error())
	}
	patience := func(stuckAsExpected bool) int64 {
		if stuckAsExpected {
			return stuckBeats
		}
		return sureBeats
	}
	first, err := r.settle(r.order, patience(expected != v1alpha1.VerdictAllow))
	if err != nil || first.runs {
		if r.evicted() {
			return fate{v1alpha1.VerdictWarn, "ran by preemption"}, err
		}
		return fate{verdict: v1alpha1.VerdictAllow}, err
	}
	if cleared, err := r.clear(); err != nil || !cleared {
		return fate{v1alpha1.VerdictDeny, first.said}, err
	}
	second, err := r.settle(r.order, patience(expected == v1alpha1.VerdictDeny))
	if second.runs {
		return fate{v1alpha1.VerdictWarn, first.said}, err
	}
	return fate{v1alpha1.VerdictDeny, second.said}, err
}

// playRefused applies again, on the cleared cluster, an order of which the API server refused an object.
func (r *run) playRefused(said string) (fate, error) {
	if cleared, err := r.clear(); err != nil || !cleared {
		return fate{v1alpha1.VerdictDeny, said}, err
	}
	if _, err := r.settle(nil, 0); err != nil {
		return fate{}, err
	}
	if err := errors.Join(r.awaitBeat(), r.awaitBeat()); err != nil {
		return fate{}, err
	}
	for _, object := range r.order {
		if r.Client.Get(r.ctx, client.ObjectKeyFromObject(object), object.DeepCopyObject().(client.Object)) == nil {
			continue
		}
		if err := r.create(object); err != nil {
			return fate{v1alpha1.VerdictDeny, err.Error()}, nil //nolint:nilerr // The refusal is the result.
		}
	}
	seen, err := r.settle(r.order, 2*stuckBeats)
	if seen.runs {
		return fate{v1alpha1.VerdictWarn, said}, err
	}
	return fate{v1alpha1.VerdictDeny, seen.said}, err
}

func (r *run) leaving() []client.Object {
	return slices.DeleteFunc(slices.Clone(r.setting), func(object client.Object) bool { return object.GetLabels()[leavesLabel] == "" })
}

func (r *run) evicted() bool {
	return slices.ContainsFunc(r.leaving(), func(object client.Object) bool {
		stored := object.DeepCopyObject().(client.Object)
		return apierrors.IsNotFound(r.Client.Get(r.ctx, client.ObjectKeyFromObject(object), stored)) || stored.GetDeletionTimestamp() != nil
	})
}

func withoutPassing(taints []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(taint corev1.Taint) bool { return taint.Key == passingTaint })
}

// clear removes all that only holds an order up for now, and says whether there was anything.
func (r *run) clear() (bool, error) {
	changes := []error{}
	for _, object := range r.leaving() {
		changes = append(changes, client.IgnoreNotFound(r.Client.Delete(r.ctx, object, client.GracePeriodSeconds(0), client.PropagationPolicy(metav1.DeletePropagationBackground))))
	}
	for _, node := range r.nodes {
		if node.Spec.Unschedulable || len(withoutPassing(node.Spec.Taints)) < len(node.Spec.Taints) {
			changes = append(changes, r.UpdateNode(node.Name, func(stored *corev1.Node) {
				stored.Spec.Unschedulable, stored.Spec.Taints = false, withoutPassing(node.Spec.Taints)
			}))
		}
	}
	for _, object := range r.arriving {
		changes = append(changes, r.create(object))
	}
	if deployment, is := r.order[0].(*appsv1.Deployment); is && deployment.Spec.Template.Labels[revisionLabel] != "1" {
		changes = append(changes, r.patch(deployment, `{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}`))
	}
	if len(changes) == 0 {
		return false, nil
	}
	return true, errors.Join(errors.Join(changes...), r.awaitBeat(), r.nudge())
}

// nudge has the controllers and the scheduler try again at once, whatever their back-off.
func (r *run) nudge() error {
	var (
		sets appsv1.ReplicaSetList
		pods corev1.PodList
	)
	err := errors.Join(r.list(&sets), r.list(&pods))
	objects := slices.Clone(r.order)
	for i := range pods.Items {
		// For minutes, the scheduler does not retry a pod when the one that repelled it goes, so the pod is made anew.
		if pod := &pods.Items[i]; pod.Spec.NodeName == "" && r.family == "neighbours" {
			err = errors.Join(err, client.IgnoreNotFound(r.Client.Delete(r.ctx, pod, client.Preconditions{UID: &pod.UID})))
		}
	}
	for i := range sets.Items {
		objects = append(objects, &sets.Items[i])
	}
	for _, object := range objects {
		switch object.(type) {
		case *appsv1.ReplicaSet, *appsv1.StatefulSet, *appsv1.DaemonSet, *batchv1.Job:
			err = errors.Join(err, client.IgnoreNotFound(r.patch(object, `{"metadata": {"annotations": {"nudged": "true"}}}`)))
		}
	}
	return err
}
