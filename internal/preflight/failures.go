package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	longestChartError = 600
	longestValue      = 64
)

// unchecked is the finding for something that could not be judged.
func unchecked(code reason.Code, subject, why string) finding.Finding {
	return finding.Finding{
		Code: code, Outlook: finding.Unknown, Key: "unchecked/" + code.String() + "/" + subject, Excess: 1,
		Subject: subject, Predicate: "was not fully checked: " + strings.TrimSuffix(why, "."),
	}
}

// A failure is a rendering that gave no objects.
type failure struct {
	release   *application.Release
	subject   string
	nested    bool
	inputs    *application.Inputs
	redact    func(string) string
	rendering *rendering
}

func (f failure) findings() []finding.Finding {
	var schemaErr *render.SchemaError
	var templateErr *render.TemplateError
	switch err := f.rendering.err; {
	case errors.As(err, &schemaErr):
		problems := make([]finding.Finding, len(schemaErr.Violations))
		for i, violation := range schemaErr.Violations {
			problems[i] = f.violation(violation)
		}
		return problems
	case errors.As(err, &templateErr):
		return []finding.Finding{f.template(templateErr)}
	default:
		return []finding.Finding{unchecked(reason.RenderStopped, f.subject, f.quote(err.Error()))}
	}
}

func (f failure) quote(chartText string) string {
	return strings.TrimSuffix(text.Truncate(text.OneLine(f.redact(chartText)), longestChartError), ".")
}

func (f failure) violation(violation render.Violation) finding.Finding {
	leaf, written := f.release.Values.Find(violation.Path)
	if !written && len(f.inputs.Missing) > 0 && (f.inputs.Partial || violation.Keyword == "required") {
		return unchecked(reason.InputUnanswered, f.subject, fmt.Sprintf("without values from %s, %s %s",
			text.List(f.inputs.Missing, 3), violation.Path, violation.Message))
	}
	problem := finding.Finding{
		Code: reason.SchemaRefused, Outlook: finding.Never, Excess: 1, Predicate: violation.Message,
		Key: fmt.Sprintf("schema/%s/%s/%s/%s", f.release.Name, violation.Path, violation.Keyword, leaf.Text),
	}
	if f.nested {
		problem.Subject = "Value " + violation.Path.String() + " of nested release " + f.release.Name
		return problem
	}
	problem.Path, problem.Subject = violation.Path, violation.Path.Under(f.release.ValuesField)
	if !written {
		return problem
	}
	problem.Subject, problem.Got = finding.WithValue(problem.Subject, leaf.Text), leaf.Text
	switch misspelt := footprint.Misspelling(leaf.Text, false); {
	case violation.Keyword == "enum":
		problem.Candidates = text.Nearest(leaf.Text, violation.Allowed)
	case violation.Keyword == "type" && leaf.Type == values.String:
		problem.Candidates = []string{leaf.Text}
	case misspelt != nil && misspelt.Meant != "":
		problem.Code, problem.Predicate = reason.NotAQuantity, misspelt.Problem
		problem.Candidates, problem.Remedy = []string{misspelt.Meant}, "write it as "+misspelt.Meant
	}
	return problem
}

// template blames the author only when the chart had every answer that Flux would give it.
func (f failure) template(err *render.TemplateError) finding.Finding {
	said := f.quote(err.Message)
	var awaited, unknown []string
	for _, asked := range f.rendering.lookups {
		name := strings.TrimSpace(asked.kind.Kind + " " + asked.name)
		if asked.answer == unanswered {
			unknown = append(unknown, name)
		} else if asked.answer == absent && asked.namespace != "" {
			awaited = append(awaited, name)
		}
	}
	if unknown = slices.Concat(f.inputs.Missing, unknown); len(unknown) > 0 {
		return unchecked(reason.InputUnanswered, f.subject,
			fmt.Sprintf("without %s, which Headroom did not read, its chart fails: %s", text.List(slices.Compact(unknown), 3), said))
	}
	problem := finding.Finding{
		Code: reason.TemplateFailed, Outlook: finding.Never, Key: "template/" + f.release.Name + "/" + said, Excess: 1,
		Subject: f.subject, Predicate: "cannot be rendered: " + said,
	}
	if err.Template != "" {
		problem.Details = []string{"in " + err.Template}
	}
	if len(awaited) > 0 {
		problem.Code, problem.Outlook, problem.Predicate = reason.ObjectAwaited, finding.NotNow, "cannot be rendered yet: "+said
		problem.Remedy = "create " + text.List(awaited, 3) + " if the chart needs it; Flux retries"
	}
	return problem
}

var invalidCodes = map[footprint.Fault]reason.Code{
	footprint.BadQuantity:       reason.NotAQuantity,
	footprint.TinyMemory:        reason.MemoryInMillis,
	footprint.RefusedByOperator: reason.OperatorRefuses,
	footprint.BadField:          reason.FieldInvalid,
}

// invalidValues lists the values that Kubernetes would refuse, and the objects whose use is unknown.
func invalidValues(made *footprint.Footprint) []finding.Finding {
	var problems []finding.Finding
	for _, invalid := range made.Invalid {
		problem := finding.Finding{
			Code: invalidCodes[invalid.Fault], Outlook: finding.Never, Excess: 1, Source: invalid.Source, Path: invalid.Path,
			Key:     fmt.Sprintf("invalid/%s/%s/%s", invalid.Source, invalid.Path, invalid.Value),
			Subject: fmt.Sprintf("%s of %s %s", finding.WithValue(invalid.Path.String(), invalid.Value), invalid.Source.Kind, invalid.Source.Name),
			Got:     invalid.Value, Predicate: invalid.Problem, Candidates: invalid.Candidates,
		}
		if invalid.Estimate != "" {
			problem.RestsOn(finding.Assumed("the rule for "+invalid.Source.Kind, invalid.Estimate))
		}
		if invalid.Meant != "" {
			problem.Candidates, problem.Remedy = []string{invalid.Meant}, "write it as "+invalid.Meant
		}
		problems = append(problems, problem)
	}
	for _, failed := range made.Failed {
		problems = append(problems, unchecked(reason.UseUnknown, failed.Source.Kind+" "+failed.Source.Name,
			text.Truncate(text.OneLine(failed.Cause), longestChartError)))
	}
	return problems
}

// checkFootprint runs the capacity checks. It drops findings about a misspelt amount, since the
// footprint holds only a guess at it.
func checkFootprint(ctx context.Context, view *cluster.View, order capacity.Order) []finding.Finding {
	return slices.DeleteFunc(capacity.Check(ctx, view, order), func(problem finding.Finding) bool {
		return problem.Resource != "" && slices.ContainsFunc(order.New.Invalid, func(invalid footprint.Invalid) bool {
			return invalid.Source == problem.Source && invalid.Meant != "" && invalid.Path.Last() == string(problem.Resource)
		})
	})
}

// malformed is the finding for a spec that cannot be read as values.
func malformed(subject string, err error) finding.Finding {
	if errors.Is(err, values.ErrTooDeep) {
		return unchecked(reason.InputTooLarge, subject, err.Error())
	}
	problem := finding.Finding{Code: reason.MalformedSpec, Outlook: finding.Never, Subject: "spec", Predicate: err.Error()}
	if valuesErr := new(application.ValuesError); errors.As(err, &valuesErr) {
		problem.Subject, problem.Predicate = valuesErr.Field, valuesErr.Cause.Error()
	}
	return problem
}
