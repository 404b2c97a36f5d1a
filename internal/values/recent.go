package values

import lru "github.com/hashicorp/golang-lru/v2"

const (
	recentTrees        = 256
	largestRecentBytes = 2 << 10
)

// New fails only on a size below 1.
var recent, _ = lru.New[string, *Tree](recentTrees)

// ParseRecent is Parse for specs, which come again and again. Equal text gives the same Tree, and
// with it the encoding and the defaults that were worked out before.
func ParseRecent(data []byte) (*Tree, error) {
	if len(data) > largestRecentBytes {
		return Parse(data)
	}
	text := string(data)
	if tree, ok := recent.Get(text); ok {
		return tree, nil
	}
	tree, err := Parse(data)
	if err == nil {
		recent.Add(text, tree)
	}
	return tree, err
}
