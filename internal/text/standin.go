package text

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
)

// standIn also matches the two forms that snapshots of format 1 use.
var standIn = regexp.MustCompile(`redacted-(?:[0-9a-f]{12}|by-headroom-snapshot|[0-9]{1,4}\b)`)

// StandIn returns what a snapshot writes in place of a text. It is a valid name and a plain YAML scalar,
// and without the key it says nothing about the text.
func StandIn(key []byte, original string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(original))
	return "redacted-" + hex.EncodeToString(mac.Sum(nil)[:6])
}

// HasStandIn says whether a text is a snapshot's stand-in or contains one. Anyone can type such a text,
// so it is evidence only about what was read from a snapshot.
func HasStandIn(s string) bool { return standIn.MatchString(s) }

// WithoutStandIns removes every stand-in from a text.
func WithoutStandIns(s string) string { return standIn.ReplaceAllString(s, "") }
