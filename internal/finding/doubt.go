package finding

import (
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

// A Doubt is an input that is not known and settled. A finding that rests on one cannot deny.
type Doubt v1alpha1.Assumption

// Assumed is the doubt about an input that Headroom could not read. input is a noun phrase, such as
// "Secret db", and why is a clause that stands alone: "Secret db was not read".
func Assumed(input, why string) Doubt {
	return Doubt{State: v1alpha1.InputAssumed, Input: input, Message: why}
}

// Changing is the doubt about an input that something already under way will alter.
func Changing(input, why string) Doubt {
	return Doubt{State: v1alpha1.InputChanging, Input: input, Message: why}
}

// RestsOn turns the finding into a warning that names the doubts. A finding that is unproved or
// unchecked already is left as it is.
func (f *Finding) RestsOn(doubts ...Doubt) {
	if f.Outlook < Unproved && len(doubts) > 0 {
		f.Outlook, f.Doubts = Unproved, slices.Concat(f.Doubts, doubts)
	}
}

// KeepProved adds doubts only to the findings that they could change. otherwise holds the findings under
// the opposite assumption, and a finding stays proved only if it is proved there too.
func KeepProved(found, otherwise []Finding, doubts ...Doubt) {
	for i := range found {
		f := &found[i]
		if f.Proved() && !slices.ContainsFunc(otherwise, func(other Finding) bool { return other.Proved() && other.Key == f.Key }) {
			f.RestsOn(doubts...)
		}
	}
}

func (f *Finding) doubtLines() []string {
	const mostDoubts = 3
	var lines []string
	for _, doubt := range f.Doubts[:min(len(f.Doubts), mostDoubts)] {
		lines = append(lines, "This is not certain: "+doubt.Message)
	}
	return lines
}
