package live

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

func TestChangesDuringANamespacesFirstListAreKept(t *testing.T) {
	pod := func(name, version string) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name, ResourceVersion: version}}
	}
	store := newPackedStore(nil)
	store.SetKnown(true)
	if changed, _ := store.Put(pod("ignored", "1")); changed || len(store.Keys("")) > 0 {
		t.Fatal("a namespace that nobody reads was kept")
	}
	packed, err := store.read("a", "", func() (map[string][]byte, error) {
		listed := map[string][]byte{}
		for _, name := range []string{"deleted", "edited", "unchanged"} {
			listed[name], _ = pack(pod(name, "1"))
		}
		store.Remove(cluster.Key{Namespace: "a", Name: "deleted"})
		_, _ = store.Put(pod("edited", "2"))
		_, _ = store.Put(pod("added", "3"))
		return listed, nil
	})
	var got []string
	for _, data := range packed {
		object, err := unpack(corev1.SchemeGroupVersion.WithKind("Pod"), data)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, object.String()+"@"+object.Meta.ResourceVersion)
	}
	if fmt.Sprint(got) != "[Pod/added@3 Pod/edited@2 Pod/unchanged@1]" || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if again, _ := store.read("a", "edited", nil); len(again) != 1 {
		t.Errorf("a second read gave %d objects", len(again))
	}
}
