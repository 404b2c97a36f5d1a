package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helmengine "helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/rendertest"
)

// RenderWithHelm renders with Helm's own engine, splitter and YAML library. Only the deterministic functions are shared.
func RenderWithHelm(request render.Request) (objects []string, notes string, err error) {
	chart, err := loader.LoadArchive(bytes.NewReader(request.Chart.Archive))
	if err != nil {
		return nil, "", err
	}
	given, err := common.ReadValues(request.Values)
	if err == nil {
		err = chartutil.ProcessDependencies(chart, given)
	}
	if err != nil {
		return nil, "", err
	}
	capabilities, _ := helmCapabilities(*request.Capabilities)
	release := common.ReleaseOptions{Name: request.Release, Namespace: request.Namespace, Revision: 1, IsInstall: true}
	top, err := commonutil.ToRenderValuesWithSchemaValidation(chart, given, release, capabilities, request.SkipSchema)
	if err != nil {
		return nil, "", err
	}
	e := NewExecutor(256 * render.Mebibyte)
	e.random.reset(request.Namespace + "/" + request.Release)
	functions := e.deterministicFuncs()
	e.lookup, functions["lookup"] = InstanceTypes, e.lookUp
	rendered, err := helmengine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(context.Background(), chart, top)
	if err != nil {
		return nil, "", err
	}
	var documents []document
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		parts := releaseutil.SplitManifests(rendered[name])
		for i := range len(parts) {
			var value any
			if err := yaml.Unmarshal([]byte(parts[fmt.Sprint("manifest-", i)]), &value, func(d *json.Decoder) *json.Decoder { d.UseNumber(); return d }); err != nil {
				return nil, "", err
			}
			if documents, err = appendObjects(documents, name, value); err != nil {
				return nil, "", err
			}
		}
	}
	dropContents(documents, request.Namespace)
	for _, d := range documents {
		data, _ := json.Marshal(d.fields)
		objects = append(objects, string(data))
	}
	return objects, rendered[chart.Name()+"/templates/NOTES.txt"], nil
}

// RefersOutside says whether a schema of the chart refers to another file or host.
func RefersOutside(t *testing.T, chart *render.Chart) (external bool) {
	p, err := Load(chart.Archive, NewExecutor(256*render.Mebibyte))
	rendertest.Must(t, err)
	eachChart(p.chart, func(c *helmchart.Chart) { external = external || compileSchema(c.Schema).external })
	return external
}

// InstanceTypes answers the one lookup without which Cozystack's largest charts fail.
func InstanceTypes(query render.Query) []byte {
	if query.Kind != "VirtualMachineClusterInstancetype" {
		return nil
	}
	return []byte(`{"spec": {"cpu": {"guest": 1}, "memory": {"guest": "4Gi"}}}`)
}
