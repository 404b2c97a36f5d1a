package diagnose

import (
	"cmp"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A Diagnosis must fit in one object, however many replicas there are.
const (
	maxChildren  = 40
	maxTreeNodes = 1000
)

type treeWriter struct {
	*explainer
	causes map[*item]string
	// onPath marks the items that have a cause, and those above them.
	onPath map[*item]bool
	left   int
}

func buildTree(x *explainer, status *v1alpha1.DiagnosisStatus, roots []*fault) v1alpha1.TreeNode {
	w := &treeWriter{explainer: x, causes: map[*item]string{}, onPath: map[*item]bool{}, left: maxTreeNodes}
	for _, root := range roots[:min(len(roots), maxCauses)] {
		w.causes[root.at], w.onPath[root.at] = string(root.code.Reason()), true
		for above := range root.at.ancestors() {
			w.onPath[above] = true
		}
	}
	release := w.node(x.root)
	if !ownership.IsApplication(x.root.Object) {
		return release
	}
	top := v1alpha1.TreeNode{Kind: status.Kind, Namespace: status.Namespace, Name: status.Name, State: status.State, Children: []v1alpha1.TreeNode{release}}
	if x.root.placeholder {
		top.Children, top.Cause = release.Children, release.Cause
	}
	return top
}

func (w *treeWriter) node(it *item) v1alpha1.TreeNode {
	w.left--
	node := v1alpha1.TreeNode{Kind: it.Kind, Namespace: it.Meta.Namespace, Name: it.Meta.Name, State: it.state,
		Summary: text.Truncate(text.OneLine(it.summary), 120), Cause: w.causes[it]}
	if it.superseded {
		node.State, node.Summary = "", cmp.Or(node.Summary, "done")+" (superseded)"
	}
	children := slices.DeleteFunc(slices.Clone(it.children), func(child *item) bool {
		return child.superseded && child.kind == replicaSetKind && len(child.children) == 0
	})
	if len(children) > maxChildren {
		slices.SortStableFunc(children, func(a, b *item) int { return compareBool(b.notReady(), a.notReady()) })
	}
	omitted := 0
	for i, child := range children {
		if w.onPath[child] || i < maxChildren && w.left > 0 {
			node.Children = append(node.Children, w.node(child))
		} else {
			omitted++
		}
	}
	if omitted > 0 {
		node.Summary = join(node.Summary, text.Count(omitted, "more object")+" not shown")
	}
	if it.kind == cluster.PodKind && !w.forTenant {
		if host := w.nodes[it.pod().Spec.NodeName]; host != nil && notReadyCondition(host) != nil {
			node.Children = append(node.Children, v1alpha1.TreeNode{Kind: "Node", Name: host.Name, State: unavailable, Summary: notReadyCondition(host).Reason})
		}
	}
	return node
}

func join(a, b string) string {
	if a == "" {
		return b
	}
	return a + "; " + b
}
