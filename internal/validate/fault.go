package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// A fault is one thing that is wrong with an object. Faults are cached with renderings, so checks must
// modify only copies.
type fault struct {
	code    reason.Code
	outlook finding.Outlook
	path    values.Path
	// got is the offending value, if it is a scalar that may be shown.
	got string
	// problem follows the field's name: "must be at least 1". statement, if set, replaces both.
	problem, statement string
	// aspects are the parts of a compound fault. A fault with a subset of another's aspects is no worse than it.
	aspects    []string
	candidates []string
	details    []string
	remedy     string
	ask        string
	doubts     []finding.Doubt
	// ofPods is set when the object itself is accepted, and its pods are not.
	ofPods bool
	// absent is set when another release could install what is lacking.
	absent bool
	// allowedFrom is the minor version of Kubernetes that dropped the rule, or 0.
	allowedFrom int
	// serverSide is set when only server-side apply refuses it.
	serverSide bool
	// droppedWithType is set for a field of a Service that is dropped, not refused, when the type changes.
	droppedWithType bool
	// onCreate is set when an update is spared the rule, or may keep what this object lacks.
	onCreate bool
	// lacksChoice is set when none of a field's alternatives is given.
	lacksChoice bool
	// mendable is set when a mutating webhook could put it right.
	mendable bool
}

func (f fault) proved() bool { return f.outlook == finding.Never && len(f.doubts) == 0 }

// identity leaves out list indexes, which shift when an entry is added.
func (f fault) identity() string {
	keys := slices.DeleteFunc(slices.Clone(f.path), func(step values.Step) bool { return step.IsIndex })
	return fmt.Sprintf("%s/%s/%s/%s", f.code, keys, f.got, f.problem)
}

func (f fault) noWorseThan(old fault) bool {
	return f.code == old.code && f.got == old.got && f.identity() == old.identity() && f.outlook >= old.outlook &&
		!slices.ContainsFunc(f.aspects, func(aspect string) bool { return !slices.Contains(old.aspects, aspect) })
}

func (o *Order) findingOf(object *Object, f fault) finding.Finding {
	const longestProblem = 600
	redact := o.Redact
	if redact == nil {
		redact = func(s string) string { return s }
	}
	// Redact before truncating, since a truncated secret would no longer be recognised.
	field, got := redact(f.path.String()), redact(f.got)
	if got != "" {
		field = finding.WithValue(field, got)
	}
	refused := "would be refused: "
	if f.ofPods {
		refused = "would have its pods refused: "
	}
	predicate := cmp.Or(redact(f.statement), refused+strings.TrimSpace(field+" "+redact(f.problem)))
	found := finding.Finding{
		Code: f.code, Outlook: f.outlook, Key: "validate/" + object.ref().String() + "/" + f.identity(), Excess: 1, Absent: f.absent,
		Source: object.ref(), Path: f.path, Subject: redact(object.subject()), Predicate: text.Truncate(predicate, longestProblem),
		Remedy: redact(f.remedy), Ask: f.ask,
	}
	// Many fields hold 0, 1, true or false, so such a value alone cannot identify the field that the user wrote.
	if got == f.got && (len(f.candidates) > 0 || !slices.Contains([]string{"0", "1", "true", "false"}, got)) {
		found.Got, found.Candidates = got, f.candidates
	}
	for _, line := range f.details {
		found.Details = append(found.Details, redact(line))
	}
	if object.template != "" {
		found.Details = append(found.Details, found.Subject+" is made by "+object.template)
	}
	found.RestsOn(f.doubts...)
	return found
}
