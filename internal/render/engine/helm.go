package engine

import (
	"cmp"
	"context"
	"fmt"
	"text/template"
	_ "unsafe" // for go:linkname

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	helmengine "helm.sh/helm/v4/pkg/engine"

	"github.com/headroom-k8s/headroom/internal/render"
)

// Helm's engine parses every template on every call, which is most of its time. A Program keeps
// the parsed templates instead, and borrows from the engine the two things that it does not
// export, so that there is no copy of them to drift. The EqualsHelm tests check that both render alike.

//go:linkname helmFunctions helm.sh/helm/v4/pkg/engine.funcMap
func helmFunctions() template.FuncMap

// helmFiles returns the engine's own .Files object for these files.
func helmFiles(files []*common.File) (object any, err error) {
	probe := &helmchart.Chart{
		Metadata:  &helmchart.Metadata{Name: "probe"},
		Files:     files,
		Templates: []*common.File{{Name: "templates/probe", Data: []byte("{{ keep .Files }}")}},
	}
	keep := func(files any) string { object = files; return "" }
	_, err = helmengine.Engine{CustomTemplateFuncs: template.FuncMap{"keep": keep}}.RenderWithContext(context.Background(), probe, nil)
	return object, err
}

func helmCapabilities(c render.Capabilities) (*common.Capabilities, error) {
	helm := common.DefaultCapabilities.Copy()
	if len(c.APIVersions) > 0 {
		helm.APIVersions = c.APIVersions
	}
	version, err := common.ParseKubeVersion(cmp.Or(c.KubeVersion, helm.KubeVersion.Version))
	if err != nil {
		return nil, fmt.Errorf("the cluster's version cannot be read: %w", err)
	}
	// Keep a vendor's version suffix, as Helm does against a cluster. A chart's kubeVersion constraint
	// then treats it as a prerelease.
	helm.KubeVersion = common.KubeVersion{Version: version.Version, Major: version.Major, Minor: version.Minor}
	return helm, nil
}
