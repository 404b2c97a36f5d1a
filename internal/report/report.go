// Package report prints a check's report, for people and for pipelines.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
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

// Print writes a report.
func (p Printer) Print(w io.Writer, report *v1alpha1.Report) error {
	var out bytes.Buffer
	var err error
	switch p.format {
	case "json":
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(report)
	case "yaml":
		var data []byte
		data, err = yaml.Marshal(report)
		out.Write(data)
	case "junit":
		err = writeJUnit(&out, p.junitCases(report))
	case "github":
		p.writeGitHub(&out, report)
	default:
		p.writeText(&out, report)
	}
	if err == nil {
		_, err = out.WriteTo(w)
	}
	return err
}

// PrintError puts a failure to get a report where a pipeline shows findings. Other formats print nothing.
func (p Printer) PrintError(w io.Writer, failure error) {
	var out bytes.Buffer
	switch p.format {
	case "junit":
		_ = writeJUnit(&out, errorCases(failure)) // The failure itself is what the caller reports.
	case "github":
		writeAnnotation(&out, "error", "Headroom could not check", asFinding(failure))
	}
	_, _ = out.WriteTo(w)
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

// printable keeps text from files and clusters from moving a terminal's cursor.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}
