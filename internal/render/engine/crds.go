package engine

import (
	"encoding/json"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/engine/blockyaml"
)

// A definition is a CustomResourceDefinition of a crds folder.
type definition struct {
	render.CRD
	whole []byte
}

// definitionsOf reads the crds folders of the selected charts. Like Flux, it ignores other kinds there.
func (p *Program) definitionsOf(selected *helmchart.Chart) (all []definition) {
	for _, crd := range selected.CRDObjects() {
		parsed, ok := p.definitions[crd.File]
		if !ok {
			parsed = parseDefinitions(crd.File)
			p.definitions[crd.File] = parsed
		}
		all = append(all, parsed...)
	}
	return all
}

func parseDefinitions(file *common.File) (parsed []definition) {
	for _, source := range splitDocuments(string(file.Data)) {
		value, _, err := blockyaml.Decode(source)
		if err != nil {
			continue
		}
		var d definition
		if d.whole, err = json.Marshal(value); err == nil && json.Unmarshal(d.whole, &d.CRD) == nil && d.Kind == "CustomResourceDefinition" {
			parsed = append(parsed, d)
		}
	}
	return parsed
}

// encode leaves out the schemas, which are large, unless the chart makes an object of the kind.
func (d definition) encode(documents []document) []byte {
	if slices.ContainsFunc(documents, func(made document) bool {
		return made.text("kind") == d.Spec.Names.Kind && strings.HasPrefix(made.text("apiVersion"), d.Spec.Group+"/")
	}) {
		return d.whole
	}
	// A CRD holds only strings and booleans, so Marshal cannot fail.
	brief, _ := json.Marshal(d.CRD)
	return brief
}
