package capacity

import (
	"slices"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// All pods that run at one time must be placed together. If they cannot be now, the question is
// put again to a cleared cluster, with every other pod gone, cordons lifted, passing taints
// removed and node pools grown. Only a proof that they fail there too is Never.

// seating puts an order's sets to the nodes.
type seating struct {
	*trial
	sets []*podSet
	// staying are the running pods that an update leaves where they are.
	staying map[*podSet][]*cluster.Pod
	// today is the cluster without the pods that the order replaces.
	today placement.Scene
}

func (t *trial) seesNodes() bool { return t.view.Known(cluster.NodeKind) && t.view.NodeCount() > 0 }

func (o Options) scene(view *cluster.View) placement.Scene {
	return placement.Scene{View: view, PassingTaints: o.PassingTaints, ReservePercent: o.NodeReservePercent}
}

func (t *trial) checkNodes() []finding {
	sets := t.next.running()
	switch {
	case t.needsNoMoreRoom(sets):
		return nil
	case !t.seesNodes() && slices.ContainsFunc(t.next.sets, func(set *podSet) bool { return set.count > 0 || set.PerNode }):
		return []finding{unknown(cluster.NodeKind, "the nodes")}
	case len(sets) == 0:
		return nil
	}
	found := t.newSeating(sets).check()
	if !t.view.Known(cluster.PodKind) {
		found = append(found, unknown(cluster.PodKind, "the room that is free on the nodes"))
	}
	if !t.view.Known(cluster.SchedulingClassKind) && schedulingClassName(t.view, sets[0].Source.Namespace) != "" {
		found = append(found, unknown(cluster.SchedulingClassKind, "its scheduling class"))
	}
	return found
}

func (t *trial) needsNoMoreRoom(sets []*podSet) bool {
	return t.isUpdate() && t.next != t.prev && !slices.ContainsFunc(sets, func(set *podSet) bool {
		old := t.prev.set(set.id())
		return old == nil || set.count > old.count || !t.asksNoMore(set, old)
	})
}

func (t *trial) newSeating(sets []*podSet) *seating {
	s := &seating{trial: t, sets: sets, staying: map[*podSet][]*cluster.Pod{}, today: t.order.Options.scene(t.view)}
	stays := map[*cluster.Pod]bool{}
	for _, set := range sets {
		if pods := t.onNodes(set); len(pods) > 0 && t.keepsPods(set) {
			s.staying[set] = pods[:min(int64(len(pods)), set.count)]
		}
		for _, pod := range s.staying[set] {
			stays[pod] = true
		}
	}
	s.today.Leaving = slices.DeleteFunc(t.held.all(), func(pod *cluster.Pod) bool { return stays[pod] })
	if len(t.order.Pending) > 0 && !t.order.ProvedOnly {
		s.today.View = t.crowdedView()
	}
	return s
}

// onNodes lists the pods that a set has on nodes today.
func (t *trial) onNodes(set *podSet) []*cluster.Pod {
	return slices.DeleteFunc(slices.Clone(t.held.pods[set.id()]), func(pod *cluster.Pod) bool { return t.view.Node(pod.Node) == nil })
}

func (s *seating) with(lifetimes ...footprint.Lifetime) []*podSet {
	return slices.DeleteFunc(slices.Clone(s.sets), func(set *podSet) bool { return !slices.Contains(lifetimes, set.Lifetime) })
}

// check takes the stages in turn. Once the steady pods fail, later ones are judged by themselves.
func (s *seating) check() []finding {
	found := s.checkStage(s.today, s.with(footprint.Steady, footprint.Finite))
	beside := s.with(footprint.Steady)
	if len(found) > 0 {
		beside = nil
	}
	for _, set := range s.with(footprint.PostHook, footprint.Bootstrap, footprint.Periodic) {
		found = append(found, s.checkStage(s.today, append(slices.Clip(beside), set))...)
	}
	before := s.today
	if s.isUpdate() {
		before.Leaving = nil
	}
	for _, set := range s.with(footprint.PreHook) {
		found = append(found, s.checkStage(before, []*podSet{set})...)
	}
	return folded(found)
}

func (s *seating) checkStage(today placement.Scene, sets []*podSet) []finding {
	if len(sets) == 0 || (!s.order.ProvedOnly && s.fitsToday(today, sets)) {
		return nil
	}
	var (
		found         []finding
		rest, lasting []*podSet
		outcome       prospect
	)
	for _, set := range sets {
		if outcome = s.prospectOf(today, []*podSet{set}); outcome.answer == placement.Impossible {
			found = append(found, s.never(outcome, []*podSet{set}))
			continue
		}
		// A plain Job may finish before the steady pods need its room.
		if rest = append(rest, set); set.Lifetime != footprint.Finite {
			lasting = append(lasting, set)
		}
	}
	if len(lasting) > 1 {
		if outcome = s.prospectOf(today, lasting); outcome.answer == placement.Impossible {
			return append(found, s.never(outcome, lasting))
		}
	}
	if s.order.ProvedOnly || len(rest) == 0 || (len(found) > 0 && s.fitsToday(today, rest)) {
		return found
	}
	today.Others = s.others(rest)
	if short := today.Explain(s.ctx, s.units(rest, asToday)); short != nil {
		found = append(found, s.notNow(short, outcome, rest))
	}
	return found
}

func (s *seating) fitsToday(today placement.Scene, sets []*podSet) bool {
	today.Others = s.others(sets)
	return today.Place(s.ctx, s.units(sets, asToday)) == placement.Fits
}

// others are the steady sets that are not among sets.
func (s *seating) others(sets []*podSet) []*placement.Pods {
	if !slices.ContainsFunc(sets, func(set *podSet) bool { return s.next.podsOf(set).MindsOtherPods() }) {
		return nil
	}
	var others []*placement.Pods
	for _, set := range s.with(footprint.Steady) {
		if !slices.Contains(sets, set) {
			others = append(others, s.next.podsOf(set))
		}
	}
	return others
}

// arrangement says which pods a question is about.
type arrangement int

const (
	// asToday is every pod, and those that stay keep their nodes.
	asToday arrangement = iota
	// atLeast has one pod of each Job, since the others can take turns.
	atLeast
	// rearranged also lets the pods that stay move.
	rearranged
)

func (s *seating) units(sets []*podSet, how arrangement) []*placement.Pods {
	var units []*placement.Pods
	for _, set := range sets {
		count, staying := set.count, s.staying[set]
		if how != asToday && set.Lifetime != footprint.Steady {
			count = 1
		}
		if how == rearranged {
			staying = nil
		}
		units = append(units, s.next.unitsOf(set, count, staying)...)
	}
	return units
}

// prospect is the best answer that any cleared cluster gives, and the question that got it.
type prospect struct {
	answer placement.Answer
	scene  placement.Scene
	units  []*placement.Pods
}

func (s *seating) prospectOf(today placement.Scene, sets []*podSet) prospect {
	cleared := today
	cleared.View, cleared.Cleared, cleared.Others = s.view, true, s.others(sets)
	questions := []prospect{{scene: cleared, units: s.units(sets, atLeast)}}
	if slices.ContainsFunc(sets, func(set *podSet) bool { return len(s.staying[set]) > 0 }) {
		cleared.Leaving = s.held.all()
		questions = append(questions, prospect{scene: cleared, units: s.units(sets, rearranged)})
	}
	return bestOf(s.trial, questions)
}

// bestOf puts each question without the node pools and then with them. Of equal answers the last
// is returned, as its scene has the most room.
func bestOf(t *trial, questions []prospect) prospect {
	if pools := t.order.Options.NodePools; len(pools) > 0 {
		for _, question := range slices.Clone(questions) {
			question.scene.Pools = pools
			questions = append(questions, question)
		}
	}
	best := prospect{answer: placement.Impossible}
	for _, question := range questions {
		if question.answer = question.scene.Place(t.ctx, question.units); question.answer <= best.answer {
			best = question
		}
		if best.answer == placement.Fits {
			break
		}
	}
	return best
}
