package cluster

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

const stored = `
{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {tier: gold}}}
---
{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 4}}}
---
apiVersion: v1
kind: Pod
metadata: {name: p, namespace: a, ownerReferences: [{kind: Job, name: j, controller: true}]}
spec:
  nodeName: n1
  hostNetwork: true
  overhead: {cpu: 10m}
  initContainers:
  - {name: sidecar, restartPolicy: Always, resources: {limits: {cpu: 100m}}}
  - {name: init, resources: {requests: {cpu: 2}}, ports: [{containerPort: 1}]}
  containers: [{name: c, resources: {limits: {cpu: 1}}, ports: [{containerPort: 80}]}]
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: a}, spec: {hard: {pods: 1}}, status: {hard: {pods: 1}, used: {pods: 1}}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast, namespace: stray}, provisioner: old}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: new}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: free}, spec: {storageClassName: fast}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: used}, spec: {storageClassName: fast, claimRef: {name: c, uid: u}}}
`

func open(text string) (*Snapshot, error) {
	objects, err := manifest.Parse("f", []byte(text))
	if err != nil {
		return nil, err
	}
	return NewSnapshot(objects)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect(t *testing.T, want string, got ...any) {
	t.Helper()
	if line := fmt.Sprintln(got...); line != want+"\n" {
		t.Errorf("got  %swant %s", line, want)
	}
}

func TestSnapshotView(t *testing.T) {
	view := must(open(stored)).View()
	pod := view.Pod("a", "p")
	expect(t, "2110 1890 true [{0.0.0.0 TCP 80}]", pod.Requests.CPU, view.Node("n1").Free().CPU, pod.OfJob(), pod.HostPorts)
	expect(t, "1 new Immediate", len(view.StorageClasses()), view.StorageClass("fast").Provisioner, *view.StorageClass("fast").VolumeBindingMode)
	available := view.AvailableVolumes("fast")
	expect(t, "1 free", len(available), available[0].Name)
}

func TestSnapshotIsNoEvidenceForWhatPeopleLeaveOut(t *testing.T) {
	snapshot := must(open(stored + "---\n{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, formatVersion: 1, unreadable: [Deployment.apps, LimitRange]}"))
	for kind, unknown := range map[schema.GroupKind]bool{
		SecretKind: true, ConfigMapKind: true, {Kind: "ServiceAccount"}: true, HelmChartKind: true,
		{Group: "apps", Kind: "Deployment"}: true, ClaimKind: false, HelmReleaseKind: false,
	} {
		if object, err := snapshot.Get(t.Context(), kind, "a", "x"); object != nil || errors.Is(err, ErrUnknown) != unknown {
			t.Errorf("%s: %v, %v", kind, object, err)
		}
	}
	expect(t, "false true", snapshot.View().Known(LimitRangeKind), snapshot.View().Known(QuotaKind))
	expect(t, "StorageClass/fast", must(snapshot.Get(t.Context(), StorageClassKind, "any", "fast")))
}

func TestRecordedDiscoverySaysWhichKindsHaveNoNamespace(t *testing.T) {
	const (
		header = "{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, formatVersion: 1, apis: [example.org/v1]%s}\n---\n"
		widget = "{apiVersion: example.org/v1, kind: Widget, metadata: {name: w, namespace: %s}}"
	)
	kind := schema.GroupKind{Group: "example.org", Kind: "Widget"}
	draft := must(manifest.Parse("f", fmt.Appendf(nil, widget, "b")))
	for recorded, want := range map[string]string{", clusterScoped: [Widget.example.org, Axle.example.org]": "true 1 1 true", "": "false 2 2 true"} {
		saved := must(open(fmt.Sprintf(header+widget, recorded, "a")))
		count := func(reader Reader) int { return len(must(reader.List(t.Context(), kind, ""))) }
		expect(t, want, saved.APIs().IsClusterScoped(kind), count(must(saved.With(draft))), count(must(Overlay(saved, draft))), saved.APIs().IsClusterScoped(NodeKind))
	}
	expect(t, "true", must(open(stored)).APIs().IsClusterScoped(NodeKind))
}

func TestSnapshotRefusals(t *testing.T) {
	const header = "apiVersion: headroom.cozystack.io/v1alpha1\nkind: Snapshot\n"
	for text, want := range map[string]string{
		header + "formatVersion: 3\napis: {new: shape}":                                                   "f:3: the snapshot has format version 3, and this kubectl-headroom reads up to 2: upgrade it, or take the snapshot again with this one",
		`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: "1e-99999999"}}}`: `f:1: ResourceQuota/q: spec.hard.pods: "1e-99999999" is not a quantity`,
		`{apiVersion: v1, kind: Node, metadata: {name: "1e99999999"}, spec: {podCIDR: "e-1234"}}`:         "<nil>",
		header: "f:1: the snapshot's formatVersion must be a whole number from 1",
		"\napiVersion: v1\nkind: Node\nmetadata: {name: a}\nstatus:\n  allocatable:\n    memory: 16GB": `f:7: Node/a: status.allocatable.memory: "16GB" is not a quantity`,
		"apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - {}\n  - name: [x]":  "f:7: Pod/a: spec.containers[1].name: a list is not a valid value here",
	} {
		_, err := open(text)
		expect(t, want, err)
	}
}

func TestOverlay(t *testing.T) {
	base := must(open(stored))
	over := must(Overlay(base, must(manifest.Parse("f", []byte(`
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: a}, spec: {hard: {pods: 5}}, status: {used: {pods: 0}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: x}}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: cheap}}`)))))
	quota := over.View().Quotas("a")[0].Status
	expect(t, "5 1 1", quota.Hard.Pods(), quota.Used.Pods(), base.View().Quotas("a")[0].Status.Hard.Pods())
	expect(t, "map[kubernetes.io/metadata.name:a team:x tier:gold]", over.View().Namespace("a").Labels)
	expect(t, "[StorageClass/cheap StorageClass/fast] 1", must(over.List(t.Context(), StorageClassKind, "")), len(base.View().StorageClasses()))
	expect(t, "true", must(over.Confirmed(t.Context(), "a")) == over)
}

func FuzzSnapshot(f *testing.F) {
	f.Add(stored)
	f.Add("{apiVersion: headroom.cozystack.io/v1alpha1, kind: PlatformValues, metadata: {name: v}, files: {a: b}}")
	f.Fuzz(func(t *testing.T, text string) {
		snapshot, err := open(text)
		if err != nil {
			if _, located := errors.AsType[*manifest.Error](err); !located {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		for node := range snapshot.View().Nodes() {
			if node.Requested.Pods != int64(len(node.Pods)) {
				t.Fatalf("node %s counts %d of its %d pods", node.Name, node.Requested.Pods, len(node.Pods))
			}
		}
	})
}
