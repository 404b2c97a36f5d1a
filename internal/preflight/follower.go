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
	"github.com/headroom-k8s/headroom/internal/render"
)

const (
	// Downloads fail for a while after Flux restarts, and no event says when they work again.
	retryDownloadsEvery = 10 * time.Second
	parallelDownloads   = 4
)

// Follower keeps an Engine up with a live cluster: it downloads charts ahead of the first order,
// and ends holds as releases are stored.
type Follower struct {
	engine *Engine
	warm   func(context.Context, *render.Chart)
	log    logr.Logger
	wake   chan struct{}
	// outcomes has, by digest, the error of the last download, or "" after a success.
	outcomes sync.Map
}

// NewFollower returns a Follower that calls warm with each new chart.
func NewFollower(engine *Engine, warm func(context.Context, *render.Chart), log logr.Logger) *Follower {
	return &Follower{engine: engine, warm: warm, log: log, wake: make(chan struct{}, 1)}
}

// Changed takes the cluster's changes. It does not block.
func (f *Follower) Changed(change cluster.Change) {
	switch {
	case change.Kind == cluster.HelmReleaseKind:
		f.engine.releaseChanged(change.Namespace, change.Name)
	case change.Kind == cluster.DefinitionKind || slices.Contains(cluster.ChartSourceKinds, change.Kind):
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
}

// Start downloads charts until ctx ends.
func (f *Follower) Start(ctx context.Context) error {
	retry := time.NewTicker(retryDownloadsEvery)
	defer retry.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-f.wake:
		case <-retry.C:
		}
		var downloads errgroup.Group
		downloads.SetLimit(parallelDownloads)
		for ref, artifact := range f.wanted(ctx) {
			downloads.Go(func() error {
				f.download(ctx, ref, artifact)
				return nil
			})
		}
		_ = downloads.Wait()
	}
}

// wanted is the chart of every definition, and the ExternalArtifacts of its package: those are
// the charts of its nested releases.
func (f *Follower) wanted(ctx context.Context) map[application.SourceRef]application.Artifact {
	source := f.engine.config.Source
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

func (f *Follower) download(ctx context.Context, ref application.SourceRef, artifact application.Artifact) {
	last, tried := f.outcomes.Load(artifact.Digest)
	if tried && last == "" {
		return
	}
	chart, err := f.engine.config.Charts.Fetch(ctx, artifact.URL, artifact.Digest)
	if err != nil {
		if f.outcomes.Store(artifact.Digest, err.Error()); last != err.Error() && ctx.Err() == nil {
			f.log.Error(err, "chart not downloaded; retrying", "source", ref.Namespace+"/"+ref.Name, "url", artifact.URL)
		}
		return
	}
	f.outcomes.Store(artifact.Digest, "")
	f.warm(ctx, chart)
	f.log.V(1).Info("chart ready", "source", ref.Namespace+"/"+ref.Name, "digest", artifact.Digest)
}
