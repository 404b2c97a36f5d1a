package reason

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Index lists every reason with its meaning, for a terminal.
func Index() string {
	var page strings.Builder
	columns := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
	for _, r := range All() {
		_, _ = fmt.Fprintf(columns, "%s\t%s\n", r, r.Entry().Meaning)
	}
	_ = columns.Flush() // Writing to memory cannot fail.
	return page.String()
}

// Text is a reason's entry, for a terminal.
func (r Reason) Text() string {
	var page strings.Builder
	fmt.Fprintf(&page, "%s\n  %s\n", r, r.Entry().Meaning)
	r.writeLists(&page, "\n%s:\n", "  ")
	page.WriteString("\nCodes:\n")
	columns := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
	for _, code := range r.Codes() {
		_, _ = fmt.Fprintf(columns, "  %s\t%s\n", code, code.meaning)
	}
	_ = columns.Flush()
	return page.String()
}

func (r Reason) writeLists(page *strings.Builder, heading, indent string) {
	fmt.Fprintf(page, heading, "Usual causes")
	for _, cause := range r.Entry().Causes {
		fmt.Fprintf(page, "%s- %s\n", indent, cause)
	}
	fmt.Fprintf(page, heading, "Recovery")
	for i, step := range r.Entry().Recovery {
		fmt.Fprintf(page, "%s%d. %s\n", indent, i+1, step)
	}
}

// Markdown is the whole catalogue, as docs/reasons.md holds it.
func Markdown() string {
	var page strings.Builder
	page.WriteString("<!-- Generated from internal/reason by `make reasons`. -->\n\n# Reasons\n\n" +
		"Every denial, warning and cause has a reason, and a finer code. Neither is ever renamed or removed.\n" +
		"`kubectl headroom explain REASON` prints the same text.\n\n| Reason | Meaning |\n|---|---|\n")
	for _, r := range All() {
		fmt.Fprintf(&page, "| [%s](#%s) | %s |\n", r, strings.ToLower(string(r)), r.Entry().Meaning)
	}
	for _, r := range All() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", r, r.Entry().Meaning)
		r.writeLists(&page, "\n%s:\n\n", "")
		page.WriteString("\n| Code | Meaning |\n|---|---|\n")
		for _, code := range r.Codes() {
			fmt.Fprintf(&page, "| `%s` | %s |\n", code, strings.ReplaceAll(code.meaning, "|", `\|`))
		}
	}
	return page.String()
}
