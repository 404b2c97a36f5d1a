package report

import (
	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/text"
)

// The levels of a remark, in GitHub's words.
const (
	levelError   = "error"
	levelWarning = "warning"
	levelNotice  = "notice"
)

// A remark is one thing that the formats for pipelines show about a result.
type remark struct {
	v1alpha1.Finding
	level   string
	audited bool
}

// remarksOn lists a result's findings, the first of them with the fix, and what was not counted.
func (p Printer) remarksOn(result v1alpha1.Result) (remarks []remark) {
	for i, finding := range result.Findings {
		if i == 0 && result.Fix != nil && result.Fix.Message != "" {
			finding.Message += "\n  " + result.Fix.Message
		}
		level := levelWarning
		if p.fails(v1alpha1.Verdict(finding.Severity)) {
			level = levelError
		}
		remarks = append(remarks, remark{Finding: finding, level: level})
	}
	for _, finding := range result.Audited {
		remarks = append(remarks, remark{Finding: finding, level: levelNotice, audited: true})
	}
	if len(result.NotCounted) > 0 {
		notCounted := remark{Finding: v1alpha1.Finding{Reason: "NotCounted", Message: notCountedLine(result)}, level: levelNotice}
		if p.RequireCounted {
			notCounted.level = levelError
		}
		if p.Locate != nil {
			notCounted.File, notCounted.Line = p.Locate(result)
		}
		remarks = append(remarks, notCounted)
	}
	return remarks
}

func notCountedLine(result v1alpha1.Result) string {
	return "Not counted, for want of a FootprintRule: " + text.List(result.NotCounted, maxNotCounted) + "."
}
