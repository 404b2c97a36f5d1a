package application

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/values"
)

// Shorter values are usually flags or ratios, and hiding them would garble ordinary words and numbers.
const shortestHidden = 4

// Redact hides, in a chart's own text, every value that came from a Secret or a ConfigMap.
func (in *Inputs) Redact(message string) string { return hiding(in.allLayers()).Replace(message) }

// SecretsOf returns a replacer that hides only the values that came from Secrets.
func SecretsOf(inputs []*Inputs) *strings.Replacer {
	var layers []layer
	for _, in := range inputs {
		layers = append(layers, in.allLayers()...)
	}
	return hiding(slices.DeleteFunc(layers, func(l layer) bool { return l.ref.Kind != "Secret" }))
}

func hiding(layers []layer) *strings.Replacer {
	var hidden []string
	for _, layer := range layers {
		if layer.unread {
			continue
		}
		hidden = append(hidden, layer.text)
		for _, leaf := range layer.tree.Leaves() {
			if leaf.Type != values.Boolean && leaf.Text != "true" && leaf.Text != "false" {
				hidden = append(hidden, leaf.Text)
				hidden = append(hidden, strings.Split(leaf.Text, "\n")...)
			}
		}
	}
	for i := range hidden {
		hidden[i] = strings.TrimSpace(hidden[i])
	}
	// Longer values go first, so that a value that contains another is hidden in full.
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range hidden {
		if len(value) >= shortestHidden {
			pairs = append(pairs, value, "[hidden]", base64.StdEncoding.EncodeToString([]byte(value)), "[hidden]")
		}
	}
	return strings.NewReplacer(pairs...)
}
