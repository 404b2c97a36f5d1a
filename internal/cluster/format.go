package cluster

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// FormatVersion is the newest version of the snapshot format. It rises only with a change that an
// older reader would misread.
const FormatVersion = 2

// The kinds that exist only in snapshot files.
var (
	HeaderKind         = schema.GroupKind{Group: v1alpha1.Group, Kind: "Snapshot"}
	ChartArchiveKind   = schema.GroupKind{Group: v1alpha1.Group, Kind: "ChartArchive"}
	PlatformValuesKind = schema.GroupKind{Group: v1alpha1.Group, Kind: "PlatformValues"}
)

// Header is the item that describes a snapshot. A file of plain objects has none.
type Header struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	FormatVersion   int         `json:"formatVersion"`
	Taken           metav1.Time `json:"taken,omitzero"`
	HeadroomVersion string      `json:"headroomVersion,omitempty"`
	KubeVersion     string      `json:"kubeVersion,omitempty"`
	APIs            []string    `json:"apis,omitempty"`
	// ClusterScoped lists, as Kind.group, the served kinds that have no namespace.
	ClusterScoped []string `json:"clusterScoped,omitempty"`
	// Unreadable lists, as Kind.group, the kinds that the snapshot is no evidence for.
	Unreadable []string `json:"unreadable,omitempty"`
	// OnlyNamespace is set when some kinds could be read in that namespace alone.
	OnlyNamespace string `json:"onlyNamespace,omitempty"`
}

// PlatformValues stands for the Secret of its name, with what charts depend on and no more.
type PlatformValues struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	// Files holds YAML under the Secret's keys.
	Files map[string]string `json:"files"`
}

// readHeader returns the zero Header for objects without one.
func readHeader(objects []*manifest.Object) (Header, error) {
	var header Header
	for _, object := range objects {
		if object.GroupKind() != HeaderKind {
			continue
		}
		// The version is decoded first, because a newer header may have another shape.
		versioned, err := manifest.Decode[struct {
			FormatVersion int `json:"formatVersion"`
		}](object)
		if err != nil || versioned.FormatVersion < 1 {
			return header, object.Fault("formatVersion", "the snapshot's formatVersion must be a whole number from 1")
		}
		if versioned.FormatVersion > FormatVersion {
			return header, object.Fault("formatVersion", fmt.Sprintf(
				"the snapshot has format version %d, and this kubectl-headroom reads up to %d: upgrade it, or take the snapshot again with this one",
				versioned.FormatVersion, FormatVersion))
		}
		decoded, err := manifest.DecodeAt[Header](object)
		if err != nil {
			return header, err
		}
		header = *decoded
	}
	slices.Sort(header.APIs)
	slices.Sort(header.ClusterScoped)
	return header, nil
}

// withPlatformSecrets puts a Secret in the place of each PlatformValues.
func withPlatformSecrets(objects []*manifest.Object) ([]*manifest.Object, error) {
	objects = slices.Clone(objects)
	for i, object := range objects {
		if object.GroupKind() != PlatformValuesKind {
			continue
		}
		values, err := manifest.DecodeAt[PlatformValues](object)
		if err != nil {
			return nil, err
		}
		secret := corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: SecretKind.Kind},
			ObjectMeta: values.ObjectMeta, Data: map[string][]byte{},
		}
		for name, content := range values.Files {
			secret.Data[name] = []byte(content)
		}
		if objects[i], err = manifest.From(secret); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
