package render

import (
	"context"
	"text/template"
	_ "unsafe" // for go:linkname

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// Helm's engine parses every template on every call, which is most of its time. A program keeps
// the parsed templates instead, and borrows from the engine the two things that it does not
// export, so that there is no copy of them to drift. The EqualsHelm tests hold the two together.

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
	_, err = engine.Engine{CustomTemplateFuncs: template.FuncMap{"keep": keep}}.RenderWithContext(context.Background(), probe, nil)
	return object, err
}
