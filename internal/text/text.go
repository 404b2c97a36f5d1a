// Package text holds the wording that all messages share.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// Truncate cuts s to at most limit bytes, on a character boundary, and marks the cut.
func Truncate(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	if limit < len(ellipsis) {
		return ""
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

// OneLine folds line breaks, control characters and runs of space into single spaces.
func OneLine(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool {
		return r == ' ' || unicode.IsControl(r) || (r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r))
	}), " ")
}

// Sentences is OneLine with a full stop wherever a line ended without one.
func Sentences(s string) string {
	var sentences []string
	for line := range strings.Lines(s) {
		if line = OneLine(line); line != "" {
			sentences = append(sentences, strings.TrimSuffix(line, ".")+".")
		}
	}
	return strings.Join(sentences, " ")
}

// Count writes a number with its noun: "1 node", "2 nodes".
func Count[N ~int | ~int32 | ~int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins items as "a, b and c", naming at most limit of them.
func List(items []string, limit int) string {
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// MatchesAny says whether name is one of the patterns, where a trailing * matches any rest.
func MatchesAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if prefix, open := strings.CutSuffix(pattern, "*"); name == pattern || (open && strings.HasPrefix(name, prefix)) {
			return true
		}
	}
	return false
}

// Capitalize puts the first letter in upper case.
func Capitalize(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return strings.ToUpper(string(first)) + s[size:]
}
