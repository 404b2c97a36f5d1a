package placement

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// puzzle is a small placement question in plain terms, for a solver that shares no code with Place.
type puzzle struct {
	memory, zone []int
	sets         []puzzleSet
}

// puzzleSet has rules towards the pods of one target set, or of all when target is -1.
type puzzleSet struct {
	count, memory int
	rules         []puzzleRule
}

type puzzleRule struct {
	kind   CauseKind
	target int
	byZone bool
}

type placedPod struct{ set, node int }

func randomPuzzle(r *rand.Rand) puzzle {
	var p puzzle
	for range 2 + r.IntN(3) {
		p.memory, p.zone = append(p.memory, 4*(1+r.IntN(3))), append(p.zone, r.IntN(2))
	}
	sets := 1 + r.IntN(3)
	for i := range sets {
		set := puzzleSet{count: 1 + r.IntN(5/sets+1), memory: 1 + r.IntN(6)}
		for _, kind := range []CauseKind{PodAntiAffinity, PodAffinity, TopologySpread} {
			if r.IntN(4) == 0 {
				set.rules = append(set.rules, puzzleRule{kind, []int{i, -1, r.IntN(sets)}[r.IntN(3)], r.IntN(2) == 0})
			}
		}
		p.sets = append(p.sets, set)
	}
	return p
}

func (r puzzleRule) picks(set int) bool { return r.target == -1 || r.target == set }

// near counts the pods that a rule picks in a node's domain.
func (p puzzle) near(rule puzzleRule, node int, placed []placedPod) (pods int) {
	for _, other := range placed {
		if rule.picks(other.set) && (other.node == node || (rule.byZone && p.zone[other.node] == p.zone[node])) {
			pods++
		}
	}
	return pods
}

func (p puzzle) obeys(rule puzzleRule, next placedPod, placed []placedPod) bool {
	here, least, most := p.near(rule, next.node, placed), len(placed), 0
	for node := range p.memory {
		least, most = min(least, p.near(rule, node, placed)), max(most, p.near(rule, node, placed))
	}
	switch {
	case rule.kind == PodAntiAffinity:
		return here == 0
	case rule.kind == PodAffinity:
		return here > 0 || (most == 0 && rule.picks(next.set))
	case rule.picks(next.set):
		here++
	}
	return here-least <= 1
}

func (p puzzle) admits(next placedPod, placed []placedPod) bool {
	used := p.sets[next.set].memory
	for _, other := range placed {
		if other.node == next.node {
			used += p.sets[other.set].memory
		}
		repels := func(rule puzzleRule) bool {
			return rule.kind == PodAntiAffinity && p.near(rule, other.node, []placedPod{next}) > 0
		}
		if slices.ContainsFunc(p.sets[other.set].rules, repels) {
			return false
		}
	}
	return used <= p.memory[next.node] && !slices.ContainsFunc(p.sets[next.set].rules, func(rule puzzleRule) bool { return !p.obeys(rule, next, placed) })
}

// solvable tries every order of pods on every node.
func (p puzzle) solvable(placed []placedPod, left []int) bool {
	for set := range p.sets {
		for node := 0; node < len(p.memory) && left[set] > 0; node++ {
			fewer := slices.Clone(left)
			if fewer[set]--; p.admits(placedPod{set, node}, placed) && p.solvable(append(placed, placedPod{set, node}), fewer) {
				return true
			}
		}
	}
	return slices.Max(left) == 0
}

func memory(amount int) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceMemory: *resource.NewQuantity(int64(amount), resource.BinarySI)}
}

func (p puzzle) view(t *testing.T) *cluster.View {
	var objects []*manifest.Object
	for i, amount := range p.memory {
		node := corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, Status: corev1.NodeStatus{Allocatable: memory(amount)}}
		node.Name, node.Status.Allocatable[corev1.ResourcePods] = fmt.Sprint("n", i), resource.MustParse("110")
		node.Labels = map[string]string{corev1.LabelHostname: node.Name, "zone": fmt.Sprint("z", p.zone[i])}
		object, err := manifest.From(node)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	snapshot, err := cluster.NewSnapshot(objects)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot.View()
}

func (s puzzleSet) pods(index int) *Pods {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Labels: map[string]string{"set": fmt.Sprint(index), "all": "yes"}}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: memory(s.memory)}}}, Affinity: &corev1.Affinity{},
	}}
	for _, rule := range s.rules {
		key, selector := corev1.LabelHostname, &metav1.LabelSelector{MatchLabels: map[string]string{"set": fmt.Sprint(rule.target)}}
		if rule.byZone {
			key = "zone"
		}
		if rule.target == -1 {
			selector.MatchLabels = map[string]string{"all": "yes"}
		}
		switch terms := []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: selector}}; rule.kind {
		case PodAntiAffinity:
			pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
		case PodAffinity:
			pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
		default:
			pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector}}
		}
	}
	return NewPods(pod, int64(s.count))
}

func TestPlaceAgreesWithBruteForce(t *testing.T) {
	random, answers := rand.New(rand.NewPCG(3, 4)), map[Answer]int{}
	for range 2000 {
		p := randomPuzzle(random)
		var (
			sets []*Pods
			left []int
		)
		for i, set := range p.sets {
			sets, left = append(sets, set.pods(i)), append(left, set.count)
		}
		want := Impossible
		if p.solvable(nil, left) {
			want = Fits
		}
		view := p.view(t)
		for _, scene := range []Scenario{{View: view}, {View: view, Cleared: true}} {
			if got := scene.Place(t.Context(), sets); got != want {
				t.Fatalf("cleared %v: got %v, want %v for %+v", scene.Cleared, got, want, p)
			}
			if want == Impossible && scene.Explain(t.Context(), sets) == nil {
				t.Fatalf("cleared %v: no explanation for %+v", scene.Cleared, p)
			}
		}
		answers[want]++
	}
	if answers[Fits] < 500 || answers[Impossible] < 500 {
		t.Errorf("the puzzles are one-sided: %v", answers)
	}
}

func TestAnEndedContextProvesNothing(t *testing.T) {
	p := puzzle{memory: slices.Repeat([]int{100}, 100), zone: make([]int, 100)}
	sets := []*Pods{puzzleSet{count: 10_000, memory: 1, rules: []puzzleRule{{kind: TopologySpread}}}.pods(0)}
	scene := Scenario{View: p.view(t), Cleared: true}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if live, late := scene.Place(t.Context(), sets), scene.Place(ended, sets); live != Fits || late != Undecided {
		t.Errorf("got %v and, too late, %v", live, late)
	}
}
