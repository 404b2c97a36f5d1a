package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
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

func TestEveryFormatListsWhatIsNotCounted(t *testing.T) {
	report := &v1alpha1.Report{Results: []v1alpha1.Result{{Kind: "HelmRelease", Name: "a", NotCounted: []string{"Widget/w"}}}}
	for _, format := range Formats {
		var out bytes.Buffer
		if err := (Printer{format: format}).Print(&out, report); err != nil || !strings.Contains(out.String(), "Widget/w") {
			t.Errorf("%s: %q, %v", format, &out, err)
		}
	}
	if (Printer{strict: true}).Fails(report) || !(Printer{RequireCounted: true}).Fails(report) {
		t.Error("only --require-counted fails on it")
	}
}

func TestMarkdownSumsChangesAndKeepsTextAsText(t *testing.T) {
	report := &v1alpha1.Report{Results: []v1alpha1.Result{
		{Kind: "A", Name: "fine", Verdict: v1alpha1.VerdictAllow, UseChanges: []v1alpha1.UseChange{
			{Namespace: "a", By: map[string]string{"requests.cpu": "1500m", "requests.memory": "1Gi"}},
		}},
		{
			Kind: "A", Name: "*x*|</code>", Verdict: v1alpha1.VerdictDeny,
			UseChanges: []v1alpha1.UseChange{{Namespace: "a", By: map[string]string{"requests.memory": "-3Gi", "requests.storage": "10Gi"}}},
			Findings:   []v1alpha1.Finding{{Reason: "R", Severity: v1alpha1.SeverityDeny, Message: "</pre>\n```![a](b)"}},
		},
	}}
	want := `## Headroom: 1 denied, 0 warned, 1 allowed.

| Change in namespace | CPU requests | CPU limits | Memory requests | Memory limits | Storage |
|---|--:|--:|--:|--:|--:|
| <code>a</code> | +1.5 | 0 | -2Gi | 0 | +10Gi |

### deny: <code>A/&#42;x&#42;&#124;&lt;/code&gt;</code>

<pre>deny: R
  &lt;/pre&gt;
  &#96;&#96;&#96;![a]&#40;b)</pre>

<details><summary>1 allowed without remark</summary>

<pre>A/fine</pre>

</details>
`
	var summary bytes.Buffer
	if err := (Printer{format: "github", StepSummary: &summary}).Print(new(bytes.Buffer), report); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, summary.String()); diff != "" {
		t.Error(diff)
	}
}

func TestSARIFKeepsTextAsText(t *testing.T) {
	got := newSARIFResult("error", "{0} [a](b)", v1alpha1.Finding{File: "./a:b c#.yaml", Line: 3})
	if at := got.Locations[0].Physical; got.Message.Text != `{{0}} \[a\](b)` || at.Artifact.URI != "./a:b%20c%23.yaml" || at.Region.StartLine != 3 {
		t.Errorf("%+v", got)
	}
}

// SARIF_SCHEMA names a copy of OASIS's sarif-schema-2.1.0.json.
func TestSARIFIsValid(t *testing.T) {
	path := os.Getenv("SARIF_SCHEMA")
	if path == "" {
		t.Skip("SARIF_SCHEMA is not set")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	var empty, failed bytes.Buffer
	_ = Printer{format: "sarif"}.Print(&empty, &v1alpha1.Report{})
	Printer{format: "sarif"}.PrintError(&failed, &manifest.Error{File: "/a b.yaml", Cause: "broken"})
	for _, log := range []string{printed(t, "sarif", false), empty.String(), failed.String()} {
		decoded, err := jsonschema.UnmarshalJSON(strings.NewReader(log))
		if err == nil {
			err = schema.Validate(decoded)
		}
		if err != nil {
			t.Errorf("%v in %s", err, log)
		}
	}
}
