package snapshot

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// platformSettings are the platform values, besides allocation ratios, that decide what charts make.
var platformSettings = setOf("scheduling schedulingClass solver dns01-provider bundle-name expose-services")

// platformKeyLevels is how deep the platform itself chooses the keys, as in _cluster.root-host.
const platformKeyLevels = 2

func namespacesOf(objects []*manifest.Object) set {
	namespaces := set{}
	for _, object := range objects {
		namespaces[object.Meta.Namespace] = true
		if object.GroupKind() == cluster.NamespaceKind {
			namespaces[object.Meta.Name] = true
		}
	}
	return namespaces
}

// platformValues keeps the shape of the platform's Secret. Of its content it keeps only settings, switches and namespaces.
func (s *scrubber) platformValues(object *manifest.Object) (*cluster.PlatformValues, error) {
	secret, err := manifest.Decode[corev1.Secret](object)
	if err != nil {
		return nil, err
	}
	saved := &cluster.PlatformValues{
		TypeMeta:   ownType(cluster.PlatformValuesKind),
		ObjectMeta: metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name},
		Files:      map[string]string{},
	}
	// Values that do not parse are left out. The checks treat missing and unparsable values alike.
	if tree, err := decodeYAML(secret.Data[application.PlatformKey]); err == nil && tree != nil {
		content, err := json.Marshal(s.platformValue(tree, place{}, 0))
		if err != nil {
			return nil, err
		}
		saved.Files[application.PlatformKey] = string(content)
	}
	return saved, nil
}

func (s *scrubber) platformValue(value any, at place, level int) any {
	if level == platformKeyLevels && (platformSettings[at.key] || strings.HasSuffix(at.key, "-allocation-ratio")) {
		return value
	}
	switch value := value.(type) {
	case fields:
		saved := make(fields, len(value))
		for key, child := range value {
			scrubbed := s.platformValue(child, at.child(key), level+1)
			if level >= platformKeyLevels {
				key = s.key(key)
			}
			saved[key] = scrubbed
		}
		return saved
	case items:
		return mapItems(value, func(item any) any { return s.platformValue(item, at, level) })
	case json.Number:
		if value != "0" {
			return s.standIn(value.String())
		}
	case string:
		if value != "" && value != "true" && value != "false" && (!s.namespaces[value] || at.sensitive) {
			return s.standIn(value)
		}
	}
	return value
}
