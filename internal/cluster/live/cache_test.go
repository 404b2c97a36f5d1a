//go:build e2e

package live_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

var sb *sandbox.Sandbox

func TestMain(m *testing.M) {
	var err error
	if sb, err = sandbox.Start(sandbox.Options{NoControllers: true, APIServerArgs: []string{"--disable-admission-plugins=ServiceAccount"}}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer sb.Stop()
	m.Run()
}

func start(t *testing.T, config *rest.Config, watches ...live.Watch) (*live.Cache, *sync.Map) {
	t.Helper()
	cache, err := live.New(config, watches, logr.Discard())
	sandbox.Must(t, err)
	changes := new(sync.Map)
	cache.Subscribe(func(change cluster.Change) { changes.Store(change, true) })
	var running sync.WaitGroup
	running.Go(func() { _ = cache.Start(t.Context()) })
	t.Cleanup(running.Wait)
	return cache, changes
}

// await polls until the values print as want.
func await(t *testing.T, want string, values func() []any) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		if got := strings.TrimSpace(fmt.Sprintln(values()...)); got != want {
			return fmt.Errorf("got %s, want %s", got, want)
		}
		return nil
	})
}

func namespace(name string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}\n---\n"
}

func pod(namespace, name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s}, spec: {nodeName: %[1]s, terminationGracePeriodSeconds: 0,"+
		" containers: [{name: c, image: i, resources: {limits: {cpu: 1}}}]}}\n---\n", namespace, name)
}

func TestTheCacheFollowsPodsAndNamedSecrets(t *testing.T) {
	t.Parallel()
	sandbox.Must(t, sb.Apply(namespace("follow")+pod("follow", "a")+`{apiVersion: v1, kind: Secret, metadata: {namespace: follow, name: kept}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: follow, name: other}}`))
	cache, changes := start(t, sb.Config, live.Watch{Kind: cluster.SecretKind, Name: "kept"})
	sandbox.Eventually(t, cache.Synced)
	sandbox.Must(t, sb.Apply("{apiVersion: v1, kind: Node, metadata: {name: follow}}\n---\n"+pod("follow", "b")))
	requested := func() []any {
		if node := cache.View().Node("follow"); node != nil {
			return []any{node.Requested.CPU}
		}
		return nil
	}
	await(t, "2000", requested)

	change := cluster.Change{Kind: cluster.PodKind, Namespace: "follow", Name: "a"}
	changes.Delete(change)
	pods := sb.Clientset.CoreV1().Pods("follow")
	stored, err := pods.Get(t.Context(), "a", metav1.GetOptions{})
	sandbox.Must(t, err)
	stored.Status.Message = "only the status changed"
	stored, err = pods.UpdateStatus(t.Context(), stored, metav1.UpdateOptions{})
	sandbox.Must(t, err)
	await(t, "true", func() []any { _, told := changes.Load(change); return []any{told} })
	stored.Status.Phase = corev1.PodSucceeded
	_, err = pods.UpdateStatus(t.Context(), stored, metav1.UpdateOptions{})
	sandbox.Must(t, err)
	await(t, "1000", requested)

	for name, cached := range map[string]bool{"kept": true, "other": false} {
		first, err := cache.Get(t.Context(), cluster.SecretKind, "follow", name)
		second, _ := cache.Get(t.Context(), cluster.SecretKind, "follow", name)
		if err != nil || first == nil || (first == second) != cached {
			t.Errorf("Secret %s: %v, %v, cached %t", name, first, err, first == second)
		}
	}
}

func TestKindsComeAndGo(t *testing.T) {
	t.Parallel()
	const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.org}, spec: {group: example.org,
  scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	// An aggregated API without a server must not spoil discovery.
	sandbox.Must(t, sb.Apply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.org}, spec: {group: down.example.org,
  version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: none, name: none}}}`))
	kind := schema.GroupKind{Group: "example.org", Kind: "Widget"}
	cache, changes := start(t, sb.Config, live.Watch{Kind: kind})
	sandbox.Eventually(t, cache.Synced)
	state := func() []any {
		objects, err := cache.List(t.Context(), kind, "")
		_, told := changes.Load(cluster.Change{Kind: kind, Name: "w"})
		return []any{objects, err, slices.Contains(cache.APIs().Versions, "example.org/v1/Widget"), told, cache.Ages()["Widget"]}
	}
	await(t, "[] <nil> false false 0s", state)
	sandbox.Must(t, sb.ApplyCRDs(definition))
	sandbox.Must(t, sb.Apply("{apiVersion: example.org/v1, kind: Widget, metadata: {name: w}}"))
	await(t, "[Widget/w] <nil> true true 0s", state)
	await(t, "true false", func() []any {
		return []any{cache.APIs().IsClusterScoped(kind), cache.APIs().IsClusterScoped(cluster.PodKind)}
	})
	sandbox.Must(t, sb.Delete(definition))
	await(t, "[] <nil> false true 0s", state)
	await(t, "cannot tell: the server of down.example.org does not answer", func() []any {
		_, err := cache.List(t.Context(), schema.GroupKind{Group: "down.example.org", Kind: "Any"}, "")
		return []any{err}
	})
}

func TestAFieldWrittenAsItsSchemaArrivesIsSeen(t *testing.T) {
	t.Parallel()
	const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gears.example.org}, spec: {group: example.org,
  scope: Cluster, names: {kind: Gear, plural: gears}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%s}}}}]}}`
	kind := schema.GroupKind{Group: "example.org", Kind: "Gear"}
	sandbox.Must(t, sb.ApplyCRDs(fmt.Sprintf(definition, "")))
	cache, _ := start(t, sb.Config, live.Watch{Kind: kind})
	sandbox.Eventually(t, cache.Synced)
	sandbox.Must(t, sb.Apply("{apiVersion: example.org/v1, kind: Gear, metadata: {name: g}}"))
	hasTeeth := func() []any {
		gear, err := cache.Get(t.Context(), kind, "", "g")
		return []any{gear != nil, gear != nil && strings.Contains(string(gear.JSON), "teeth"), err}
	}
	await(t, "true false <nil>", hasTeeth)
	sandbox.Must(t, sb.Apply(fmt.Sprintf(definition, "teeth: {type: integer}")))
	sandbox.Eventually(t, func() error {
		return sb.Apply("{apiVersion: example.org/v1, kind: Gear, metadata: {name: g}, teeth: 12}")
	})
	await(t, "true true <nil>", hasTeeth)
}

func TestMissingPermissionMakesAKindUnknown(t *testing.T) {
	t.Parallel()
	grant := func(resources string) {
		sandbox.Must(t, sb.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: limited},
  rules: [{apiGroups: ["*"], verbs: [get, list, watch], resources: [namespaces, nodes, pods, limitranges, persistentvolumeclaims, storageclasses, `+resources+`]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: limited},
  roleRef: {kind: ClusterRole, name: limited}, subjects: [{kind: User, name: limited}]}`))
	}
	grant("")
	user, err := sb.NewUser("limited")
	sandbox.Must(t, err)
	cache, _ := start(t, user.Config, live.Watch{Kind: cluster.ConfigMapKind})
	await(t, `not synced: ResourceQuota (failed to list ResourceQuota: resourcequotas is forbidden: User "limited" cannot list resource "resourcequotas" in API group "" at the cluster scope)`,
		func() []any { return []any{cache.Synced()} })
	grant("resourcequotas")
	sandbox.Eventually(t, cache.Synced)
	if view := cache.View(); !view.Known(cluster.QuotaKind) || view.Known(cluster.VolumeKind) || cache.Ages()["PersistentVolume"] == 0 {
		t.Errorf("quotas known: %t; volumes known: %t; ages %v", view.Known(cluster.QuotaKind), view.Known(cluster.VolumeKind), cache.Ages())
	}
	if _, err := cache.List(t.Context(), cluster.ConfigMapKind, ""); !errors.Is(err, cluster.ErrUnknown) || !apierrors.IsForbidden(err) {
		t.Errorf("listing a forbidden kind: %v", err)
	}
	grant("resourcequotas, persistentvolumes")
	await(t, "true", func() []any { return []any{cache.View().Known(cluster.VolumeKind)} })
}

func TestConfirmedReadsPastAStaleCache(t *testing.T) {
	t.Parallel()
	const quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: stale, name: %s}}\n---\n"
	sandbox.Must(t, sb.Apply(namespace("stale")+fmt.Sprintf(quota, "old")))
	var cache *live.Cache
	t.Run("until its watches end", func(t *testing.T) {
		cache, _ = start(t, sb.Config)
		sandbox.Eventually(t, cache.Synced)
	})
	sandbox.Must(t, sb.Delete(fmt.Sprintf(quota, "old")))
	sandbox.Must(t, sb.Apply(fmt.Sprintf(quota, "new")+pod("stale", "p")))
	fresh, err := cache.Confirmed(t.Context(), "stale")
	sandbox.Must(t, err)
	for source, want := range map[cluster.Source]string{cache: "1 old false false", fresh: "1 new true true"} {
		quotas := source.View().Quotas("stale")
		await(t, want, func() []any {
			return []any{len(quotas), quotas[0].Name, source.View().Pod("stale", "p") != nil, source.View().Confirmed("stale")}
		})
	}
}

// No garbage collector runs here, so the pods stay as they are just after an uninstall.
func TestConfirmedTakesThePodsOfADeletedWorkloadForTerminating(t *testing.T) {
	t.Parallel()
	sandbox.Must(t, sb.Apply(namespace("owners")))
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "a"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "c"}}},
	}
	selector := metav1.SetAsLabelSelector(template.Labels)
	create := func(name string, object client.Object, owners ...metav1.OwnerReference) metav1.OwnerReference {
		object.SetNamespace("owners")
		object.SetName(name)
		object.SetOwnerReferences(owners)
		sandbox.Must(t, sb.Client.Create(t.Context(), object))
		kind, err := sb.Client.GroupVersionKindFor(object)
		sandbox.Must(t, err)
		return *metav1.NewControllerRef(object, kind)
	}
	want := map[string]bool{"kept": false, "no-deployment": true, "no-replicaset": true}
	for name := range want {
		deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Selector: selector, Template: template}}
		replicaSet := &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}}
		create(name, &corev1.Pod{Spec: template.Spec}, create(name, replicaSet, create(name, deployment)))
		if deleted, ok := map[string]client.Object{"no-deployment": deployment, "no-replicaset": replicaSet}[name]; ok {
			sandbox.Must(t, sb.Client.Delete(t.Context(), deleted))
		}
	}
	create("bare", &corev1.Pod{Spec: template.Spec})
	create("unserved", &corev1.Pod{Spec: template.Spec},
		metav1.OwnerReference{APIVersion: "example.org/v1", Kind: "StatefulSet", Name: "s", UID: "s", Controller: new(true)})
	want["bare"], want["unserved"] = false, false

	cache, _ := start(t, sb.Config)
	sandbox.Eventually(t, cache.Synced)
	fresh, err := cache.Confirmed(t.Context(), "owners")
	sandbox.Must(t, err)
	for name, terminating := range want {
		if got := fresh.View().Pod("owners", name).Terminating; got != terminating {
			t.Errorf("pod %s: terminating is %t", name, got)
		}
	}
}

// It is not parallel, as it takes the API server away.
func TestTheCacheRecoversFromARestart(t *testing.T) {
	sandbox.Must(t, sb.Apply(namespace("restart")+pod("restart", "before")))
	cache, _ := start(t, sb.Config)
	sandbox.Eventually(t, cache.Synced)
	sb.APIServer.Kill()
	await(t, "true <nil> true", func() []any {
		return []any{cache.Ages()["Pod"] > 0, cache.Synced(), cache.View().Pod("restart", "before") != nil}
	})
	sandbox.Must(t, sb.APIServer.Start())
	sandbox.Must(t, sb.Delete(pod("restart", "before")))
	sandbox.Must(t, sb.Apply(pod("restart", "after")))
	await(t, "false true 0s", func() []any {
		return []any{cache.View().Pod("restart", "before") != nil, cache.View().Pod("restart", "after") != nil, cache.Ages()["Pod"]}
	})
}
