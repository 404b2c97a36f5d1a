package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// A message has this form:
//
//	<Subject> [needs <Need> in all and] <Statement>.
//	  <Lines...>
//	  [Set <field> to <value>, or] <WayOut> [<Shortfall>].

const (
	longestMessage = 2048
	longestValue   = 64

	askAnAdministrator = "ask an administrator "
)

// Advice names the field behind a finding, and what to do with it.
type Advice struct {
	Field values.Leaf
	// Value is a replacement that passed a trial. Its Text is empty if none did.
	Value values.Scalar
	// OrLess is set when Value is the largest that passes.
	OrLess bool
	// Hopeless is set when even the field's least value fails.
	Hopeless bool
}

// Statement says what is wrong. It follows a subject and has no full stop.
func (f *Finding) Statement() string {
	if f.Predicate == "" && f.Shortage != nil {
		return f.Shortage.predicate(f.Surge)
	}
	return f.Predicate
}

// Need is the order's whole demand on a quota ("12.3Gi", "3 pods"), which Statement leaves out.
// It is empty for any other finding.
func (f *Finding) Need() string {
	switch s := f.Shortage; {
	case !f.exceedsQuota():
		return ""
	case quantity.IsBytes(s.Resource):
		return quantity.FormatUp(s.Resource, s.Need)
	default:
		return Needed(s.Resource, s.Need)
	}
}

func (f *Finding) exceedsQuota() bool {
	return f.Shortage != nil && f.Shortage.Limit == Quota && !f.Surge
}

// Lines are the lines between the statement and the way out.
func (f *Finding) Lines() []string {
	lines := slices.Concat(f.Details, f.doubtLines())
	for _, s := range f.AlsoShort {
		lines = append(lines, fmt.Sprintf("Also short: %s in quota %s, %s", s.Key, s.Name, s.shortfall()))
	}
	return lines
}

// WayOut is what would help other than a smaller order, as a lower-case clause. It may be empty.
func (f *Finding) WayOut() string {
	ask := f.Ask
	if ask == "" && f.Shortage != nil {
		ask = f.Shortage.ask()
	}
	if ask == "" {
		return f.Remedy
	}
	return join(", or ", f.Remedy, askAnAdministrator+ask)
}

// Shortfall follows WayOut and says how far the limit must be raised: "by 8Gi". It may be empty.
func (f *Finding) Shortfall() string {
	if f.Shortage == nil || f.Surge {
		return ""
	}
	return f.Shortage.shortfall()
}

// InValues words a finding about a release whose values are in the field root. advice may be nil.
func (f *Finding) InValues(root string, advice *Advice) v1alpha1.Finding {
	if advice == nil {
		if f.Source == (manifest.Ref{}) {
			root = f.Path.Under(root)
		}
		return f.report(root, f.Subject, f.Need(), nil, "")
	}
	field, need := advice.Field.Path.Under(root), f.Need()
	if written, ok := quantity.Parse(advice.Field.Text); ok && need != "" && written.Equal(f.Shortage.Need) {
		// The subject shows the amount already.
		need = ""
	}
	return f.report(field, WithValue(field, advice.Field.Text), need, advice, field)
}

// InManifest words a finding about an object that the user wrote. advice may be nil.
func (f *Finding) InManifest(advice *Advice) v1alpha1.Finding {
	var advised string
	if advice != nil {
		advised = advice.Field.Path.String()
	}
	return f.report(f.Path.String(), f.Subject, f.Need(), advice, advised)
}

// report builds the message. advised is the field that advice names, as its reader spells it.
func (f *Finding) report(field, subject, need string, advice *Advice, advised string) v1alpha1.Finding {
	if need != "" {
		subject += " needs " + need + " in all and"
	}
	lines := append([]string{subject + " " + f.Statement() + "."}, f.Lines()...)
	if last := f.lastLine(advice, advised); last != "" {
		lines = append(lines, text.Capitalize(last)+".")
	}
	for i, line := range lines {
		lines[i] = text.OneLine(line)
	}
	report := v1alpha1.Finding{
		Reason: string(f.Code.Reason()), Code: f.Code.String(), Field: field,
		Message: text.Truncate(strings.Join(lines, "\n  "), longestMessage),
	}
	if advice != nil && advice.Value.Text != "" {
		report.Suggestion = &v1alpha1.Suggestion{Field: advised, Value: advice.Value.Text}
	}
	return report
}

func (f *Finding) lastLine(advice *Advice, field string) string {
	wayOut := f.WayOut()
	if advice == nil || advice.Value.Text == "" {
		wayOut = join(" ", wayOut, f.Shortfall())
		if advice != nil && advice.Hopeless {
			return join(": ", "no value of "+field+" alone fits", wayOut)
		}
		return wayOut
	}
	set := "set " + field + " to " + advice.Value.Text
	if advice.OrLess {
		set += " or less"
	}
	if advice.Value.Text == advice.Field.Text {
		set += ", without quotes"
	}
	switch {
	case f.Code.Reason() == reason.ValidationFailed:
		return set
	case f.Outlook == NotNow:
		return join("; or ", wayOut, set)
	}
	return join(", or ", set, wayOut)
}

// join joins two clauses with separator, which it omits if either clause is empty.
func join(separator, first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + separator + second
}

// WithValue names a field with what it holds: "spec.size (10Gi)".
func WithValue(field, value string) string {
	if value == "" {
		return field + " (empty)"
	}
	return field + " (" + text.Truncate(text.OneLine(value), longestValue) + ")"
}
