package report

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/terminal"
	"github.com/headroom-k8s/headroom/internal/version"
)

// These types are the part of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID               string       `json:"id"`
		ShortDescription sarifMessage `json:"shortDescription"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId,omitempty"`
		Level     string          `json:"level"`
		Message   sarifMessage    `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// In SARIF's plain text, braces are placeholders and [text](target) is a link.
var (
	escapeBraces = strings.NewReplacer("{", "{{", "}", "}}")
	linkSyntax   = regexp.MustCompile(`[\\\[\]]`)
)

func plainText(message string) sarifMessage {
	if strings.Contains(message, "](") {
		message = linkSyntax.ReplaceAllString(message, `\$0`)
	}
	return sarifMessage{escapeBraces.Replace(message)}
}

func newSARIFResult(level, message string, finding v1alpha1.Finding) sarifResult {
	result := sarifResult{RuleID: finding.Reason, Level: level, Message: plainText(message)}
	if file := repositoryPath(finding); file != "" {
		address := url.URL{Path: file}
		if filepath.IsAbs(finding.File) {
			address = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(file, "/")}
		}
		var location sarifLocation
		location.Physical.Artifact.URI, location.Physical.Region.StartLine = address.String(), max(finding.Line, 1)
		result.Locations = []sarifLocation{location}
	}
	return result
}

func (p Printer) sarifRun(report *v1alpha1.Report) sarifRun {
	run := newSARIFRun(sarifInvocation{Successful: true})
	for _, result := range report.Results {
		for _, remark := range p.remarksOn(result) {
			level := map[string]string{levelNotice: "note"}[remark.level]
			run.Results = append(run.Results, newSARIFResult(cmp.Or(level, remark.level), subject(result)+": "+remark.Message, remark.Finding))
			rules := &run.Tool.Driver.Rules
			if !slices.ContainsFunc(*rules, func(rule sarifRule) bool { return rule.ID == remark.Reason }) {
				*rules = append(*rules, sarifRule{remark.Reason, plainText(remark.Reason)})
			}
		}
	}
	return run
}

func failedSARIFRun(failure error) sarifRun {
	return newSARIFRun(sarifInvocation{Notifications: []sarifResult{newSARIFResult(levelError, failure.Error(), asFinding(failure))}})
}

func newSARIFRun(invocation sarifInvocation) sarifRun {
	run := sarifRun{Invocations: []sarifInvocation{invocation}, Results: []sarifResult{}}
	run.Tool.Driver.Name, run.Tool.Driver.Version, run.Tool.Driver.Rules = "Headroom", version.String(), []sarifRule{}
	return run
}

func writeSARIF(out *terminal.Writer, run sarifRun) error {
	return terminal.WriteJSON(out, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}
