package diagnose

import (
	"regexp"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

var hostLike = regexp.MustCompile(`[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?`)

// hideNodes takes node names out of the text that a diagnosis quotes from others.
func hideNodes(x *explainer, status *v1alpha1.DiagnosisStatus) {
	// A node may share its name with one of the application's objects, which must stay readable.
	own := map[string]bool{status.Name: true, status.Namespace: true}
	for at := range x.items {
		own[at.Name] = true
	}
	hide := func(s *string) {
		*s = hostLike.ReplaceAllStringFunc(*s, func(word string) string {
			if _, known := x.nodes[word]; !own[word] && (known || x.view != nil && x.view.Node(word) != nil) {
				return "(hidden)"
			}
			return word
		})
	}
	for i := range status.Causes {
		cause := &status.Causes[i]
		hide(&cause.Message)
		for _, lines := range [][]string{cause.Evidence, cause.Effects} {
			for j := range lines {
				hide(&lines[j])
			}
		}
	}
	var hideIn func(*v1alpha1.TreeNode)
	hideIn = func(node *v1alpha1.TreeNode) {
		hide(&node.Summary)
		for i := range node.Children {
			hideIn(&node.Children[i])
		}
	}
	hideIn(&status.Tree)
	for i := range status.Timeline {
		hide(&status.Timeline[i].Message)
	}
	for i := range status.Events {
		hide(&status.Events[i].Message)
	}
}

// nodeTitle names a node, unless the reader is a tenant.
func (x *explainer) nodeTitle(name string) string {
	if x.forTenant || name == "" {
		return "its node"
	}
	return "node " + name
}
