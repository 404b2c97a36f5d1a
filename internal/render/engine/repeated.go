package engine

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/headroom-k8s/headroom/internal/values"
)

const maxRepeatedKeys = 8

// repeatedKeys finds the keys that a map of a document gives twice. A merged key may be overridden, so it does not count.
func repeatedKeys(source string) []values.Path {
	var root yaml.Node
	if yaml.Unmarshal([]byte(source), &root) != nil || len(root.Content) == 0 {
		return nil
	}
	return appendRepeated(nil, nil, root.Content[0])
}

func appendRepeated(found []values.Path, path values.Path, node *yaml.Node) []values.Path {
	switch node.Kind {
	case yaml.SequenceNode:
		for i, item := range node.Content {
			found = appendRepeated(found, path.Index(i), item)
		}
	case yaml.MappingNode:
		seen := map[string]int{}
		for pair := range slices.Chunk(node.Content, 2) {
			key := pair[0].Value
			if seen[key]++; seen[key] == 2 && key != "<<" && len(found) < maxRepeatedKeys {
				found = append(found, path.Child(key))
			}
			found = appendRepeated(found, path.Child(key), pair[1])
		}
	}
	return found
}
