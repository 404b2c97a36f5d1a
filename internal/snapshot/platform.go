package snapshot

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// platformSettings are the platform values, besides allocation ratios, that decide what charts make.
var platformSettings = setOf("scheduling schedulingClass solver dns01-provider bundle-name expose-services")

// platformRedactor keeps the shape of the platform's values, and of their content only what is
// known to be a setting. Equal texts get equal stand-ins, as charts compare them.
type platformRedactor struct {
	namespaces map[string]bool
	standIns   map[string]string
}

func newPlatformRedactor(objects []*manifest.Object) *platformRedactor {
	r := &platformRedactor{namespaces: map[string]bool{}, standIns: map[string]string{}}
	for _, object := range objects {
		r.namespaces[object.Meta.Namespace] = true
		if object.GroupKind() == cluster.NamespaceKind {
			r.namespaces[object.Meta.Name] = true
		}
	}
	return r
}

func (r *platformRedactor) redact(object *manifest.Object) ([]byte, error) {
	secret, err := manifest.Decode[corev1.Secret](object)
	if err != nil {
		return nil, err
	}
	saved := cluster.PlatformValues{
		TypeMeta:   ownType(cluster.PlatformValuesKind),
		ObjectMeta: metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name},
		Files:      map[string]string{},
	}
	// Values that do not parse are left out, which the checks take the same way.
	if tree, err := decodeYAML(secret.Data[application.PlatformKey]); err == nil && tree != nil {
		content, err := json.Marshal(r.value("", tree))
		if err != nil {
			return nil, err
		}
		saved.Files[application.PlatformKey] = string(content)
	}
	return json.Marshal(saved)
}

func (r *platformRedactor) value(key string, value any) any {
	if platformSettings[key] || strings.HasSuffix(key, "-allocation-ratio") {
		return value
	}
	switch value := value.(type) {
	case fields:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = r.value(key, value[key])
		}
	case items:
		for i, item := range value {
			value[i] = r.value(key, item)
		}
	case json.Number:
		if value != "0" {
			return json.Number("1")
		}
	case string:
		if value != "" && value != "true" && value != "false" && (!r.namespaces[value] || isCredential(key)) {
			return r.standIn(value)
		}
	}
	return value
}

func (r *platformRedactor) standIn(text string) string {
	if r.standIns[text] == "" {
		r.standIns[text] = fmt.Sprintf("redacted-%d", len(r.standIns)+1)
	}
	return r.standIns[text]
}
