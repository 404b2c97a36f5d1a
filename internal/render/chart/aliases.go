package chart

import (
	"bytes"
	"errors"
	"io"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/headroom-k8s/headroom/internal/render"
)

// checkAliases rejects YAML whose aliases expand past the size limit. The decoder's own guard counts
// nodes and not bytes, so it would allow many copies of a long string.
func checkAliases(data []byte) error {
	if bytes.IndexByte(data, '&') < 0 || bytes.IndexByte(data, '*') < 0 {
		return nil
	}
	decoder := yamlv3.NewDecoder(bytes.NewReader(data))
	sizes, total := map[*yamlv3.Node]int{}, 0
	for {
		var document yamlv3.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if total += expandedSize(&document, sizes); total > render.MaxValuesBytes {
			return errors.New("its aliases expand to more than " + render.FormatLimit(render.MaxValuesBytes))
		}
	}
}

// expandedSize returns a node's size with aliases expanded, capped just above the limit. A recursive
// anchor counts as over the limit.
func expandedSize(node *yamlv3.Node, anchors map[*yamlv3.Node]int) int {
	const tooLarge = render.MaxValuesBytes + 1
	if node.Alias != nil {
		if known, ok := anchors[node.Alias]; ok {
			return known
		}
		return tooLarge
	}
	total := len(node.Value) + 1
	for _, child := range node.Content {
		total = min(total+expandedSize(child, anchors), tooLarge)
	}
	if node.Anchor != "" {
		anchors[node] = total
	}
	return total
}
