package application

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	encrypted = "ENC[AES256_GCM,"
)

// variable matches what a Flux Kustomization substitutes, with its default, and also the escaped form $${name}.
var variable = regexp.MustCompile(`\$?\$\{[_a-zA-Z]\w*(?:(:?[=-])([^}]*)|[^}]*)\}`)

// Placeholders selects which kinds of text are treated as placeholders. An admission request has none,
// because Flux has already substituted the real values and any user could type such text.
type Placeholders struct {
	// Files is for manifests that may go through Flux, with its variables and SOPS.
	Files bool
	// StandIns is for snapshots, which replace redacted text with stand-ins.
	StandIns bool
}

// Explain says what kind of placeholder a text holds, as a noun phrase. It is empty if it holds none.
func (p Placeholders) Explain(s string) string {
	switch {
	case p.Files && strings.Contains(s, encrypted):
		return "encrypted text"
	case p.Files && strings.Contains(s, "${") && slices.ContainsFunc(variable.FindAllString(s, -1), func(v string) bool { return v[1] != '$' }):
		return "a variable that Flux substitutes"
	case p.StandIns && strings.Contains(s, "redacted-") && text.HasStandIn(s):
		return "text that the snapshot hides"
	}
	return ""
}

// An Unknown is a value that Flux will know and Headroom does not.
type Unknown struct {
	Path values.Path
	// Why is a clause that follows the path: "comes from Secret db, which was not read".
	Why string
	// Platform is set for one of the platform's values, which is never guessed at.
	Platform bool
	likely   values.Scalar
}

// A Guess is one way to fill in the unknown values.
type Guess int

// The guesses.
const (
	// Likely is a variable's default, else the chart's, else a made-up text.
	Likely Guess = iota
	// Least is zero, a tiny quantity or the shortest text.
	Least
	// Most is a large quantity or a different string. Both Least and Most invert a boolean.
	Most
)

// Unknowns lists the merged values that are placeholders, or that come from a source that was not read.
func (in *Inputs) Unknowns(p Placeholders, defaults *values.Tree) []Unknown {
	holds := func(tree *values.Tree) bool { return p != Placeholders{} && p.Explain(string(tree.JSON())) != "" }
	layers := in.allLayers()
	if in.earlier == nil && !holds(in.own) && !slices.ContainsFunc(layers, func(l layer) bool { return l.unread || holds(l.tree) || p.Explain(l.text) != "" }) {
		return nil
	}
	// Values that cannot be merged are reported when they are rendered.
	merged, _ := in.Merged()
	var found []Unknown
	for _, leaf := range merged.Leaves() {
		u := Unknown{Path: leaf.Path, Platform: in.Platform().Get(leaf.Path).Text == leaf.Text && leaf.Text != "", likely: leaf.Scalar}
		if i := slices.IndexFunc(layers, func(l layer) bool { return l.unread && l.text == leaf.Text }); i >= 0 {
			u.Why, u.likely = "comes from "+layers[i].name()+", which was not read", likelyValue(leaf, defaults)
		} else if what := p.Explain(leaf.Text); what != "" {
			if u.Why = "holds " + what; !text.HasStandIn(leaf.Text) {
				u.likely = likelyValue(leaf, defaults)
			}
		} else if what := p.Explain(leaf.Path.String()); what != "" {
			u.Why = "is named by " + what
		}
		if u.Why != "" {
			found = append(found, u)
		}
	}
	return found
}

// madeUp returns a placeholder that is a valid name and is unique to original.
func madeUp(original string) string {
	return fmt.Sprintf("%s%.5x", render.MadeUp, sha256.Sum256([]byte(original)))
}

func likelyValue(leaf values.Leaf, defaults *values.Tree) values.Scalar {
	guessed := leaf.Text
	if strings.Contains(guessed, encrypted) {
		guessed = madeUp(guessed)
	}
	guessed = variable.ReplaceAllStringFunc(guessed, func(written string) string {
		if written[1] == '$' {
			return written[1:]
		}
		if match := variable.FindStringSubmatch(written); match[1] != "" {
			return match[2]
		}
		return madeUp(written)
	})
	if fallback := defaults.Get(leaf.Path); fallback.Text != "" && strings.Contains(guessed, render.MadeUp) {
		return fallback
	}
	// Flux substitutes in YAML, where the result may be a number or a boolean.
	for _, kind := range []values.Type{values.Number, values.Boolean} {
		if scalar := (values.Scalar{Type: kind}).Like(guessed); scalar.Type == kind {
			return scalar
		}
	}
	return values.Scalar{Type: values.String, Text: guessed}
}

// IsText reports whether the likely value is a string that is not a quantity.
func (u Unknown) IsText() bool {
	_, isAmount := quantity.Parse(u.likely.Text)
	return u.likely.Type == values.String && !isAmount
}

func (u Unknown) guess(g Guess) values.Scalar {
	// The larger number is odd, because a chart may require an odd replica count for a quorum.
	least, most := "0", "101"
	switch {
	case g == Likely:
		return u.likely
	case u.likely.Type == values.Boolean:
		return u.likely.Like(strconv.FormatBool(u.likely.Text != "true"))
	case text.HasStandIn(u.likely.Text):
		// A snapshot keeps the empty string, so hidden text is never empty.
		least, most = "x", u.likely.Text+"0"
	case u.IsText():
		least, most = "", u.likely.Text+"0"
	case strings.HasSuffix(u.likely.Text, "m"):
		least = "1m"
	case strings.ContainsAny(u.likely.Text, "kKMGTPE"):
		least, most = "1Mi", "1Pi"
	}
	if g == Least {
		return u.likely.Like(least)
	}
	return u.likely.Like(most)
}

// Fill returns the merged values with a guess in place of each unknown one.
func (g Guess) Fill(merged *values.Tree, unknown []Unknown) *values.Tree {
	for _, u := range unknown {
		if !u.Platform {
			merged = merged.With(u.Path, u.guess(g), nil)
		}
	}
	return merged
}
