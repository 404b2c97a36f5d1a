package blockyaml

import (
	"encoding/json"
	"strings"
)

// maxKeyBytes is below the length past which YAML no longer takes a scalar for a key.
const maxKeyBytes = 1000

// words are the booleans and nulls that YAML 1.1, which Kubernetes reads, shares with YAML 1.2.
var words = map[string]any{
	"true": true, "True": true, "TRUE": true, "false": false, "False": false, "FALSE": false, "~": nil, "null": nil, "Null": nil, "NULL": nil,
}

// IsOldBoolean says whether an unquoted word is a boolean in YAML 1.1 alone. Try gives up on those.
func IsOldBoolean(word string) bool {
	switch word {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return true
	}
	return false
}

var escapes = map[byte]byte{'"': '"', '\\': '\\', 'n': '\n', 't': '\t'}

func isQuoted(text string) bool { return text != "" && (text[0] == '"' || text[0] == '\'') }

// cutKey splits "key: value" after the colon. Only a string counts as a key.
func cutKey(text string) (key, after string, ok bool) {
	if isQuoted(text) {
		key, after, ok = cutQuoted(text)
	} else if end := strings.Index(text, ": "); end >= 0 || strings.HasSuffix(text, ":") {
		if end < 0 {
			end = len(text) - 1
		}
		value, _ := plain(text[:end])
		key, ok = value.(string)
		after = text[end:]
	}
	if !ok || len(text)-len(after) > maxKeyBytes || key == "<<" || (after != ":" && !strings.HasPrefix(after, ": ")) {
		return "", "", false
	}
	return key, after[1:], true
}

func oneLineValue(text string) (any, bool) {
	switch {
	case isQuoted(text):
		value, after, ok := cutQuoted(text)
		return value, ok && endsLine(after)
	case text[0] == '[':
		return flowSequence(text[1:])
	case strings.HasPrefix(text, "{}"):
		return map[string]any{}, endsLine(text[2:])
	}
	text, _, _ = strings.Cut(text, " #")
	return plain(text)
}

func cutQuoted(text string) (value, after string, ok bool) {
	quote := text[0]
	var unquoted strings.Builder
	for i := 1; i < len(text); i++ {
		c, last := text[i], i == len(text)-1
		switch {
		case c == '\'' && quote == '\'' && !last && text[i+1] == '\'':
			i++
		case c == quote:
			return unquoted.String(), text[i+1:], true
		case c == '\\' && quote == '"':
			if i++; last || escapes[text[i]] == 0 {
				return "", "", false
			}
			c = escapes[text[i]]
		}
		unquoted.WriteByte(c)
	}
	return "", "", false
}

// flowSequence reads what follows the bracket of a one-line list of scalars.
func flowSequence(text string) (any, bool) {
	items := []any{}
	for {
		if text = trimSpaces(text); strings.HasPrefix(text, "]") {
			return items, endsLine(text[1:])
		}
		var item any
		var ok bool
		if isQuoted(text) {
			item, text, ok = cutQuoted(text)
		} else if end := strings.IndexAny(text, ",]:?#[{}"); end >= 0 {
			item, ok = plain(text[:end])
			text = text[end:]
		}
		var more bool
		text, more = strings.CutPrefix(trimSpaces(text), ",")
		if items = append(items, item); !ok || (!more && !strings.HasPrefix(text, "]")) {
			return nil, false
		}
	}
}

// plain resolves an unquoted scalar that has no comment.
func plain(text string) (any, bool) {
	text = strings.TrimRight(text, " ")
	if text == "" || strings.IndexByte("?:,[]{}#&*!|>'\"%@`", text[0]) >= 0 || text == "-" || strings.HasPrefix(text, "- ") ||
		strings.HasSuffix(text, ":") || strings.Contains(text, ": ") || strings.Contains(text, " #") || IsOldBoolean(text) {
		return nil, false
	}
	if value, ok := words[text]; ok {
		return value, true
	}
	const digits, longestInteger = "0123456789", 18
	switch {
	case strings.IndexByte(digits+"+-.", text[0]) < 0 || strings.Trim(text, digits+"+-._abcdefinoxABCDEFINOX") != "":
		return text, true
	case text == "0" || (text[0] != '0' && len(text) <= longestInteger && strings.Trim(text, digits) == ""):
		return json.Number(text), true
	}
	// The rest may be octal, a float, or text that looks like a number, such as a version.
	list, err := decodeWithLibrary("- " + text)
	if err != nil {
		return nil, false
	}
	return list.([]any)[0], true
}
