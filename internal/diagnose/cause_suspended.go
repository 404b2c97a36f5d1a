package diagnose

import (
	"fmt"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A suspended release reports no error, and Flux applies no change to it.

func releaseSuspended(x *explainer, it *item) *fault {
	release := it.release()
	if !release.Spec.Suspend {
		return nil
	}
	f := &fault{code: reason.ReleaseSuspended, rank: rankBlocked, evidence: []string{it.String() + ": spec.suspend is true"},
		headline: it.title() + " is suspended, so Flux applies no change to it.", fix: "Resume it, unless a backup or a repair is under way.",
		command: kubectl(it, "patch", "helmrelease/"+it.Meta.Name, "--type=merge", "-p", `{"spec":{"suspend":false}}`)}
	if Unobserved(release) && it.ready != nil {
		f.details = []string{fmt.Sprintf("Generation %d of its spec has not been applied.", release.Generation)}
	}
	if isTrue(it.ready) {
		f.rank = rankInformational
	}
	return f
}
