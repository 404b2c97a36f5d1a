package printer

import (
	"fmt"
	"strings"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

// shortTimeline is how many moments the text format shows; wide shows all.
const shortTimeline = 8

var gap = span{plain, "  "}

func (p *page) application(status *v1alpha1.DiagnosisStatus, now time.Time) {
	head := []span{{bold, status.Kind + "/" + status.Name}, {plain, " in " + status.Namespace + ": "}, {styleOf(status.State), string(status.State)}}
	if since := age(status, now); status.Stuck {
		head = append(head, span{plain, ", "}, span{red, "stuck"}, span{plain, " for " + since})
	} else if since != "" {
		head = append(head, span{plain, ", not ready for " + since})
	}
	p.line(head...)
	if status.Release != nil && status.Release.Progress != "" {
		p.line(span{plain, status.Release.Progress})
	}
	if len(status.Causes) == 0 && status.Stuck {
		p.line(span{plain, "The cause is unknown: nothing reports an error. -o wide shows the events."})
	} else if len(status.Causes) == 0 && status.NotReadySince != "" {
		p.line(span{plain, "No fault was found: it may merely be starting."})
	}
	p.line()
	p.tree(status.Tree, "", "")
	for i, cause := range status.Causes {
		p.cause(cause, i == 0)
	}
	if len(status.Causes) > 0 || p.format == "wide" {
		p.history(status)
	}
	if len(status.Notes) > 0 {
		p.heading("Notes")
		p.indented(yellow, status.Notes...)
	}
}

func (p *page) heading(title string) {
	p.line()
	p.line(span{bold, title + ":"})
}

func (p *page) indented(s style, texts ...string) {
	for _, text := range texts {
		for line := range strings.SplitSeq(text, "\n") {
			p.line(gap, span{s, line})
		}
	}
}

func (p *page) tree(node v1alpha1.TreeNode, prefix, childPrefix string) {
	line := []span{{plain, prefix + node.Kind + "/" + node.Name}}
	if node.State != "" {
		line = append(line, gap, span{styleOf(node.State), string(node.State)})
	}
	if node.Summary != "" {
		line = append(line, gap, span{dim, node.Summary})
	}
	if node.Cause != "" {
		line = append(line, gap, span{red, "← " + node.Cause})
	}
	p.line(line...)
	for i, child := range node.Children {
		if i == len(node.Children)-1 {
			p.tree(child, childPrefix+"└─ ", childPrefix+"   ")
		} else {
			p.tree(child, childPrefix+"├─ ", childPrefix+"│  ")
		}
	}
}

func (p *page) cause(cause v1alpha1.Cause, best bool) {
	title := "Also: "
	if best {
		title = "Cause: "
	}
	p.line()
	p.line(span{bold, title}, span{red, cause.Reason}, span{plain, fmt.Sprintf(" (%s, %s confidence)", cause.Code, cause.Confidence)})
	p.indented(plain, strings.ReplaceAll(cause.Message, "\n  ", "\n"))
	if !best && p.format != "wide" {
		return
	}
	if len(cause.Evidence) > 0 {
		p.heading("Evidence")
		p.indented(plain, cause.Evidence...)
	}
	if len(cause.Effects) > 0 {
		p.heading("Effects")
		p.indented(plain, cause.Effects...)
	}
	if c := cause.Container; c != nil && c.Log != "" {
		p.heading("Log of container " + c.Name + " in pod " + c.Pod)
		p.indented(dim, c.Log)
	}
	p.heading("Actions")
	for _, action := range cause.Actions {
		p.indented(plain, action.Label)
		if action.Command != "" {
			p.line(gap, gap, span{cyan, action.Command})
		}
	}
}

func (p *page) history(status *v1alpha1.DiagnosisStatus) {
	moments := status.Timeline
	if p.format != "wide" {
		moments = moments[max(0, len(moments)-shortTimeline):]
	}
	if len(moments) > 0 {
		p.heading("Timeline")
	}
	for _, moment := range moments {
		p.line(gap, span{dim, moment.Time.UTC().Format(time.RFC3339)}, gap, span{plain, moment.Object + ": " + moment.Message})
	}
	if p.format != "wide" {
		return
	}
	if len(status.Events) > 0 {
		p.heading("Events")
	}
	for _, e := range status.Events {
		p.line(gap, span{dim, e.Time.UTC().Format(time.RFC3339)}, gap, span{plain, e.Type + " " + e.Reason + " " + e.Object + ": " + e.Message})
	}
	if status.Release != nil && status.Release.HelmLogs != "" {
		p.heading("Last Helm logs")
		p.indented(dim, status.Release.HelmLogs)
	}
}
