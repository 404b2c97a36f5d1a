package capacity

import (
	"slices"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// All pods that run at one time must be placed together. If they cannot be now, placement is
// tried again on a cleared cluster, with every other pod gone, cordons lifted, passing taints
// removed and node pools grown. Only a proof that they fail there too is Never.
var nodesCheck = check{run: checkNodes}

// scheduling places an order's sets on the nodes.
type scheduling struct {
	*evaluation
	sets []*podSet
	// staying are the running pods that an update leaves where they are.
	staying map[*podSet][]*cluster.Pod
	// today is the cluster without the pods that the order replaces.
	today placement.Scenario
}

func (o Options) scenario(view *cluster.View) placement.Scenario {
	return placement.Scenario{View: view, PassingTaints: o.PassingTaints, ReservePercent: o.NodeReservePercent}
}

func checkNodes(e *evaluation) []violation {
	sets := e.next.running()
	switch {
	case needsNoMoreRoom(e, sets):
		return nil
	case !e.view.SeesNodes() && slices.ContainsFunc(e.next.sets, func(set *podSet) bool { return set.count > 0 || set.PerNode }):
		return []violation{unknown(cluster.NodeKind, "the nodes")}
	case len(sets) == 0:
		return nil
	}
	found := newScheduling(e, sets).check()
	if !e.view.Known(cluster.PodKind) {
		found = append(found, unknown(cluster.PodKind, "the room that is free on the nodes"))
	}
	if !e.view.Known(cluster.SchedulingClassKind) && schedulingClassName(e.view, sets[0].Source.Namespace) != "" {
		found = append(found, unknown(cluster.SchedulingClassKind, "its scheduling class"))
	}
	return found
}

func needsNoMoreRoom(e *evaluation, sets []*podSet) bool {
	return e.isUpdate() && e.next != e.prev && !slices.ContainsFunc(sets, func(set *podSet) bool {
		old := e.prev.set(set.id())
		return old == nil || set.count > old.count || !e.asksNoMore(set, old)
	})
}

func newScheduling(e *evaluation, sets []*podSet) *scheduling {
	s := &scheduling{evaluation: e, sets: sets, staying: map[*podSet][]*cluster.Pod{}, today: e.order.Options.scenario(e.view)}
	stays := map[*cluster.Pod]bool{}
	for _, set := range sets {
		if pods := e.onNodes(set); len(pods) > 0 && e.keepsPods(set) {
			s.staying[set] = pods[:min(int64(len(pods)), set.count)]
		}
		for _, pod := range s.staying[set] {
			stays[pod] = true
		}
	}
	s.today.Leaving = slices.DeleteFunc(e.live.all(), func(pod *cluster.Pod) bool { return stays[pod] })
	if len(e.order.Pending) > 0 && !e.order.ProvedOnly {
		s.today.View = viewWithBundled(e)
	}
	return s
}

func (s *scheduling) with(lifetimes ...footprint.Lifetime) []*podSet {
	return slices.DeleteFunc(slices.Clone(s.sets), func(set *podSet) bool { return !slices.Contains(lifetimes, set.Lifetime) })
}

// check takes the stages in turn. Once the steady pods fail, later ones are judged by themselves.
func (s *scheduling) check() []violation {
	found := s.checkStage(s.today, s.with(footprint.Steady, footprint.Finite))
	beside := s.with(footprint.Steady)
	if len(found) > 0 {
		beside = nil
	}
	for _, set := range s.with(footprint.PostHook, footprint.Bootstrap, footprint.Periodic) {
		stage := append(slices.Clone(beside), set)
		if s.next.how.certain && set.Lifetime == footprint.PostHook {
			stage = slices.DeleteFunc(stage, func(other *podSet) bool { return other != set && s.besideHooks(other) < other.count })
		}
		found = append(found, s.checkStage(s.today, stage)...)
	}
	before := s.today
	if s.isUpdate() {
		before.Leaving = nil
	}
	for _, set := range s.with(footprint.PreHook) {
		found = append(found, s.checkStage(before, []*podSet{set})...)
	}
	return mergeByKey(found)
}

func (s *scheduling) checkStage(today placement.Scenario, sets []*podSet) []violation {
	if len(sets) == 0 || (!s.order.ProvedOnly && s.fitsToday(today, sets)) {
		return nil
	}
	var (
		found         []violation
		rest, lasting []*podSet
		outcome       attempt
	)
	for _, set := range sets {
		if outcome = s.attemptOnEmptyNodes(today, []*podSet{set}); outcome.answer == placement.Impossible {
			found = append(found, s.never(outcome, []*podSet{set}))
			continue
		}
		// A plain Job may finish before the steady pods need its room.
		if rest = append(rest, set); set.Lifetime != footprint.Finite {
			lasting = append(lasting, set)
		}
	}
	if len(lasting) > 1 {
		if outcome = s.attemptOnEmptyNodes(today, lasting); outcome.answer == placement.Impossible {
			return append(found, s.never(outcome, lasting))
		}
	}
	if s.order.ProvedOnly || len(rest) == 0 || (len(found) > 0 && s.fitsToday(today, rest)) {
		return found
	}
	today.Others = s.others(rest)
	if short := today.Explain(s.ctx, s.podGroups(rest, asToday)); short != nil {
		found = append(found, s.notNow(short, outcome, rest))
	}
	return found
}

func (s *scheduling) fitsToday(today placement.Scenario, sets []*podSet) bool {
	today.Others = s.others(sets)
	return today.Place(s.ctx, s.podGroups(sets, asToday)) == placement.Fits
}

// others are the steady sets that are not among sets.
func (s *scheduling) others(sets []*podSet) []*placement.Pods {
	if !slices.ContainsFunc(sets, func(set *podSet) bool { return s.next.podsOf(set).DependsOnOtherPods() }) {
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

// arrangement says which pods are to be placed.
type arrangement int

const (
	// asToday is every pod, and those that stay keep their nodes.
	asToday arrangement = iota
	// atLeast has one pod of each Job, since the others can take turns.
	atLeast
	// rearranged also lets the pods that stay move.
	rearranged
)

func (s *scheduling) podGroups(sets []*podSet, how arrangement) []*placement.Pods {
	var podGroups []*placement.Pods
	for _, set := range sets {
		count, staying := set.count, s.staying[set]
		if how != asToday && set.Lifetime != footprint.Steady {
			count = 1
		}
		if how == rearranged {
			staying = nil
		}
		podGroups = append(podGroups, s.next.podGroupsOf(set, count, staying)...)
	}
	return podGroups
}

// attempt is pods to place in a scenario, and whether they fit.
type attempt struct {
	answer    placement.Answer
	scenario  placement.Scenario
	podGroups []*placement.Pods
}

func (s *scheduling) attemptOnEmptyNodes(today placement.Scenario, sets []*podSet) attempt {
	cleared := today
	cleared.View, cleared.Cleared, cleared.Others = s.view, true, s.others(sets)
	options := []attempt{{scenario: cleared, podGroups: s.podGroups(sets, atLeast)}}
	if slices.ContainsFunc(sets, func(set *podSet) bool { return len(s.staying[set]) > 0 }) {
		cleared.Leaving = s.live.all()
		options = append(options, attempt{scenario: cleared, podGroups: s.podGroups(sets, rearranged)})
	}
	return bestOf(s.evaluation, options)
}

// bestOf makes each attempt without the node pools and then with them. Of equal answers the last
// is returned, as its scenario has the most room.
func bestOf(e *evaluation, options []attempt) attempt {
	if pools := e.order.Options.NodePools; len(pools) > 0 {
		for _, option := range slices.Clone(options) {
			option.scenario.Pools = pools
			options = append(options, option)
		}
	}
	best := attempt{answer: placement.Impossible}
	for _, option := range options {
		if option.answer = option.scenario.Place(e.ctx, option.podGroups); option.answer <= best.answer {
			best = option
		}
		if best.answer == placement.Fits {
			break
		}
	}
	return best
}
