// Package engine runs a chart's templates as Helm does, but parses them only once. It is not safe for
// concurrent use, and relies on its caller to end a rendering that takes too long.
package engine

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

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/cache"
	"github.com/headroom-k8s/headroom/internal/values"
)

// parsedWeight is about how many bytes of memory a byte of template, values or schema takes once parsed.
const parsedWeight = 8

// Job is the input of one rendering. Its fields are those of render.Request.
type Job struct {
	Release, Namespace         string
	Values                     []byte
	Upgrade, SkipSchema, Notes bool
	Flux                       *render.Flux
	Helm                       render.HelmVersion
	EveryAPI                   bool
}

// Result is the output of one rendering. Its fields are those of render.Output.
type Result struct {
	Objects       []Object
	Omitted       []render.Omitted
	RecordSize    int
	Notes         string
	SchemaSkipped bool
	CRDs          [][]byte
	ReadsAPIs     bool
}

// Object is a rendered object, and the template that made it.
type Object struct {
	Template string
	JSON     []byte
}

// Program is a chart that is parsed once for many renderings, none of which changes it.
type Program struct {
	chart    *helmchart.Chart
	executor *Executor
	weight   int
	// packedSize is the chart's part of a release record, once it is known.
	packedSize int
	// files and schemas are keyed by a pointer to the first file or byte, which a chart's copies and aliases share.
	files       map[*common.File]any
	schemas     map[*byte]*valuesSchema
	definitions map[*common.File][]definition
	readsAPIs   bool
	// sets has the parsed templates for each choice of subcharts.
	sets *cache.Sized[*templateSet]
}

// Load opens a chart archive, to be rendered by an executor.
func Load(archive []byte, e *Executor) (*Program, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	p := &Program{chart: loaded, executor: e, files: map[*common.File]any{}, schemas: map[*byte]*valuesSchema{}}
	p.definitions, p.readsAPIs = map[*common.File][]definition{}, readsAPIVersions(loaded)
	if err := p.index(loaded); err != nil {
		return nil, err
	}
	p.sets = cache.New[*templateSet](2 * int64(p.weight))
	return p, nil
}

// Size estimates the bytes of memory that the program holds.
func (p *Program) Size() int { return p.weight }

// index records the size and the files of a chart and its subcharts.
func (p *Program) index(c *helmchart.Chart) (err error) {
	c.Raw = nil
	// The loader lists subcharts in random map order, so sort them to make renderings repeatable.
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
		err = cmp.Or(err, p.index(subchart))
	}
	return err
}

func first(files []*common.File) *common.File {
	if len(files) == 0 {
		return nil
	}
	return files[0]
}

// Prepare parses the schemas and templates that a rendering with default values needs.
func (p *Program) Prepare() error {
	selected, values, err := p.resolve(&Job{})
	if err != nil {
		return err
	}
	_, _ = p.validate(selected, values)
	_, err = p.templates(selected)
	return err
}

// Render runs the templates. A nil lookup answers every call with nothing.
func (p *Program) Render(j *Job, capabilities render.Capabilities, lookup func(render.Query) []byte) (result Result, err error) {
	selected, values, err := p.resolve(j)
	if err != nil {
		return result, err
	}
	if !j.SkipSchema {
		if result.SchemaSkipped, err = p.validate(selected, values); err != nil {
			return result, err
		}
	}
	var definitions []definition
	if j.Flux != nil && !j.Flux.SkipCRDs {
		definitions = p.definitionsOf(selected)
	}
	forHelm, err := capabilitiesFor(capabilities, j, definitions)
	if err != nil {
		return result, err
	}
	// Skip the check if the cluster's version is unknown, since Helm's default version says nothing about it.
	if wanted := selected.Metadata.KubeVersion; wanted != "" && capabilities.KubeVersion != "" && !chartutil.IsCompatibleRange(wanted, forHelm.KubeVersion.String()) {
		return result, &render.TemplateError{Template: "Chart.yaml", Message: fmt.Sprintf("the chart needs Kubernetes %s, and this is %s", wanted, forHelm.KubeVersion.Version)}
	}
	set, err := p.templates(selected)
	if err != nil {
		return result, err
	}
	selected.Metadata.Version = j.Flux.ChartVersion(selected.Metadata.Version)
	scopes, in := map[string]common.Values{}, surroundings{seed: j.Namespace + "/" + j.Release, lookup: lookup}
	var dot any = forHelm
	if j.EveryAPI {
		dot = withEveryAPI{forHelm, everyAPI(forHelm.APIVersions)}
	} else if j.Flux != nil && len(capabilities.APIVersions) > 0 {
		in.served = forHelm.APIVersions
	}
	p.scope(selected, values, j.release(), dot, scopes)
	files, err := p.executor.run(set, scopes, in)
	if err != nil {
		return result, err
	}
	if err = result.collect(files, j, definitions); err != nil {
		return result, set.blame(selected, err)
	}
	result.RecordSize, result.ReadsAPIs = p.recordSize(files, j), p.readsAPIs
	return result, nil
}

// resolve chooses the subcharts that the values enable, and lays the values over the defaults.
func (p *Program) resolve(j *Job) (*helmchart.Chart, common.Values, error) {
	var given map[string]any
	if len(j.Values) > 0 {
		if err := json.Unmarshal(j.Values, &given); err != nil {
			return nil, nil, fmt.Errorf("the values are not a JSON object: %w", err)
		}
	}
	if j.Flux != nil {
		for _, path := range j.Flux.Integers {
			makeInteger(given, path)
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
	treatNulls(j.Helm, selected, values)
	return selected, values, nil
}

// coalesceError rewords Helm's type mismatch error for a subchart's values, because the original quotes the values.
func coalesceError(err error) error {
	if rest, ok := strings.CutPrefix(err.Error(), "type mismatch on "); ok {
		name, _, _ := strings.Cut(rest, ":")
		return &render.SchemaError{Violations: []render.Violation{{Path: values.Keys(name), Keyword: "type", Message: "must be an object"}}}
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

func (j *Job) release() map[string]any {
	revision := 1
	if j.Upgrade {
		revision = 2
	}
	if j.Flux != nil && j.Flux.Revision > 0 {
		revision = j.Flux.Revision
	}
	return map[string]any{
		"Name": j.Release, "Namespace": j.Namespace, "IsUpgrade": j.Upgrade, "IsInstall": !j.Upgrade,
		"Revision": revision, "Service": "Helm",
	}
}

// scope builds the dot of a chart's templates, and of its subcharts', by the chart's full path.
func (p *Program) scope(c *helmchart.Chart, values common.Values, release map[string]any, capabilities any, scopes map[string]common.Values) map[string]any {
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

func (p *Program) templates(selected *helmchart.Chart) (*templateSet, error) {
	var key strings.Builder
	eachChart(selected, func(c *helmchart.Chart) { key.WriteString(path.Join(c.ChartFullPath(), c.Metadata.Version) + "\n") })
	if set, ok := p.sets.Get(key.String()); ok {
		return set, nil
	}
	set, err := parseTemplates(selected, p.executor.functions)
	if err == nil {
		p.sets.Add(key.String(), set, p.weight*9/10)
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
