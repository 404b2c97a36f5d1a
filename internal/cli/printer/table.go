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

func (p *page) table(all []v1alpha1.DiagnosisStatus, withNamespace bool, now time.Time) {
	if len(all) == 0 {
		p.line(span{plain, "No applications found."})
		return
	}
	rows := [][]span{{{bold, "NAMESPACE"}, {bold, "APPLICATION"}, {bold, "STATE"}, {bold, "SINCE"}, {bold, "BLOCKED BY"}, {bold, "TO UNBLOCK"}}}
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
		var parts []span
		for i, c := range row {
			if i > 0 || withNamespace {
				parts = append(parts, c, span{plain, strings.Repeat(" ", widths[i]-utf8.RuneCountInString(c.text)+3)})
			}
		}
		p.line(parts...)
	}
	if len(notes) > 0 {
		p.heading("Notes")
		p.indented(yellow, notes...)
	}
}

func (p *page) row(status *v1alpha1.DiagnosisStatus, now time.Time) []span {
	state, blocker, remedy := string(status.State), "-", "-"
	if status.Stuck {
		state += " (stuck)"
	}
	if len(status.Causes) > 0 {
		cause := status.Causes[0]
		headline, _, _ := strings.Cut(cause.Message, "\n")
		blocker = cause.Reason + ": " + headline
		if len(cause.Actions) > 0 {
			remedy = cause.Actions[0].Label
		}
	}
	if p.format != "wide" {
		blocker, remedy = text.Truncate(blocker, maxCell), text.Truncate(remedy, maxCell)
	}
	return []span{
		{plain, status.Namespace}, {plain, status.Kind + "/" + status.Name}, {styleOf(status.State), state},
		{plain, cmp.Or(age(status, now), "-")}, {plain, blocker}, {plain, remedy},
	}
}
