//go:build e2e

package differential

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

// The cluster-wide objects that all cases share. Only fastClass expands volumes.
const (
	fastClass, slowClass      = "fast", "slow"
	lowPriority, highPriority = "low", "high"
	runtimeClass              = "sandboxed"
	capacityDriver            = "capacity.csi.example"
)

const beatPause = 600 * time.Millisecond

// plane is a sandbox that runs cases side by side.
type plane struct {
	*sandbox.Sandbox
	ctx context.Context
	// cached spares the API server the cases' polling.
	cached cache.Cache
	// beats counts the canary pods that the controller manager has made and the scheduler has placed.
	// Cases wait by beats, so a slow machine makes them wait longer.
	beats atomic.Int64
}

// startPlane has a default StorageClass, or else a default PriorityClass.
func startPlane(t *testing.T, defaultStorage bool) *plane {
	sb, err := sandbox.Start(sandbox.Options{})
	sandbox.Must(t, err)
	t.Cleanup(sb.Stop)
	p := &plane{Sandbox: sb, ctx: sb.Context()}
	p.cached, err = cache.New(sb.Config, cache.Options{Scheme: sandbox.Scheme, DefaultTransform: cache.TransformStripManagedFields()})
	sandbox.Must(t, err)
	go func() { _ = p.cached.Start(p.ctx) }()
	p.cached.WaitForCacheSync(p.ctx)

	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }
	slow := &storagev1.StorageClass{ObjectMeta: named(slowClass), Provisioner: "csi.example"}
	metav1.SetMetaDataAnnotation(&slow.ObjectMeta, "storageclass.kubernetes.io/is-default-class", fmt.Sprint(defaultStorage))
	sandbox.Must(t, p.create(slow,
		&storagev1.StorageClass{ObjectMeta: named(fastClass), Provisioner: "csi.example", AllowVolumeExpansion: new(true)},
		&storagev1.CSIDriver{ObjectMeta: named(capacityDriver), Spec: storagev1.CSIDriverSpec{StorageCapacity: new(true)}},
		&schedulingv1.PriorityClass{ObjectMeta: named(lowPriority), GlobalDefault: !defaultStorage},
		&schedulingv1.PriorityClass{ObjectMeta: named(highPriority), Value: 1000},
		&nodev1.RuntimeClass{ObjectMeta: named(runtimeClass), Handler: "kata", Overhead: &nodev1.Overhead{PodFixed: sandbox.Resources("cpu=120m,memory=160Mi")}},
	))
	canary := newCanary()
	sandbox.Must(t, errors.Join(sb.AddNamespace(canary.name, nil), sb.AddNodes(canary.nodes...)))
	go p.beat(canary)
	return p
}

func newCanary() *scenario {
	canary := &scenario{name: "canary", nodes: []*corev1.Node{sandbox.Node("canary", "cpu=1,memory=1Gi,pods=100000")}}
	canary.nodes[0].Labels[caseLabel] = canary.name
	return canary
}

func (p *plane) beat(canary *scenario) {
	for p.ctx.Err() == nil {
		template := canary.template(fmt.Sprint("beat", p.beats.Load()), container("c", "", ""))
		app := template.Labels[appLabel]
		set := &appsv1.ReplicaSet{ObjectMeta: canary.meta(app), Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(1)), Selector: selecting(app), Template: template}}
		if client.IgnoreAlreadyExists(p.create(set)) == nil && sandbox.Poll(func() error { return p.isPlaced(canary.name, app) }) == nil {
			time.Sleep(beatPause)
			p.beats.Add(1)
		}
	}
}

func (p *plane) isPlaced(namespace, app string) error {
	var pods corev1.PodList
	if err := p.cached.List(p.ctx, &pods, client.InNamespace(namespace), client.MatchingLabels{appLabel: app}); err != nil {
		return sandbox.GiveUp(err)
	}
	if p.ctx.Err() == nil && (len(pods.Items) == 0 || pods.Items[0].Spec.NodeName == "") {
		return errors.New("no pod of " + app + " is placed")
	}
	return nil
}

// create leaves its arguments as they are, so that they can still be given to Headroom.
func (p *plane) create(objects ...client.Object) error {
	for _, object := range objects {
		if err := p.Client.Create(p.ctx, object.DeepCopyObject().(client.Object)); err != nil {
			return err
		}
	}
	return nil
}
