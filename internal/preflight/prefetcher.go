package preflight

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/panics"
	"github.com/headroom-k8s/headroom/internal/render"
)

const (
	// Downloads fail for a while after Flux restarts, and no event says when they work again.
	retryDownloadsEvery = 10 * time.Second
	parallelDownloads   = 4
)

// ChartPrefetcher downloads the catalogue's charts, so that the first order does not wait for them.
type ChartPrefetcher struct {
	engine *Engine
	warm   func(context.Context, *render.Chart)
	log    logr.Logger
	wake   chan struct{}
	// outcomes has, by digest, the error of the last download, or "" after a success.
	outcomes sync.Map
}

// NewChartPrefetcher returns a ChartPrefetcher that calls warm with each new chart.
func NewChartPrefetcher(engine *Engine, warm func(context.Context, *render.Chart), log logr.Logger) *ChartPrefetcher {
	return &ChartPrefetcher{engine: engine, warm: warm, log: log, wake: make(chan struct{}, 1)}
}

// Changed starts a round of downloads if a definition or a chart source has changed. It does not block.
func (p *ChartPrefetcher) Changed(change cluster.Change) {
	if change.Kind == cluster.DefinitionKind || slices.Contains(cluster.ChartSourceKinds, change.Kind) {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// Start downloads charts until ctx ends.
func (p *ChartPrefetcher) Start(ctx context.Context) error {
	retry := time.NewTicker(retryDownloadsEvery)
	defer retry.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.wake:
		case <-retry.C:
		}
		var downloads errgroup.Group
		downloads.SetLimit(parallelDownloads)
		for ref, artifact := range p.wanted(ctx) {
			downloads.Go(func() error {
				defer panics.Recover("downloading a chart", nil)
				p.download(ctx, ref, artifact)
				return nil
			})
		}
		_ = downloads.Wait()
	}
}

// wanted returns the chart of every definition and the other artifacts of its package, which are
// the charts of its nested releases.
func (p *ChartPrefetcher) wanted(ctx context.Context) map[application.SourceRef]application.Artifact {
	source := p.engine.config.Source
	definitions, _ := application.Definitions(ctx, source)
	wanted := map[application.SourceRef]application.Artifact{}
	for _, definition := range definitions {
		own := definition.ChartRef("")
		if !slices.Contains(cluster.ChartSourceKinds, own.GroupKind()) {
			continue
		}
		sources, _ := source.List(ctx, own.GroupKind(), own.Namespace)
		for _, object := range sources {
			if artifact, ok := application.ArtifactOf(object); ok && own.SharesPackageWith(object.Meta.Name) {
				wanted[application.SourceRef{Kind: own.Kind, Namespace: object.Meta.Namespace, Name: object.Meta.Name}] = artifact
			}
		}
	}
	return wanted
}

func (p *ChartPrefetcher) download(ctx context.Context, ref application.SourceRef, artifact application.Artifact) {
	last, tried := p.outcomes.Load(artifact.Digest)
	if tried && last == "" {
		return
	}
	chart, err := p.engine.config.Charts.Fetch(ctx, artifact.URL, artifact.Digest)
	if err != nil {
		if p.outcomes.Store(artifact.Digest, err.Error()); last != err.Error() && ctx.Err() == nil {
			p.log.Error(err, "chart not downloaded; retrying", "source", ref.Namespace+"/"+ref.Name, "url", artifact.URL)
		}
		return
	}
	p.outcomes.Store(artifact.Digest, "")
	p.warm(ctx, chart)
	p.log.V(1).Info("chart ready", "source", ref.Namespace+"/"+ref.Name, "digest", artifact.Digest)
}
