package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// seldomSaved are the kinds that people leave out of a snapshot, so a missing one may still exist.
var seldomSaved = append([]schema.GroupKind{SecretKind, ConfigMapKind, {Kind: "ServiceAccount"}}, ChartSourceKinds...)

// Snapshot is a Source over fixed objects.
type Snapshot struct {
	header Header
	index  index
	view   *View
	apis   *APIs
}

// NewSnapshot indexes objects. Of two with one name, the later wins.
func NewSnapshot(objects []*manifest.Object) (*Snapshot, error) {
	header, err := readHeader(objects)
	if err != nil {
		return nil, err
	}
	if objects, err = withPlatformSecrets(objects); err != nil {
		return nil, err
	}
	s := &Snapshot{header: header}
	if len(header.APIs) > 0 {
		s.apis = &APIs{KubeVersion: header.KubeVersion, Versions: header.APIs, ClusterScoped: header.ClusterScoped}
	}
	s.index = newIndex(objects, s.apis)
	b := newBuilder(&View{kubeVersion: header.KubeVersion})
	for _, kind := range header.Unreadable {
		b.setKnown(schema.ParseGroupKind(kind), false)
	}
	if err := s.index.addTo(b, func(metav1.Object) {}); err != nil {
		return nil, err
	}
	s.view = b.publish()
	return s, nil
}

// With returns a snapshot in which objects replace those of their names.
func (s *Snapshot) With(objects []*manifest.Object) (*Snapshot, error) {
	b := newBuilder(s.view)
	if err := newIndex(objects, s.apis).addTo(b, func(metav1.Object) {}); err != nil {
		return nil, err
	}
	return &Snapshot{header: s.header, index: s.index.with(objects, s.apis), view: b.publish(), apis: s.apis}, nil
}

// Get implements Reader.
func (s *Snapshot) Get(_ context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	object := lookup(s.index[kind], namespace, name)
	if object == nil && (slices.Contains(seldomSaved, kind) || !s.view.Known(kind)) {
		return nil, fmt.Errorf("%w: the snapshot has no %s %s", ErrUnknown, kind.Kind, name)
	}
	return object, nil
}

// List implements Reader.
func (s *Snapshot) List(_ context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if !s.view.Known(kind) {
		return nil, fmt.Errorf("%w: %s could not be read when the snapshot was taken", ErrUnknown, kind.Kind)
	}
	return list(s.index[kind], namespace), nil
}

// Header is the zero value for a file of plain objects.
func (s *Snapshot) Header() Header { return s.header }

// Now is when the snapshot was taken, or the present for one that does not say.
func (s *Snapshot) Now() time.Time {
	if s.header.Taken.IsZero() {
		return time.Now()
	}
	return s.header.Taken.Time
}

// Kinds lists the kinds that the snapshot has objects of.
func (s *Snapshot) Kinds() []schema.GroupKind { return sortedKinds(s.index) }

// View implements Source.
func (s *Snapshot) View() *View { return s.view }

// APIs implements Source.
func (s *Snapshot) APIs() *APIs { return s.apis }

// Confirmed implements Source.
func (s *Snapshot) Confirmed(context.Context, string) (Source, error) { return s, nil }
