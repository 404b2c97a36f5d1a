package snapshot

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Restore returns the stored objects that submitted ones replace, with each redacted value taken from
// its replacement. Without that, every object with a password would look changed.
func Restore(ctx context.Context, saved cluster.Reader, submitted []*manifest.Object) []*manifest.Object {
	// Without definitions no application has a release to find.
	definitions, _ := application.Definitions(ctx, saved)
	var restored []*manifest.Object
	for _, object := range submitted {
		kind, name, isApplication := object.GroupKind(), object.Meta.Name, false
		if definition := application.Find(definitions, object.Kind); definition != nil && kind.Group == application.Group {
			kind, name, isApplication = cluster.HelmReleaseKind, definition.ReleaseName(name), true
		}
		stored, _ := saved.Get(ctx, kind, object.Meta.Namespace, name)
		if stored == nil || !bytes.Contains(stored.JSON, []byte(Redacted)) {
			continue
		}
		if filled, err := restore(stored, object, isApplication); err == nil {
			restored = append(restored, filled)
		}
	}
	return restored
}

func restore(stored, submitted *manifest.Object, isApplication bool) (*manifest.Object, error) {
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
	data, err := json.Marshal(fill(tree, source))
	if err != nil {
		return nil, err
	}
	return manifest.FromJSON(data)
}

func fill(value, source any) any {
	switch value := value.(type) {
	case fields:
		from, _ := source.(fields)
		for key, child := range value {
			value[key] = fill(child, from[key])
		}
	case items:
		from, _ := source.(items)
		for i := range min(len(value), len(from)) {
			value[i] = fill(value[i], from[i])
		}
	case string:
		if value == Redacted && source != nil {
			return source
		}
	}
	return value
}
