// Package terminal keeps text from files and clusters from controlling a terminal or a CI runner.
//
// The plugin wraps both of its output streams in a Writer, so every command and format is escaped
// without doing anything itself. Only a Writer's own methods can emit a colour or a workflow command.
package terminal

import (
	"fmt"
	"io"
	"os"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Writer writes control characters, bidirectional controls and the markers of CI commands as \uXXXX.
// That is JSON's own spelling, so JSON keeps its value. Tabs and line feeds pass unchanged.
// A Writer is safe for concurrent use.
type Writer struct {
	out io.Writer

	mutex   sync.Mutex
	escaper escaper
}

// NewWriter wraps out, unless it is a Writer already.
func NewWriter(out io.Writer) *Writer {
	if w, ok := out.(*Writer); ok {
		return w
	}
	return &Writer{out: out}
}

func (w *Writer) Write(text []byte) (int, error) {
	if err := w.write("", text, ""); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Colour is the parameter of an SGR sequence, such as "1;31". The empty Colour is plain text.
type Colour string

// WriteColoured writes text in a colour.
func (w *Writer) WriteColoured(colour Colour, text string) error {
	if colour == "" || text == "" {
		return w.write("", []byte(text), "")
	}
	return w.write("\x1b["+string(colour)+"m", []byte(text), "\x1b[0m")
}

// WriteWorkflowCommand writes "::" and a line that GitHub Actions obeys, such as "error title=a::b".
func (w *Writer) WriteWorkflowCommand(command string) error {
	return w.write("::", []byte(command+"\n"), "")
}

func (w *Writer) write(rawPrefix string, text []byte, rawSuffix string) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	escaped := append(make([]byte, 0, len(rawPrefix)+len(text)+len(rawSuffix)), rawPrefix...)
	_, err := w.out.Write(append(w.escaper.append(escaped, text), rawSuffix...))
	return err
}

// IsTerminal says whether out, or the stream that it wraps, is a terminal.
func IsTerminal(out io.Writer) bool {
	file, ok := NewWriter(out).out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// escaper remembers the end of the last write, since a character or a marker may span two writes.
type escaper struct {
	incompleteRune []byte
	// midLine is false while the line holds only white space, which runners skip before a command.
	midLine           bool
	afterLeadingColon bool
	// hashes counts the latest run of '#'. It stays at 2 through letters, as in "##vso[".
	hashes int
}

func (e *escaper) append(out, text []byte) []byte {
	if len(e.incompleteRune) > 0 {
		text, e.incompleteRune = append(e.incompleteRune, text...), nil
	}
	for len(text) > 0 {
		if !utf8.FullRune(text) {
			e.incompleteRune = append(e.incompleteRune, text...)
			break
		}
		r, size := utf8.DecodeRune(text)
		if text = text[size:]; e.completesMarker(r) || isControl(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// completesMarker reads the next character, and says whether it ends "::" at the start of a line
// (GitHub Actions), or "##[" or "##name[" anywhere (GitHub Actions, Azure Pipelines, TeamCity).
func (e *escaper) completesMarker(r rune) bool {
	if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
		return false // A runner may ignore invisible characters inside a marker.
	}
	completes := (r == ':' && e.afterLeadingColon) || (r == '[' && e.hashes == 2)
	e.afterLeadingColon = r == ':' && !e.midLine
	e.midLine = r != '\n' && (e.midLine || !unicode.IsSpace(r))
	if r == '#' {
		e.hashes = min(e.hashes+1, 2)
	} else if e.hashes < 2 || !unicode.IsLetter(r) {
		e.hashes = 0
	}
	return completes
}

func isControl(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func needsEscaping(text []byte) bool { return string(new(escaper).append(nil, text)) != string(text) }
