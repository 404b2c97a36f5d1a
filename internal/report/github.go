package report

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// The escapes of GitHub's workflow commands, so that no text can end an annotation or start a command.
var (
	escapeData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func (p Printer) writeGitHub(out *bytes.Buffer, report *v1alpha1.Report) {
	for _, result := range report.Results {
		for _, finding := range result.Findings {
			level := "warning"
			if p.Fails(v1alpha1.Verdict(finding.Severity)) {
				level = "error"
			}
			writeAnnotation(out, level, finding.Reason+" for "+subject(result), finding)
		}
		for _, finding := range result.Audited {
			writeAnnotation(out, "notice", finding.Reason+" (audit) for "+subject(result), finding)
		}
	}
	fmt.Fprintln(out, p.summary(report))
}

func writeAnnotation(out *bytes.Buffer, level, title string, finding v1alpha1.Finding) {
	out.WriteString("::" + level + " ")
	if file := repositoryPath(finding); file != "" {
		fmt.Fprintf(out, "file=%s,line=%d,", escapeProperty.Replace(printable(file)), max(finding.Line, 1))
	}
	fmt.Fprintf(out, "title=%s::%s\n", escapeProperty.Replace(printable(title)), escapeData.Replace(printable(finding.Message)))
}

// repositoryPath is empty for a finding that is in no file.
func repositoryPath(finding v1alpha1.Finding) string {
	if finding.File == "" || finding.File == manifest.StdinName {
		return ""
	}
	return filepath.ToSlash(filepath.Clean(finding.File))
}

func asFinding(failure error) v1alpha1.Finding {
	finding := v1alpha1.Finding{Message: failure.Error()}
	if fault, ok := errors.AsType[*manifest.Error](failure); ok {
		finding.File, finding.Line = fault.File, fault.Line
	}
	return finding
}
