package validate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// rules collects the faults of one object. Its methods, in the rules_ files, model the parts of
// pkg/apis/*/validation in Kubernetes that charts break. They see objects before defaulting, so an empty
// value passes wherever the API server would fill it in.
type rules struct {
	object *Object
	faults []fault
}

// A nameRule reports a name that is not of its form.
type nameRule func(r *rules, path values.Path, name string)

var (
	namePath = values.Keys("metadata", "name")
	specPath = values.Keys("spec")
)

// invalid records a fault and returns a pointer to it, which is valid only until the next fault is recorded.
func (r *rules) invalid(path values.Path, got, problem string) *fault {
	r.faults = append(r.faults, fault{code: reason.ObjectInvalid, path: path, got: got, problem: problem})
	return &r.faults[len(r.faults)-1]
}

func (r *rules) refuseIf(wrong bool, path values.Path, problem string) {
	if wrong {
		r.invalid(path, "", problem)
	}
}

func (r *rules) requireIf(missing bool, path values.Path) { r.refuseIf(missing, path, "is required") }

// exactlyOne records a fault unless exactly one member of a union is set. chosen is the number that are set.
func (r *rules) exactlyOne(chosen int, path values.Path, problem string) {
	if chosen != 1 {
		r.invalid(path, "", problem).lacksChoice = chosen == 0
	}
}

// form turns the errors of a format check into one fault: the value is missing, too long or malformed.
func (r *rules) form(path values.Path, value string, errors []string, longest int, problem string) {
	switch {
	case len(errors) == 0:
	case value == "":
		r.requireIf(true, path)
	case len(value) > longest:
		r.tooLong(path, value, longest, "")
	default:
		r.invalid(path, value, problem)
	}
}

func (r *rules) tooLong(path values.Path, value string, longest int, why string) *fault {
	f := r.invalid(path, value, fmt.Sprintf("has %d characters, and may have %d%s", len(value), longest, why))
	if path.Equal(namePath) {
		f.remedy = "shorten the name by " + text.Count(len(value)-longest, "character")
	}
	return f
}

func (r *rules) dnsLabel(path values.Path, name string) {
	r.form(path, name, validation.IsDNS1123Label(name), validation.DNS1123LabelMaxLength,
		"may have only lower-case letters, digits and dashes, with no dash at either end")
}

func (r *rules) subdomain(path values.Path, name string) {
	r.form(path, name, validation.IsDNS1123Subdomain(name), validation.DNS1123SubdomainMaxLength,
		"may have only lower-case letters, digits, dashes and dots, and each part must start and end with a letter or digit")
}

func (r *rules) pathSegment(path values.Path, name string) {
	r.requireIf(name == "", path)
	if len(content.IsPathSegmentName(name)) > 0 {
		r.invalid(path, name, "may not have / or %, or be . or ..")
	}
}

// serviceName allows a leading digit from Kubernetes 1.36, where RelaxedServiceNameValidation is on by default.
func (r *rules) serviceName(path values.Path, name string) {
	if r.dnsLabel(path, name); name != "" && name[0] >= '0' && name[0] <= '9' {
		r.invalid(path, name, "must start with a letter").allowedFrom = 36
	}
}

func (r *rules) optional(rule nameRule, path values.Path, name string) {
	if name != "" {
		rule(r, path, name)
	}
}

func (r *rules) labelKey(path values.Path, key string) {
	r.form(path, key, content.IsLabelKey(key), len(key),
		"is not a valid key: an optional domain and /, then up to 63 letters, digits, dashes, underscores and dots")
}

func (r *rules) labelValue(path values.Path, value string) {
	r.form(path, value, content.IsLabelValue(value), content.LabelValueMaxLength,
		"may have only letters, digits, dashes, underscores and dots, and must start and end with a letter or digit")
}

func (r *rules) dataKey(path values.Path, key string) {
	r.form(path, key, validation.IsConfigMapKey(key), validation.DNS1123SubdomainMaxLength,
		"is not a valid key: it may have only letters, digits, dashes, underscores and dots")
}

func (r *rules) labels(path values.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		r.labelKey(path, key)
		r.labelValue(path.Child(key), labels[key])
	}
}

func (r *rules) labelsAndAnnotations(path values.Path, meta *metav1.ObjectMeta) {
	const mostAnnotationBytes = 256 << 10
	r.labels(path.Child("labels"), meta.Labels)
	size := 0
	for _, key := range slices.Sorted(maps.Keys(meta.Annotations)) {
		// Unlike a label's, an annotation's domain may be in upper case.
		if len(content.IsLabelKey(strings.ToLower(key))) > 0 {
			r.labelKey(path.Child("annotations"), key)
		}
		size += len(key) + len(meta.Annotations[key])
	}
	r.refuseIf(size > mostAnnotationBytes, path.Child("annotations"), "may not be larger than 256Ki in all")
}

func (r *rules) metadata() {
	r.optional((*rules).dnsLabel, values.Keys("metadata", "namespace"), r.object.Meta.Namespace)
	r.labelsAndAnnotations(values.Keys("metadata"), &r.object.Meta)
}

func (r *rules) selector(path values.Path, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	r.labels(path.Child("matchLabels"), selector.MatchLabels)
	for i, term := range selector.MatchExpressions {
		r.requirement(path.Child("matchExpressions").Index(i), term.Key, string(term.Operator), term.Values)
	}
}

// requirement is a term of a label selector, or of a node selector, which has more operators.
func (r *rules) requirement(path values.Path, key, operator string, operands []string, moreOperators ...string) {
	r.labelKey(path.Child("key"), key)
	r.requireIf(operator == "", path.Child("operator"))
	oneOf(r, path.Child("operator"), operator, append([]string{"In", "NotIn", "Exists", "DoesNotExist"}, moreOperators...)...)
	switch operator {
	case "In", "NotIn":
		r.requireIf(len(operands) == 0, path.Child("values"))
	case "Exists", "DoesNotExist":
		r.refuseIf(len(operands) > 0, path.Child("values"), "may not be set with the operator "+operator)
	case "Gt", "Lt":
		r.refuseIf(len(operands) != 1, path.Child("values"), "must have one value with the operator "+operator)
	}
	if len(moreOperators) == 0 {
		for i, value := range operands {
			r.labelValue(path.Child("values").Index(i), value)
		}
	}
}

// oneOf requires one of the allowed values. It accepts the empty value, which the API server defaults.
func oneOf[T ~string](r *rules, path values.Path, got T, allowed ...string) {
	if got != "" && !slices.Contains(allowed, string(got)) {
		r.invalid(path, string(got), "must be "+alternatives(allowed)).candidates = text.Nearest(string(got), allowed)
	}
}

func alternatives(allowed []string) string {
	last := len(allowed) - 1
	if last == 0 {
		return allowed[0]
	}
	return strings.Join(allowed[:last], ", ") + " or " + allowed[last]
}

// atLeast requires a minimum. It accepts a number that is not set.
func atLeast[N int32 | int64](r *rules, path values.Path, got *N, least N) {
	if got != nil && *got < least {
		r.invalid(path, fmt.Sprint(*got), fmt.Sprint("must be at least ", least)).candidates = []string{fmt.Sprint(least)}
	}
}

func between[N int32 | int64](r *rules, path values.Path, got *N, least, most N) {
	if got != nil && (*got < least || *got > most) {
		r.invalid(path, fmt.Sprint(*got), fmt.Sprintf("must be between %d and %d", least, most))
	}
}

func (r *rules) port(path values.Path, port int32) { between(r, path, &port, 1, 65535) }

func (r *rules) portName(path values.Path, name string) {
	const longest = 15
	r.form(path, name, validation.IsValidPortName(name), longest,
		"is not a port's name: lower-case letters, digits and single dashes, with at least one letter")
	if _, err := strconv.Atoi(name); err == nil {
		r.faults[len(r.faults)-1].remedy = "write a port's number without quotes"
	}
}

func (r *rules) portOrName(path values.Path, port intstr.IntOrString) {
	if port.Type == intstr.String {
		r.portName(path, port.StrVal)
	} else {
		r.port(path, port.IntVal)
	}
}

func (r *rules) protocol(path values.Path, protocol string) {
	oneOf(r, path, protocol, "TCP", "UDP", "SCTP")
}

// countOrPercent returns the number in the value, or fallback where there is none.
func (r *rules) countOrPercent(path values.Path, value *intstr.IntOrString, fallback int, atMostAll bool) int {
	switch {
	case value == nil:
		return fallback
	case value.Type == intstr.Int:
		atLeast(r, path, &value.IntVal, 0)
		return int(value.IntVal)
	case len(validation.IsValidPercent(value.StrVal)) > 0:
		r.invalid(path, value.StrVal, "must be a number without quotes, or a percentage")
		return fallback
	}
	percent, _ := strconv.Atoi(strings.TrimSuffix(value.StrVal, "%"))
	if atMostAll && percent > 100 {
		r.invalid(path, value.StrVal, "may not be above 100%")
	}
	return percent
}

// A seen holds the values of one field in the entries of a list so far.
type seen map[string]bool

func (s seen) again(value string) bool {
	was := s[value]
	s[value] = true
	return was && value != ""
}

func (r *rules) unique(s seen, path values.Path, value string) {
	if s.again(value) {
		r.invalid(path, value, "is given twice")
	}
}

// uniqueWhenApplied warns of a duplicate list key that only server-side apply rejects. It does not deny,
// because the apply method depends on how the release was first installed, which Headroom cannot know.
func (r *rules) uniqueWhenApplied(s seen, path values.Path, value string) {
	if s.again(value) {
		f := r.invalid(path, value, "is given twice")
		f.code, f.outlook, f.serverSide = reason.GivenTwice, finding.Unproved, true
		f.statement = fmt.Sprintf("has %s twice, which server-side apply refuses", finding.WithValue(path.String(), value))
	}
}

// repeatedKeys reports duplicate YAML keys, which kustomize rejects when Flux post-renders a chart. Duplicate
// annotations and hooks only warn: kustomize rewrites annotations first, and only some versions of Flux pass it hooks.
func (r *rules) repeatedKeys(paths []values.Path) {
	for _, path := range paths {
		f := r.invalid(path, "", "is given twice")
		f.code, f.remedy = reason.GivenTwice, "give the key once"
		if r.object.isHook() || (len(path) == 3 && path[:2].Equal(values.Keys("metadata", "annotations"))) {
			f.outlook, f.statement = finding.Unproved, "gives "+path.String()+" twice, which some versions of Flux refuse"
		}
	}
}
