package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
)

// spareNodes is enough more nodes for any defaults that keep their replicas apart.
const spareNodes = 16

// checkFit has the webhook's own engine judge the defaults on the small cluster. Findings about
// what a cluster happens to have, such as its storage, say nothing about the chart.
func checkFit(ctx context.Context, report *Report, renderer render.Renderer, o *order, pods []podSet) error {
	result, err := o.judge(ctx, renderer, pods, o.Cluster.Nodes)
	if err != nil {
		return err
	}
	report.Footprint = result.Footprint
	for _, f := range result.Findings {
		if isOfValidity(f) {
			report.add(Valid, severityOf(f), cmp.Or(f.File, "values.yaml"), f.Message)
			continue
		}
		switch reason.Reason(f.Reason) {
		case reason.RequirementsNotMet:
			report.add(Requirements, severityOf(f), "values.yaml", "The defaults do not meet the definition's requirements.\n  "+f.Message)
		case reason.ValidationFailed, reason.ChartRenderFailed:
			report.add(Renders, severityOf(f), "values.yaml", f.Message)
		case reason.Unchecked:
			report.noteUnchecked(f)
		}
	}
	if len(result.NotCounted) > 0 {
		report.Unchecked = append(report.Unchecked, "No footprint rule counts "+text.List(result.NotCounted, 5)+".")
	}
	// Findings come worst first, and the others are the same shortage seen from another pod.
	worst := slices.IndexFunc(result.Findings, isUnschedulable)
	if worst < 0 {
		return nil
	}
	severity, headline := severityOf(result.Findings[worst]), "The defaults do not fit "+o.Cluster.String()
	if o.Cluster.holds(result.Footprint) {
		wider, err := o.judge(ctx, renderer, pods, o.Cluster.Nodes+spareNodes)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(wider.Findings, isUnschedulable) {
			severity, headline = Warning, "The defaults are small enough, but need more than "+text.Count(o.Cluster.Nodes, "node")
		}
	}
	report.add(Fits, severity, "values.yaml", headline+".\n  "+result.Findings[worst].Message)
	return nil
}

func (o *order) judge(ctx context.Context, renderer render.Renderer, pods []podSet, nodes int) (*v1alpha1.Result, error) {
	source, err := smallCluster(o, pods, nodes)
	if err != nil {
		return nil, err
	}
	submitted, err := o.application()
	if err != nil {
		return nil, err
	}
	charts := append([]preflight.LocalChart{{Key: o.definition.Kind(), Chart: o.chart}}, o.Nested...)
	judged, err := preflight.New(preflight.Config{Source: source, Renderer: renderer, LocalCharts: charts, Word: o.forAuthor}).
		CheckBundle(ctx, preflight.Bundle{Objects: []*manifest.Object{submitted}, Namespace: o.Namespace})
	if err != nil {
		return nil, err
	}
	return &judged.Results[0], nil
}

func isUnschedulable(f v1alpha1.Finding) bool {
	return f.Reason == string(reason.SchedulingFailed)
}

// holds says whether the requests are within the sum of the nodes.
func (c Cluster) holds(use map[string]string) bool {
	within := func(key string, each resource.Quantity) bool {
		requested, _ := quantity.Parse(use[key])
		return requested.AsApproximateFloat64() <= float64(c.Nodes)*each.AsApproximateFloat64()
	}
	return within("requests.cpu", c.CPU) && within("requests.memory", c.Memory)
}

func severityOf(f v1alpha1.Finding) Severity {
	if f.Severity == v1alpha1.SeverityDeny {
		return Error
	}
	return Warning
}

// forAuthor names the field as values.yaml does, and drops the way out that only a tenant has.
func (o *order) forAuthor(f *finding.Finding, advice *finding.Advice) v1alpha1.Finding {
	own := *f
	own.Predicate, own.Shortage, own.Ask = f.Statement(), nil, ""
	worded := own.InValues("", advice)
	if advice == nil {
		worded.File = o.templates[f.Source.String()]
	}
	if f.Code == reason.ChartUnavailable && f.Source.Name != "" {
		worded.Message = fmt.Sprintf("Nested release %s is not counted; pass --chart %[1]s=PATH.", f.Source.Name)
	}
	worded.Message = strings.TrimSuffix(worded.Message, ".") + "."
	return worded
}

func (r *Report) noteUnchecked(f v1alpha1.Finding) {
	switch f.Code {
	case reason.BadRequirements.String():
		// checkRequirements has said more.
	case reason.ClusterPartUnknown.String():
		// The small cluster is taken to serve the APIs that the requirements name.
	default:
		r.Unchecked = append(r.Unchecked, f.Message)
	}
}
