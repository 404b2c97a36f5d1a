package report

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/text"
)

const maxNotCounted = 8

func (p Printer) writeText(out *bytes.Buffer, report *v1alpha1.Report) {
	for _, result := range report.Results {
		fmt.Fprintf(out, "%-5s  %s\n", result.Verdict, text.OneLine(subject(result)))
		p.writeDetails(out, result, "  ")
		if p.format == "wide" {
			for _, assumption := range result.Assumptions {
				writeIndented(out, "  ", text.Capitalize(string(assumption.State))+": "+text.OneLine(assumption.Message)+".")
			}
			writeComponents(out, result)
			writeQuotas(out, result.Quotas)
			out.WriteString("\n")
		}
	}
	fmt.Fprintln(out, p.summary(report))
}

func (p Printer) writeDetails(out *bytes.Buffer, result v1alpha1.Result, indent string) {
	for _, finding := range result.Findings {
		writeFinding(out, indent, string(finding.Severity), finding)
	}
	if result.Fix != nil && result.Fix.Message != "" {
		writeIndented(out, indent, result.Fix.Message)
	}
	for _, finding := range result.Audited {
		writeFinding(out, indent, "audit", finding)
	}
	if len(result.NotCounted) > 0 {
		writeIndented(out, indent, notCountedLine(result))
	}
	if p.format != "wide" && len(result.Assumptions) > 0 {
		writeIndented(out, indent, "Not known for certain: "+text.OneLine(text.List(doubtfulInputs(result), maxNotCounted))+".")
	}
	for _, note := range result.Notes {
		writeIndented(out, indent, note)
	}
	writeRendered(out, indent, result.Rendered)
}

func doubtfulInputs(result v1alpha1.Result) []string {
	var inputs []string
	for _, assumption := range result.Assumptions {
		if !slices.Contains(inputs, assumption.Input) {
			inputs = append(inputs, assumption.Input)
		}
	}
	return inputs
}

func writeFinding(out *bytes.Buffer, indent, severity string, finding v1alpha1.Finding) {
	where := ""
	if finding.File != "" {
		where = fmt.Sprintf("%s:%d: ", finding.File, finding.Line)
	}
	writeIndented(out, indent, fmt.Sprintf("%s%s: %s", where, severity, reasonOf(finding)))
	writeIndented(out, indent+"  ", finding.Message)
}

func reasonOf(finding v1alpha1.Finding) string {
	if finding.Code == "" || finding.Code == finding.Reason {
		return finding.Reason
	}
	return finding.Reason + " (" + finding.Code + ")"
}

func writeIndented(out *bytes.Buffer, indent, lines string) {
	for line := range strings.SplitSeq(lines, "\n") {
		out.WriteString(indent + line + "\n")
	}
}

func writeComponents(out *bytes.Buffer, result v1alpha1.Result) {
	if len(result.Components) == 0 {
		return
	}
	rows := [][]string{{"COMPONENT", "KIND", "COUNT", "CPU REQUEST/LIMIT", "MEMORY REQUEST/LIMIT", "STORAGE", "OTHER"}}
	for _, component := range result.Components {
		name := component.Name
		if component.Transient {
			name += " (transient)"
		}
		if component.Estimated {
			name += " (estimated)"
		}
		rows = append(rows, append([]string{name, component.Kind, strconv.FormatInt(component.Count, 10)}, amounts(component.Each)...))
	}
	writeTable(out, append(rows, append([]string{"total, once running", "", ""}, amounts(result.Footprint)...)))
}

// amounts returns the last four columns. OTHER lists devices, hugepages, load balancers and node ports.
func amounts(use map[string]string) []string {
	amount := func(key string) string { return cmp.Or(readable(key, use[key], quantity.FormatUp), "-") }
	pair := func(name string) string {
		return strings.Replace(amount("requests."+name)+"/"+amount("limits."+name), "-/-", "", 1)
	}
	var other []string
	for _, key := range slices.Sorted(maps.Keys(use)) {
		name, requested := strings.CutPrefix(key, "requests.")
		if strings.HasPrefix(key, "services.") || (requested && (strings.Contains(name, "/") || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix))) {
			other = append(other, name+"="+amount(key))
		}
	}
	return []string{pair("cpu"), pair("memory"), amount("requests.storage"), strings.Join(other, " ")}
}

func writeQuotas(out *bytes.Buffer, quotas []v1alpha1.QuotaUse) {
	if len(quotas) == 0 {
		return
	}
	rows := [][]string{{"QUOTA", "KEY", "HARD", "USED", "PENDING", "ORDER", "LEFT"}}
	for _, use := range quotas {
		rows = append(rows, []string{
			use.Quota, use.Key, readable(use.Key, use.Hard, quantity.Format), readable(use.Key, use.Used, quantity.FormatUp),
			readable(use.Key, cmp.Or(use.Pending, "0"), quantity.FormatUp), readable(use.Key, use.Order, quantity.FormatUp), readable(use.Key, use.Left, quantity.Format),
		})
	}
	writeTable(out, rows)
}

func readable(key, amount string, format func(corev1.ResourceName, resource.Quantity) string) string {
	parsed, ok := quantity.Parse(amount)
	if !ok {
		return amount
	}
	return format(corev1.ResourceName(key), parsed)
}

func writeTable(out *bytes.Buffer, rows [][]string) {
	out.WriteString("\n")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(text.OneLine(row[i]), "-")
		}
		// Writing to a bytes.Buffer cannot fail.
		_, _ = fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
	}
	_ = table.Flush()
}
