package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/terminal"
)

const suiteName = "headroom"

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Suite   struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Cases    []junitCase `xml:"testcase"`
	} `xml:"testsuite"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitFailure `xml:"failure"`
	Error   *junitFailure `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitCases has one case for each finding, and one for each result that has none.
func (p Printer) junitCases(report *v1alpha1.Report) []junitCase {
	var cases []junitCase
	for _, result := range report.Results {
		if len(result.Findings)+len(result.Audited) == 0 {
			cases = append(cases, junitCase{Class: subject(result), Name: "allowed"})
		}
		// Names are made unique, because test viewers show only one case of each name.
		seen := map[string]int{}
		for _, remark := range p.remarksOn(result) {
			finding := remark.Finding
			name := strings.TrimSpace(cmp.Or(finding.Code, finding.Reason) + " " + finding.Field)
			if seen[name]++; seen[name] > 1 {
				name = fmt.Sprintf("%s (%d)", name, seen[name])
			}
			next, failure := newCase(subject(result), name, finding)
			if remark.level == levelError {
				next.Failure = failure
			} else {
				next.Output = failure.Text
			}
			cases = append(cases, next)
		}
	}
	return cases
}

func errorCases(err error) []junitCase {
	only, failure := newCase(suiteName, "check", asFinding(err))
	failure.Text = err.Error()
	only.Error = failure
	return []junitCase{only}
}

func newCase(class, name string, finding v1alpha1.Finding) (junitCase, *junitFailure) {
	testCase := junitCase{Class: class, Name: name, File: repositoryPath(finding)}
	firstLine, _, _ := strings.Cut(finding.Message, "\n")
	failure := &junitFailure{Type: finding.Reason, Message: firstLine, Text: finding.Message}
	if testCase.File != "" {
		testCase.Line = finding.Line
		failure.Text = fmt.Sprintf("%s:%d: %s", testCase.File, finding.Line, finding.Message)
	}
	return testCase, failure
}

func writeJUnit(out *terminal.Writer, cases []junitCase) error {
	var suites junitSuites
	suites.Suite.Name, suites.Suite.Tests, suites.Suite.Cases = suiteName, len(cases), cases
	for _, testCase := range cases {
		if testCase.Failure != nil {
			suites.Suite.Failures++
		}
		if testCase.Error != nil {
			suites.Suite.Errors++
		}
	}
	data, err := xml.MarshalIndent(suites, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, data)
	}
	return err
}
