package web

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/values"
)

// parseSpec reads the editor's text as kubectl would. Its errors give the editor's line numbers.
func parseSpec(text string) (*values.Tree, error) {
	data, err := kyaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return nil, badInput("the spec is not YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	tree, err := values.Parse(data)
	if err != nil {
		return nil, badInput("the spec %w", err)
	}
	if hasSecondDocument(text) {
		return nil, badInput("the spec has a second document: remove the line with ---")
	}
	if tree.Get(values.Keys("apiVersion")).Text != "" && tree.Get(values.Keys("kind")).Text != "" {
		return nil, badInput("this is a whole manifest: keep only what is under its spec")
	}
	return tree, nil
}

func hasSecondDocument(text string) bool {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for first := true; ; first = false {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return !first && !errors.Is(err, io.EOF)
		}
		if !first && document.Content[0].Tag != "!!null" {
			return true
		}
	}
}

// nodeOf returns values as a YAML mapping in block style.
func nodeOf(tree *values.Tree) *yaml.Node {
	// kubectl's library decides what to quote, so that kubectl reads it back the same.
	text, _ := kyaml.JSONToYAML(tree.JSON())
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}
	}
	return document.Content[0]
}

func specText(node *yaml.Node) string {
	if len(node.Content) == 0 {
		return ""
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	// The node was decoded from YAML, so encoding it cannot fail.
	_ = encoder.Encode(node)
	return text.String()
}

// rewriteSpec updates the editor's text to the values in tree, and keeps its comments and the order of its keys.
func rewriteSpec(text string, tree *values.Tree) string {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return strings.TrimLeft(strings.TrimSpace(text)+"\n", "\n") + specText(nodeOf(tree))
	}
	graft(document.Content[0], nodeOf(tree))
	return specText(&document)
}

func graft(typed, wanted *yaml.Node) {
	switch {
	case typed.Kind == yaml.MappingNode && wanted.Kind == yaml.MappingNode && len(typed.Content) > 0:
		present := map[string]*yaml.Node{}
		for pair := range slices.Chunk(typed.Content, 2) {
			present[pair[0].Value] = pair[1]
		}
		for pair := range slices.Chunk(wanted.Content, 2) {
			if value := present[pair[0].Value]; value != nil {
				graft(value, pair[1])
			} else {
				typed.Content = append(typed.Content, pair...)
			}
		}
	case typed.Kind == yaml.SequenceNode && wanted.Kind == yaml.SequenceNode && len(typed.Content) == len(wanted.Content):
		for i, item := range typed.Content {
			graft(item, wanted.Content[i])
		}
	case typed.Kind != wanted.Kind || typed.Value != wanted.Value || len(wanted.Content) > 0:
		typed.Kind, typed.Tag, typed.Style, typed.Value, typed.Content = wanted.Kind, wanted.Tag, wanted.Style, wanted.Value, wanted.Content
	}
}
