package cluster

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"
)

func testNode(name string, gibibytes int64) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, "linbit.com/hostname": name, "zone": "a"}},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{corev1.ResourceMemory: *resource.NewQuantity(gibibytes<<30, resource.BinarySI)}},
	}
}

func testPod(name, node string, gpus int64) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{"nvidia.com/gpu": *resource.NewQuantity(gpus, resource.DecimalSI)},
		}}}},
	}
}

// outline is all that a view says of nodes and pods.
func outline(view *View) []string {
	var lines []string
	for shape, count := range view.Shapes() {
		lines = append(lines, fmt.Sprint("shape ", shape.Allocatable.Memory>>30, " × ", count))
		for node := range view.NodesOf(shape) {
			line := fmt.Sprint(node.Name, " ", node.Shape == shape, view.Node(node.Name) == node, node.Requested.Pods, node.Requested.Get("nvidia.com/gpu"))
			for _, pod := range node.Pods {
				line += " " + pod.Name
			}
			lines = append(lines, line)
		}
	}
	for pod := range view.AntiAffinePods("a") {
		lines = append(lines, "repels "+pod.Name)
	}
	return append(lines, fmt.Sprint(view.NodeCount(), len(slices.Collect(view.Nodes())), view.PodCount()))
}

func TestViewFollowsChangesAndOldViewsDoNot(t *testing.T) {
	nodeNames, podNames := []string{"n0", "n1", "n2"}, []string{"p0", "p1", "p2", "p3"}
	rapid.Check(t, func(t *rapid.T) {
		b, nodes, pods := newBuilder(&View{}), map[string]*corev1.Node{}, map[string]*corev1.Pod{}
		published := map[*View][]string{}
		t.Repeat(map[string]func(*rapid.T){
			"put node": func(t *rapid.T) {
				node := testNode(rapid.SampledFrom(nodeNames).Draw(t, "node"), rapid.Int64Range(1, 2).Draw(t, "memory"))
				nodes[node.Name] = node
				b.setNode(node.Name, NewNode(node))
			},
			"remove node": func(t *rapid.T) {
				name := rapid.SampledFrom(nodeNames).Draw(t, "node")
				delete(nodes, name)
				b.setNode(name, nil)
			},
			"put pod": func(t *rapid.T) {
				pod := testPod(rapid.SampledFrom(podNames).Draw(t, "pod"), rapid.SampledFrom(append(nodeNames, "")).Draw(t, "node"), rapid.Int64Range(0, 2).Draw(t, "gpus"))
				pod.Status.Phase = rapid.SampledFrom([]corev1.PodPhase{corev1.PodRunning, corev1.PodFailed}).Draw(t, "phase")
				if namespaces := rapid.IntRange(-1, 1).Draw(t, "repels"); namespaces >= 0 {
					terms := []corev1.PodAffinityTerm{{Namespaces: []string{"b"}[:namespaces]}}
					pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
				}
				pods[pod.Name] = pod
				b.setPod("a", pod.Name, NewPod(pod))
			},
			"remove pod": func(t *rapid.T) {
				name := rapid.SampledFrom(podNames).Draw(t, "pod")
				delete(pods, name)
				b.setPod("a", name, nil)
			},
			"publish": func(*rapid.T) {
				fresh := newBuilder(&View{})
				for name, node := range nodes {
					fresh.setNode(name, NewNode(node))
				}
				for name, pod := range pods {
					fresh.setPod("a", name, NewPod(pod))
				}
				published[b.publish()] = outline(fresh.publish())
			},
		})
		for view, want := range published {
			if diff := cmp.Diff(want, outline(view)); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func TestViewsAreReadAndForkedWhilePodsChurn(t *testing.T) {
	shared := NewSharedView(&View{})
	shared.apply(viewKinds[NodeKind].compact(testNode("n", 1)))
	var running sync.WaitGroup
	running.Go(func() {
		for i := range 2000 {
			shared.apply(viewKinds[PodKind].compact(testPod(fmt.Sprint(i%100), "n", int64(i%3))))
		}
	})
	for range 3 {
		running.Go(func() {
			for range 300 {
				view := shared.View()
				fork := newBuilder(view)
				fork.setPod("a", "own", NewPod(testPod("own", "n", 1)))
				if stored, forked := view.Node("n").Requested.Pods, fork.Node("n").Requested.Pods; stored != int64(view.PodCount()) || forked != stored+1 {
					t.Errorf("%d pods, %d on the node, %d in a fork", view.PodCount(), stored, forked)
				}
			}
		})
	}
	running.Wait()
}

func TestAPodsStatusIsToldButMakesNoNewView(t *testing.T) {
	shared, pod := NewSharedView(&View{}), testPod("p", "n", 1)
	shared.apply(viewKinds[PodKind].compact(pod))
	before := shared.View()
	pod.Status.Message = "changed"
	if told := shared.apply(viewKinds[PodKind].compact(pod)); !told || shared.View() != before {
		t.Errorf("told: %t; the same view: %t", told, shared.View() == before)
	}
}

func TestNodesThatDifferOnlyByNameShareAShape(t *testing.T) {
	b := newBuilder(&View{})
	cordoned := testNode("c", 1)
	cordoned.Spec.Unschedulable = true
	for _, node := range []*corev1.Node{testNode("m", 1), testNode("n", 1), cordoned} {
		b.setNode(node.Name, NewNode(node))
	}
	shape := b.Node("m").Shape
	if got := maps.Collect(b.Shapes()); len(got) != 2 || got[shape] != 2 {
		t.Errorf("shapes: %v", got)
	}
	if got := fmt.Sprint(shape.SharedLabels, shape.OwnLabels); got != "map[zone:a] [kubernetes.io/hostname linbit.com/hostname]" {
		t.Errorf("labels: %s", got)
	}
	heartbeat := testNode("m", 1)
	heartbeat.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}}
	if b.setNode("m", NewNode(heartbeat)) {
		t.Error("a heartbeat counted as a change")
	}
}

func TestResourcesRoundUpAndSaturate(t *testing.T) {
	r := NewResources(corev1.ResourceList{"cpu": resource.MustParse("1e30"), "memory": resource.MustParse("1500m"), "x/y": resource.MustParse("2")})
	want := Resources{CPU: math.MaxInt64, Memory: 4, Extended: []Amount{{"x/y", 4}}}
	if diff := cmp.Diff(want, r.Add(r)); diff != "" {
		t.Error(diff)
	}
	if left := maps.Collect(r.Sub(r).All()); len(left) != 0 || r.Get("x/y") != 2 {
		t.Errorf("r - r = %v, and r = %v", left, r)
	}
}

func TestLabelsMatchAsAMapDoes(t *testing.T) {
	set := map[string]string{"app": "db", "tier": "", "db": "app"}
	if NewLabels(set) != NewLabels(maps.Clone(set)) || !maps.Equal(set, maps.Collect(NewLabels(set).All())) {
		t.Error("equal sets differ")
	}
	for _, text := range []string{"app=db", "app=app", "tier", "!tier", "other", "db in (app),tier="} {
		selector, err := labels.Parse(text)
		if err != nil || selector.Matches(NewLabels(set)) != selector.Matches(labels.Set(set)) || selector.Matches(Labels{}) != selector.Matches(labels.Set{}) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
