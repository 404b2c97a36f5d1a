package snapshot

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
)

// Restore returns the stored objects that submitted ones replace, with each stand-in replaced by what was
// submitted in its place. Without that, every object with a password would look changed.
func Restore(ctx context.Context, saved *cluster.Snapshot, submitted []*manifest.Object) []*manifest.Object {
	// Without definitions no application has a release to find.
	definitions, _ := application.Definitions(ctx, saved)
	known := sync.OnceValue(func() *vocabulary { return vocabularyOf(ctx, saved) })
	var restored []*manifest.Object
	for _, object := range submitted {
		kind, name, isApplication := object.GroupKind(), object.Meta.Name, false
		if definition := application.Find(definitions, object.Kind); definition != nil && kind.Group == application.Group {
			kind, name, isApplication = cluster.HelmReleaseKind, definition.ReleaseName(name), true
		}
		stored, _ := saved.Get(ctx, kind, object.Meta.Namespace, name)
		if stored == nil || !text.HasStandIn(string(stored.JSON)) {
			continue
		}
		r := restoration{originals: map[string]any{}}
		// Format 1 has one stand-in for every text, and chose what to keep by other rules.
		if r.distinct = saved.Header().FormatVersion > 1; r.distinct && kind == cluster.HelmReleaseKind {
			r.known = known()
		}
		if filled, err := r.object(stored, object, isApplication); err == nil {
			restored = append(restored, filled)
		}
	}
	return restored
}

// vocabularyOf is part of the vocabulary that a snapshot was written with. It leaves out the charts, which are slow to load.
func vocabularyOf(ctx context.Context, saved *cluster.Snapshot) *vocabulary {
	var objects []*manifest.Object
	for _, kind := range saved.Kinds() {
		ofKind, _ := saved.List(ctx, kind, "") // An unreadable kind has no objects.
		objects = append(objects, ofKind...)
	}
	return newVocabulary(saved.Header().APIs, objects)
}

// A restoration fills in the stand-ins of one object.
type restoration struct {
	// distinct is set when equal stand-ins mean equal texts.
	distinct bool
	// originals holds what each stand-in was first taken for.
	originals map[string]any
	// known is set for a release, to recognise values that the snapshot would have kept.
	known *vocabulary
}

func (r restoration) object(stored, submitted *manifest.Object, isApplication bool) (*manifest.Object, error) {
	tree, err := decode(stored.JSON)
	if err != nil {
		return nil, err
	}
	source, err := decode(submitted.JSON)
	if err != nil {
		return nil, err
	}
	if isApplication {
		source = fields{"spec": fields{"values": source["spec"]}}
	}
	data, err := json.Marshal(r.fill(tree, source, place{}))
	if err != nil {
		return nil, err
	}
	return manifest.FromJSON(data)
}

func (r restoration) fill(value, source any, at place) any {
	switch value := value.(type) {
	case fields:
		from, _ := source.(fields)
		r.restoreKeys(value, from)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = r.fill(value[key], from[key], at.entry(from, key))
		}
	case items:
		from, _ := source.(items)
		for i := range min(len(value), len(from)) {
			value[i] = r.fill(value[i], from[i], at)
		}
	case string:
		if text.HasStandIn(value) && r.mayStandFor(value, source, at) {
			r.originals[value] = source
			return source
		}
	}
	return value
}

// mayStandFor rules out a submitted value that cannot be the stored one, and so is a change.
func (r restoration) mayStandFor(standIn string, source any, at place) bool {
	if original, taken := r.originals[standIn]; taken && r.distinct && !sameScalar(original, source) {
		return false
	}
	submitted, isScalar := scalarText(source)
	return isScalar && (r.known == nil || !r.known.keeps(submitted, at))
}

func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return value.String(), true
	}
	return "", false
}

func sameScalar(a, b any) bool {
	first, _ := scalarText(a)
	second, _ := scalarText(b)
	return first == second
}

// restoreKeys renames each key that is a stand-in to the new submitted key whose value is most like its own.
func (r restoration) restoreKeys(stored, submitted fields) {
	type pair struct {
		standIn, key string
		likeness     int
	}
	var pairs []pair
	for _, standIn := range slices.Sorted(maps.Keys(stored)) {
		if !text.HasStandIn(standIn) {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(submitted)) {
			if _, kept := stored[key]; !kept && r.mayStandForKey(standIn, key) {
				pairs = append(pairs, pair{standIn, key, r.likeness(stored[standIn], submitted[key])})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return b.likeness - a.likeness })
	for _, p := range pairs {
		value, unpaired := stored[p.standIn]
		if _, taken := stored[p.key]; unpaired && !taken {
			delete(stored, p.standIn)
			stored[p.key], r.originals[p.standIn] = value, p.key
		}
	}
}

func (r restoration) mayStandForKey(standIn, key string) bool {
	original, taken := r.originals[standIn]
	return !taken || sameScalar(original, key)
}

// likeness counts the scalars that two values agree on, less those that they differ in.
func (r restoration) likeness(stored, submitted any) int {
	count := 0
	switch stored := stored.(type) {
	case fields:
		from, _ := submitted.(fields)
		for key, child := range stored {
			count += r.likeness(child, from[key])
		}
		return count - max(len(from)-len(stored), 0)
	case items:
		from, _ := submitted.(items)
		for i := range min(len(stored), len(from)) {
			count += r.likeness(stored[i], from[i])
		}
		return count - max(len(from)-len(stored), len(stored)-len(from))
	case string:
		original, taken := r.originals[stored]
		if _, isScalar := scalarText(submitted); isScalar && text.HasStandIn(stored) && (!taken || sameScalar(original, submitted)) {
			return 1
		}
	}
	if reflect.DeepEqual(stored, submitted) {
		return 1
	}
	return -1
}
