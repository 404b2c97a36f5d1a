package printer

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/text"
)

// maxCell keeps a row near a terminal's width; the wide format cuts nothing.
const maxCell = 100

type cell struct {
	style style
	text  string
}

func (p *page) table(all []v1alpha1.DiagnosisStatus, withNamespace bool, now time.Time) {
	if len(all) == 0 {
		p.line("No applications found.")
		return
	}
	rows := [][]cell{{{bold, "NAMESPACE"}, {bold, "APPLICATION"}, {bold, "STATE"}, {bold, "SINCE"}, {bold, "BLOCKED BY"}, {bold, "TO UNBLOCK"}}}
	var notes []string
	for i := range all {
		rows = append(rows, p.row(&all[i], now))
		for _, note := range all[i].Notes {
			if strings.HasPrefix(note, "Could not read") && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(c.text))
		}
	}
	for _, row := range rows {
		var parts []string
		for i, c := range row {
			if i > 0 || withNamespace {
				parts = append(parts, p.paint(c.style, c.text), strings.Repeat(" ", widths[i]-utf8.RuneCountInString(c.text)+3))
			}
		}
		p.line(parts...)
	}
	if len(notes) > 0 {
		p.heading("Notes")
		p.indented(yellow, notes...)
	}
}

func (p *page) row(status *v1alpha1.DiagnosisStatus, now time.Time) []cell {
	state, blocker, wayOut := string(status.State), "-", "-"
	if status.Stuck {
		state += " (stuck)"
	}
	if len(status.Causes) > 0 {
		cause := status.Causes[0]
		headline, _, _ := strings.Cut(cause.Message, "\n")
		blocker = cause.Reason + ": " + headline
		if len(cause.Actions) > 0 {
			wayOut = cause.Actions[0].Label
		}
	}
	if p.format != "wide" {
		blocker, wayOut = text.Truncate(blocker, maxCell), text.Truncate(wayOut, maxCell)
	}
	return []cell{
		{plain, status.Namespace}, {plain, status.Kind + "/" + status.Name}, {styleOf(status.State), state},
		{plain, cmp.Or(age(status, now), "-")}, {plain, blocker}, {plain, wayOut},
	}
}
