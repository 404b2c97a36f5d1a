package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

// awkward has what would be markup or a command in one format or another.
var awkward = &v1alpha1.Report{Verdict: v1alpha1.VerdictWarn, Results: []v1alpha1.Result{{
	Kind: "Database", Namespace: "a", Name: "x,y", Verdict: v1alpha1.VerdictWarn,
	Findings: []v1alpha1.Finding{{
		Reason: "Unchecked", Code: "NoChart", Severity: v1alpha1.SeverityWarn, Field: "spec", File: "./a:b.yaml", Line: 3,
		Message: "100% <b>&]]>\r\n::stop-commands::x\x1b[2J",
	}},
	Audited: []v1alpha1.Finding{{Reason: "QuotaExceeded", Severity: v1alpha1.SeverityDeny, File: "<stdin>", Line: 1, Message: "Too much."}},
}}}

func printed(t *testing.T, format string, strict bool) string {
	t.Helper()
	var out bytes.Buffer
	printer, err := NewPrinter(format, strict)
	if err == nil {
		err = printer.Print(&out, awkward)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAnnotationsKeepTextAsText(t *testing.T) {
	want := `::warning file=a%3Ab.yaml,line=3,title=Unchecked for Database/x%2Cy in a::100%25 <b>&]]>\u000d%0A::stop-commands::x\u001b[2J
::notice title=QuotaExceeded (audit) for Database/x%2Cy in a::Too much.
0 denied, 1 warned, 0 allowed; 1 with audited findings.
`
	if diff := cmp.Diff(want, printed(t, "github", false)); diff != "" {
		t.Error(diff)
	}
	if got := printed(t, "github", true); !strings.HasPrefix(got, "::error file=") {
		t.Errorf("with --strict: %s", got)
	}
}

func TestJUnitFailsWarningsOnlyWhenStrict(t *testing.T) {
	for strict, failures := range map[bool]int{false: 0, true: 1} {
		var read junitSuites
		if err := xml.Unmarshal([]byte(printed(t, "junit", strict)), &read); err != nil {
			t.Fatal(err)
		}
		first := read.Suite.Cases[0]
		if strict {
			first.Output = first.Failure.Text
		}
		if read.Suite.Tests != 2 || read.Suite.Failures != failures || first.Output != "a:b.yaml:3: 100% <b>&]]>\r\n::stop-commands::x\uFFFD[2J" {
			t.Errorf("strict %t: %+v", strict, read.Suite)
		}
	}
}

func TestNoFormatPrintsTextRaw(t *testing.T) {
	const hostile = "a\x1b[2J\r\u009b\u202e ##[error]forged\n::error::forged"
	raw := regexp.MustCompile(`(?m)[\x1b\r\x9b\x{202e}]|##\[|^\s*::error::forged`)
	finding := v1alpha1.Finding{Reason: hostile, Code: hostile, Field: hostile, File: hostile, Message: hostile}
	report := &v1alpha1.Report{Results: []v1alpha1.Result{{
		Kind: hostile, Name: hostile, Findings: []v1alpha1.Finding{finding}, Notes: []string{hostile}, NotCounted: []string{hostile},
		Quotas: []v1alpha1.QuotaUse{{Quota: hostile, Hard: hostile}},
	}}}
	for _, format := range Formats {
		var out bytes.Buffer
		printer := Printer{format: format}
		printer.PrintError(&out, errors.New(hostile))
		if err := printer.Print(&out, report); err != nil || raw.Match(out.Bytes()) || !strings.Contains(out.String(), "forged") {
			t.Errorf("%s: %q, %v", format, &out, err)
		}
	}
}
