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
	"unicode"

	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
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
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// One writes an application's diagnosis.
func (p *Printer) One(out io.Writer, status *v1alpha1.DiagnosisStatus, now time.Time) error {
	if p.structured() {
		return encode(out, p.format, status)
	}
	page := &page{Printer: p}
	page.application(status, now)
	_, err := io.WriteString(out, page.String())
	return err
}

// Table writes a line for each application. For programs it writes {"items": [...]}.
func (p *Printer) Table(out io.Writer, all []v1alpha1.DiagnosisStatus, withNamespace bool, now time.Time) error {
	if p.structured() {
		return encode(out, p.format, map[string][]v1alpha1.DiagnosisStatus{"items": all})
	}
	page := &page{Printer: p}
	page.table(all, withNamespace, now)
	_, err := io.WriteString(out, page.String())
	return err
}

// Separate goes between two answers of a watch.
func (p *Printer) Separate(out io.Writer) error {
	var err error
	if p.format == "yaml" {
		_, err = io.WriteString(out, "---\n")
	} else if !p.structured() {
		_, err = fmt.Fprintf(out, "\n%s\n", p.paint(dim, "── "+time.Now().Format(time.TimeOnly)+" ──"))
	}
	return err
}

// Gist differs between two answers when a watcher should see the second: a repeated event is no news.
func Gist(all []v1alpha1.DiagnosisStatus) []byte {
	gist := slices.Clone(all)
	for i := range gist {
		gist[i].Events, gist[i].Timeline, gist[i].NotReadySince = nil, nil, ""
	}
	data, _ := json.Marshal(gist) // These types always encode.
	return data
}

func (p *Printer) structured() bool { return p.format == "json" || p.format == "yaml" }

func encode[T any](out io.Writer, format string, value T) error {
	if format == "yaml" {
		data, err := yaml.Marshal(value)
		if err == nil {
			_, err = out.Write(data)
		}
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

type style string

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

// paint is the only way in for text from the cluster, which must not steer the terminal.
func (p *Printer) paint(s style, words string) string {
	words = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return ' '
		}
		return r
	}, words)
	if !p.colour || s == plain || words == "" {
		return words
	}
	return "\x1b[" + string(s) + "m" + words + "\x1b[0m"
}

type page struct {
	*Printer
	strings.Builder
}

func (p *page) line(parts ...string) {
	p.WriteString(strings.TrimRight(strings.Join(parts, ""), " ") + "\n")
}

// age is empty for an application that has no time of trouble.
func age(status *v1alpha1.DiagnosisStatus, now time.Time) string {
	since, err := time.Parse(time.RFC3339, status.NotReadySince)
	if err != nil {
		return ""
	}
	return duration.HumanDuration(max(0, now.Sub(since)))
}
