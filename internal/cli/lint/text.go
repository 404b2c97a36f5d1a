package lint

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/headroom-k8s/headroom/internal/text"
)

// WriteText prints the report for people.
func (r *Report) WriteText(out io.Writer) error {
	var b strings.Builder
	for _, finding := range r.Findings {
		fmt.Fprintf(&b, "%s [%s] %s: %s\n", finding.Severity, finding.Rule, text.OneLine(cmp.Or(finding.File, "definition")), printable(finding.Message))
	}
	for _, unchecked := range r.Unchecked {
		fmt.Fprintf(&b, "unchecked: %s\n", printable(unchecked))
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	fmt.Fprintf(&b, "%s %s: %s, %s.", text.OneLine(r.Chart), r.Version, text.Count(r.Count(Error), "error"), text.Count(r.Count(Warning), "warning"))
	if pods := r.Footprint["pods"]; pods != "" && pods != "0" {
		fmt.Fprintf(&b, " The defaults request %s CPU and %s of memory, on %s.",
			cmp.Or(r.Footprint["requests.cpu"], "0"), cmp.Or(r.Footprint["requests.memory"], "0"), r.Cluster)
	}
	_, err := fmt.Fprintln(out, b.String())
	return err
}

// printable keeps a chart's control characters from the terminal.
func printable(message string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = text.OneLine(line)
	}
	return strings.Join(lines, "\n  ")
}
