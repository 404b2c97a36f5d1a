package engine

import (
	"bytes"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/headroom-k8s/headroom/internal/render"
)

// capabilitiesFor adds to the cluster's APIs those that are served by the time Helm renders.
func capabilitiesFor(cluster render.Capabilities, j *Job, definitions []definition) (*common.Capabilities, error) {
	capabilities, err := helmCapabilities(cluster)
	if err != nil || j.Flux == nil {
		return capabilities, err
	}
	capabilities.APIVersions = append(slices.Clip(capabilities.APIVersions), j.Flux.APIVersions...)
	for _, d := range definitions {
		capabilities.APIVersions = append(capabilities.APIVersions, render.APIVersionsOf(d.CRD)...)
	}
	return capabilities, nil
}

// withEveryAPI is .Capabilities on a cluster that has installed whatever a chart asks about.
type withEveryAPI struct {
	*common.Capabilities
	APIVersions everyAPI
}

type everyAPI []string

// Has reports every API as served, except unserved ones that no release can install: those of Kubernetes'
// built-in groups and of OpenShift.
func (served everyAPI) Has(api string) bool {
	if i := strings.LastIndex(api, "/"); slices.Contains(served, api) || (i > 0 && slices.Contains(served, api[:i])) {
		return true
	}
	return !hasGroupOf(common.DefaultVersionSet, api) && !strings.Contains(api, ".openshift.io")
}

func hasGroupOf(served []string, api string) bool {
	group, _, _ := strings.Cut(api, "/")
	return slices.ContainsFunc(served, func(other string) bool { return strings.HasPrefix(other, group+"/") })
}

// isUnserved reports whether Helm's lookup would fail on an API version. If served lacks a whole built-in
// group, the list is incomplete and proves nothing about that group.
func isUnserved(served []string, apiVersion string) bool {
	return len(served) > 0 && strings.Contains(apiVersion, "/") && !slices.Contains(served, apiVersion) &&
		(hasGroupOf(served, apiVersion) || !hasGroupOf(common.DefaultVersionSet, apiVersion))
}

func readsAPIVersions(c *helmchart.Chart) bool {
	return slices.ContainsFunc(c.Dependencies(), readsAPIVersions) ||
		slices.ContainsFunc(c.Templates, func(file *common.File) bool { return bytes.Contains(file.Data, []byte(".APIVersions")) })
}
