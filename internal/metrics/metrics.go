// Package metrics holds the webhook's Prometheus metrics. Every label has a bounded set of values.
package metrics

import (
	"context"
	"crypto/tls"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/panics"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
)

var secondsBuckets = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2, 3, 5, 10}

// Metrics records decisions and what they depend on.
type Metrics struct {
	decisions   *prometheus.CounterVec
	duration    *prometheus.HistogramVec
	unchecked   *prometheus.CounterVec
	rendering   *prometheus.HistogramVec
	certificate prometheus.Gauge
}

// New registers the metrics. ages gives, for each cached kind, the time since its watch was last healthy.
func New(registry prometheus.Registerer, ages func() map[string]time.Duration) *Metrics {
	with := promauto.With(registry)
	registry.MustRegister(cacheAges(ages))
	with.NewCounterFunc(prometheus.CounterOpts{
		Name: "headroom_panics_total", Help: "Panics that were recovered. The log has the stack of each.",
	}, func() float64 { return float64(panics.Count()) })
	return &Metrics{
		decisions: with.NewCounterVec(prometheus.CounterOpts{
			Name: "headroom_decisions_total", Help: "Decisions, by the reason of their worst finding.",
		}, []string{"entry", "verdict", "reason", "kind"}),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "headroom_decision_duration_seconds", Help: "Time from request to answer.", Buckets: secondsBuckets,
		}, []string{"entry"}),
		unchecked: with.NewCounterVec(prometheus.CounterOpts{
			Name: "headroom_unchecked_total", Help: "Orders that were not fully checked.",
		}, []string{"code"}),
		rendering: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "headroom_render_duration_seconds", Help: "Time to render one chart, waiting included.", Buckets: secondsBuckets,
		}, []string{"outcome"}),
		certificate: with.NewGauge(prometheus.GaugeOpts{
			Name: "headroom_certificate_expiry_timestamp_seconds", Help: "When the serving certificate expires.",
		}),
	}
}

// Decided counts one decision. kind must come from a bounded set.
func (m *Metrics) Decided(entry, kind string, verdict v1alpha1.Verdict, findings []v1alpha1.Finding, took time.Duration) {
	worst := ""
	if len(findings) > 0 {
		worst = findings[0].Reason
	}
	m.decisions.WithLabelValues(entry, string(verdict), worst, kind).Inc()
	m.duration.WithLabelValues(entry).Observe(took.Seconds())
	for _, finding := range findings {
		if finding.Reason == string(reason.Unchecked) {
			m.unchecked.WithLabelValues(finding.Code).Inc()
			return
		}
	}
}

// Serving notes the certificate that is in use.
func (m *Metrics) Serving(certificate tls.Certificate) {
	if certificate.Leaf != nil {
		m.certificate.Set(float64(certificate.Leaf.NotAfter.Unix()))
	}
}

// Timed returns a renderer that records how long each rendering takes and how it ends.
func (m *Metrics) Timed(renderer render.Renderer) render.Renderer {
	return timedRenderer{renderer, m.rendering}
}

type timedRenderer struct {
	renderer render.Renderer
	seconds  *prometheus.HistogramVec
}

func (t timedRenderer) Render(ctx context.Context, request render.Request) (*render.Output, error) {
	start := time.Now()
	output, err := t.renderer.Render(ctx, request)
	t.seconds.WithLabelValues(outcome(err)).Observe(time.Since(start).Seconds())
	return output, err
}

func outcome(err error) string {
	var limit *render.LimitError
	switch {
	case err == nil:
		return "rendered"
	case errors.As(err, &limit):
		return limit.Limit
	case errors.As(err, new(*render.SchemaError)), errors.As(err, new(*render.TemplateError)):
		return "refused"
	}
	return "error"
}

var cacheAge = prometheus.NewDesc("headroom_cache_age_seconds",
	"Time since a kind's watch was last known to be healthy; 0 while it is.", []string{"kind"}, nil)

type cacheAges func() map[string]time.Duration

func (cacheAges) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- cacheAge }

func (ages cacheAges) Collect(metrics chan<- prometheus.Metric) {
	for kind, age := range ages() {
		metrics <- prometheus.MustNewConstMetric(cacheAge, prometheus.GaugeValue, age.Seconds(), kind)
	}
}
