package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A CSI driver may limit the volumes on a node. Each pod needs a node that attaches all of its
// volumes, and the nodes together must attach those of all steady pods.
// This is a bound on what the scheduler's NodeVolumeLimits plugin allows.
var attachCheck = check{run: checkAttachments}

// attachments are the volumes of one driver that one set needs.
type attachments struct {
	set *podSet
	// own is the number that each pod has to itself, and shared are the claims that all of them mount.
	own    int64
	shared []string
}

func (a *attachments) perPod() int64 { return a.own + int64(len(a.shared)) }

func checkAttachments(e *evaluation) []violation {
	if len(e.next.claims) == 0 && !slices.ContainsFunc(e.next.sets, func(set *podSet) bool { return len(set.Template.Spec.Volumes) > 0 }) {
		return nil
	}
	var found []violation
	byDriver := attachmentsOf(e)
	for _, driver := range slices.Sorted(maps.Keys(byDriver)) {
		if f := overAttachLimit(e, driver, byDriver[driver]); f != nil {
			found = append(found, *f)
		}
	}
	return found
}

func attachmentsOf(e *evaluation) map[string][]*attachments {
	byDriver := map[string][]*attachments{}
	for _, set := range e.next.running() {
		if set.Lifetime != footprint.Steady {
			continue
		}
		of := func(spec *corev1.PersistentVolumeClaimSpec) *attachments {
			driver := driverOf(e.view, spec)
			if all := byDriver[driver]; len(all) == 0 || all[len(all)-1].set != set {
				byDriver[driver] = append(all, &attachments{set: set})
			}
			return byDriver[driver][len(byDriver[driver])-1]
		}
		for _, claims := range set.claims {
			of(&claims.spec).own++
		}
		for _, m := range e.next.mountsOf(set) {
			if spec := m.spec(); spec != nil && !slices.Contains(of(spec).shared, m.name) {
				of(spec).shared = append(of(spec).shared, m.name)
			}
		}
	}
	delete(byDriver, "")
	return byDriver
}

// driverOf is empty for a claim whose volume is not a CSI driver's.
func driverOf(view *cluster.View, spec *corev1.PersistentVolumeClaimSpec) string {
	if volume := view.Volume(spec.VolumeName); volume != nil {
		if volume.Spec.CSI == nil {
			return ""
		}
		return volume.Spec.CSI.Driver
	}
	if class := view.StorageClass(classOf(spec)); provisions(class) {
		return class.Provisioner
	}
	return ""
}

// attachRoom adds up what nodes can attach: in all, and on the best of them.
type attachRoom struct{ total, most int64 }

func (r *attachRoom) add(volumes, step int64) {
	r.total, r.most = r.total+volumes/step*step, max(r.most, volumes)
}

func (r attachRoom) takes(need attachRoom) bool { return r.total >= need.total && r.most >= need.most }

// attachNeed also returns the number of volumes that come to a node together.
func attachNeed(sets []*attachments) (need attachRoom, step int64) {
	shared := map[string]bool{}
	for _, a := range sets {
		need.total, need.most = need.total+a.own*a.set.count, max(need.most, a.perPod())
		for _, name := range a.shared {
			shared[a.set.Source.Namespace+"/"+name] = true
		}
	}
	if need.total += int64(len(shared)); len(sets) == 1 && len(shared) == 0 {
		return need, sets[0].own
	}
	return need, 1
}

func overAttachLimit(e *evaluation, driver string, sets []*attachments) *violation {
	cleared := e.order.Options.scenario(e.view)
	cleared.Cleared = true
	obstacles := make([]func(*cluster.Node) []placement.Cause, len(sets))
	for i, a := range sets {
		obstacles[i] = cleared.Obstacles(e.ctx, e.next.podsOf(a.set))
	}
	need, step := attachNeed(sets)
	var ever, now attachRoom
	for node := range e.view.Nodes() {
		if !slices.ContainsFunc(obstacles, func(on func(*cluster.Node) []placement.Cause) bool { return len(on(node)) == 0 }) {
			continue
		}
		limit, limited := e.view.AttachLimit(node.Name, driver)
		if !limited {
			return nil
		}
		ever.add(limit, step)
		if now.add(max(limit-attachedByOthers(e, node, driver), 0), step); now.takes(need) {
			return nil
		}
	}
	if ever.most == 0 {
		// No node takes the pods for other reasons, which checkNodes reports.
		return nil
	}
	return new(tooManyVolumes(e, driver, sets, need, ever, now))
}

func tooManyVolumes(e *evaluation, driver string, sets []*attachments, need, ever, now attachRoom) violation {
	set := slices.MaxFunc(sets, func(a, b *attachments) int { return cmp.Compare(a.perPod()*a.set.count, b.perPod()*b.set.count) }).set
	problem := finding.Finding{
		Code: reason.TooManyVolumes, Key: "attach/" + driver, Source: set.Source, Path: set.CountPath, Subject: set.subject(), Ask: "to add nodes",
	}
	room, attaches := ever, "attaches at most %d to"
	switch {
	case ever.takes(need):
		room, attaches = now, "can attach %d more to"
		problem.Outlook, problem.Remedy = finding.NotNow, "wait for room"
	case len(e.order.Options.NodePools) > 0:
		problem.Outlook, problem.Remedy, problem.Ask = finding.NotNow, waitForPool, ""
	}
	if len(sets) > 1 {
		problem.Subject = "The order"
	}
	problem.Predicate = fmt.Sprintf("needs %s, and driver %s "+attaches+" the nodes that could take it", text.Count(need.total, "volume"), driver, room.total)
	if need.most > room.most {
		problem.Predicate = fmt.Sprintf("needs %s in one pod, and driver %s "+attaches+" a node", text.Count(need.most, "volume"), driver, room.most)
		problem.Path, problem.Ask = set.SpecPath, "to add a node that attaches more"
	}
	problem.Excess = float64(max(need.total-room.total, need.most-room.most))
	problem.RestsOn(e.nodeDoubts()...)
	return violation{Finding: problem, size: float64(need.most), count: need.total}
}

// attachedByOthers counts a driver's volumes that pods other than the order's have on a node.
func attachedByOthers(e *evaluation, node *cluster.Node, driver string) int64 {
	own, attached := e.live.all(), map[*corev1.PersistentVolumeClaim]bool{}
	for _, pod := range node.Pods {
		for _, name := range pod.Claims() {
			if claim := e.view.Claim(pod.Namespace, name); claim != nil && driverOf(e.view, new(specOf(claim))) == driver && !slices.Contains(own, pod) {
				attached[claim] = true
			}
		}
	}
	return int64(len(attached))
}
