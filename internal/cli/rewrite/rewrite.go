// Package rewrite applies a merge patch to an object in a YAML or JSON file. It changes only the
// characters of the values, so comments, order, quoting and indentation stay as they are.
package rewrite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

const byteOrderMark = "\uFEFF"

// Apply returns the file with a patch applied to its last object that is wanted. It reads the outcome
// back, and fails unless the patch is all that has changed.
func Apply(name string, data []byte, wanted func(*manifest.Object) bool, patch []byte) ([]byte, error) {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("the file is not in UTF-8")
	}
	before, err := manifest.Parse(name, data)
	if err != nil {
		return nil, err
	}
	at := len(before) - 1
	for at >= 0 && !wanted(before[at]) {
		at--
	}
	if at < 0 {
		return nil, errors.New("the file does not hold the object as it was judged")
	}
	text, marked := strings.CutPrefix(string(data), byteOrderMark)
	objects, err := objectNodes(text)
	if err != nil || len(objects) != len(before) {
		return nil, errors.New("the file is not a plain series of YAML documents")
	}
	var changes yaml.Node
	if err := yaml.Unmarshal(patch, &changes); err != nil || len(changes.Content) == 0 {
		return nil, fmt.Errorf("the patch %q is not an object", patch)
	}
	e := newEditor(text)
	e.merge(objects[at], changes.Content[0], false)
	if text = e.result(); marked {
		text = byteOrderMark + text
	}
	if after, err := manifest.Parse(name, []byte(text)); err != nil || !differOnlyBy(before, after, at, patch) {
		return nil, errors.New("the value cannot be changed by itself, as when an anchor shares it")
	}
	return []byte(text), nil
}

// objectNodes lists a file's objects in the order that manifest.Parse does.
func objectNodes(text string) (objects []*yaml.Node, _ error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		objects = appendObjects(objects, &document)
	}
}

func appendObjects(objects []*yaml.Node, node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.MappingNode {
		for _, child := range node.Content {
			objects = appendObjects(objects, child)
		}
		return objects
	}
	kind, items := cmp.Or(valueOf(node, "kind"), &yaml.Node{}), valueOf(node, "items")
	if kind.Value == "List" || (items != nil && strings.HasSuffix(kind.Value, "List")) {
		return appendObjects(objects, cmp.Or(items, &yaml.Node{}))
	}
	return append(objects, node)
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

func differOnlyBy(before, after []*manifest.Object, at int, patch []byte) bool {
	changes, err := values.Parse(patch)
	if err != nil || len(before) != len(after) {
		return false
	}
	for i := range before {
		if i != at && !bytes.Equal(before[i].JSON, after[i].JSON) {
			return false
		}
	}
	was, wasErr := values.Parse(before[at].JSON)
	is, isErr := values.Parse(after[at].JSON)
	return wasErr == nil && isErr == nil && changes.Over(was).Digest() == is.Digest()
}
