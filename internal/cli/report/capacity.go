package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/terminal"
	"github.com/headroom-k8s/headroom/internal/text"
)

// CapacityFormats are the names that PrintCapacity takes, the default first.
var CapacityFormats = []string{"text", "wide", "json", "yaml"}

// PrintCapacity writes a capacity report. Only the wide format lists a namespace without a quota among others.
func PrintCapacity(w io.Writer, format string, room *v1alpha1.CapacityReport) error {
	out := terminal.NewWriter(w)
	switch format {
	case "json":
		return terminal.WriteJSON(out, room)
	case "yaml":
		return terminal.WriteYAML(out, room)
	}
	var page bytes.Buffer
	writeDrain(&page, room.Drain)
	for _, result := range room.Results {
		fmt.Fprintf(&page, "%s: %s\n", text.OneLine(subject(v1alpha1.Result{Kind: result.Kind, Namespace: result.Namespace, Name: result.Name})), text.OneLine(HowManyFit(result)))
		for _, found := range result.Findings {
			writeFinding(&page, "  ", string(found.Severity), found)
		}
		if len(result.NotCounted) > 0 {
			writeIndented(&page, "  ", "Not counted, for want of a FootprintRule: "+text.List(result.NotCounted, maxNotCounted)+".")
		}
	}
	var unlimited []string
	for _, namespace := range room.Namespaces {
		if len(namespace.Quotas) == 0 && len(room.Namespaces) > 1 && format != "wide" {
			unlimited = append(unlimited, namespace.Namespace)
			continue
		}
		writeRooms(&page, "Namespace "+namespace.Namespace, namespace.LargestPod, namespace.Quotas)
	}
	if len(unlimited) > 0 {
		fmt.Fprintf(&page, "Without a quota: %s.\n\n", text.List(unlimited, maxNotCounted))
	}
	if nodes := room.Cluster; nodes != nil {
		title := "Cluster, " + text.Count(nodes.Nodes, "node")
		if nodes.Unavailable > 0 {
			title += fmt.Sprintf(" and %d cordoned or not ready", nodes.Unavailable)
		}
		writeRooms(&page, title, nodes.LargestPod, nodes.Resources)
	}
	if page.Len() == 0 {
		page.WriteString("There is no namespace whose quotas you may list.\n")
	}
	_, err := fmt.Fprintln(out, strings.TrimSpace(page.String()+strings.Join(room.Notes, "\n")))
	return err
}

// HowManyFit says a result in one sentence.
func HowManyFit(result v1alpha1.CapacityResult) string {
	switch {
	case result.AtLeast:
		return fmt.Sprintf("at least %d more fit.", result.Fits)
	case result.Fits == 0:
		return "no more fit, limited by " + result.LimitedBy + "."
	case result.Fits == 1:
		return "1 more fits, limited by " + result.LimitedBy + "."
	}
	return fmt.Sprintf("%d more fit, limited by %s.", result.Fits, result.LimitedBy)
}

// PodSize says a largest pod in units that people read. It is empty where nothing is known to limit one.
func PodSize(size map[string]string) string {
	var amounts []string
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if amount, ok := quantity.Parse(size[string(name)]); ok && amount.IsZero() {
			return "none"
		} else if ok {
			amounts = append(amounts, finding.WithNoun(name, quantity.Format(name, amount)))
		}
	}
	return strings.Join(amounts, " and ")
}

func writeDrain(out *bytes.Buffer, drain *v1alpha1.Drain) {
	if drain == nil {
		return
	}
	nodes := text.OneLine(text.List(drain.Nodes, len(drain.Nodes)))
	if drain.Possible {
		fmt.Fprintf(out, "%s can be drained: the other nodes have room for %s.\n\n", nodes, text.Count(drain.Moved, "pod"))
		return
	}
	fmt.Fprintf(out, "%s cannot be drained: no node is left for %d of %s.\n", nodes, len(drain.Stranded), text.Count(drain.Moved+int64(len(drain.Stranded)), "pod"))
	for _, pod := range drain.Stranded {
		writeIndented(out, "  ", text.OneLine(pod.Namespace+"/"+pod.Name+": "+pod.Why))
	}
	out.WriteString("\n")
}

func writeRooms(out *bytes.Buffer, title string, largestPod map[string]string, rooms []v1alpha1.Room) {
	fmt.Fprintln(out, text.OneLine(title))
	if size := PodSize(largestPod); size != "" {
		writeIndented(out, "  ", "Largest pod that fits: "+size+".")
	}
	rows := [][]string{{"QUOTA", "KEY", "HARD", "USED", "PENDING", "LEFT"}}
	for _, room := range rooms {
		rows = append(rows, []string{
			room.Quota, room.Key, readable(room.Key, room.Hard, quantity.Format), readable(room.Key, room.Used, quantity.FormatUp),
			readable(room.Key, room.Pending, quantity.FormatUp), readable(room.Key, room.Left, quantity.Format),
		})
	}
	if len(rooms) > 0 && rooms[0].Quota == "" {
		rows[0] = []string{"", "RESOURCE", "ALLOCATABLE", "REQUESTED", "PENDING", "LEFT"}
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	if len(rooms) > 0 {
		writeTable(out, rows)
	}
	out.WriteString("\n")
}
