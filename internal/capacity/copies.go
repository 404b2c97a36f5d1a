package capacity

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// mostCopies is where counting stops.
const mostCopies = 1_000_000

// Count is how many applications like an order fit now.
type Count struct {
	Copies int64
	// LimitedBy is what runs out first. It is empty if counting stopped before anything did.
	LimitedBy string
}

func (c *Count) limit(copies int64, by string) {
	if copies < c.Copies {
		c.Copies, c.LimitedBy = copies, by
	}
}

// Copies counts the applications like a new order that fit, if they are ordered one after another.
// A label or a selector that holds one of names is taken to differ from one application to the next.
func Copies(ctx context.Context, view *cluster.View, order Order, names []string) Count {
	e := newEvaluation(ctx, view, order, assumptions{})
	count := Count{Copies: mostCopies}
	for _, l := range e.ledgers() {
		for _, r := range l.rows {
			count.limit(copiesInQuota(e, r), fmt.Sprintf("%s in quota %s", r.key, r.quota.Name))
		}
	}
	limitByStorage(e, &count)
	var sets []*placement.Pods
	for _, set := range e.next.running() {
		if set.Lifetime == footprint.Steady {
			sets = append(sets, e.next.podGroupsOf(set, set.count, nil)...)
		}
	}
	switch {
	case len(sets) == 0 || !view.SeesNodes():
	case view.NodeCount() == 0:
		count.limit(0, "the nodes")
	case count.Copies > 0:
		copyOf := func(i int64) []*placement.Pods { return renamedSets(sets, names, i) }
		placed := order.Options.scenario(view).Copies(ctx, copyOf, count.Copies)
		count.limit(placed.Copies, nodeLimit(placed.Limit))
	}
	return count
}

// copiesInQuota leaves room for the hooks of the last application only, since the earlier ones' have ended.
func copiesInQuota(e *evaluation, r *quotaRow) int64 {
	d := demandOf(e, r, e.next)
	peak := greater(sum(d.steady, d.largest(false)), d.largest(true))
	switch {
	case positive(peak) && exceeds(peak, r.left()):
		return 0
	case !positive(d.steady):
		return mostCopies
	}
	return 1 + quotient(difference(r.left(), peak), d.steady)
}

// quotient is exact, rounds down, and stops at mostCopies.
func quotient(a, b resource.Quantity) int64 {
	exactly := func(q resource.Quantity) *big.Rat {
		// A decimal's own text always parses.
		exact, _ := new(big.Rat).SetString(q.AsDec().String())
		return exact
	}
	ratio := new(big.Rat).Quo(exactly(a), exactly(b))
	if whole := new(big.Int).Quo(ratio.Num(), ratio.Denom()); whole.IsInt64() {
		return min(whole.Int64(), mostCopies)
	}
	return mostCopies
}

// limitByStorage counts the free volumes of a class that makes none, and the capacity that any other publishes.
func limitByStorage(e *evaluation, count *Count) {
	if !e.view.Known(cluster.StorageClassKind) || !e.view.Known(cluster.VolumeKind) {
		return
	}
	sizes, numbers := map[string]resource.Quantity{}, map[string]int64{}
	for _, claims := range e.next.claims {
		name, size := classOf(&claims.spec), sizeOf(&claims.spec)
		if claims.count <= 0 || claims.stage != (stage{}) || !positive(size) {
			continue
		}
		sizes[name], numbers[name] = sum(sizes[name], product(size, claims.count)), numbers[name]+claims.count
		if !provisions(e.view.StorageClass(name)) {
			count.limit(int64(len(matchingVolumes(e.view, claims.namespace, &claims.spec)))/claims.count, "free volumes of StorageClass "+name)
			count.limit(int64(len(e.view.AvailableVolumes(name)))/numbers[name], "free volumes of StorageClass "+name)
			continue
		}
		var free resource.Quantity
		var volumes int64
		published := false
		for capacity := range e.view.StorageCapacities(name) {
			if capacity.Capacity != nil {
				free.Add(*capacity.Capacity)
				volumes, published = volumes+quotient(*capacity.Capacity, size), true
			}
		}
		if published {
			count.limit(min(volumes/claims.count, quotient(free, sizes[name])), "storage in StorageClass "+name)
		}
	}
}

var nodeLimits = map[placement.CauseKind]string{
	placement.InsufficientResource: "%s on the nodes",
	placement.HostPortInUse:        "nodes with host port %s free",
	placement.PodAntiAffinity:      "nodes that pod anti-affinity on %s allows",
	placement.PodAffinity:          "nodes that pod affinity on %s allows",
	placement.TopologySpread:       "nodes that the topology spread over %s allows",
	placement.VolumeUnreachable:    "nodes that reach a volume for claim %s",
	placement.InsufficientStorage:  "storage in StorageClass %s",
}

func nodeLimit(cause placement.Cause) string {
	if format, found := nodeLimits[cause.Kind]; found {
		return fmt.Sprintf(format, cause.What)
	}
	if cause == (placement.Cause{}) {
		return ""
	}
	return "nodes that take its pods"
}

// renamedSets are the pods of another application of the same kind.
func renamedSets(sets []*placement.Pods, names []string, i int64) []*placement.Pods {
	if i == 0 {
		return sets
	}
	rename := func(value string) string {
		if slices.ContainsFunc(names, func(name string) bool { return strings.Contains("-"+value+"-", "-"+name+"-") }) {
			// The result must be a valid label value, which has at most 63 characters.
			return "copy" + strconv.FormatInt(i, 10) + "-" + value[max(len(value)-50, 0):]
		}
		return value
	}
	renamed := make([]*placement.Pods, len(sets))
	for at, set := range sets {
		pod := set.Pod.DeepCopy()
		renameValues(pod.Labels, rename)
		for _, selector := range podSelectorsOf(&pod.Spec) {
			renameValues(selector.MatchLabels, rename)
			for _, expression := range selector.MatchExpressions {
				for j, value := range expression.Values {
					expression.Values[j] = rename(value)
				}
			}
		}
		renamed[at] = placement.NewPods(pod, set.Count)
		renamed[at].PerNode, renamed[at].Volumes = set.PerNode, set.Volumes
	}
	return renamed
}

func renameValues(labels map[string]string, rename func(string) string) {
	for key, value := range maps.Clone(labels) {
		labels[key] = rename(value)
	}
}

func podSelectorsOf(spec *corev1.PodSpec) []*metav1.LabelSelector {
	var selectors []*metav1.LabelSelector
	affinity := completeAffinity(spec.Affinity)
	for _, term := range slices.Concat(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) {
		selectors = append(selectors, term.LabelSelector)
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		selectors = append(selectors, constraint.LabelSelector)
	}
	return slices.DeleteFunc(selectors, func(selector *metav1.LabelSelector) bool { return selector == nil })
}
