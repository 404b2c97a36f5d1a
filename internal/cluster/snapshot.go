package cluster

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// seldomSaved are the kinds that people leave out of a snapshot, so that a missing one is no evidence.
var seldomSaved = append([]schema.GroupKind{SecretKind, ConfigMapKind, {Kind: "ServiceAccount"}}, ChartSourceKinds...)

// Snapshot is a Source over fixed objects.
type Snapshot struct {
	index index
	view  *View
	apis  *APIs
}

// NewSnapshot indexes objects. Of two with one name, the later wins.
func NewSnapshot(objects []*manifest.Object) (*Snapshot, error) {
	s := &Snapshot{index: newIndex(objects)}
	b := newBuilder(&View{})
	if err := s.index.addTo(b, func(metav1.Object) {}); err != nil {
		return nil, err
	}
	s.view = b.publish()
	return s, nil
}

// Get implements Reader.
func (s *Snapshot) Get(_ context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	object := lookup(s.index[kind], namespace, name)
	if object == nil && slices.Contains(seldomSaved, kind) {
		return nil, fmt.Errorf("%w: the snapshot has no %s %s", ErrUnknown, kind.Kind, name)
	}
	return object, nil
}

// List implements Reader.
func (s *Snapshot) List(_ context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	return list(s.index[kind], namespace), nil
}

// Kinds lists the kinds that the snapshot has objects of.
func (s *Snapshot) Kinds() []schema.GroupKind { return sortedKinds(s.index) }

// View implements Source.
func (s *Snapshot) View() *View { return s.view }

// APIs implements Source.
func (s *Snapshot) APIs() *APIs { return s.apis }

// Confirmed implements Source.
func (s *Snapshot) Confirmed(context.Context, string) (Source, error) { return s, nil }
