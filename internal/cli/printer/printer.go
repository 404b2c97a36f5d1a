// Package printer writes diagnoses for people and for programs.
package printer

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/terminal"
)

// Formats are the values of --output; the first is the default.
var Formats = []string{"text", "wide", "json", "yaml"}

// Printer writes one format.
type Printer struct {
	format string
	colour bool
}

// New returns a Printer for one of Formats.
func New(format string, colour bool) (*Printer, error) {
	if !slices.Contains(Formats, format) {
		return nil, fmt.Errorf("%q is not one of %s", format, strings.Join(Formats, ", "))
	}
	return &Printer{format: format, colour: colour}, nil
}

// WantsColour says whether out is a terminal whose user has not turned colour off.
func WantsColour(out io.Writer) bool {
	return terminal.IsTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// One writes an application's diagnosis.
func (p *Printer) One(out io.Writer, status *v1alpha1.DiagnosisStatus, now time.Time) error {
	if p.structured() {
		return encode(out, p.format, status)
	}
	page := p.newPage(out)
	page.application(status, now)
	return page.err
}

// Table writes a line for each application. For programs it writes {"items": [...]}.
func (p *Printer) Table(out io.Writer, all []v1alpha1.DiagnosisStatus, withNamespace bool, now time.Time) error {
	if p.structured() {
		return encode(out, p.format, map[string][]v1alpha1.DiagnosisStatus{"items": all})
	}
	page := p.newPage(out)
	page.table(all, withNamespace, now)
	return page.err
}

// Separate writes the separator between two diagnoses of --watch.
func (p *Printer) Separate(out io.Writer) error {
	page := p.newPage(out)
	if p.format == "yaml" {
		page.line(span{plain, "---"})
	} else if !p.structured() {
		page.line()
		page.line(span{dim, "── " + time.Now().Format(time.TimeOnly) + " ──"})
	}
	return page.err
}

// Fingerprint changes when --watch should print again. It ignores events and times, which change
// while the diagnosis stays the same.
func Fingerprint(all []v1alpha1.DiagnosisStatus) []byte {
	stable := slices.Clone(all)
	for i := range stable {
		stable[i].Events, stable[i].Timeline, stable[i].NotReadySince = nil, nil, ""
	}
	data, _ := json.Marshal(stable) // These types always encode.
	return data
}

func (p *Printer) structured() bool { return p.format == "json" || p.format == "yaml" }

func encode[T any](out io.Writer, format string, value T) error {
	if format == "yaml" {
		return terminal.WriteYAML(out, value)
	}
	return terminal.WriteJSON(out, value)
}

type style = terminal.Colour

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func styleOf(state v1alpha1.State) style {
	switch state {
	case v1alpha1.StateReady:
		return green
	case v1alpha1.StateDegraded:
		return yellow
	case "":
		return dim
	}
	return red
}

// span is text in one style.
type span struct {
	style style
	text  string
}

// page writes lines, and keeps the first write error.
type page struct {
	*Printer
	out *terminal.Writer
	err error
}

func (p *Printer) newPage(out io.Writer) *page {
	return &page{Printer: p, out: terminal.NewWriter(out)}
}

// line writes spans as one line, without trailing spaces.
func (p *page) line(spans ...span) {
	for len(spans) > 0 && strings.TrimRight(spans[len(spans)-1].text, " ") == "" {
		spans = spans[:len(spans)-1]
	}
	for i, s := range spans {
		if i == len(spans)-1 {
			s.text = strings.TrimRight(s.text, " ")
		}
		p.write(s.style, strings.ReplaceAll(s.text, "\n", " "))
	}
	p.write(plain, "\n")
}

func (p *page) write(s style, text string) {
	if !p.colour {
		s = plain
	}
	if p.err == nil {
		p.err = p.out.WriteColoured(s, text)
	}
}

// age says how long an application has not been ready. It is empty for one that is ready.
func age(status *v1alpha1.DiagnosisStatus, now time.Time) string {
	since, err := time.Parse(time.RFC3339, status.NotReadySince)
	if err != nil {
		return ""
	}
	return duration.HumanDuration(max(0, now.Sub(since)))
}
