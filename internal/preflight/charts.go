package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/render"
	chartfiles "github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/values"
)

const cachedCharts = 256

// LocalChart is one --chart flag. Key is an application kind, its plural, or the name of a source or
// a release. A chart without a key is matched by its own name; if it is the only one given, it is also
// used for any submitted application or HelmRelease that has no other.
type LocalChart struct {
	Key   string
	Chart *render.Chart
}

func (c LocalChart) matches(release *application.Release) bool {
	source, _ := release.ChartRef()
	names := []string{release.Kind, source.Name}
	if template := release.Stored.Spec.Chart; template != nil {
		names = append(names, template.Spec.Chart)
	}
	if !release.IsApplication() {
		names = append(names, release.Name)
	}
	key := c.Key
	if key == "" {
		// The chart of VMDisk is vm-disk.
		key = c.Chart.Name
		if source.Holds(key) || strings.EqualFold(strings.ReplaceAll(key, "-", ""), release.Kind) {
			return true
		}
	}
	return (release.Definition != nil && release.Definition.Answers(key)) ||
		slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
}

// chartOf finds a release's chart, with its artifact unless it is a local one. Its error is worded for the release's author.
func (env *environment) chartOf(ctx context.Context, release *application.Release, reader cluster.Reader, submitted bool) (*render.Chart, application.Artifact, error) {
	for _, local := range env.config.LocalCharts {
		if local.matches(release) {
			return local.Chart, application.Artifact{}, nil
		}
	}
	if submitted && env.soleChart != nil {
		return env.soleChart, application.Artifact{}, nil
	}
	supplied := env.supplied[release.Stored]
	if supplied.Chart != nil {
		return supplied.Chart, application.Artifact{}, nil
	}
	artifact, err := release.Artifact(ctx, reader)
	if supplied.Err != nil && (err != nil || env.changesSourceOf(ctx, release)) {
		err = supplied.Err
	}
	if err != nil && submitted && supplied.Err == nil && env.placeholders().StandIns {
		err = fmt.Errorf("%w; give its chart with --chart", err)
	}
	if err != nil {
		return nil, artifact, err
	}
	if env.config.Charts == nil {
		return nil, artifact, errors.New("its chart was not given")
	}
	chart, err := env.config.Charts.Fetch(ctx, artifact.URL, artifact.Digest)
	if err != nil {
		return nil, artifact, fmt.Errorf("its chart could not be had: %w", err)
	}
	return chart, artifact, nil
}

// soleChartFor returns the one chart given without a key, unless its name already ties it to one
// of the releases, or they are of several kinds.
func (env *environment) soleChartFor(releases []*application.Release) *render.Chart {
	locals := env.config.LocalCharts
	if len(locals) != 1 || locals[0].Key != "" || slices.ContainsFunc(releases, func(release *application.Release) bool {
		return locals[0].matches(release) || release.Kind != releases[0].Kind
	}) {
		return nil
	}
	return locals[0].Chart
}

// chartFacts is what suggestions and requirements need of a chart.
type chartFacts struct {
	defaults *values.Tree
	schema   *values.Schema
	// allDefaults adds the subcharts' defaults, which are read only when a search needs them.
	allDefaults func() *values.Tree
}

func (e *Engine) factsOf(chart *render.Chart) *chartFacts {
	facts, ok := e.charts.Get(chart.Digest)
	if !ok {
		facts = &chartFacts{schema: values.ParseSchema(chart.Schema)}
		facts.defaults, _ = values.Parse(chart.Defaults)
		facts.allDefaults = sync.OnceValue(func() *values.Tree { return chartfiles.AllDefaults(chart) })
		e.charts.Add(chart.Digest, facts)
	}
	return facts
}
