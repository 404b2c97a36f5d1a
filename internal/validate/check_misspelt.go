package validate

import (
	"strings"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

const maxMisspelt = 10

// Misspelt warns of the values that a schema does not list, which a chart ignores. root is the field that
// holds the values. A chart's schema may leave out keys that work, such as a subchart's, so unless the schema
// is complete only a key that is close to a listed one counts.
func Misspelt(unknown []values.Unknown, root string, complete bool) (found []finding.Finding) {
	for _, u := range unknown {
		key := u.Path.Last()
		if len(found) == maxMisspelt {
			break
		}
		reserved := len(u.Path) == 1 && (key == "global" || strings.HasPrefix(key, "_"))
		if reserved || text.HasStandIn(key) || (!complete && nearest(key, u.Siblings) == "") {
			continue
		}
		found = append(found, finding.Finding{
			Code: reason.UnknownField, Outlook: finding.Unproved, Key: "validate/unknown/" + u.Path.String(), Excess: 1, Path: u.Path,
			Subject: u.Path.Under(root), Predicate: "is not a field that the schema knows, so it may have no effect", Remedy: respell(key, u.Siblings),
		})
	}
	return found
}

// nearest returns the sibling that key is probably a typo for, or "".
func nearest(key string, siblings []string) string {
	if len(siblings) == 0 {
		return ""
	}
	if best := text.Nearest(key, siblings)[0]; text.Distance(key, best) <= min(3, max(1, (len(key)+2)/3)) {
		return best
	}
	return ""
}

func respell(key string, siblings []string) string {
	const mostListed = 3
	if best := nearest(key, siblings); best != "" {
		return "write " + best + ", if that is meant"
	}
	if len(siblings) == 0 {
		return "remove it"
	}
	return "remove it, or use a known field, such as " + alternatives(text.Nearest(key, siblings)[:min(len(siblings), mostListed)])
}
