// Package report prints a check's report, for people and for pipelines.
package report

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/terminal"
)

// Formats are the names that NewPrinter takes, the default first.
var Formats = []string{"text", "wide", "json", "yaml", "junit", "github"}

// Printer prints in one format.
type Printer struct {
	format string
	strict bool
}

// NewPrinter returns a Printer. With strict, a warning fails as a denial does.
func NewPrinter(format string, strict bool) (Printer, error) {
	if !slices.Contains(Formats, format) {
		return Printer{}, fmt.Errorf("%q is not a format: use one of %s", format, strings.Join(Formats, ", "))
	}
	return Printer{format: format, strict: strict}, nil
}

// Fails says whether a verdict fails the check.
func (p Printer) Fails(verdict v1alpha1.Verdict) bool {
	return verdict == v1alpha1.VerdictDeny || (p.strict && verdict == v1alpha1.VerdictWarn)
}

// Print writes a report. Every format is given a terminal.Writer, so it escapes only its own syntax.
func (p Printer) Print(w io.Writer, report *v1alpha1.Report) error {
	out := terminal.NewWriter(w)
	switch p.format {
	case "json":
		return terminal.WriteJSON(out, report)
	case "yaml":
		return terminal.WriteYAML(out, report)
	case "junit":
		return writeJUnit(out, p.junitCases(report))
	case "github":
		return p.writeGitHub(out, report)
	}
	var page bytes.Buffer
	p.writeText(&page, report)
	_, err := page.WriteTo(out)
	return err
}

// PrintError reports a check that could not run, in the formats that pipelines display. Other formats
// print nothing. Write errors are dropped, since the caller is already reporting a failure.
func (p Printer) PrintError(w io.Writer, failure error) {
	out := terminal.NewWriter(w)
	switch p.format {
	case "junit":
		_ = writeJUnit(out, errorCases(failure))
	case "github":
		_ = out.WriteWorkflowCommand(annotation("error", "Headroom could not check", asFinding(failure)))
	}
}

func subject(result v1alpha1.Result) string {
	name := result.Kind
	if result.Name != "" {
		name += "/" + result.Name
	}
	if result.Namespace != "" {
		name += " in " + result.Namespace
	}
	return name
}

func (p Printer) summary(report *v1alpha1.Report) string {
	counts, audited := map[v1alpha1.Verdict]int{}, 0
	for _, result := range report.Results {
		counts[result.Verdict]++
		if len(result.Audited) > 0 {
			audited++
		}
	}
	line := fmt.Sprintf("%d denied, %d warned, %d allowed", counts[v1alpha1.VerdictDeny], counts[v1alpha1.VerdictWarn], counts[v1alpha1.VerdictAllow])
	if audited > 0 {
		line += fmt.Sprintf("; %d with audited findings", audited)
	}
	if p.strict && report.Verdict == v1alpha1.VerdictWarn {
		line += "; --strict fails on warnings"
	}
	return line + "."
}
