package snapshot

import (
	"net/netip"
	"regexp"
	"strings"
)

var (
	// token is a run of a message between spaces, quotes, brackets and the like.
	token = regexp.MustCompile("[^\\s\"'`\\\\,;=(){}\\[\\]<>]+")
	// userInfo marks the password of a URL or a DSN, which may be an ordinary word.
	userInfo = regexp.MustCompile(`:.*@`)
	// identifier is how Kubernetes writes a reason or a phase.
	identifier     = regexp.MustCompile(`^([A-Z][a-z]+)+$`)
	identifierKeys = setOf("type reason phase state status printableStatus")
)

// message keeps the known words, names and amounts of what a controller or a container said, so that a
// diagnosis can still read it. Every other token becomes a stand-in.
func (s *scrubber) message(said string, at place) string {
	if s.keeps(said, at) || (identifierKeys[at.key] && identifier.MatchString(said)) {
		return said
	}
	var out strings.Builder
	end, previous := 0, ""
	for _, span := range token.FindAllStringIndex(said, -1) {
		current := strings.TrimRight(said[span[0]:span[1]], ".:")
		if current == "" {
			continue
		}
		gap := said[end:span[0]]
		out.WriteString(gap)
		if s.keepsToken(current, previous, gap) {
			out.WriteString(current)
		} else {
			out.WriteString(s.standIn(current))
		}
		end, previous = span[0]+len(current), current
	}
	return out.String() + said[end:]
}

func (s *scrubber) keepsToken(current, previous, gap string) bool {
	// In key=value and "key":"value", the token is a value. After a bare colon it is the rest of a sentence.
	if strings.Contains(gap, "=") || (strings.Contains(gap, ":") && strings.Count(gap, `"`) > 1) {
		at := place{}.child(previous)
		if s.keeps(current, at) {
			return true
		}
		if at.sensitive || previous == "value" {
			return false
		}
	}
	return s.texts[current] || (!userInfo.MatchString(current) && s.knowsParts(current))
}

// knowsParts judges a token such as namespace/name, chart@1.2.3 or http://10.0.0.1:8080/healthz.
func (s *scrubber) knowsParts(current string) bool {
	if plainAmount.MatchString(current) || s.knowsWords(current) {
		return true
	}
	for part := range strings.FieldsFuncSeq(current, func(r rune) bool { return strings.ContainsRune("/:@", r) }) {
		if _, err := netip.ParseAddr(part); err != nil && !versionNumber.MatchString(part) && !s.knowsWords(part) {
			return false
		}
	}
	return true
}
