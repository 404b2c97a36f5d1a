package controller

import (
	"context"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/panics"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// noReason labels an application without a cause.
const noReason = "None"

// foreseeable are the reasons that admission covers.
var foreseeable = []reason.Reason{
	reason.SchedulingFailed, reason.StorageNotAvailable, reason.QuotaExceeded, reason.LimitRangeViolated,
	reason.RequirementsNotMet, reason.ValidationFailed, reason.ChartRenderFailed,
}

var (
	states = []v1alpha1.State{v1alpha1.StateReady, v1alpha1.StateDegraded, v1alpha1.StateUnavailable, v1alpha1.StateMissing}

	applicationsMetric = prometheus.NewDesc("headroom_applications",
		"Applications by state and by the reason of their best cause. Only the leader reports it.", []string{"state", "reason"}, nil)
	stuckMetric = prometheus.NewDesc("headroom_applications_stuck",
		"Applications that have not worked for longer than --stuck-after. Only the leader reports it.", []string{"reason"}, nil)
)

// summary is what the metrics keep of a Diagnosis.
type summary struct {
	state  v1alpha1.State
	reason string
	stuck  bool
}

// tally counts stored Diagnoses. Every replica keeps one, as each counts the misses among the
// orders that it admitted itself.
type tally struct {
	reader  cluster.Reader
	leading func() bool
	removed func(namespace string)
	queue   workqueue.TypedInterface[client.ObjectKey]
	missed  *prometheus.CounterVec

	mu        sync.Mutex
	summaries map[client.ObjectKey]summary
	// awaited has the generation of each release that was admitted cleanly and has not worked yet.
	awaited map[client.ObjectKey]int64
}

func newTally(reader cluster.Reader, leading func() bool, removed func(namespace string)) *tally {
	t := &tally{
		reader: reader, leading: leading, removed: removed, queue: workqueue.NewTyped[client.ObjectKey](),
		summaries: map[client.ObjectKey]summary{}, awaited: map[client.ObjectKey]int64{},
		missed: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "headroom_missed_total",
			Help: "Orders admitted without a finding whose application then got stuck, before it ever worked, for a reason that admission covers.",
		}, []string{"reason"}),
	}
	for _, r := range foreseeable {
		t.missed.WithLabelValues(string(r))
	}
	return t
}

func (t *tally) changed(change cluster.Change) {
	if change.Kind == diagnose.DiagnosisKind || change.Kind == cluster.HelmReleaseKind {
		t.queue.Add(client.ObjectKey{Namespace: change.Namespace, Name: change.Name})
	}
}

func (t *tally) run(ctx context.Context) {
	context.AfterFunc(ctx, t.queue.ShutDown)
	for {
		key, stopped := t.queue.Get()
		if stopped {
			return
		}
		t.refresh(ctx, key)
		t.queue.Done(key)
	}
}

func (t *tally) admitted(release *helmv2.HelmRelease, clean bool) {
	key := client.ObjectKeyFromObject(release)
	t.mu.Lock()
	if t.awaited[key] = release.Generation; !clean {
		delete(t.awaited, key)
	}
	t.mu.Unlock()
	t.queue.Add(key)
}

func (t *tally) refresh(ctx context.Context, key client.ObjectKey) {
	defer panics.Recover("counting Diagnoses", nil)
	object, err := t.reader.Get(ctx, diagnose.DiagnosisKind, key.Namespace, key.Name)
	if err != nil {
		return
	}
	if object == nil {
		t.forget(ctx, key)
		return
	}
	diagnosis, err := manifest.Decode[v1alpha1.Diagnosis](object)
	if err != nil || !slices.Contains(states, diagnosis.Status.State) {
		return
	}
	status := &diagnosis.Status
	now := summary{state: status.State, reason: noReason, stuck: status.Stuck}
	// Accept only known reasons, to bound the metric's label cardinality.
	if len(status.Causes) > 0 && slices.Contains(reason.All(), reason.Reason(status.Causes[0].Reason)) {
		now.reason = status.Causes[0].Reason
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.summaries[key] = now
	admitted, ok := t.awaited[key]
	if !ok || status.Release == nil || status.Release.Generation < admitted {
		return
	}
	// A later generation is another order, which another replica may have judged.
	missed := status.Release.Generation == admitted && now.stuck && slices.Contains(foreseeable, reason.Reason(now.reason))
	if missed {
		t.missed.WithLabelValues(now.reason).Inc()
	}
	if missed || status.Release.Generation > admitted || diagnose.Settled(status) {
		delete(t.awaited, key)
	}
}

func (t *tally) forget(ctx context.Context, key client.ObjectKey) {
	release, err := t.reader.Get(ctx, cluster.HelmReleaseKind, key.Namespace, key.Name)
	t.mu.Lock()
	_, had := t.summaries[key]
	delete(t.summaries, key)
	if release == nil && err == nil {
		delete(t.awaited, key)
	}
	t.mu.Unlock()
	if had && release != nil {
		t.removed(key.Namespace)
	}
}

// Describe implements prometheus.Collector.
func (t *tally) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- applicationsMetric
	descriptions <- stuckMetric
	t.missed.Describe(descriptions)
}

// Collect implements prometheus.Collector.
func (t *tally) Collect(metrics chan<- prometheus.Metric) {
	t.missed.Collect(metrics)
	if !t.leading() {
		return
	}
	applications, stuck := map[summary]float64{}, map[string]float64{}
	t.mu.Lock()
	for _, s := range t.summaries {
		applications[summary{state: s.state, reason: s.reason}]++
		if s.stuck {
			stuck[s.reason]++
		}
	}
	t.mu.Unlock()
	for s, count := range applications {
		metrics <- prometheus.MustNewConstMetric(applicationsMetric, prometheus.GaugeValue, count, string(s.state), s.reason)
	}
	for r, count := range stuck {
		metrics <- prometheus.MustNewConstMetric(stuckMetric, prometheus.GaugeValue, count, r)
	}
}
