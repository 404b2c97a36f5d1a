package report

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/text"
)

// maxMarkdownBytes keeps a summary within GitHub's limit of 1 MiB for a step.
const maxMarkdownBytes = 900 << 10

// Users' text goes only into <pre> and <code>, where GitHub makes no mentions or links of it, with
// entities for whatever could end those or be read as Markdown.
var (
	blockEntities = []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "&#96;", "](", "]&#40;"}
	escapeBlock   = strings.NewReplacer(blockEntities...)
	escapeInline  = strings.NewReplacer(append(slices.Clip(blockEntities),
		"|", "&#124;", "*", "&#42;", "_", "&#95;", "~", "&#126;", `\`, "&#92;", "$", "&#36;", "://", "&#58;//", "www.", "www&#46;")...)
)

func code(s string) string { return "<code>" + escapeInline.Replace(text.OneLine(s)) + "</code>" }

func block(s string) string { return "<pre>" + escapeBlock.Replace(s) + "</pre>\n\n" }

var changeColumns = []struct {
	title string
	key   corev1.ResourceName
}{
	{"CPU requests", corev1.ResourceRequestsCPU}, {"CPU limits", corev1.ResourceLimitsCPU},
	{"Memory requests", corev1.ResourceRequestsMemory}, {"Memory limits", corev1.ResourceLimitsMemory}, {"Storage", corev1.ResourceRequestsStorage},
}

func (p Printer) writeMarkdown(out *bytes.Buffer, report *v1alpha1.Report) {
	fmt.Fprintf(out, "## Headroom: %s\n\n", p.summary(report))
	writeChanges(out, report)
	rank := map[v1alpha1.Verdict]int{v1alpha1.VerdictDeny: 2, v1alpha1.VerdictWarn: 1}
	results := slices.Clone(report.Results)
	slices.SortStableFunc(results, func(a, b v1alpha1.Result) int { return rank[b.Verdict] - rank[a.Verdict] })
	var plain []string
	for i, result := range results {
		var details bytes.Buffer
		p.writeDetails(&details, result, "")
		if out.Len()+details.Len() > maxMarkdownBytes {
			fmt.Fprintf(out, "There is no room here for %s.\n\n", text.Count(len(results)-i, "more result"))
			return
		}
		if details.Len() == 0 {
			plain = append(plain, subject(result))
			continue
		}
		fmt.Fprintf(out, "### %s: %s\n\n%s", result.Verdict, code(subject(result)), block(strings.TrimSuffix(details.String(), "\n")))
	}
	if len(plain) > 0 {
		list := text.Truncate(strings.Join(plain, "\n"), maxMarkdownBytes/16)
		fmt.Fprintf(out, "<details><summary>%d allowed without remark</summary>\n\n%s</details>\n", len(plain), block(list))
	}
}

// writeChanges sums what the results add to each namespace, denied ones included.
func writeChanges(out *bytes.Buffer, report *v1alpha1.Report) {
	totals, partial := map[string]corev1.ResourceList{}, false
	for _, result := range report.Results {
		partial = partial || len(result.NotCounted) > 0 || slices.ContainsFunc(result.Findings, func(f v1alpha1.Finding) bool { return f.Reason == "Unchecked" })
		for _, change := range result.UseChanges {
			for _, column := range changeColumns {
				if amount, ok := quantity.Parse(change.By[string(column.key)]); ok {
					if totals[change.Namespace] == nil {
						totals[change.Namespace] = corev1.ResourceList{}
					}
					amount.Add(totals[change.Namespace][column.key])
					totals[change.Namespace][column.key] = amount
				}
			}
		}
	}
	if len(totals) == 0 {
		out.WriteString("No change in CPU, memory or storage was found.\n\n")
	} else {
		writeChangeTable(out, totals)
	}
	if partial {
		out.WriteString("What is unchecked or not counted below may use more.\n\n")
	}
}

func writeChangeTable(out *bytes.Buffer, totals map[string]corev1.ResourceList) {
	out.WriteString("| Change in namespace |")
	for _, column := range changeColumns {
		out.WriteString(" " + column.title + " |")
	}
	out.WriteString("\n|---|" + strings.Repeat("--:|", len(changeColumns)) + "\n")
	for _, namespace := range slices.Sorted(maps.Keys(totals)) {
		out.WriteString("| " + code(namespace) + " |")
		for _, column := range changeColumns {
			amount, sign := totals[namespace][column.key], ""
			if amount.Sign() > 0 {
				sign = "+"
			} else if amount.Sign() < 0 {
				sign = "-"
				amount.Neg()
			}
			out.WriteString(" " + sign + cmp.Or(quantity.FormatUp(column.key, amount), "0") + " |")
		}
		out.WriteString("\n")
	}
	out.WriteString("\n")
}
