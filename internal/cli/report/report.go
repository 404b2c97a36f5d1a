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
var Formats = []string{"text", "wide", "json", "yaml", "junit", "github", "markdown", "sarif"}

// Printer prints in one format.
type Printer struct {
	format string
	strict bool

	// RequireCounted fails a report with an object that no rule counts.
	RequireCounted bool
	// Locate, when set, finds the file and line of what a result did not count.
	Locate func(v1alpha1.Result) (file string, line int)
	// StepSummary, when set, also gets the Markdown summary of the github format, which GitHub shows whole.
	StepSummary io.Writer
}

// NewPrinter returns a Printer. With strict, a warning fails as a denial does.
func NewPrinter(format string, strict bool) (Printer, error) {
	if !slices.Contains(Formats, format) {
		return Printer{}, fmt.Errorf("%q is not a format: use one of %s", format, strings.Join(Formats, ", "))
	}
	return Printer{format: format, strict: strict}, nil
}

// Fails says whether a report fails the check.
func (p Printer) Fails(report *v1alpha1.Report) bool {
	return p.fails(report.Verdict) || (p.RequireCounted && hasNotCounted(report))
}

func hasNotCounted(report *v1alpha1.Report) bool {
	return slices.ContainsFunc(report.Results, func(result v1alpha1.Result) bool { return len(result.NotCounted) > 0 })
}

func (p Printer) fails(verdict v1alpha1.Verdict) bool {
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
	case "sarif":
		return writeSARIF(out, p.sarifRun(report))
	case "github":
		if err := p.writeGitHub(out, report); err != nil || p.StepSummary == nil {
			return err
		}
		p.format = "markdown"
		return p.Print(p.StepSummary, report)
	}
	var page bytes.Buffer
	if p.format == "markdown" {
		p.writeMarkdown(&page, report)
	} else {
		p.writeText(&page, report)
	}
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
		if p.format = "markdown"; p.StepSummary != nil {
			p.PrintError(p.StepSummary, failure)
		}
	case "markdown":
		_, _ = io.WriteString(out, "## Headroom could not check\n\n"+block(failure.Error()))
	case "sarif":
		_ = writeSARIF(out, failedSARIFRun(failure))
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
	if p.RequireCounted && hasNotCounted(report) {
		line += "; --require-counted fails on objects that are not counted"
	}
	return line + "."
}
