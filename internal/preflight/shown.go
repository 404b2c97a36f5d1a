package preflight

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// jsonScalar matches each string and each number of a JSON text in turn.
var jsonScalar = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*`)

// showRendered adds each release's values and objects to its result. It does nothing for a remote
// caller, since the server renders with rights that the caller may lack.
func (b Bundle) showRendered(entries []*entry, results []v1alpha1.Result) {
	if !b.ShowRendered || b.May != nil {
		return
	}
	for i, entry := range entries {
		if entry.built == nil {
			continue
		}
		for _, rendered := range entry.built.releases {
			results[i].Rendered = append(results[i].Rendered, rendered.shown())
		}
	}
}

func (r renderedRelease) shown() v1alpha1.RenderedRelease {
	secrets := application.SecretsOf(r.inputs)
	shown := v1alpha1.RenderedRelease{Namespace: r.release.Stored.GetReleaseNamespace(), Name: r.release.HelmName(), Chart: r.chart.Name + "-" + r.chart.Version}
	// The release was rendered, so its values merge.
	merged, _ := r.inputs[len(r.inputs)-1].Merged()
	shown.Values.Raw = withHidden(merged.JSON(), secrets)
	for i, object := range r.objects {
		next := v1alpha1.RenderedObject{Template: r.templates[i]}
		next.Object.Raw = withHidden(withoutSecretData(object), secrets)
		shown.Objects = append(shown.Objects, next)
	}
	return shown
}

func withoutSecretData(object *manifest.Object) []byte {
	if object.GroupKind() != cluster.SecretKind {
		return object.JSON
	}
	// Metadata that was decoded from JSON can be encoded.
	bare, _ := json.Marshal(metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: object.APIVersion, Kind: object.Kind}, ObjectMeta: object.Meta})
	return bare
}

// withHidden replaces within each scalar, so that JSON's escapes hide no match and the result stays JSON.
func withHidden(data []byte, secrets *strings.Replacer) []byte {
	return jsonScalar.ReplaceAllFunc(data, func(scalar []byte) []byte {
		written := string(scalar)
		if bytes.HasPrefix(scalar, []byte(`"`)) {
			_ = json.Unmarshal(scalar, &written) // It is part of valid JSON.
		}
		if hidden := secrets.Replace(written); hidden != written {
			scalar, _ = json.Marshal(hidden)
		}
		return scalar
	})
}
