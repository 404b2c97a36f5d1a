// Package lint holds a chart to the conventions in docs/chart-authors.md.
package lint

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Rule names a convention.
type Rule string

// The rules, in the order of a report.
const (
	Renders      Rule = "renders"
	Valid        Rule = "valid"
	Fits         Rule = "fits"
	Requirements Rule = "requirements"
	Resources    Rule = "resources"
	Preflight    Rule = "preflight"
	Notes        Rule = "notes"
	Minimums     Rule = "minimums"
)

// Rules lists every rule.
var Rules = []Rule{Renders, Valid, Fits, Requirements, Resources, Preflight, Notes, Minimums}

// Severity is error where an order with the defaults would fail, and warning otherwise.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one departure from a convention.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	// File is below the chart's directory. It is empty for a finding about the definition.
	File string `json:"file,omitempty"`
	// Message has a first line that stands alone; further lines are indented by two spaces.
	Message string `json:"message"`
}

// Report is what `kubectl headroom lint -o json` prints.
type Report struct {
	Chart   string  `json:"chart"`
	Version string  `json:"version"`
	Cluster Cluster `json:"cluster"`
	// Footprint is what the defaults use, keyed as a ResourceQuota is.
	Footprint map[string]string `json:"footprint"`
	Findings  []Finding         `json:"findings"`
	// Unchecked says what could not be judged.
	Unchecked []string `json:"unchecked"`
}

// Count is the number of findings of a severity.
func (r *Report) Count(severity Severity) int {
	count := 0
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

func (r *Report) add(rule Rule, severity Severity, file, message string) {
	if finding := (Finding{rule, severity, file, message}); !slices.Contains(r.Findings, finding) {
		r.Findings = append(r.Findings, finding)
	}
}

// Cluster is the small cluster that the defaults must fit. CPU and Memory are each node's.
type Cluster struct {
	Nodes  int               `json:"nodes"`
	CPU    resource.Quantity `json:"cpu"`
	Memory resource.Quantity `json:"memory"`
}

// Options say how to order the chart.
type Options struct {
	Cluster Cluster
	// Definitions holds the chart's ApplicationDefinition, among any other objects. It may be empty.
	Definitions []*manifest.Object
	// Name and Namespace are the application's, for a chart that is particular about them.
	Name, Namespace string
	// Values are for what has no default.
	Values *values.Tree
	// Nested are the charts of the releases that this one makes.
	Nested []preflight.LocalChart
	Skip   []Rule
}

// Check lints a chart. An error means unusable input or no answer.
func Check(ctx context.Context, renderer render.Renderer, chart *render.Chart, options Options) (*Report, error) {
	o, err := newOrder(chart, options)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Chart: chart.Name, Version: chart.Version, Cluster: options.Cluster,
		Footprint: map[string]string{}, Findings: []Finding{}, Unchecked: []string{},
	}
	checkRequirements(ctx, report, o)
	checkMinimums(report, chart.Schema)
	output, err := o.render(ctx, renderer)
	if err == nil {
		o.templates = templatesOf(output)
		pods := podsOf(ctx, output, o.Namespace)
		checkResources(report, pods)
		checkPreflight(report, pods)
		checkNotes(report, output)
		err = checkFit(ctx, report, renderer, o, pods)
	} else {
		err = reportRefusal(report, o, err)
	}
	if err != nil {
		return nil, err
	}
	report.Findings = slices.DeleteFunc(report.Findings, func(f Finding) bool { return slices.Contains(options.Skip, f.Rule) })
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), slices.Index(Rules, a.Rule)-slices.Index(Rules, b.Rule))
	})
	return report, nil
}

// reportRefusal returns err unless the chart itself refused its defaults.
func reportRefusal(report *Report, o *order, err error) error {
	const advice = "\n  Change the default, or pass what every order must state with --values."
	if refusal, ok := errors.AsType[*render.SchemaError](err); ok {
		for _, violation := range refusal.Violations {
			report.add(Renders, Error, "values.yaml", "The schema refuses the defaults: "+cmp.Or(violation.Path.String(), "values.yaml")+" "+violation.Message+"."+advice)
		}
		return nil
	}
	failure, ok := errors.AsType[*render.TemplateError](err)
	switch {
	case !ok:
		return err
	case o.lookedUp != "":
		report.Unchecked = append(report.Unchecked, "The chart looks up "+o.lookedUp+", and fails without a cluster: "+sentence(failure.Message))
	default:
		report.add(Renders, Error, failure.Template, "The defaults do not render: "+sentence(failure.Message)+advice)
	}
	return nil
}
