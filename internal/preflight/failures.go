package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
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

// refusalsOf words a rendering that gave no objects. A refusal that a doubtful input explains is not proved.
func (b *builder) refusalsOf(j *job, made *rendering) []finding.Finding {
	var problems []finding.Finding
	if refusal, ok := errors.AsType[*render.SchemaError](made.err); ok {
		for _, violation := range refusal.Violations {
			problems = append(problems, j.violation(violation))
		}
	} else if failure := made.templateError(); failure != nil {
		causes := slices.DeleteFunc(b.questions(j, made), func(q question) bool { return !q.explains(failure) })
		problems = append(problems, j.templateFailure(failure, causes))
	} else {
		problems = append(problems, unchecked(reason.RenderStopped, j.subject, j.quote(made.err.Error())))
	}
	for i := range problems {
		problems[i].RestsOn(j.refusal...)
	}
	return problems
}

func (j *job) quote(chartText string) string {
	return strings.TrimSuffix(text.Truncate(text.OneLine(j.at.redact(chartText)), longestChartError), ".")
}

// mayCause says whether an unknown value lies within the value that a schema refused, or may be the key that it misses.
func mayCause(unknown values.Path, violation render.Violation) bool {
	refused := violation.Path
	if last := len(refused) - 1; violation.Keyword == "required" && last >= 0 && last < len(unknown) && text.HasStandIn(unknown[last].Key) {
		refused = refused[:last]
	}
	return overlap(unknown, refused)
}

// overlap says whether one path leads into the value at the other.
func overlap(a, b values.Path) bool {
	shared := min(len(a), len(b))
	return a[:shared].Equal(b[:shared])
}

func (j *job) violation(violation render.Violation) finding.Finding {
	leaf, written := j.release.Values.Find(violation.Path)
	if !written && len(j.inputs.Missing) > 0 && (j.inputs.Partial || violation.Keyword == "required") {
		return unchecked(reason.InputUnanswered, j.subject, fmt.Sprintf("without values from %s, %s %s",
			text.List(j.inputs.Missing, 3), violation.Path, violation.Message))
	}
	// A name that the schema does not allow is wrong whatever it holds.
	misnamed := (violation.Keyword == "additionalProperties" || violation.Keyword == "propertyNames") && !text.HasStandIn(violation.Path.Last())
	if i := slices.IndexFunc(j.unknown, func(u application.Unknown) bool { return mayCause(u.Path, violation) }); i >= 0 && !misnamed {
		return unchecked(reason.InputUnanswered, j.subject, j.doubtOf(j.unknown[i]).Message+", and "+violation.Message)
	}
	problem := finding.Finding{
		Code: reason.SchemaRefused, Outlook: finding.Never, Excess: 1, Predicate: violation.Message,
		Key: fmt.Sprintf("schema/%s/%s/%s/%s", j.release.Name, violation.Path, violation.Keyword, leaf.Text),
	}
	if j.at.depth > 0 {
		problem.Subject = "Value " + violation.Path.String() + " of nested release " + j.release.Name
		return problem
	}
	problem.Path, problem.Subject = violation.Path, violation.Path.Under(j.release.ValuesField)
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

// templateFailure blames the author only when no input that had a part in the failure is in doubt.
func (j *job) templateFailure(err *render.TemplateError, causes []question) finding.Finding {
	said := j.quote(err.Message)
	unknown := slices.Clone(j.inputs.Missing)
	var awaited []string
	var changing []finding.Doubt
	for _, q := range causes {
		switch {
		case q.awaited:
			awaited = append(awaited, q.Input)
		case q.State == v1alpha1.InputChanging:
			changing = append(changing, q.Doubt)
		default:
			unknown = append(unknown, q.Input)
		}
	}
	if len(unknown) > 0 {
		return unchecked(reason.InputUnanswered, j.subject,
			fmt.Sprintf("without %s, which Headroom did not read, its chart fails: %s", text.List(slices.Compact(unknown), 3), said))
	}
	problem := finding.Finding{
		Code: reason.TemplateFailed, Outlook: finding.Never, Key: "template/" + j.release.Name + "/" + said, Excess: 1,
		Subject: j.subject, Predicate: "cannot be rendered: " + said,
	}
	if err.Template != "" {
		problem.Details = []string{"in " + err.Template}
	}
	if len(awaited) > 0 {
		problem.Code, problem.Outlook, problem.Predicate = reason.ObjectAwaited, finding.NotNow, "cannot be rendered yet: "+said
		problem.Remedy = "create " + text.List(awaited, 3) + " if the chart needs it; Flux retries"
	}
	problem.RestsOn(changing...)
	return problem
}

// awaitedValues reports the sources of values that Flux will not find.
func (j *job) awaitedValues() (found []finding.Finding) {
	for _, clause := range j.inputs.Awaited {
		found = append(found, finding.Finding{
			Code: reason.ObjectAwaited, Outlook: finding.NotNow, Key: "values/" + j.release.Name + "/" + clause, Excess: 1,
			Subject: j.subject, Predicate: "cannot get its values yet: " + clause,
			Remedy: "supply it, or correct spec.valuesFrom; Flux retries",
		})
	}
	return found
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
// footprint holds only a guess at it, or nothing.
func checkFootprint(ctx context.Context, view *cluster.View, order capacity.Order) []finding.Finding {
	return slices.DeleteFunc(capacity.Check(ctx, view, order), func(problem finding.Finding) bool {
		return slices.ContainsFunc(order.New.Invalid, func(invalid footprint.Invalid) bool {
			if problem.Code == reason.QuotaValueMissing {
				return invalid.Source == problem.Source && invalid.Fault == footprint.BadQuantity
			}
			return problem.Resource != "" && invalid.Source == problem.Source && invalid.Meant != "" && invalid.Path.Last() == string(problem.Resource)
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
