package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// RenderedRelease is what one chart was given and what it made. Values that came from Secrets are hidden.
type RenderedRelease struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Chart is its name and version.
	Chart string `json:"chart"`
	// Values are merged as Flux merges them, without the chart's defaults.
	Values  runtime.RawExtension `json:"values"`
	Objects []RenderedObject     `json:"objects,omitempty"`
}

// RenderedObject is one object of a chart. A Secret or a ConfigMap is without its content.
type RenderedObject struct {
	// Template is the file that made it.
	Template string               `json:"template"`
	Object   runtime.RawExtension `json:"object"`
}
