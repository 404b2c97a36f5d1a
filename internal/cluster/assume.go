package cluster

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
