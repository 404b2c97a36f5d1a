package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/headroom-k8s/headroom/internal/values"
)

// parsedWeight is about how many bytes of memory a byte of template, values or schema takes once parsed.
const parsedWeight = 8

// program is a chart made ready for many renderings, none of which changes it.
type program struct {
	chart   *helmchart.Chart
	machine *machine
	weight  int
	// files and schemas are keyed by their first element, which a chart's copies and aliases share.
	files   map[*common.File]any
	schemas map[*byte]*valuesSchema
	// sets has the parsed templates for each choice of subcharts.
	sets *sizedCache[*templateSet]
}

func loadProgram(archive []byte, m *machine) (*program, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	p := &program{chart: loaded, machine: m, files: map[*common.File]any{}, schemas: map[*byte]*valuesSchema{}}
	if err := p.adopt(loaded); err != nil {
		return nil, err
	}
	p.sets = newSizedCache[*templateSet](2 * int64(p.weight))
	return p, nil
}

func (p *program) adopt(c *helmchart.Chart) (err error) {
	c.Raw = nil
	// The loader lists subcharts in map order.
	slices.SortStableFunc(c.Dependencies(), func(a, b *helmchart.Chart) int {
		return cmp.Or(strings.Compare(a.Name(), b.Name()), strings.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	p.weight += parsedWeight * len(c.Schema)
	for _, file := range c.Templates {
		p.weight += parsedWeight * len(file.Data)
	}
	for _, file := range c.Files {
		p.weight += len(file.Data)
	}
	if _, ok := p.files[first(c.Files)]; !ok {
		p.files[first(c.Files)], err = helmFiles(c.Files)
	}
	for _, subchart := range c.Dependencies() {
		err = cmp.Or(err, p.adopt(subchart))
	}
	return err
}

func first(files []*common.File) *common.File {
	if len(files) == 0 {
		return nil
	}
	return files[0]
}

// prepare does ahead of time what a first rendering with default values would have to.
func (p *program) prepare() error {
	selected, values, err := p.resolve(nil)
	if err != nil {
		return err
	}
	_, _ = p.validate(selected, values)
	_, err = p.templates(selected)
	return err
}

func (p *program) render(j *job, capabilities Capabilities, lookup func(Query) []byte) (*reply, error) {
	selected, values, err := p.resolve(j.Values)
	if err != nil {
		return nil, err
	}
	result := &reply{}
	if !j.SkipSchema {
		if result.SchemaSkipped, err = p.validate(selected, values); err != nil {
			return nil, err
		}
	}
	forHelm, err := capabilities.forHelm()
	if err != nil {
		return nil, err
	}
	// Helm's default version is no evidence about the cluster.
	if wanted := selected.Metadata.KubeVersion; wanted != "" && capabilities.KubeVersion != "" && !chartutil.IsCompatibleRange(wanted, forHelm.KubeVersion.String()) {
		return nil, &TemplateError{Template: "Chart.yaml", Message: fmt.Sprintf("the chart needs Kubernetes %s, and this is %s", wanted, forHelm.KubeVersion.Version)}
	}
	set, err := p.templates(selected)
	if err != nil {
		return nil, err
	}
	scopes := map[string]common.Values{}
	p.scope(selected, values, j.release(), forHelm, scopes)
	files, err := p.machine.run(set, scopes, j.Namespace+"/"+j.Release, lookup)
	if err != nil {
		return nil, err
	}
	return result, result.collect(files, j)
}

// resolve chooses the subcharts that the values enable, and lays the values over the defaults.
func (p *program) resolve(valuesJSON []byte) (*helmchart.Chart, common.Values, error) {
	var given map[string]any
	if len(valuesJSON) > 0 {
		if err := json.Unmarshal(valuesJSON, &given); err != nil {
			return nil, nil, fmt.Errorf("the values are not a JSON object: %w", err)
		}
	}
	selected := copyChart(p.chart)
	err := chartutil.ProcessDependencies(selected, given)
	var values common.Values
	if err == nil {
		values, err = commonutil.CoalesceValues(selected, given)
	}
	if err != nil {
		return nil, nil, coalesceError(err)
	}
	return selected, values, nil
}

// coalesceError rewords Helm's complaint about a subchart's values, which quotes them.
func coalesceError(err error) error {
	if rest, ok := strings.CutPrefix(err.Error(), "type mismatch on "); ok {
		name, _, _ := strings.Cut(rest, ":")
		return &SchemaError{Violations: []Violation{{Path: values.Keys(name), Keyword: "type", Message: "must be an object"}}}
	}
	return err
}

// copyChart copies what ProcessDependencies changes.
func copyChart(c *helmchart.Chart) *helmchart.Chart {
	copied, metadata := *c, *c.Metadata
	copied.Metadata, metadata.Dependencies = &metadata, slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dependency)
	}
	copied.SetDependencies()
	for _, subchart := range c.Dependencies() {
		copied.AddDependency(copyChart(subchart))
	}
	return &copied
}

func (j *job) release() map[string]any {
	revision := 1
	if j.Upgrade {
		revision = 2
	}
	return map[string]any{
		"Name": j.Release, "Namespace": j.Namespace, "IsUpgrade": j.Upgrade, "IsInstall": !j.Upgrade,
		"Revision": revision, "Service": "Helm",
	}
}

// scope builds the dot of a chart's templates, and of its subcharts', by the chart's full path.
func (p *program) scope(c *helmchart.Chart, values common.Values, release map[string]any, capabilities *common.Capabilities, scopes map[string]common.Values) map[string]any {
	// The only error is for a type that is not a chart.
	accessor, _ := chart.NewAccessor(c)
	metadata, subcharts := accessor.MetadataAsMap(), map[string]any{}
	metadata["IsRoot"] = c.IsRoot()
	for _, subchart := range c.Dependencies() {
		below, err := values.Table(subchart.Name())
		if err != nil {
			below = common.Values{}
		}
		subcharts[subchart.Name()] = p.scope(subchart, below, release, capabilities, scopes)
	}
	dot := map[string]any{
		"Chart": metadata, "Files": p.files[first(c.Files)], "Release": release,
		"Capabilities": capabilities, "Values": values, "Subcharts": subcharts,
	}
	scopes[c.ChartFullPath()] = dot
	return dot
}

func (p *program) templates(selected *helmchart.Chart) (*templateSet, error) {
	var key strings.Builder
	eachChart(selected, func(c *helmchart.Chart) { key.WriteString(path.Join(c.ChartFullPath(), c.Metadata.Version) + "\n") })
	if set, ok := p.sets.get(key.String()); ok {
		return set, nil
	}
	set, err := parseTemplates(selected, p.machine.functions)
	if err == nil {
		p.sets.add(key.String(), set, p.weight*9/10)
	}
	return set, err
}

// eachChart visits subcharts before their parent.
func eachChart(c *helmchart.Chart, visit func(*helmchart.Chart)) {
	for _, subchart := range c.Dependencies() {
		eachChart(subchart, visit)
	}
	visit(c)
}
