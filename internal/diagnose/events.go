package diagnose

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// EventSource is the component that Headroom's own events name. They are never evidence.
const EventSource = "headroom"

// maxEventAge is how long an event describes the present. Controllers retry, and report again, at least every 1000
// seconds.
const maxEventAge = 20 * time.Minute

// routineTypes are the types of events that report no trouble. ClickHouse's operator uses Info.
var routineTypes = []string{corev1.EventTypeNormal, "Info"}

// event is an Event of the core API or of events.k8s.io.
type event struct {
	uid             types.UID
	fieldPath       string
	warning         bool
	reason, message string
	first, last     time.Time
	count           int32
}

type eventTarget struct{ kind, name string }

func addEvents(ctx context.Context, b *builder, top *item) {
	for it := range top.all() {
		if it.kind == cluster.NamespaceKind || !b.mayInstallInto(it.Meta.Namespace) || it.external && it.kind != b.root.kind && it.parent.source == it {
			continue
		}
		for _, e := range eventsIn(ctx, b, it.Meta.Namespace)[eventTarget{it.Kind, it.Meta.Name}] {
			if e.about(it) {
				it.events = append(it.events, e)
			}
		}
	}
}

// about reports whether an event belongs to this object and not to an earlier one of the same name, since
// StatefulSets reuse the names of pods and claims.
func (e *event) about(it *item) bool {
	return (e.uid == "" || it.Meta.UID == "" || e.uid == it.Meta.UID) && (e.last.IsZero() || !e.last.Before(it.Created()))
}

// eventsIn returns a namespace's events by object, oldest first.
func eventsIn(ctx context.Context, b *builder, namespace string) map[eventTarget][]event {
	objects, err := b.store.list(ctx, eventKind, namespace)
	if err != nil {
		b.couldNotRead(eventKind)
	}
	if known, ok := b.events[namespace]; ok {
		return known
	}
	// A live cluster serves the same events through both APIs; a snapshot holds whichever was saved.
	if _, isSnapshot := b.store.snapshotKinds(); isSnapshot {
		newer, _ := b.store.list(ctx, newEventKind, namespace)
		objects = slices.Concat(objects, newer)
	}
	byTarget, seen := map[eventTarget][]event{}, map[string]bool{}
	for _, object := range objects {
		if target, e, ok := readEvent(object); ok && !seen[object.Meta.Name] {
			seen[object.Meta.Name] = true
			byTarget[target] = append(byTarget[target], e)
		}
	}
	for _, events := range byTarget {
		slices.SortStableFunc(events, func(x, y event) int { return cmp.Or(x.last.Compare(y.last), x.first.Compare(y.first)) })
	}
	b.events[namespace] = byTarget
	return byTarget
}

func readEvent(object *manifest.Object) (eventTarget, event, bool) {
	var core corev1.Event
	if object.GroupKind() == newEventKind {
		e := decode[eventsv1.Event](object)
		core = corev1.Event{
			InvolvedObject: e.Regarding, Type: e.Type, Reason: e.Reason, Message: e.Note, EventTime: e.EventTime,
			FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp, Count: e.DeprecatedCount,
			Source: e.DeprecatedSource, ReportingController: e.ReportingController,
		}
		if e.Series != nil {
			core.Series = &corev1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
		}
	} else {
		core = *decode[corev1.Event](object)
	}
	e := event{
		uid: core.InvolvedObject.UID, fieldPath: core.InvolvedObject.FieldPath, warning: !slices.Contains(routineTypes, core.Type),
		reason: core.Reason, message: core.Message, count: max(core.Count, 1),
		first: earliest(core.FirstTimestamp.Time, core.EventTime.Time), last: latest(core.LastTimestamp.Time, core.EventTime.Time),
	}
	if core.Series != nil {
		e.last, e.count = latest(e.last, core.Series.LastObservedTime.Time), max(e.count, core.Series.Count)
	}
	e.last = cmp.Or(e.last, e.first, object.Created())
	e.first = cmp.Or(e.first, e.last)
	own := core.Source.Component == EventSource || core.ReportingController == EventSource
	return eventTarget{core.InvolvedObject.Kind, core.InvolvedObject.Name}, e, !own
}

// lastEvent returns the newest event that passes a test, however old, or nil.
func (it *item) lastEvent(matches func(*event) bool) *event {
	for i := len(it.events) - 1; i >= 0; i-- {
		if matches(&it.events[i]) {
			return &it.events[i]
		}
	}
	return nil
}

func withReason(reasons ...string) func(*event) bool {
	return func(e *event) bool { return slices.Contains(reasons, e.reason) }
}

func (x *explainer) recent(t time.Time) bool { return t.IsZero() || x.now.Sub(t) <= maxEventAge }

// activeEvent returns the newest event that passes a test, unless it is stale or a later event with
// one of the ending reasons shows that the trouble is over.
func (x *explainer) activeEvent(it *item, matches func(*event) bool, ending ...string) *event {
	found := it.lastEvent(matches)
	if found == nil || !x.recent(found.last) {
		return nil
	}
	if ended := it.lastEvent(withReason(ending...)); ended != nil && ended.last.After(found.last) {
		return nil
	}
	return found
}

func (e *event) evidence(it *item) string {
	return "Event " + e.reason + " on " + it.String() + ": " + quoteInFull(e.message)
}
