package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

const appLabels = "generation: 1, labels: {apps.cozystack.io/application.kind: Postgres, apps.cozystack.io/application.name: db}"

var appKey = client.ObjectKey{Namespace: Namespace, Name: "app"}

func crashingPod(message string) string {
	return Object("Pod/db-0", MadeBy("app"), fmt.Sprintf(
		"status: {phase: Running, containerStatuses: [{name: db, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, message: %q}}}]}", message))
}

// bench is a cluster whose releases, Diagnoses and policies can be written, and whose other objects are given.
type bench struct {
	*testing.T
	*reconciler
	world *cluster.Snapshot
	last  outcome

	mu      sync.Mutex
	listed  []string
	failing map[string]error
	// onList, if set, is called before each list.
	onList func(kind string)
}

var writable = []string{"HelmRelease", "Diagnosis", "HeadroomPolicy", "FootprintRule"}

func newBench(t *testing.T, stored string, others ...string) *bench {
	t.Helper()
	scheme := runtime.NewScheme()
	for _, add := range []func(*runtime.Scheme) error{corev1.AddToScheme, helmv2.AddToScheme, v1alpha1.AddToScheme} {
		must(t, add(scheme))
	}
	builder := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&helmv2.HelmRelease{}, &v1alpha1.HeadroomPolicy{}, &v1alpha1.FootprintRule{})
	for _, object := range Parse(t, stored) {
		raw := &unstructured.Unstructured{}
		must(t, raw.UnmarshalJSON(object.JSON))
		if cluster.ClusterScoped(object.GroupKind()) {
			raw.SetNamespace("")
		}
		builder.WithObjects(raw)
	}
	b := &bench{T: t, world: World(t, others...)}
	b.reconciler = &reconciler{client: builder.Build(), reader: b, view: b.View, now: func() time.Time { return Now },
		options: Options{Diagnose: true, RewriteReady: true, StuckAfter: 5 * time.Minute}}
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *bench) View() *cluster.View { return b.world.View() }

func (b *bench) Synced() error { return nil }

func (b *bench) Keep(context.Context, []string, ...schema.GroupKind) {}

func (b *bench) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	b.mu.Lock()
	b.listed = append(b.listed, kind.Kind)
	b.mu.Unlock()
	if b.onList != nil {
		b.onList(kind.Kind)
	}
	if err := b.failing[kind.Kind]; err != nil {
		return nil, err
	}
	if !slices.Contains(writable, kind.Kind) {
		return b.world.List(ctx, kind, namespace)
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(b.client.Scheme().VersionsForGroupKind(kind)[0].WithKind(kind.Kind + "List"))
	err := b.client.List(ctx, list, client.InNamespace(namespace))
	var objects []*manifest.Object
	for _, item := range list.Items {
		object, _ := manifest.From(item.Object)
		objects = append(objects, object)
	}
	return objects, err
}

func (b *bench) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	objects, err := b.List(ctx, kind, namespace)
	if at := slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.Meta.Name == name }); at >= 0 {
		return objects[at], nil
	}
	return nil, err
}

func (b *bench) pass() {
	b.Helper()
	var err error
	b.last, err = b.reconcile(b.Context(), Namespace, b.last)
	must(b.T, err)
}

func (b *bench) release() *helmv2.HelmRelease {
	release := &helmv2.HelmRelease{}
	must(b.T, b.client.Get(b.Context(), appKey, release))
	return release
}

func (b *bench) ready() metav1.Condition { return *diagnose.ReadyCondition(b.release()) }

func (b *bench) diagnosis() *v1alpha1.Diagnosis {
	diagnosis := &v1alpha1.Diagnosis{}
	must(b.T, b.client.Get(b.Context(), appKey, diagnosis))
	return diagnosis
}

// events returns the first line of each, with its type, reason and object.
func (b *bench) events() []string {
	var list corev1.EventList
	must(b.T, b.client.List(b.Context(), &list))
	var lines []string
	for _, e := range list.Items {
		line, _, _ := strings.Cut(e.Message, "\n")
		lines = append(lines, fmt.Sprintf("%s %s %s/%s: %s", e.Type, e.Reason, e.InvolvedObject.Kind, e.InvolvedObject.Name, line))
	}
	return lines
}
