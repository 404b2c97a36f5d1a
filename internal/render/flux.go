package render

import (
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/headroom-k8s/headroom/internal/values"
)

// Flux holds the settings that helm-controller applies around Helm's rendering. It passes every chart's
// output through kustomize, which reads YAML 1.2 and rejects unnamed or duplicate objects.
type Flux struct {
	PostRenderers      []helmv2.PostRenderer
	PostRenderStrategy helmv2.PostRenderStrategy
	CommonMetadata     *helmv2.CommonMetadata
	// VersionMetadata replaces what follows the + of the chart's version, unless it is empty.
	VersionMetadata string
	// Revision is the number of the record that an upgrade makes, or 0 if it is not known.
	Revision int
	// Integers are the values that a targetPath made whole numbers. Every other number is a float.
	Integers []values.Path
	// SkipKustomize is for a chart that Helm installs directly.
	SkipKustomize bool
	// SkipCRDs leaves out the chart's crds folder.
	SkipCRDs bool
	// APIVersions are APIs that the cluster will also serve by the time the chart is rendered.
	APIVersions []string
}

// ChartVersion is the version that helm-controller gives a chart. f may be nil.
func (f *Flux) ChartVersion(written string) string {
	if f == nil || f.VersionMetadata == "" {
		return written
	}
	version, _, _ := strings.Cut(written, "+")
	return version + "+" + f.VersionMetadata
}

// HelmVersion chooses among the behaviours of the Helm versions that helm-controller has shipped with.
type HelmVersion int

// The versions, by what sets them apart.
const (
	// HelmLatest drops the nulls of a chart's defaults, and keeps a given null that has no default.
	HelmLatest HelmVersion = iota
	// Helm3 keeps the nulls of a chart's defaults, and does not post-render hooks.
	Helm3
	// Helm41 drops every null.
	Helm41
)

// AnyObject, as the answer to a lookup, stands for an object that exists and of which nothing else is known.
const AnyObject = "*"

// MadeUp starts every text that Headroom puts in place of one that it does not know.
const MadeUp = "made0up"

// APIVersionsOf lists what CustomResourceDefinitions serve, as Capabilities does.
func APIVersionsOf(crds ...CRD) []string {
	var served []string
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if groupVersion := crd.Spec.Group + "/" + version.Name; version.Served {
				served = append(served, groupVersion, groupVersion+"/"+crd.Spec.Names.Kind)
			}
		}
	}
	return served
}

// CRD is the part of a CustomResourceDefinition that says what it serves.
type CRD struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Group string `json:"group"`
		Scope string `json:"scope"`
		Names struct {
			Kind   string `json:"kind"`
			Plural string `json:"plural"`
		} `json:"names"`
		Versions []struct {
			Name    string `json:"name"`
			Served  bool   `json:"served"`
			Storage bool   `json:"storage"`
		} `json:"versions"`
	} `json:"spec"`
}
