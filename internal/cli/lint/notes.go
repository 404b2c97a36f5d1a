package lint

import (
	"regexp"
	"strings"

	"github.com/headroom-k8s/headroom/internal/render"
)

var diagnoseCommand = regexp.MustCompile(`kubectl[ -].*headroom\s.*diagnose`)

// checkNotes wants the rendered NOTES.txt to name the command that finds out what is wrong.
func checkNotes(report *Report, output *render.Output) {
	const file, advice = "templates/NOTES.txt", "\n  Include headroom.notes from the library chart."
	switch {
	case strings.TrimSpace(output.Notes) == "":
		report.add(Notes, Warning, file, "The chart has no notes that name kubectl headroom diagnose."+advice)
	case !diagnoseCommand.MatchString(output.Notes):
		report.add(Notes, Warning, file, "The notes do not name kubectl headroom diagnose."+advice)
	}
}
