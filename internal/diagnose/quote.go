package diagnose

import (
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/headroom-k8s/headroom/internal/terminal"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	maxQuote    = 600
	maxEvidence = 4096
)

// quote formats external text to end a sentence. Long text is cut in the middle, since errors name their cause last.
func quote(s string) string {
	return strings.TrimRight(shorten(text.OneLine(strings.ToValidUTF8(s, "?")), maxQuote), ". ")
}

// quoteInFull is quote with room for a full termination message.
func quoteInFull(s string) string {
	return shorten(text.OneLine(strings.ToValidUTF8(s, "?")), maxEvidence)
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head := text.Truncate(s, limit/3)
	return head + strings.TrimPrefix(tail(s, limit-len(head)), "…")
}

// tail keeps at most limit bytes from the end of s, on a character boundary.
func tail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	start := len(s) - limit + len("…")
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return "…" + s[start:]
}

var decoration = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]|\r`)

// printable drops a log's colours and carriage returns, and escapes what else could steer a terminal.
func printable(s string) string {
	var escaped strings.Builder
	// Writing to a strings.Builder cannot fail.
	_, _ = io.WriteString(terminal.NewWriter(&escaped), decoration.ReplaceAllString(strings.ToValidUTF8(s, "?"), ""))
	return escaped.String()
}

// because joins a quote to its sentence, or ends the sentence when there is none.
func because(s string) string {
	if s = quote(s); s == "" {
		return "."
	}
	return ": " + s + "."
}

func containsAny(s string, parts ...string) bool {
	s = strings.ToLower(s)
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
