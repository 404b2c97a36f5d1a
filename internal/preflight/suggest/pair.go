package suggest

import (
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/values"
)

var (
	toRequest = strings.NewReplacer("limit", "request", "Limit", "Request")
	toLimit   = strings.NewReplacer("request", "limit", "Request", "Limit")
)

// renamed finds the field whose path differs in one of its last two keys, as requests.memory does
// from limits.memory, and memoryRequest from memoryLimit.
func (s *Search) renamed(path values.Path, rename *strings.Replacer) (values.Leaf, bool) {
	other := slices.Clone(path)
	for i := max(len(other)-2, 0); i < len(other); i++ {
		other[i].Key = rename.Replace(other[i].Key)
	}
	leaf, found := s.Defaulted.Find(other)
	return leaf, found && !other.Equal(path)
}

// followsLimit says whether a field is a request that equals its limit, and so has no value of its own.
func (s *Search) followsLimit(leaf values.Leaf) bool {
	limit, found := s.renamed(leaf.Path, toLimit)
	return found && sameValue(limit.Text, leaf.Text)
}

// withPartners adds the changes that keep each request at or below its limit, and equal to it if it was.
func (s *Search) withPartners(changes []values.Leaf) []values.Leaf {
	all := slices.Clone(changes)
	after := func(leaf values.Leaf) string {
		for _, change := range slices.Backward(all) {
			if change.Path.Equal(leaf.Path) {
				return change.Text
			}
		}
		return leaf.Text
	}
	for _, change := range changes {
		if request, found := s.renamed(change.Path, toRequest); found && (s.followsLimit(request) || isAbove(after(request), change.Text)) {
			all = append(all, values.Leaf{Path: request.Path, Scalar: request.Like(change.Text)})
		}
	}
	for _, change := range changes {
		if limit, found := s.renamed(change.Path, toLimit); found && isAbove(after(change), after(limit)) {
			all = append(all, values.Leaf{Path: limit.Path, Scalar: limit.Like(change.Text)})
		}
	}
	return all
}

func isAbove(a, b string) bool {
	left, leftOK := quantity.Parse(a)
	right, rightOK := quantity.Parse(b)
	return leftOK && rightOK && left.Cmp(right) > 0
}
