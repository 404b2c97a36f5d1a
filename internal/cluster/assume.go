package cluster

import (
	"iter"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Assuming returns the view with further pods on their nodes, for pods that are about to be made.
func (v *View) Assuming(pods []*Pod) *View {
	if len(pods) == 0 {
		return v
	}
	b := newBuilder(v)
	for _, pod := range pods {
		b.setPod(pod.Namespace, pod.Name, pod)
	}
	return b.publish()
}

// Without returns the view as it would be once objects of a kind are deleted. A node's pods stay.
func (v *View) Without(kind schema.GroupKind, keys ...Key) *View {
	handler, held := viewKinds[kind]
	if !held || len(keys) == 0 {
		return v
	}
	b := newBuilder(v)
	b.nodesRemoved = v.nodesRemoved || (kind == NodeKind && v.SeesNodes())
	for _, key := range keys {
		handler.remove(b, Key{scope(kind, key.Namespace), key.Name})
	}
	return b.publish()
}

// AllPods yields the pods of every namespace.
func (v *View) AllPods() iter.Seq[*Pod] { return v.pods.all() }
