package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	maxMoments = 30
	maxEvents  = 30
	maxLine    = 400
	created    = "Created"
)

// buildTimeline lists what happened to the release and to the objects between it and each cause.
func buildTimeline(x *explainer, roots []*fault) []v1alpha1.Moment {
	moments := []v1alpha1.Moment{}
	add := func(at time.Time, it *item, message string) {
		moment := v1alpha1.Moment{Time: metav1.NewTime(at.UTC().Truncate(time.Second)), Object: it.String(), Message: shorten(text.OneLine(message), maxLine)}
		if !at.IsZero() && !slices.Contains(moments, moment) {
			moments = append(moments, moment)
		}
	}
	path := []*item{x.root}
	for _, root := range roots[:min(len(roots), maxCauses)] {
		above := slices.Collect(root.at.ancestors())
		slices.Reverse(above)
		path = append(append(path, above...), root.at)
	}
	for _, it := range path {
		if it.placeholder {
			continue
		}
		add(it.Created(), it, created)
		if !it.isRelease() {
			for _, e := range it.events {
				if e.warning && x.recent(e.last) {
					add(e.first, it, e.reason+": "+e.message)
				}
			}
			continue
		}
		history := newestFirst(it.release().Status.History)
		for _, snapshot := range slices.Backward(history[:min(len(history), maxHistory)]) {
			add(snapshot.LastDeployed.Time, it, fmt.Sprintf("Revision %d of %s: %s", snapshot.Version, snapshot.VersionedChartName(), snapshot.Status))
		}
		if failed := failedCondition(it.release()); failed != nil && it.ready != nil && failed.Message != it.ready.Message {
			add(failed.LastTransitionTime.Time, it, failed.Reason+": "+failed.Message)
		}
		if it.ready != nil {
			add(readyChanged(it), it, it.ready.Reason+": "+it.ready.Message)
		}
	}
	slices.SortStableFunc(moments, func(a, b v1alpha1.Moment) int { return a.Time.Compare(b.Time.Time) })
	return moments[max(0, len(moments)-maxMoments):]
}

// recentEvents lists the tree's latest events. A tenant's Diagnosis is stored, so it omits counts and
// last-seen times, which would cause a write each time that an event repeats.
func recentEvents(x *explainer) []v1alpha1.ObjectEvent {
	var events []v1alpha1.ObjectEvent
	for it := range x.root.all() {
		for _, e := range it.events {
			shown := v1alpha1.ObjectEvent{Time: metav1.NewTime(e.last.UTC().Truncate(time.Second)), Object: it.String(), Type: "Normal",
				Reason: text.OneLine(e.reason), Message: shorten(text.OneLine(e.message), maxLine), Count: e.count}
			if e.warning {
				shown.Type = "Warning"
			}
			if x.forTenant {
				shown.Time, shown.Count = metav1.NewTime(e.first.UTC().Truncate(time.Second)), 0
			}
			if !shown.Time.IsZero() && (e.warning || !x.forTenant) {
				events = append(events, shown)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b v1alpha1.ObjectEvent) int {
		return cmp.Or(a.Time.Compare(b.Time.Time), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Message, b.Message))
	})
	return events[max(0, len(events)-maxEvents):]
}
