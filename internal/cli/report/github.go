package report

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/terminal"
)

// These are the escapes of GitHub's workflow commands. They keep text from ending a property or an annotation.
var (
	escapeData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func (p Printer) writeGitHub(out *terminal.Writer, report *v1alpha1.Report) error {
	var annotations []string
	for _, result := range report.Results {
		for _, remark := range p.remarksOn(result) {
			title := remark.Reason
			if remark.audited {
				title += " (audit)"
			}
			annotations = append(annotations, annotation(remark.level, title+" for "+subject(result), remark.Finding))
		}
	}
	for _, command := range annotations {
		if err := out.WriteWorkflowCommand(command); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(out, p.summary(report))
	return err
}

func annotation(level, title string, finding v1alpha1.Finding) string {
	location := ""
	if file := repositoryPath(finding); file != "" {
		location = fmt.Sprintf("file=%s,line=%d,", escapeProperty.Replace(file), max(finding.Line, 1))
	}
	return fmt.Sprintf("%s %stitle=%s::%s", level, location, escapeProperty.Replace(title), escapeData.Replace(finding.Message))
}

// repositoryPath returns the path of a finding's file as GitHub expects it, or nothing if it came from no file.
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
